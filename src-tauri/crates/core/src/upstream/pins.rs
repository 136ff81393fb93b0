//! Remembers each tool as the person accepted it, and holds back any that a server has since changed or added.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use parking_lot::RwLock;
use rusqlite::{OptionalExtension, params};

use super::{Capabilities, Catalogue, Tool};
use crate::{
    Kitbag, Result,
    database::Database,
    events::Event,
    ids::{self, ServerId},
    servers::Server,
};

/// The verdicts on one definition of a server, by digest: of its tools, and of the capabilities that it has been listed
/// under. A tool can have several accepted wordings, as a server may word it differently for different bots.
#[derive(Default)]
struct Verdicts {
    fingerprint: String,
    by_digest: HashMap<String, bool>,
}

pub struct Pins(RwLock<HashMap<ServerId, Verdicts>>);

fn digest_of(capabilities: &Capabilities) -> String {
    ids::digest(capabilities.toward_servers().as_str())
}

impl Pins {
    pub fn load(database: &Database) -> Result<Self> {
        let mut all: HashMap<ServerId, Verdicts> = HashMap::new();
        database.rows::<_, ()>("SELECT server_id, fingerprint, digest, is_accepted FROM pins", [], |row| {
            let verdicts = all.entry(row.get(0)?).or_default();
            verdicts.fingerprint = row.get(1)?;
            verdicts.by_digest.insert(row.get(2)?, row.get(3)?);
            Ok(())
        })?;
        Ok(Self(RwLock::new(all)))
    }

    pub(crate) fn verdict(&self, server: &Server, digest: &str) -> Option<bool> {
        self.0
            .read()
            .get(&server.id)
            .filter(|own| own.fingerprint == server.fingerprint)?
            .by_digest
            .get(digest)
            .copied()
    }

    pub fn holds_back(&self, server: &Server, tool: &Tool) -> bool {
        !server.id.is_official() && self.verdict(server, tool.digest()) != Some(true)
    }

    pub fn holds_back_any(&self, server: &Server, catalogue: &Catalogue) -> bool {
        catalogue.tools.values().any(|tool| self.holds_back(server, tool))
    }

    /// Whether the server's tools are known for a bot with these capabilities.
    pub(super) fn cover(&self, server: &Server, capabilities: &Capabilities) -> bool {
        self.verdict(server, &digest_of(capabilities)).is_some()
    }

    pub fn forget(&self, server: &ServerId) {
        self.0.write().remove(server);
    }
}

impl Kitbag {
    /// Accepts what a server lists for a bot with these capabilities, but for the tools that are `already_held`.
    pub(super) fn pin_all(
        &self,
        server: &Server,
        capabilities: &Capabilities,
        catalogue: &Catalogue,
        already_held: &[Arc<Tool>],
    ) -> Result<()> {
        let held: HashSet<&str> = already_held.iter().map(|tool| tool.digest()).collect();
        let is_new =
            |tool: &&Arc<Tool>| self.pins.verdict(server, tool.digest()).is_none() && !held.contains(tool.digest());
        let tools = catalogue.tools.values().filter(is_new);
        self.store_pins(server, &tools.collect::<Vec<_>>(), Some(capabilities), true)
    }

    pub(crate) fn store_pins(
        &self,
        server: &Server,
        tools: &[&Arc<Tool>],
        capabilities: Option<&Capabilities>,
        is_accepted: bool,
    ) -> Result<()> {
        let rows = tools.iter().map(|tool| (tool.digest().to_owned(), Some(&tool.name), Some(tool.wording())));
        let rows: Vec<_> = rows.chain(capabilities.map(|capabilities| (digest_of(capabilities), None, None))).collect();
        self.database.transaction(|connection| {
            // A copy of a definition that has since been edited must not replace the pins of the new one.
            if !self.servers.current().get(&server.id).is_ok_and(|now| now.fingerprint == server.fingerprint) {
                return Ok(());
            }
            connection.execute(
                "DELETE FROM pins WHERE server_id = ? AND fingerprint <> ?",
                params![server.id, server.fingerprint],
            )?;
            for (digest, tool, wording) in &rows {
                let row = params![server.id, server.fingerprint, digest, is_accepted, tool, wording];
                connection.prepare_cached("INSERT OR REPLACE INTO pins VALUES (?, ?, ?, ?, ?, ?)")?.execute(row)?;
            }
            let mut all = self.pins.0.write();
            let own = all.entry(server.id.clone()).or_default();
            if own.fingerprint != server.fingerprint {
                *own = Verdicts { fingerprint: server.fingerprint.clone(), by_digest: HashMap::new() };
            }
            own.by_digest.extend(rows.into_iter().map(|(digest, ..)| (digest, is_accepted)));
            Ok(())
        })
    }

    /// Has the pins of the definition in force hold for the one that is about to replace it.
    pub(crate) fn move_pins(&self, id: &ServerId, fingerprint: &str) -> Result<()> {
        let from = self.servers.current().get(id)?.fingerprint.clone();
        let sql = "UPDATE pins SET fingerprint = ? WHERE server_id = ? AND fingerprint = ?";
        if self.database.execute(sql, params![fingerprint, id, from])? > 0 {
            self.pins.0.write().entry(id.clone()).or_default().fingerprint = fingerprint.to_owned();
        }
        Ok(())
    }

    /// Whatever the server lists next is accepted, because the person has just changed what it is.
    pub(crate) fn pin_afresh(&self, server: &ServerId) -> Result<()> {
        self.copies.retire_all(server);
        self.database.transaction(|connection| {
            connection.execute("DELETE FROM catalogues WHERE server_id = ?", [server])?;
            Ok(connection.execute("DELETE FROM pins WHERE server_id = ?", [server])?)
        })?;
        self.catalogues.forget(server);
        self.pins.forget(server);
        self.withdraw_tool_card(server);
        self.apply_change(Event::ServersChanged);
        Ok(())
    }

    /// The tools that any copy lists and that are held back, each wording once.
    pub(crate) fn held_tools(&self, server: &Server) -> Vec<Arc<Tool>> {
        let (catalogues, mut seen) = (self.catalogues.all_of(server), HashSet::new());
        let tools = catalogues.iter().flat_map(|catalogue| catalogue.tools.values());
        tools.filter(|tool| self.pins.holds_back(server, tool) && seen.insert(tool.digest())).cloned().collect()
    }

    pub(crate) fn last_pinned(&self, server: &Server, tool: &str) -> Option<String> {
        let sql = "SELECT wording FROM pins WHERE server_id = ? AND tool = ? AND is_accepted ORDER BY rowid DESC";
        self.database.lock().query_row(sql, params![server.id, tool], |row| row.get(0)).optional().ok()?
    }
}
