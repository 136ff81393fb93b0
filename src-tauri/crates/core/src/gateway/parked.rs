//! Questions for a modern bot. It cannot be asked while its request is open, so the request is answered with the
//! questions, and the work waits here until the bot comes back. The call is approved, recorded and run once.

use std::sync::Arc;

use futures_util::{FutureExt, future::BoxFuture};
use kitbag_mcp::{Json, Object, Outcome, RpcError, vocabulary::LogLevel};
use tokio::sync::{mpsc, oneshot};

use super::{
    Caller, Capabilities, Session,
    caller::Channel,
    questions::{PATIENCE, Query},
};
use crate::{Kitbag, ids};

const MAX_PARKED_PER_BOT: usize = 256;
/// No other request may be answered with questions.
const MAY_ASK: [&str; 3] = ["tools/call", "prompts/get", "resources/read"];

/// Questions that are put to the bot together.
pub(super) struct Round {
    requests: Object,
    answers: oneshot::Sender<Object>,
}

impl Round {
    pub async fn ask(rounds: &mpsc::UnboundedSender<Self>, queries: Vec<Query>) -> Vec<(String, Outcome)> {
        let request =
            |query: &Query| Object::new().with("method", query.method.as_str()).with("params", query.params.clone());
        let requests = queries.iter().fold(Object::new(), |all, query| all.with(&query.key, request(query)));
        let (answers, answered) = oneshot::channel();
        let _ = rounds.send(Self { requests, answers });
        let answers = answered.await.unwrap_or_default();
        queries
            .into_iter()
            .filter_map(|Query { key, .. }| answers.object(&key).map(|answer| (key, Ok(answer))))
            .collect()
    }
}

struct Work {
    caller: Arc<Caller>,
    /// The method and what it names, which must be the same when the bot comes back.
    subject: (String, Option<Json>),
    outcome: BoxFuture<'static, Outcome>,
    rounds: mpsc::UnboundedReceiver<Round>,
}

pub(super) struct Parked {
    work: Work,
    answers: oneshot::Sender<Object>,
}

impl Parked {
    pub fn session(&self) -> &Session {
        &self.work.caller.session
    }
}

impl Kitbag {
    pub(super) async fn serve_in_rounds(
        self: &Arc<Self>,
        session: &Arc<Session>,
        declared: (Capabilities, Option<LogLevel>),
        method: &str,
        params: Object,
        channel: Channel,
    ) -> Outcome {
        let subject = (method.to_owned(), params.get("name").or(params.get("uri")).cloned());
        let mut work = match params.get("requestState") {
            Some(state) => {
                let Parked { work, answers } = self.unpark(session, &state.text().unwrap_or_default(), &subject)?;
                work.caller.move_to(channel);
                let _ = answers.send(params.object("inputResponses").unwrap_or_default());
                work
            }
            None => {
                let (asking, mut rounds) = mpsc::unbounded_channel();
                if !MAY_ASK.contains(&method) {
                    rounds.close();
                }
                let caller = Arc::new(Caller::modern(session, declared, asking, channel));
                let (kitbag, own_caller, method) = (self.clone(), caller.clone(), method.to_owned());
                let outcome = async move { kitbag.serve(&own_caller, &method, params).await }.boxed();
                Work { caller, subject, outcome, rounds }
            }
        };
        let Round { requests, answers } = tokio::select! {
            biased;
            outcome = &mut work.outcome => return outcome,
            Some(round) = work.rounds.recv() => round,
        };
        let state = self.park(Parked { work, answers })?;
        Ok(Object::new()
            .with("resultType", "input_required")
            .with("inputRequests", requests)
            .with("requestState", state.as_str()))
    }

    fn park(self: &Arc<Self>, parked: Parked) -> Result<String, RpcError> {
        let (state, mut all) = (ids::random_token(), self.gateway.parked.lock());
        if all.values().filter(|other| other.session().bot() == parked.session().bot()).count() >= MAX_PARKED_PER_BOT {
            return Err(RpcError::internal(&format!(
                "{MAX_PARKED_PER_BOT} requests already wait for this bot's answers."
            )));
        }
        all.insert(state.clone(), parked);
        let (kitbag, lapsed) = (self.clone(), state.clone());
        self.runtime.spawn(async move {
            tokio::time::sleep(PATIENCE).await;
            let parked = kitbag.gateway.parked.lock().remove(&lapsed);
            drop(parked);
        });
        Ok(state)
    }

    fn unpark(&self, session: &Session, state: &str, subject: &(String, Option<Json>)) -> Result<Parked, RpcError> {
        let mut all = self.gateway.parked.lock();
        let is_own = all
            .get(state)
            .is_some_and(|parked| parked.session().scope == session.scope && parked.work.subject == *subject);
        is_own.then(|| all.remove(state)).flatten().ok_or_else(|| {
            RpcError::invalid_params(
                "That requestState is not one that Kitbag gave for this request, or it has lapsed.",
            )
        })
    }
}
