//! Takes a bot's request to a server, and brings back its masked answer.

use std::{pin::pin, sync::Arc, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};
use kitbag_mcp::{
    ErrorCode, Json, Object, Outcome, RpcError,
    client::{Error, Event, Exchange, Sender},
    headers::Mirrors,
};
use tokio::time::{Instant, sleep};

use super::{
    Caller,
    questions::{ELICITATION, Query},
};
use crate::{
    Kind, Kitbag, Problem, Result,
    bots::Bot,
    repairs::missing_browser,
    servers::Server,
    upstream::{RunningCopy, Tool},
};

/// How often a modern server may come back with more questions about one request.
const MAX_ROUNDS: usize = 32;
/// How many questions a legacy server may have open about one request.
const MAX_OPEN_QUESTIONS: usize = 32;
/// A round without questions means "not yet".
const BETWEEN_EMPTY_ROUNDS: Duration = Duration::from_millis(250);
/// Revision 2025-11-25 alone has this error: the person has to visit a page first.
const VISIT_REQUIRED: ErrorCode = ErrorCode(-32042);

pub(super) fn tool_changed() -> Problem {
    Problem::new(Kind::Conflict, "tool_changed", "This tool is new or has changed, so the call did not run.")
        .hint("The person has to approve the change in Kitbag first.")
}

impl Kitbag {
    /// The outer error is a failure to get an answer. The inner one is the server's answer.
    pub(super) async fn forward(
        self: &Arc<Self>,
        caller: &Caller,
        bot: &Bot,
        server: &Arc<Server>,
        method: &str,
        mut params: Object,
        tool: Option<&Tool>,
    ) -> Result<Outcome> {
        let none = Mirrors::default();
        let mirrors = tool.and_then(|tool| tool.mirrors.as_ref()).unwrap_or(&none);
        self.ensure_masks().await?;
        let sender = Sender { owner: bot.number(), log_level: caller.log_level, mirrors };
        let mut may_renew = true;
        for _ in 0..MAX_ROUNDS {
            let copy = caller
                .keep_alive(
                    self.copy_for(server, bot, caller.project_of(bot), &caller.capabilities),
                    "Starting the server",
                )
                .await?;
            if let Some(approved) = tool
                && !self.is_unchanged(&copy, approved).await?
            {
                return Err(tool_changed());
            }
            let exchange = copy.connection.send(method, params.clone(), &sender).await;
            let mut outcome = match self.follow(caller, bot, server, &copy, exchange).await {
                Ok(outcome) => outcome,
                Err(Error::SessionExpired) if std::mem::take(&mut may_renew) => {
                    self.copies.retire(&copy);
                    continue;
                }
                Err(error) => {
                    let problem = self.explain(server, &error, &copy.output);
                    // These say something about one request, not about the server.
                    if !matches!(error, Error::Timeout | Error::TooLarge | Error::TooDeep) {
                        self.note_failure(server, &problem);
                    }
                    return Err(problem);
                }
            };
            self.note_answer(&copy);
            if let Some(problem) = outcome.as_ref().ok().and_then(|result| missing_browser(server, result)) {
                self.note_failure(server, &problem);
                return Err(problem);
            }
            match &mut outcome {
                Ok(result) if result.text("resultType").as_deref() == Some("input_required") => {
                    Box::pin(self.supply_input(caller, bot, server, result, &mut params)).await?;
                }
                Err(error) if error.is(VISIT_REQUIRED) && !caller.takes_visit_errors() => {
                    return Err(Box::pin(self.ask_for_visits(caller, bot, server, error)).await);
                }
                // These are about Kitbag's own hop, so what it knows of the server is out of date.
                Err(error) if copy.connection.is_modern() && is_about_the_hop(error) => {
                    self.copies.retire(&copy);
                    let error =
                        format!("{} has changed since Kitbag connected to it, and did nothing.", server.title());
                    return Err(Problem::new(Kind::Outside, "server_error", error).hint("Try again."));
                }
                Ok(answer) | Err(RpcError(answer)) => {
                    self.mask_for(bot, answer).await?;
                    return Ok(outcome);
                }
            }
        }
        Ok(Err(RpcError::internal(&format!("{} asked more than {MAX_ROUNDS} rounds of questions.", server.title()))))
    }

    /// Masks what is about to go to a bot, and remembers that the bot has seen a mask before it does.
    pub(super) async fn mask_for(self: &Arc<Self>, bot: &Bot, payload: &mut Object) -> Result<()> {
        if self.vault.masks().results.object(payload) && !self.bots.get(&bot.id)?.has_seen_mask {
            let bot = bot.id.clone();
            self.blocking(move |kitbag| kitbag.note_mask_seen(&bot)).await?;
        }
        Ok(())
    }

    /// Waits for the reply, passing on what the server says and asks meanwhile.
    async fn follow(
        self: &Arc<Self>,
        caller: &Caller,
        bot: &Bot,
        server: &Arc<Server>,
        copy: &RunningCopy,
        mut exchange: Exchange,
    ) -> Result<Outcome, Error> {
        let mut deadline = pin!(sleep(server.timeout()));
        let mut questions = FuturesUnordered::new();
        loop {
            let is_alive = tokio::select! {
                biased;
                Some(()) = questions.next() => true,
                event = exchange.next() => match event {
                    Event::Reply(outcome) => return Ok(outcome),
                    Event::Failed(error) => return Err(error),
                    Event::Notice(mut notice) => {
                        self.vault.masks().results.object(&mut notice.params);
                        let is_progress = notice.method == "notifications/progress";
                        caller.tell(notice);
                        is_progress
                    }
                    Event::Question(question) if questions.len() >= MAX_OPEN_QUESTIONS => {
                        copy.connection.answer(question.id, Err(RpcError::internal("Too many questions at once.")));
                        false
                    }
                    // A ping asks nothing of the bot, and must not put off the deadline.
                    Event::Question(question) if question.method == "ping" => {
                        copy.connection.answer(question.id, Ok(Object::new()));
                        false
                    }
                    Event::Question(question) => {
                        questions.push(self.relay_question(Some(caller), bot, copy, question));
                        false
                    }
                },
                // The time that the bot or the person takes to answer is not the server's.
                () = &mut deadline, if questions.is_empty() => match copy.connection.awaits_answer() {
                    true => true,
                    false => return Err(Error::Timeout),
                },
            };
            if is_alive {
                deadline.as_mut().reset(Instant::now() + server.timeout());
            }
        }
    }

    /// Gets the answers that a modern server's `result` asks for, and makes `params` the request that carries them.
    async fn supply_input(
        self: &Arc<Self>,
        caller: &Caller,
        bot: &Bot,
        server: &Arc<Server>,
        result: &Object,
        params: &mut Object,
    ) -> Result<()> {
        let asked = result.object("inputRequests").unwrap_or_default();
        let queries = asked.iter().take(MAX_OPEN_QUESTIONS).map(|(key, request)| {
            let request = request.object().unwrap_or_default();
            let (method, params) = (request.text("method").unwrap_or_default(), request.object("params"));
            Query { key: key.to_owned(), method: method.into_owned(), params: params.unwrap_or_default() }
        });
        let mut answers = Object::new();
        for (key, answer) in self.ask(Some(caller), bot, server, queries.collect()).await {
            // A modern server cannot be sent an error. Left without an answer, it would only ask again.
            let answer = answer.map_err(|error| {
                let error =
                    format!("{} asked something that the bot did not answer: {}", server.title(), error.message());
                Problem::new(Kind::Outside, "unanswered", error)
            })?;
            answers.set(&key, answer);
        }
        params.remove("inputResponses");
        match asked.is_empty() {
            true => sleep(BETWEEN_EMPTY_ROUNDS).await,
            false => params.set("inputResponses", answers),
        }
        params.remove("requestState");
        result.get("requestState").inspect(|state| params.set("requestState", (*state).clone()));
        Ok(())
    }

    /// Puts the pages that `error` names to the person. Nothing says when they are done, so the bot has to call again.
    async fn ask_for_visits(
        self: &Arc<Self>,
        caller: &Caller,
        bot: &Bot,
        server: &Arc<Server>,
        error: &RpcError,
    ) -> Problem {
        let pages = error.0.object("data").and_then(|data| data.get("elicitations")?.items()).unwrap_or_default();
        let queries = pages.iter().filter_map(Json::object).take(MAX_OPEN_QUESTIONS).enumerate();
        let queries = queries.map(|(n, params)| Query { key: format!("page-{n}"), method: ELICITATION.into(), params });
        let answers = self.ask(Some(caller), bot, server, queries.collect()).await;
        let is_accepted = |answer: &Object| answer.text("action").as_deref() == Some("accept");
        let hint = match !answers.is_empty() && answers.iter().all(|(_, answer)| answer.as_ref().is_ok_and(is_accepted))
        {
            true => "They have agreed to. Try again once they have finished there.",
            false => "They did not agree to.",
        };
        let error = format!("{} needs the person to visit a web page first.", server.title());
        Problem::new(Kind::Outside, "visit_required", error).hint(hint)
    }
}

impl Caller {
    fn takes_visit_errors(&self) -> bool {
        !self.is_modern() && self.capabilities.can_answer(ELICITATION, &Object::new().with("mode", "url"))
    }
}

fn is_about_the_hop(error: &RpcError) -> bool {
    error.is(ErrorCode::HEADER_MISMATCH) || error.is(ErrorCode::UNSUPPORTED_PROTOCOL_VERSION)
}
