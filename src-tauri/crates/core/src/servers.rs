//! The servers. Each `mcp.json` is the truth about its own; this module keeps a parsed copy of them fresh.

mod access;
mod adding;
mod contents;
mod definition;
mod edit;
mod exchange;
mod file;
mod form;
mod loading;
mod resolve;
mod sealing;
mod snapshot;
mod text;
mod transport;
mod trust;
mod view;
mod watch;

use std::{sync::Arc, time::Duration};

pub use access::Access;
pub use contents::Skipped;
pub(crate) use contents::{MAX_SERVERS, too_many};
pub(crate) use definition::Definition;
pub(crate) use exchange::Revealed;
pub use form::{Answer, ServerForm};
use parking_lot::{Mutex, RwLock};
pub(crate) use resolve::{expand_leniently, variables_in};
pub(crate) use snapshot::Snapshot;
pub(crate) use transport::Transport;
pub(crate) use trust::Trust;
pub use view::{ConfigStatus, Scope, ServerStatus, ServerView};

use crate::{Problem, Result, ids::ServerId, project::Project};

pub(crate) struct Server {
    pub id: ServerId,
    pub name: String,
    /// The project whose file it is in.
    pub project: Option<Project>,
    pub trust: Trust,
    pub definition: Definition,
    /// Changes whenever the way to reach the server does.
    pub fingerprint: String,
}

impl Server {
    fn official() -> Self {
        let (id, name, definition) = (ServerId::official(), crate::ids::OFFICIAL.to_owned(), Definition::official());
        Self {
            id,
            name,
            project: None,
            trust: Trust::Given,
            fingerprint: definition.transport.fingerprint(),
            definition,
        }
    }

    pub fn title(&self) -> &str {
        self.definition.title.as_deref().unwrap_or(&self.name)
    }

    pub fn scope(&self) -> Scope {
        match self.project {
            Some(_) => Scope::Project,
            None if self.id.is_official() => Scope::Official,
            None => Scope::User,
        }
    }

    pub fn check_editable(&self) -> Result<()> {
        match self.id.is_official() {
            true => Err(Problem::invalid("This server is part of Kitbag, so it cannot be changed or deleted.")
                .hint("Untick it for the bots that should not have it.")),
            false => Ok(()),
        }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name == other.name && self.definition.write() == other.definition.write()
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.definition.timeout_secs.into())
    }
}

pub(crate) struct Servers {
    snapshot: RwLock<Arc<Snapshot>>,
    /// Held across a change to a file and to the rows that go with it.
    editing: Mutex<()>,
    watch: watch::Watch,
}

impl Servers {
    pub fn new() -> Self {
        let snapshot = RwLock::new(Arc::new(Snapshot::new(Default::default())));
        Self { snapshot, editing: Mutex::default(), watch: watch::Watch::default() }
    }

    pub fn current(&self) -> Arc<Snapshot> {
        self.snapshot.read().clone()
    }

    fn is_stale(&self, project: Option<&Project>) -> bool {
        self.snapshot.read().file(project).is_none_or(snapshot::Entries::is_stale)
    }
}
