//! A turn on Claude Code, in the stream-json protocol of its print mode.

mod setup;

use std::path::Path;

use serde_json::{Value, json};

use crate::program::{Program, items, text};
use crate::reply::Reply;
use crate::{Ending, Fault, GATEWAY, Role, TOOL_PREFIX, Turn};

pub(crate) async fn answer(turn: &Turn<'_>, scratch: &Path, reply: &mut Reply<'_>) -> Result<Ending, Fault> {
    let mut program = setup::start(turn, scratch).await?;
    let ending = converse(&mut program, turn, reply).await?;
    program.close().await;
    Ok(ending)
}

async fn converse(program: &mut Program, turn: &Turn<'_>, reply: &mut Reply<'_>) -> Result<Ending, Fault> {
    for (role, text) in turn.earlier_messages() {
        match role {
            // It queues the person's messages but not its own, so only waiting keeps them in order.
            Role::User => {
                exchange(program, &user_message(text, false), reply).await?;
            }
            Role::Assistant => {
                let message = json!({"role": "assistant", "content": [{"type": "text", "text": text}]});
                program.send(&json!({"type": "assistant", "message": message})).await?;
            }
        }
    }
    exchange(program, &user_message(turn.text, true), reply).await
}

/// `client_composed` keeps `/command` and `@file` as text.
fn user_message(text: &str, needs_answer: bool) -> Value {
    let message = json!({"role": "user", "content": text});
    json!({"type": "user", "message": message, "client_composed": true, "shouldQuery": needs_answer})
}

/// Sends one of the person's messages, and reads up to its result.
async fn exchange(program: &mut Program, message: &Value, reply: &mut Reply<'_>) -> Result<Ending, Fault> {
    program.send(message).await?;
    let mut known_fault = None;
    loop {
        let event = program.receive().await?;
        match text(&event["type"]) {
            "system" if event["subtype"] == "init" => check_tools(&event)?,
            "stream_event" if event["event"]["type"] == "content_block_start" => reply.start_passage(),
            "stream_event" => reply.add(text(&event["event"]["delta"]["text"])),
            // It words a failure as a message of the model's.
            "assistant" if event["error"].is_string() => known_fault = fault_named(text(&event["error"])),
            "assistant" => items(&event["message"]["content"])
                .filter(|block| block["type"] == "text")
                .for_each(|block| reply.end_passage(text(&block["text"]))),
            "result" if event["subtype"] == "error_max_turns" => return Ok(Ending::OutOfRounds),
            "result" if event["is_error"] == true => {
                let words = items(&event["errors"]).next().unwrap_or(&event["result"]);
                return Err(known_fault.unwrap_or_else(|| program.stopped_saying(text(words))));
            }
            "result" => return Ok(Ending::Complete),
            _ => {}
        }
    }
}

/// It announces its tools before the model has answered, so a version that keeps its own is stopped in time.
fn check_tools(init: &Value) -> Result<(), Fault> {
    if !items(&init["tools"]).all(|name| text(name).starts_with(TOOL_PREFIX)) {
        return Err(Fault::OwnTools);
    }
    let is_connected =
        items(&init["mcp_servers"]).any(|server| server["name"] == GATEWAY && server["status"] == "connected");
    if is_connected { Ok(()) } else { Err(Fault::NoGateway) }
}

fn fault_named(name: &str) -> Option<Fault> {
    match name {
        "authentication_failed" => Some(Fault::NotSignedIn),
        "rate_limit" | "billing_error" => Some(Fault::RateLimit),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_connected_gateway_and_its_tools_pass() {
        let check = |tools: &[&str], status: &str| {
            check_tools(&json!({"tools": tools, "mcp_servers": [{"name": "kitbag", "status": status}]}))
        };
        assert_eq!(check(&[], "connected"), Ok(()));
        assert_eq!(check(&["mcp__kitbag__mcp__notes__echo"], "connected"), Ok(()));
        assert_eq!(check(&["mcp__kitbag__mcp__notes__echo", "Bash"], "connected"), Err(Fault::OwnTools));
        assert_eq!(check(&["mcp__other__echo"], "connected"), Err(Fault::OwnTools));
        assert_eq!(check(&[], "failed"), Err(Fault::NoGateway));
    }
}
