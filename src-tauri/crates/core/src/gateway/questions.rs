//! A server's questions (elicitation, sampling, roots). The bot answers what it can, and the person gets the forms
//! that it cannot show.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use kitbag_mcp::{Json, Notification, Object, Outbox, Outcome, Request};
use tokio::sync::oneshot;

use super::{Caller, Gateway, caller::Channel, parked::Round};
use crate::{
    Kitbag,
    approvals::{Decision, Question, Verdict},
    bots::Bot,
    ids::{self, BotId},
    servers::Server,
    upstream::{RunningCopy, answer_alone},
};

/// How long a bot or the person has to answer.
pub(super) const PATIENCE: Duration = Duration::from_secs(10 * 60);
pub(super) const ELICITATION: &str = "elicitation/create";
/// A server that asks outside any call can leave this many cards waiting, and no more.
const MAX_UNPROMPTED: usize = 8;

/// One question, under the key that its answer goes by.
pub(super) struct Query {
    pub key: String,
    pub method: String,
    pub params: Object,
}

/// Takes a question back when its asker stops waiting.
struct Asked<'a> {
    gateway: &'a Gateway,
    key: (BotId, Json),
    stream: Outbox,
}

impl Drop for Asked<'_> {
    fn drop(&mut self) {
        if self.gateway.questions.lock().remove(&self.key).is_some() {
            let params = Object::new().with("requestId", self.key.1.clone());
            self.stream.offer(Notification::new("notifications/cancelled", params).to_line());
        }
    }
}

impl Caller {
    /// A legacy bot that takes no event stream cannot be, nor a modern one during most kinds of request.
    fn can_be_asked(&self) -> bool {
        self.rounds.as_ref().map_or_else(|| !self.stream().is_closed(), |rounds| !rounds.is_closed())
    }
}

impl Kitbag {
    /// Answers a legacy server's request.
    pub(super) async fn relay_question(
        self: &Arc<Self>,
        caller: Option<&Caller>,
        bot: &Bot,
        copy: &RunningCopy,
        question: Request,
    ) {
        let Request { id, method, params } = question;
        let query = Query { key: format!("question-{}", ids::random_id()), method: method.clone(), params };
        let finding = async {
            let answer = self.ask(caller, bot, &copy.server, vec![query]).await.pop();
            answer.map_or_else(|| answer_alone(&method), |(_, answer)| answer)
        };
        copy.connection.answer_with(id, finding).await;
    }

    /// Answers a question that belongs to no request. On a shared copy there is no telling whose it is.
    pub(crate) fn pass_on_question(self: &Arc<Self>, copy: &Arc<RunningCopy>, question: Request) {
        let bot = copy.holder().and_then(|holder| self.bots.get(holder).ok());
        let Some(bot) = bot.filter(|_| self.cards.count_for(&copy.server.id) < MAX_UNPROMPTED) else {
            return copy.connection.answer(question.id, answer_alone(&question.method));
        };
        let caller = self.audience_of(copy).iter().rev().find_map(|session| {
            let state = session.state.lock();
            let stream = state.stream.clone().filter(|_| state.is_initialized);
            drop(state);
            Some(Caller::legacy(session, Channel::new(stream?, None)))
        });
        let (kitbag, copy) = (self.clone(), copy.clone());
        self.runtime.spawn(async move { kitbag.relay_question(caller.as_ref(), &bot, &copy, question).await });
    }

    /// The answers by key. One that a modern bot leaves out is missing here too.
    pub(super) async fn ask(
        self: &Arc<Self>,
        caller: Option<&Caller>,
        bot: &Bot,
        server: &Arc<Server>,
        mut queries: Vec<Query>,
    ) -> Vec<(String, Outcome)> {
        for query in &mut queries {
            let _ = self.mask_for(bot, &mut query.params).await;
        }
        let reachable = caller.filter(|caller| caller.can_be_asked());
        let can_answer = |query: &Query| {
            reachable.is_some_and(|caller| caller.capabilities.can_answer(&query.method, &query.params))
                && !(query.method == "roots/list" && crate::sandbox::must_not_see_roots(server))
        };
        let (for_bot, for_kitbag): (Vec<_>, Vec<_>) = queries.into_iter().partition(can_answer);
        let own = join_all(for_kitbag.into_iter().map(async |Query { key, method, params }| match method.as_str() {
            ELICITATION => (key, self.ask_person(caller, bot, server, &params).await),
            _ => (key, answer_alone(&method)),
        }));
        let Some(caller) = caller else { return own.await };
        let mut answers = caller.keep_alive(own, "Waiting for an answer in Kitbag").await;
        match &caller.rounds {
            _ if for_bot.is_empty() => {}
            Some(rounds) => answers.extend(Round::ask(rounds, for_bot).await),
            None => {
                let ask = async |query: Query| (query.key.clone(), self.ask_legacy_bot(caller, query).await);
                answers.extend(join_all(for_bot.into_iter().map(ask)).await);
            }
        }
        answers
    }

    pub(super) async fn ask_legacy_bot(&self, caller: &Caller, Query { method, mut params, .. }: Query) -> Outcome {
        // Only the legacy era gives a page to visit an id, and it insists on one.
        if params.text("mode").as_deref() == Some("url") && params.get("elicitationId").is_none() {
            params.set("elicitationId", ids::random_id().as_str());
        }
        let (request, (answer, answered)) =
            (Request { id: ids::random_id().as_str().into(), method, params }, oneshot::channel());
        let asked = Asked {
            gateway: &self.gateway,
            key: (caller.session.bot().clone(), request.id.clone()),
            stream: caller.stream(),
        };
        self.gateway.questions.lock().insert(asked.key.clone(), answer);
        match asked.stream.send(request.to_line()) {
            Ok(()) => tokio::time::timeout(PATIENCE, answered).await.ok().and_then(Result::ok),
            Err(_) => None,
        }
        .unwrap_or_else(|| answer_alone(&request.method))
    }

    async fn ask_person(&self, caller: Option<&Caller>, bot: &Bot, server: &Arc<Server>, params: &Object) -> Outcome {
        let action = |action: &str| Object::new().with("action", action);
        let url = params.text("url").filter(|_| params.text("mode").as_deref() == Some("url")).map(String::from);
        // Any other scheme could start a program.
        if url.as_ref().is_some_and(|url| !url.starts_with("https://") && !url.starts_with("http://")) {
            return Ok(action("decline"));
        }
        let schema = url.is_none().then(|| params.get("requestedSchema").cloned().unwrap_or(Json::EMPTY_OBJECT));
        let message = params.text("message").unwrap_or_default().into_owned();
        let question = Question::Elicitation { message, schema: schema.clone(), url };
        Ok(
            match (self.cards.ask(bot, caller.and_then(Caller::conversation), server, question, PATIENCE).await, schema)
            {
                (None, _) => action("cancel"),
                (Some(Verdict { decision: Decision::Deny, .. }), _) => action("decline"),
                (Some(_), None) => action("accept"),
                (Some(Verdict { content, .. }), Some(schema)) => {
                    action("accept").with("content", with_defaults(content, &schema))
                }
            },
        )
    }
}

fn with_defaults(content: Option<Json>, schema: &Json) -> Object {
    let mut content = content.and_then(|content| content.object()).unwrap_or_default();
    for (name, field) in schema.object().and_then(|schema| schema.object("properties")).unwrap_or_default().iter() {
        if let Some(default) =
            field.object().and_then(|mut field| field.remove("default")).filter(|_| content.get(name).is_none())
        {
            content.set(name, default);
        }
    }
    content
}
