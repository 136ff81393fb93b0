//! One client's standing with the gateway: a legacy session, a bridge, a modern subscription, or a single request.

use std::{
    borrow::Cow,
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use futures_util::future::AbortHandle;
use kitbag_mcp::{
    Json, Notification, Outbox,
    vocabulary::{List, LogLevel, meta},
};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::Capabilities;
use crate::{
    Kitbag,
    bots::Bot,
    ids::{self, BotId, ConversationId, ServerId},
    project::Project,
    servers::Server,
};

/// Whose tools, and which of them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Scope {
    pub(crate) bot: BotId,
    /// The name of the one server that is offered under its own names.
    pub server: Option<String>,
    pub(crate) reader: Reader,
    /// The project that the client is working in.
    pub(crate) project: Option<Project>,
    /// The chat that its calls and cards are shown in.
    pub(crate) conversation: Option<ConversationId>,
}

/// What reads the list of tools.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reader {
    App,
    /// Kitbag's own chat, on a model API.
    Model {
        max_tools: usize,
    },
    /// An agent CLI, which puts a prefix of its own before each name.
    Agent {
        name_room: usize,
        /// The provider that it hands schemas to unchanged.
        adapted_for: Option<kitbag_models::Provider>,
    },
}

impl Reader {
    /// Whether a tool that it has found can be added to its list.
    pub(super) fn loads_tools(self) -> bool {
        matches!(self, Self::Model { .. })
    }
}

impl Scope {
    pub(crate) fn all_of(bot: BotId) -> Self {
        Self { bot, server: None, reader: Reader::App, project: None, conversation: None }
    }

    /// A project that the person has given the bot wins over where its client happens to be.
    pub(crate) fn project_of(&self, bot: &Bot) -> Option<Project> {
        bot.project.clone().or_else(|| self.project.clone())
    }

    pub(super) fn covers(&self, server: &Server) -> bool {
        self.server.as_ref().is_none_or(|name| *name == server.name)
    }
}

pub struct Session {
    pub(super) scope: Scope,
    /// The project that its roots are in, which wins over the scope's.
    pub(super) rooted: Mutex<Option<Project>>,
    /// Set once it outlasts a request.
    id: OnceLock<String>,
    is_bridge: bool,
    pub(super) ended: CancellationToken,
    /// The bot has hung up, and reads only what is already on its way.
    pub(super) leaving: CancellationToken,
    pub(super) state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    /// Whether it opened as a legacy client does.
    pub is_initialized: bool,
    pub capabilities: Capabilities,
    pub must_ask_roots: bool,
    pub locating: Option<super::roots::Locating>,
    pub log_level: Option<LogLevel>,
    /// Where notices go that belong to no request.
    pub stream: Option<Outbox>,
    /// The `subscriptions/listen` request that this session stands for.
    pub subscription: Option<Json>,
    /// The lists whose changes it wants to hear of, each with the digest of what it knows.
    pub known_lists: HashMap<List, u64>,
    pub resources: HashMap<String, ServerId>,
    pub running: HashMap<Json, AbortHandle>,
}

impl Session {
    pub fn new(scope: Scope) -> Arc<Self> {
        Self::of_kind(scope, false)
    }

    pub(super) fn of_kind(scope: Scope, is_bridge: bool) -> Arc<Self> {
        let (id, ended, leaving, state, rooted) = Default::default();
        Arc::new(Self { scope, rooted, id, is_bridge, ended, leaving, state })
    }

    pub(super) fn scope_now(&self) -> Cow<'_, Scope> {
        match self.rooted.lock().clone() {
            None => Cow::Borrowed(&self.scope),
            project => Cow::Owned(Scope { project, ..self.scope.clone() }),
        }
    }

    pub fn id(&self) -> &str {
        self.id.get_or_init(ids::random_token)
    }

    pub(crate) fn bot(&self) -> &BotId {
        &self.scope.bot
    }

    pub(super) fn is_bridge(&self) -> bool {
        self.is_bridge
    }

    pub(crate) fn uses_bot_token(&self) -> bool {
        !self.is_bridge && self.scope.conversation.is_none()
    }

    pub(super) fn is_idle(&self) -> bool {
        let state = self.state.lock();
        state.stream.is_none() && state.running.is_empty()
    }

    /// Ends all that would wait for the person or for ever, and lets the other requests finish.
    pub fn begin_to_leave(&self) {
        self.leaving.cancel();
    }

    pub(super) fn end(&self) {
        self.ended.cancel();
        self.state.lock().running.values().for_each(AbortHandle::abort);
    }

    pub(super) fn tell(&self, mut notice: Notification) {
        let state = self.state.lock();
        if let Some(id) = &state.subscription {
            let extra = notice.params.object("_meta").unwrap_or_default();
            notice.params.set("_meta", extra.with(meta::SUBSCRIPTION, id.clone()));
        }
        match &state.stream {
            // Each change is announced only once.
            Some(stream) if notice.method.ends_with("/list_changed") => drop(stream.send(notice.to_line())),
            Some(stream) => stream.offer(notice.to_line()),
            None => {}
        }
    }
}

impl Kitbag {
    /// A session that lasts until [`Kitbag::end_session`], and that no change of the bot's token disturbs.
    pub fn open_bridge(&self, bot: BotId, project: Option<Project>) -> Arc<Session> {
        let session = Session::of_kind(Scope { project, ..Scope::all_of(bot) }, true);
        self.gateway.register(&session);
        session
    }

    /// A session is found only by the bot that opened it, at the address that it was opened on.
    pub fn find_session(&self, id: &str, scope: &Scope) -> Option<Arc<Session>> {
        self.gateway.sessions.lock().get(id).filter(|session| session.scope == *scope).cloned()
    }

    pub fn end_session(&self, session: &Session) {
        self.gateway.end_sessions(|other| std::ptr::eq(other, session));
        let uris: Vec<String> = session.state.lock().resources.keys().cloned().collect();
        uris.iter().for_each(|uri| self.unsubscribe(session, uri));
    }
}
