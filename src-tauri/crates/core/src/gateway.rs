//! The one MCP server that every bot talks to, in either era and over any transport.
//!
//! A transport opens a [`Session`] and hands each request to [`Kitbag::answer`](crate::Kitbag::answer). A tool call
//! then takes the one path in `call`: offered? → approved? → record → server → mask → record.

mod approval;
mod call;
mod caller;
mod dispatch;
mod era;
mod forward;
mod names;
mod notices;
mod offer;
mod overview;
mod parked;
mod questions;
mod roots;
pub(crate) mod search;
mod session;

use std::{collections::HashMap, sync::Arc};

pub(crate) use approval::Denial;
pub(crate) use caller::Caller;
pub(crate) use dispatch::LIST_PATIENCE;
pub use era::Admitted;
use indexmap::IndexMap;
use kitbag_mcp::{Json, Outcome};
pub(crate) use offer::{Offer, Route};
use parking_lot::Mutex;
use secrecy::SecretString;
pub(crate) use session::Reader;
pub use session::{Scope, Session};
use tokio::sync::{oneshot, watch};

use crate::{
    Kitbag,
    ids::{self, BotId, ConversationId},
    upstream::Capabilities,
};

pub fn url(port: u16) -> String {
    format!("http://127.0.0.1:{port}/mcp")
}

/// Clients often leave without a goodbye, so past this many a bot's oldest idle session is ended.
const MAX_SESSIONS_PER_BOT: usize = 256;

#[derive(Default)]
pub(crate) struct Gateway {
    /// The sessions that outlast one request, oldest first.
    sessions: Mutex<IndexMap<String, Arc<Session>>>,
    offers: Mutex<HashMap<Scope, Arc<Offer>>>,
    /// What the token of each running agent CLI opens, by its digest.
    passes: Mutex<HashMap<String, Scope>>,
    /// Counts the changes that may have altered an offer.
    changes: watch::Sender<u64>,
    /// Requests that wait for a modern bot to come back with answers, by their `requestState`.
    parked: Mutex<HashMap<String, parked::Parked>>,
    /// Questions that a legacy bot has been sent, by their id.
    questions: Mutex<HashMap<(BotId, Json), oneshot::Sender<Outcome>>>,
}

impl Gateway {
    pub fn forget_offers(&self) {
        let mut offers = self.offers.lock();
        offers.clear();
        self.changes.send_modify(|count| *count += 1);
    }

    /// A token that lasts until [`Gateway::leave_conversation`].
    pub fn issue_pass(&self, scope: Scope) -> SecretString {
        let token = ids::random_token();
        self.passes.lock().insert(ids::digest(&token), scope);
        token.into()
    }

    pub fn leave_conversation(&self, conversation: &ConversationId) {
        let is_in = |scope: &Scope| scope.conversation.as_ref() == Some(conversation);
        self.passes.lock().retain(|_, scope| !is_in(scope));
        self.end_sessions(|session| is_in(&session.scope));
        self.offers.lock().retain(|scope, _| !is_in(scope));
    }

    fn register(&self, session: &Arc<Session>) {
        let mut sessions = self.sessions.lock();
        let own: Vec<_> = sessions.values().filter(|other| other.bot() == session.bot()).collect();
        if own.len() >= MAX_SESSIONS_PER_BOT {
            let oldest = own.iter().find(|other| other.is_idle()).unwrap_or(&own[0]).id().to_owned();
            sessions.shift_remove(&oldest).inspect(|oldest| oldest.end());
        }
        sessions.insert(session.id().to_owned(), session.clone());
    }

    fn sessions_where(&self, is_wanted: impl Fn(&Session) -> bool) -> Vec<Arc<Session>> {
        self.sessions.lock().values().filter(|session| is_wanted(session)).cloned().collect()
    }

    pub fn end_sessions(&self, is_over: impl Fn(&Session) -> bool) {
        self.sessions.lock().extract_if(.., |_, session| is_over(session)).for_each(|(_, session)| session.end());
        let parked: Vec<_> = self.parked.lock().extract_if(|_, parked| is_over(parked.session())).collect();
        drop(parked);
    }
}

impl Kitbag {
    /// What a token opens, if it is a bot's.
    pub fn scope_of_token(&self, token: &str) -> Option<Scope> {
        self.bot_with_token(token)
            .map(Scope::all_of)
            .or_else(|| self.gateway.passes.lock().get(&ids::digest(token)).cloned())
    }
}
