//! A turn on Codex, in the JSON-RPC protocol of its app server. `codex exec` takes no history and does not stream.

mod setup;

use std::path::Path;

use serde_json::{Value, json};

use crate::program::{Program, text};
use crate::reply::Reply;
use crate::{Ending, Fault, Role, Turn};
use setup::Login;

const METHOD_NOT_FOUND: i32 = -32601;

pub(crate) async fn answer(turn: &Turn<'_>, scratch: &Path, reply: &mut Reply<'_>) -> Result<Ending, Fault> {
    let (program, login) = setup::start(turn, scratch).await?;
    let mut server = AppServer { program, last_id: 0 };
    let ending = server.converse(turn, login, reply).await?;
    // One that is still in its turn is killed instead, as it would use the time to call more tools.
    if ending == Ending::Complete {
        server.program.close().await;
    }
    Ok(ending)
}

struct AppServer {
    program: Program,
    last_id: u32,
}

impl AppServer {
    async fn converse(&mut self, turn: &Turn<'_>, login: Login, reply: &mut Reply<'_>) -> Result<Ending, Fault> {
        let client = json!({"name": "kitbag", "version": env!("CARGO_PKG_VERSION")});
        self.ask("initialize", json!({"clientInfo": client, "capabilities": {"experimentalApi": true}})).await?;
        self.program.send(&json!({"method": "initialized"})).await?;

        let account = self.ask("account/read", json!({})).await?;
        if account["account"].is_null() && account["requiresOpenaiAuth"] == true {
            return Err(if login == Login::Keychain { Fault::LoginInKeychain } else { Fault::NotSignedIn });
        }

        // With no environment to act in, it has no shell, patch or image tool.
        let thread =
            json!({"ephemeral": true, "environments": [], "model": turn.model, "baseInstructions": turn.system_prompt});
        let started = self.ask("thread/start", thread).await?;
        let thread_id = &started["thread"]["id"];

        // The new message goes in with the history: as a turn's input, `$name` in it would load a skill of the person's.
        let items: Vec<Value> = turn.earlier_messages().chain([(Role::User, turn.text)]).map(history_item).collect();
        self.ask("thread/inject_items", json!({"threadId": thread_id, "items": items})).await?;
        self.request("turn/start", json!({"threadId": thread_id, "input": []})).await?;
        self.follow_turn(turn.max_rounds, reply).await
    }

    /// Codex has no limit of its own, but it reports its use of tokens after each round.
    async fn follow_turn(&mut self, max_rounds: usize, reply: &mut Reply<'_>) -> Result<Ending, Fault> {
        let (mut rounds, mut ends_in_words) = (0, false);
        loop {
            let message = self.receive().await?;
            let params = &message["params"];
            let is_passage = params["item"]["type"] == "agentMessage";
            if message["method"] == "item/started" {
                ends_in_words = is_passage;
            }
            match text(&message["method"]) {
                "thread/tokenUsage/updated" => {
                    rounds += 1;
                    // A last round that ends in words may be the end of the turn.
                    if rounds >= max_rounds + usize::from(ends_in_words) {
                        return Ok(Ending::OutOfRounds);
                    }
                }
                "item/started" if is_passage => reply.start_passage(),
                "item/agentMessage/delta" => reply.add(text(&params["delta"])),
                "item/completed" if is_passage => reply.end_passage(text(&params["item"]["text"])),
                "turn/completed" if params["turn"]["status"] == "completed" => return Ok(Ending::Complete),
                "turn/completed" => return Err(self.fault(&params["turn"]["error"])),
                _ => {}
            }
        }
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<(), Fault> {
        self.last_id += 1;
        self.program.send(&json!({"id": self.last_id, "method": method, "params": params})).await
    }

    async fn ask(&mut self, method: &str, params: Value) -> Result<Value, Fault> {
        self.request(method, params).await?;
        loop {
            let mut message = self.receive().await?;
            if message["id"] == self.last_id {
                return Ok(message["result"].take());
            }
        }
    }

    /// The next result or notification. Questions are turned down, since only Kitbag's cards may ask the person.
    async fn receive(&mut self) -> Result<Value, Fault> {
        loop {
            let message = self.program.receive().await?;
            if let Some(error) = message.get("error") {
                return Err(self.fault(error));
            }
            let (Some(id), Some(_)) = (message.get("id"), message.get("method")) else { return Ok(message) };
            let refusal = json!({"code": METHOD_NOT_FOUND, "message": "Kitbag does not answer this."});
            self.program.send(&json!({"id": id, "error": refusal})).await?;
        }
    }

    fn fault(&self, error: &Value) -> Fault {
        known_fault(error).unwrap_or_else(|| self.program.stopped_saying(text(&error["message"])))
    }
}

fn history_item((role, text): (Role, &str)) -> Value {
    let (role, kind) = match role {
        Role::User => ("user", "input_text"),
        Role::Assistant => ("assistant", "output_text"),
    };
    json!({"type": "message", "role": role, "content": [{"type": kind, "text": text}]})
}

fn known_fault(error: &Value) -> Option<Fault> {
    // Either a name, or an object whose one member holds an HTTP status.
    let info = &error["codexErrorInfo"];
    let status = info.as_object().and_then(|info| info.values().next()?["httpStatusCode"].as_u64());
    match (text(info), status) {
        ("unauthorized", _) | (_, Some(401)) => Some(Fault::NotSignedIn),
        (name, status) if name.ends_with("LimitExceeded") || status == Some(429) => Some(Fault::RateLimit),
        _ => text(&error["message"]).contains("required MCP servers failed").then_some(Fault::NoGateway),
    }
}
