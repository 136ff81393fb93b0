//! Bots: whatever uses tools. SQLite is the truth, and calls read a copy in memory.

mod edit;
mod model;
mod presence;
mod standing;
mod ticks;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

pub(crate) use edit::given;
pub use edit::{BotForm, BotView};
use indexmap::IndexMap;
use kitbag_apps::App;
pub(crate) use model::Mind;
pub use model::{Model, ModelForm, ModelProvider};
use parking_lot::{Mutex, RwLock};
use presence::Presence;
use serde::{Deserialize, Serialize};
use standing::Standing;
pub use standing::StandingApproval;
pub(crate) use ticks::tick;
use utoipa::ToSchema;

use crate::{
    Kitbag, Problem, Result,
    database::{Database, json_column, stored_by_name},
    events::Event,
    ids::{self, BotId, ServerId},
    project::Project,
    servers::{Scope, Server},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalMode {
    AlwaysAsk,
    #[default]
    AskWhenRisky,
    NeverAsk,
}
stored_by_name!(ApprovalMode);

/// An [`App`] in SQLite.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredApp(pub App);
stored_by_name!(StoredApp);

pub(crate) struct Bot {
    pub id: BotId,
    pub name: Arc<str>,
    pub approval_mode: ApprovalMode,
    pub project: Option<Project>,
    pub all_servers: bool,
    pub tool_search: bool,
    pub model: Option<Model>,
    /// The app that it stands for, if it has been linked to one.
    pub app: Option<App>,
    /// Whether it has had a masked result, and so may write the mask back over the real secret.
    pub has_seen_mask: bool,
    pub presence: Arc<Presence>,
    standing: Vec<Standing>,
    token_digest: Option<String>,
    ticks: HashSet<ServerId>,
    unticked_tools: HashMap<ServerId, HashSet<String>>,
}

impl Bot {
    /// The same for as long as the bot exists, and no other's.
    pub fn number(&self) -> u64 {
        Arc::as_ptr(&self.presence).addr() as u64
    }

    /// A project's servers need no tick: they come with working in the project.
    pub fn has_ticked(&self, server: &Server) -> bool {
        match server.scope() {
            Scope::Project => true,
            scope => self.all_servers && scope == Scope::User || self.ticks.contains(&server.id),
        }
    }

    pub fn unticked_tools_of(&self, server: &ServerId) -> Vec<String> {
        self.unticked_tools.get(server).into_iter().flatten().cloned().collect()
    }

    pub fn has_ticked_tool(&self, server: &ServerId, tool: &str) -> bool {
        self.unticked_tools.get(server).is_none_or(|unticked| !unticked.contains(tool))
    }
}

/// The bots at one moment, by name.
#[derive(Default)]
pub(crate) struct Roster(IndexMap<BotId, Arc<Bot>>);

impl Roster {
    pub fn all(&self) -> impl Iterator<Item = &Arc<Bot>> {
        self.0.values()
    }

    pub fn get(&self, id: &BotId) -> Result<&Arc<Bot>> {
        self.0.get(id).ok_or_else(|| Problem::not_found("bot"))
    }

    pub fn named(&self, name: &str) -> Option<&Arc<Bot>> {
        let name = name.trim().to_lowercase();
        self.all().find(|bot| bot.name.to_lowercase() == name)
    }

    fn read(database: &Database, earlier: &Self) -> Result<Self> {
        let sql = "SELECT id, name, approval_mode, project, all_servers, has_seen_mask, token_digest, last_seen_at,
                   tool_search, model FROM bots ORDER BY name COLLATE NOCASE";
        let mut bots: IndexMap<BotId, Bot> = database.rows(sql, [], |row| {
            let (id, name, approval_mode, project, all_servers, has_seen_mask, token_digest, seen) = row.try_into()?;
            let presence = earlier.get(&id).map_or_else(|_| Arc::new(Presence::new(seen)), |bot| bot.presence.clone());
            let (standing, ticks, unticked_tools) = Default::default();
            let bot = Bot {
                id,
                name,
                approval_mode,
                project: Option::<String>::as_deref(&project).and_then(Project::stored),
                all_servers,
                tool_search: row.get(8)?,
                model: json_column(row, 9)?,
                app: None,
                has_seen_mask,
                standing,
                presence,
                token_digest,
                ticks,
                unticked_tools,
            };
            Ok((bot.id.clone(), bot))
        })?;
        let mut fill = |sql: &str, add: fn(&mut Bot, &rusqlite::Row) -> rusqlite::Result<()>| {
            database.rows::<_, ()>(sql, [], |row| {
                bots.get_mut(&row.get::<_, BotId>(0)?).map_or(Ok(()), |bot| add(bot, row))
            })
        };
        fill("SELECT bot_id, server_id FROM ticks", |bot, row| {
            bot.ticks.insert(row.get(1)?);
            Ok(())
        })?;
        fill("SELECT bot_id, server_id, tool FROM unticked_tools", |bot, row| {
            bot.unticked_tools.entry(row.get(1)?).or_default().insert(row.get(2)?);
            Ok(())
        })?;
        fill("SELECT bot_id, app FROM linked_apps", |bot, row| row.get(1).map(|StoredApp(app)| bot.app = Some(app)))?;
        fill(Standing::QUERY, |bot, row| Standing::read(row).map(|standing| bot.standing.push(standing)))?;
        Ok(Self(bots.into_iter().map(|(id, bot)| (id, Arc::new(bot))).collect()))
    }
}

pub(crate) struct Bots {
    roster: RwLock<Arc<Roster>>,
    /// Held from reading the roster to replacing it, so that an older one never replaces a newer.
    editing: Mutex<()>,
    /// Held across a change to a bot's row and to its key, which may wait for the keychain.
    saving: Mutex<()>,
}

impl Bots {
    pub fn load(database: &Database) -> Result<Self> {
        let roster = Roster::read(database, &Roster::default())?;
        Ok(Self { roster: RwLock::new(Arc::new(roster)), editing: Mutex::default(), saving: Mutex::default() })
    }

    pub fn current(&self) -> Arc<Roster> {
        self.roster.read().clone()
    }

    pub fn get(&self, id: &BotId) -> Result<Arc<Bot>> {
        self.roster.read().get(id).cloned()
    }
}

impl Kitbag {
    /// Runs `edit` in a transaction, and puts what it changed in force.
    pub(crate) fn edit_bots<T>(&self, edit: impl FnOnce(&rusqlite::Connection, &Roster) -> Result<T>) -> Result<T> {
        let _editing = self.bots.editing.lock();
        let earlier = self.bots.current();
        let value = self.database.transaction(|connection| edit(connection, &earlier))?;
        *self.bots.roster.write() = Arc::new(Roster::read(&self.database, &earlier)?);
        self.apply_change(Event::BotsChanged);
        Ok(value)
    }

    pub(crate) fn reload_bots(&self) -> Result<()> {
        self.edit_bots(|_, _| Ok(()))
    }

    pub(crate) fn note_mask_seen(&self, bot: &BotId) -> Result<()> {
        self.edit_bots(|connection, _| Ok(connection.execute("UPDATE bots SET has_seen_mask = 1 WHERE id = ?", [bot])?))
            .map(drop)
    }

    pub(crate) fn bot_with_token(&self, token: &str) -> Option<BotId> {
        let digest = Some(ids::digest(token));
        self.bots.roster.read().all().find(|bot| bot.token_digest == digest).map(|bot| bot.id.clone())
    }

    /// The bot with this id or, failing that, this name in any letter case.
    pub fn find_bot(&self, name_or_id: &str) -> Result<BotId> {
        let bots = self.bots.current();
        let bot = bots.all().find(|bot| bot.id.as_str() == name_or_id).or_else(|| bots.named(name_or_id));
        bot.map(|bot| bot.id.clone()).ok_or_else(|| {
            Problem::not_found(&format!("bot as “{name_or_id}”"))
                .hint("Open Bots in Kitbag, and copy its setup from there.")
        })
    }
}
