//! The one path of a tool call, whoever makes it.

use std::{sync::Arc, time::Duration};

use futures_util::FutureExt;
use kitbag_mcp::{Json, Object, Outbox, Outcome, RpcError};
use serde_json::json;

use super::{
    Caller, Offer, Route, Scope, Session, approval::Permit, caller::Channel, forward::tool_changed, names, search,
};
use crate::{
    Kitbag, Problem, Result,
    activity::{CallStatus, Recording, Subject, Watcher},
    bots::Bot,
    official::{self, Setback},
    secrets::MASK,
    servers::Server,
};

/// A name that no tool has is kept in the record only up to this length.
const LONGEST_UNKNOWN_NAME: usize = 256;
const BAD_ARGUMENTS: &str = "The tool was not called, because the arguments were cut off or were not a valid JSON object. \
                             Call it again with complete arguments, and shorter ones if they were long.";
/// A server that has never started is tried again for a call, but not for every call of a burst.
const RETRY_FOR_CALL: Duration = Duration::from_secs(2);

pub(super) fn text_content(text: &str) -> Json {
    json!([{ "type": "text", "text": text }]).into()
}

pub(super) fn text_result(text: &str) -> Object {
    Object::new().with("content", text_content(text))
}

/// A failure as a result, which a model gets to read, where a protocol error often stops at its client.
pub(super) fn failed(text: &str) -> Outcome {
    Ok(text_result(text).with("isError", json!(true)))
}

/// Records how a call ended, and gives what the bot is to be told.
fn conclude(recording: Recording, ended: Result<Outcome, Setback>) -> Outcome {
    let (status, outcome) = match ended {
        Ok(Ok(result)) if !result.is_true("isError") => (CallStatus::Ok, Ok(result)),
        Ok(outcome) => (CallStatus::Error, outcome),
        Err(Setback::Failed(problem)) if problem == tool_changed() => (CallStatus::Denied, failed(&problem.for_bot())),
        Err(Setback::Failed(problem)) => (CallStatus::Error, failed(&problem.for_bot())),
        Err(Setback::Denied(denial)) => (denial.status_and_words().0, failed(denial.status_and_words().1)),
    };
    recording.finish(status, &outcome);
    outcome
}

impl Kitbag {
    pub(super) async fn call_tool(self: &Arc<Self>, caller: &Caller, mut params: Object) -> Outcome {
        let mut offer = self.offer(&caller.session.scope_now())?;
        if offer.is_searched {
            search::unwrap_call(&mut params);
        }
        let name = params.text("name").ok_or_else(|| RpcError::invalid_params("A tool call needs a name."))?;
        let arguments =
            params.get("arguments").filter(|given| **given != Json::NULL).cloned().unwrap_or(Json::EMPTY_OBJECT);
        if !offer.unlisted.is_empty() {
            offer = Box::pin(self.offer_with(caller, &offer, &name)).await?;
        }
        let (bot, Some(route)) = (&offer.bot, offer.route(&name).cloned()) else {
            return Box::pin(self.call_unlisted(caller, &offer, &name, arguments)).await;
        };

        let mut recording = self.record(caller, bot, route.subject.clone(), arguments.clone());
        if !arguments.as_str().starts_with('{') {
            return conclude(recording, Ok(failed(BAD_ARGUMENTS)));
        }
        let ended = match self.approve(caller, bot, route, &arguments, &mut recording).await {
            Ok(permit) => self.send_call(caller, bot, permit, params, &arguments, &mut recording).await,
            Err(denial) => Err(Setback::Denied(denial)),
        };
        // A failure can quote what the server printed.
        if !bot.has_seen_mask && matches!(&ended, Err(Setback::Failed(problem)) if problem.for_bot().contains(MASK)) {
            let bot = bot.id.clone();
            self.blocking(move |kitbag| kitbag.note_mask_seen(&bot)).await?;
        }
        conclude(recording, ended)
    }

    /// A call by Kitbag's own chat, which has nowhere to show progress and can answer no question.
    pub(crate) async fn call_for_chat(self: &Arc<Self>, scope: &Scope, name: &str, arguments: Json) -> Outcome {
        let nowhere = Outbox::default();
        nowhere.close();
        let caller = Caller::legacy(&Session::new(scope.clone()), Channel::new(nowhere, None));
        self.note_request(&*self.bots.get(&scope.bot)?);
        self.call_tool(&caller, Object::new().with("name", name).with("arguments", arguments)).await
    }

    /// Begins a call's entry in the record, and in the chat that it belongs to.
    fn record(&self, caller: &Caller, bot: &Bot, subject: Arc<Subject>, arguments: Json) -> Recording {
        let turn = caller.conversation().and_then(|conversation| self.chats.live(conversation));
        let watcher = turn.map(|turn| -> Watcher { Box::new(move |call, outcome| turn.show_call(call, outcome)) });
        self.activity.begin(bot, subject, arguments, watcher)
    }

    async fn send_call(
        self: &Arc<Self>,
        caller: &Caller,
        bot: &Bot,
        permit: Permit,
        mut params: Object,
        arguments: &Json,
        recording: &mut Recording,
    ) -> Result<Outcome, Setback> {
        let route @ Route { server, tool, .. } = permit.route();
        if tool.is_risky {
            recording.make_durable().await?;
        }
        if server.id.is_official() {
            return Ok(Ok(text_result(
                &self.run_official_tool(caller, bot, route, arguments, recording).boxed().await?,
            )));
        }
        params.set("name", tool.name.as_str());
        params.remove("task");
        // The card showed the last of repeated members, and the server must not read another.
        if let Some(arguments) = params.remove("arguments") {
            params.set("arguments", arguments);
        }
        let outcome = self.forward(caller, bot, server, "tools/call", params, Some(tool)).await?;
        Ok(outcome.map(|result| self.with_sandbox_note(server, arguments, result)))
    }

    /// Fetches the catalogues that the offer lacks, and waits only for the one that `name` may be in.
    async fn offer_with(self: &Arc<Self>, caller: &Caller, offer: &Offer, name: &str) -> Result<Arc<Offer>> {
        drop(self.fetch_unlisted(offer, Duration::ZERO));
        let is_due =
            |server: &&Arc<Server>| self.health.time_since_failure(server).is_none_or(|ago| ago > RETRY_FOR_CALL);
        if let Some(server) = unlisted_server(caller, offer, name).filter(is_due) {
            let fetch = self.fetch_catalogue(server, offer.project.as_ref(), Duration::MAX);
            caller.keep_alive(fetch, &format!("Starting {}", server.title())).await;
        }
        self.offer(&caller.session.scope_now())
    }

    /// Apart from the search tool and one that is held back, there is no such tool. One that is not ticked gets the same answer.
    async fn call_unlisted(
        self: &Arc<Self>,
        caller: &Caller,
        offer: &Arc<Offer>,
        name: &str,
        arguments: Json,
    ) -> Outcome {
        if offer.is_searched && name == search::FIND {
            let (server, tool) = (official::NAME.to_owned(), "find_tools".to_owned());
            let subject = Arc::new(Subject { server_id: None, server, tool, name: name.to_owned() });
            let recording = self.record(caller, &offer.bot, subject, arguments.clone());
            return conclude(
                recording,
                Ok(self.find_tools(offer.clone(), caller.session.scope.reader, &arguments).await),
            );
        }
        if let Some(route) = offer.held.get(name) {
            self.ask_about_tools(&route.server, Some(&offer.bot), false);
            return conclude(
                self.record(caller, &offer.bot, route.subject.clone(), arguments),
                Err(tool_changed().into()),
            );
        }
        let problem = unlisted_server(caller, offer, name).and_then(|server| self.health.problem(server));
        let name: String = self.vault.masks().records.text(name).chars().take(LONGEST_UNKNOWN_NAME).collect();
        let (status, outcome) = match problem.as_ref().map(Problem::for_bot) {
            Some(failure) => (CallStatus::Error, failed(&failure)),
            None => (CallStatus::Denied, Err(RpcError::invalid_params(&format!("Unknown tool: {name}")))),
        };
        let (server, tool) =
            caller.session.scope.server.as_deref().map_or(names::split(&name), |server| (server, &name));
        let name = if server.is_empty() { name.clone() } else { names::plain(server, tool) };
        let subject = Subject { server_id: None, server: server.to_owned(), tool: tool.to_owned(), name };
        self.record(caller, &offer.bot, Arc::new(subject), arguments).finish(status, &outcome);
        outcome
    }
}

fn unlisted_server<'a>(caller: &Caller, offer: &'a Offer, tool: &str) -> Option<&'a Arc<Server>> {
    let is_its_server = |server: &&Arc<Server>| {
        caller.session.scope.server.is_some() || tool.starts_with(&names::plain(&server.name, ""))
    };
    offer.unlisted.iter().find(is_its_server).filter(|_| offer.route(tool).is_none())
}
