//! The stored catalogues, thanks to which listing a server starts nothing.

use std::{collections::HashMap, sync::Arc};

use indexmap::IndexMap;
use parking_lot::RwLock;
use rusqlite::params;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Catalogue, ToolView, catalogue::Contents};
use crate::{
    Kitbag, Result,
    database::Database,
    events::Event,
    ids::{BotId, ServerId},
    project::Project,
    servers::Server,
};

/// Whose own copy listed a catalogue. A server may offer more to a bot that can do more, and other tools in another
/// folder.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Holder {
    pub bot: BotId,
    pub project: Option<Project>,
}

impl Holder {
    /// As the database has it: the bot's id and, after a space, the project's folder.
    fn column(&self) -> String {
        match &self.project {
            Some(project) => format!("{} {}", self.bot, project.as_str()),
            None => self.bot.to_string(),
        }
    }

    fn read(column: &str) -> Option<Self> {
        let (bot, folder) = column.split_once(' ').unwrap_or((column, ""));
        (!bot.is_empty()).then(|| Self { bot: BotId::stored(bot), project: Project::stored(folder) })
    }
}

#[derive(Serialize, ToSchema)]
pub struct TickedTool {
    #[serde(flatten)]
    pub tool: ToolView,
    pub ticked: bool,
}

/// The catalogues of one definition of a server: the common one under `None`, and those that differ from it.
#[derive(Default)]
struct Shelf {
    fingerprint: String,
    by_holder: HashMap<Option<Holder>, Arc<Catalogue>>,
}

pub struct Catalogues(RwLock<HashMap<ServerId, Shelf>>);

impl Catalogues {
    pub fn load(database: &Database) -> Result<Self> {
        let sql = "SELECT server_id, holder, fingerprint, contents FROM catalogues";
        let mut shelves: HashMap<ServerId, Shelf> = HashMap::new();
        database.rows::<_, ()>(sql, [], |row| {
            // One that cannot be read is fetched again.
            if let Ok(contents) = serde_json::from_str::<Contents>(row.get_ref(3)?.as_str()?) {
                let shelf = shelves.entry(row.get(0)?).or_default();
                shelf.fingerprint = row.get(2)?;
                shelf.by_holder.insert(Holder::read(row.get_ref(1)?.as_str()?), Arc::new(contents.into()));
            }
            Ok(())
        })?;
        Ok(Self(RwLock::new(shelves)))
    }

    pub fn get(&self, server: &Server, holder: Option<&Holder>) -> Option<Arc<Catalogue>> {
        if server.id.is_official() {
            return Some(crate::official::catalogue());
        }
        let shelves = self.0.read();
        let shelf = shelves.get(&server.id).filter(|shelf| shelf.fingerprint == server.fingerprint)?;
        shelf.by_holder.get(&holder.cloned()).or_else(|| shelf.by_holder.get(&None)).cloned()
    }

    /// The common catalogue and those of the bots' own copies.
    pub(super) fn all_of(&self, server: &Server) -> Vec<Arc<Catalogue>> {
        self.held_by(server, |_| true)
    }

    fn held_by(&self, server: &Server, is_wanted: impl Fn(Option<&Holder>) -> bool) -> Vec<Arc<Catalogue>> {
        let shelves = self.0.read();
        let shelf = shelves.get(&server.id).filter(|shelf| shelf.fingerprint == server.fingerprint);
        let mut held: Vec<_> = shelf.iter().flat_map(|shelf| &shelf.by_holder).collect();
        held.retain(|(holder, _)| is_wanted(holder.as_ref()));
        held.sort_by_key(|(holder, _)| *holder);
        held.into_iter().map(|(_, catalogue)| catalogue.clone()).collect()
    }

    pub fn forget(&self, server: &ServerId) {
        self.0.write().remove(server);
    }
}

impl Kitbag {
    /// A catalogue as bots may see it.
    pub(super) fn masked_catalogue(&self, fetched: Catalogue) -> Arc<Catalogue> {
        let mut json = fetched.to_json();
        let masked = self.vault.masks().results.json(&mut json).then(|| json.decode::<Contents>()).flatten();
        Arc::new(masked.map_or(fetched, Catalogue::from))
    }

    /// Stores what a server lists, and asks about any tool that is not as it was pinned. A new common catalogue replaces
    /// those of the bots' own copies too.
    pub(super) fn store_catalogue(
        &self,
        server: &Arc<Server>,
        holder: Option<&Holder>,
        catalogue: &Arc<Catalogue>,
    ) -> Result<()> {
        let json = catalogue.to_json();
        let is_current = self.servers.current().get(&server.id).is_ok_and(|now| now.fingerprint == server.fingerprint);
        let replaced = if holder.is_none() {
            self.catalogues.all_of(server)
        } else {
            Vec::from_iter(self.catalogues.get(server, holder))
        };
        if !is_current || !replaced.is_empty() && replaced.iter().all(|stored| stored.to_json() == json) {
            return Ok(());
        }
        self.database.transaction(|connection| {
            if holder.is_none() {
                connection.execute("DELETE FROM catalogues WHERE server_id = ?", [&server.id])?;
            }
            let column = holder.map(Holder::column).unwrap_or_default();
            let row = params![server.id, column, server.fingerprint, json.as_str()];
            connection.execute("INSERT OR REPLACE INTO catalogues VALUES (?, ?, ?, ?)", row)?;
            let mut shelves = self.catalogues.0.write();
            let shelf = shelves.entry(server.id.clone()).or_default();
            if holder.is_none() {
                *shelf = Shelf { fingerprint: server.fingerprint.clone(), by_holder: HashMap::new() };
            }
            shelf.by_holder.insert(holder.cloned(), catalogue.clone());
            Ok(())
        })?;
        self.apply_change(Event::ServersChanged);
        self.ask_about_tools(server, holder.and_then(|holder| self.bots.get(&holder.bot).ok()).as_deref(), false);
        Ok(())
    }

    /// Forgets what a deleted bot's copies listed.
    pub(crate) fn erase_catalogues_of(&self, bot: &BotId) -> Result<()> {
        self.database.execute("DELETE FROM catalogues WHERE holder = ?1 OR holder GLOB ?1 || ' *'", [bot])?;
        for shelf in self.catalogues.0.write().values_mut() {
            shelf.by_holder.retain(|holder, _| holder.as_ref().is_none_or(|holder| holder.bot != *bot));
        }
        Ok(())
    }

    /// The tools that a server is known to have.
    pub fn stored_tools(&self, id: &ServerId) -> Result<Vec<ToolView>> {
        Ok(self.views_of(self.catalogues.get(self.servers().get(id)?, None).as_slice()))
    }

    /// The tools that it has for one bot, in any of that bot's projects.
    pub fn ticked_tools(&self, bot: &BotId, id: &ServerId) -> Result<Vec<TickedTool>> {
        let bot = self.bots.get(bot)?;
        let (server, usual) =
            (self.servers().get(id)?.clone(), Holder { bot: bot.id.clone(), project: bot.project.clone() });
        let mut catalogues = Vec::from_iter(self.catalogues.get(&server, Some(&usual)));
        if bot.project.is_none() {
            catalogues.extend(self.catalogues.held_by(&server, |holder| holder.is_some_and(|own| own.bot == bot.id)));
        }
        let tools = self.views_of(&catalogues).into_iter();
        Ok(tools.map(|tool| TickedTool { ticked: bot.has_ticked_tool(id, &tool.name), tool }).collect())
    }

    fn views_of(&self, catalogues: &[Arc<Catalogue>]) -> Vec<ToolView> {
        let tools: IndexMap<_, _> = catalogues.iter().flat_map(|catalogue| &catalogue.tools).collect();
        let masks = self.vault.masks();
        tools.values().map(|tool| tool.view(&masks.records)).collect()
    }
}
