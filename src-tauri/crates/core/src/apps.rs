//! Linked apps: bots that live in another app, which reaches Kitbag through one entry in its own settings.
//!
//! The app's file is the truth about whether it is linked. A bot outlives its link, and so do its ticks.

mod import;
mod link;

use std::path::{Path, PathBuf};

pub use import::{Import, ImportForm, ImportOutcome, ImportedServer};
pub use kitbag_apps::App;
use kitbag_apps::{Bridge, Computer, Config, Entry, Fault, Place, Receipt};
pub use link::AppChange;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Kind, Kitbag, Problem, Result, bots::StoredApp, database::json_column, ids::BotId};

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = App)]
pub struct AppView {
    pub id: App,
    pub title: String,
    /// Whether it has left any trace on this computer.
    pub found: bool,
    /// Its settings file.
    pub file: String,
    pub state: LinkState,
    /// Its bot, if it has ever been linked.
    #[schema(required)]
    pub bot_id: Option<BotId>,
    /// Whether it has not connected since it was linked.
    pub waiting: bool,
    /// How to restart it, if it needs that to follow a change to its file.
    #[schema(required)]
    pub restart: Option<String>,
    /// The servers that it starts by itself, out of Kitbag's control.
    pub own_servers: Vec<String>,
    /// Why its file cannot be read.
    #[schema(required)]
    pub problem: Option<Problem>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LinkState {
    Unlinked,
    Linked,
    /// Its entry is switched off, or names a program or a bot that is gone. Linking again mends that.
    Broken,
}

/// An app, with all that Kitbag knows of it before reading its file.
struct Site {
    app: App,
    place: Place,
    bridge: Bridge,
    bot: BotId,
    has_bot: bool,
    receipt: Option<Receipt>,
    linked_at: Option<i64>,
}

impl Site {
    fn config(&self) -> Result<Config> {
        Ok(Config::read(self.app, &self.place.file)?)
    }

    fn state(&self, entries: &[Entry]) -> LinkState {
        let own = entries.iter().filter(|entry| entry.bridged_bot() == Some(self.bot.as_str()));
        let is_there = |program: &String| Path::new(program).is_relative() || Path::new(program).exists();
        let works =
            own.flat_map(|entry| &entry.server).map(|own| own.enabled && own.launch.command.iter().all(is_there));
        match works.max() {
            None => LinkState::Unlinked,
            Some(true) if self.has_bot => LinkState::Linked,
            Some(_) => LinkState::Broken,
        }
    }
}

/// Where this process's environment says that the app keeps its settings.
pub fn locate(app: App) -> Result<Place> {
    Ok(Computer::this().ok_or_else(|| Problem::invalid("Kitbag cannot find your home folder."))?.locate(app))
}

impl From<kitbag_apps::Error> for Problem {
    fn from(error: kitbag_apps::Error) -> Self {
        let (kind, code) = match error.fault {
            Fault::Syntax { .. } | Fault::Encoding | Fault::Shape => (Kind::Invalid, "app_file_broken"),
            Fault::Layout | Fault::SwitchedOff | Fault::ReadOnly | Fault::Storage(_) => {
                (Kind::Invalid, "app_file_unchangeable")
            }
            Fault::TooLarge => (Kind::TooLarge, "too_large"),
            Fault::NameTaken => (Kind::Conflict, "name_taken"),
            Fault::EditedMeanwhile => (Kind::Conflict, "edited_meanwhile"),
        };
        let untouched = format!("Kitbag has left it as it is: {}", error.file.display());
        Self::new(kind, code, error.to_string()).hint(error.fault.advice()).hint(untouched)
    }
}

impl Kitbag {
    pub fn list_apps(&self) -> Result<Vec<AppView>> {
        App::ALL.into_iter().map(|app| Ok(self.app_view(&self.site(app, None)?))).collect()
    }

    /// The file that holds the link, else `file`, else the app's usual one.
    fn site(&self, app: App, file: Option<PathBuf>) -> Result<Site> {
        let sql = "SELECT bot_id, receipt, linked_at FROM linked_apps WHERE app = ?";
        let mut rows: Vec<(BotId, Option<Receipt>, _)> =
            self.database.rows(sql, [StoredApp(app)], |row| Ok((row.get(0)?, json_column(row, 1)?, row.get(2)?)))?;
        let has_bot = !rows.is_empty();
        // Known before the bot is made, so that a preview can show the very entry that will be written.
        let future_id = || BotId::derived_from(&format!("{app} {}", self.home.folder().display()));
        let (bot, receipt, linked_at) = rows.pop().unwrap_or_else(|| (future_id(), None, None));
        // A file that cannot be read may well still hold the link.
        let holds_link = |receipt: &Receipt| {
            let entries = Config::read(app, &receipt.file).and_then(|config| config.entries());
            entries.ok().is_none_or(|entries| entries.iter().any(|entry| entry.bridged_bot() == Some(bot.as_str())))
        };
        let (receipt, usual) = (receipt.filter(holds_link), locate(app)?);
        let place = match receipt.as_ref().map(|receipt| receipt.file.clone()).or(file) {
            Some(file) if file.is_relative() => {
                return Err(Problem::invalid("The file must be given by its whole path."));
            }
            Some(file) if file != usual.file => Place { is_found: file.parent().is_some_and(Path::is_dir), file },
            _ => usual,
        };
        let bridge = Bridge { program: crate::home::program(), bot: bot.to_string(), env: self.home.bridge_env() };
        Ok(Site { app, place, bridge, bot, has_bot, receipt, linked_at })
    }

    fn app_view(&self, site: &Site) -> AppView {
        let (entries, problem) = match site.config().and_then(|config| Ok(config.entries()?)) {
            Ok(entries) => (entries, None),
            Err(problem) => (Vec::new(), Some(problem)),
        };
        let state = if problem.is_some() && site.receipt.is_some() { LinkState::Linked } else { site.state(&entries) };
        let presence = self.bots.get(&site.bot).ok().map(|bot| bot.presence.clone());
        let has_come = presence.is_some_and(|bot| bot.is_connected() || bot.last_seen_at() >= site.linked_at);
        AppView {
            id: site.app,
            title: site.app.title().to_owned(),
            found: site.place.is_found,
            file: site.place.file.display().to_string(),
            state,
            bot_id: site.has_bot.then(|| site.bot.clone()),
            waiting: state == LinkState::Linked && !has_come,
            restart: site.app.restart_advice(),
            own_servers: entries
                .into_iter()
                .filter(|entry| entry.bridged_bot().is_none())
                .map(|own| own.name)
                .collect(),
            problem,
        }
    }
}
