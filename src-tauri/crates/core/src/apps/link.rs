//! Puts Kitbag's entry into an app's settings, and takes it out.

use std::path::PathBuf;

use kitbag_apps::{App, Config, Receipt};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{AppView, LinkState, Site};
use crate::{
    Kitbag, Problem, Result,
    bots::{ApprovalMode, Roster, StoredApp, tick},
    ids::{BotId, ServerId},
};

/// A change to an app's file, before or after it is made. It quotes nothing of what was there.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct AppChange {
    pub app: AppView,
    /// The lines that go in.
    #[schema(required)]
    pub added: Option<String>,
    /// The names of the entries that go.
    pub removed: Vec<String>,
    /// Whether the file was there before.
    pub file_existed: bool,
    /// Once a link is made: the copy of the file as it was.
    #[schema(required)]
    pub backup: Option<String>,
}

/// The lines, without the indent that they all share.
fn shown(receipt: &Receipt) -> String {
    let lines = || receipt.added.lines().filter(|line| !line.trim().is_empty());
    let indent = lines().map(|line| line.len() - line.trim_ascii_start().len()).min().unwrap_or_default();
    lines().map(|line| &line[indent..]).collect::<Vec<_>>().join("\n")
}

fn free_name(app: App, bots: &Roster) -> String {
    let numbered = (2..).map(|number| format!("{} {number}", app.title()));
    std::iter::once(app.title().to_owned()).chain(numbered).find(|name| bots.named(name).is_none()).unwrap_or_default()
}

impl Kitbag {
    /// Makes the app a bot. With `is_preview` it only tells what that would change.
    pub fn link_app(&self, app: App, file: Option<PathBuf>, is_preview: bool) -> Result<AppChange> {
        self.finish_deletions();
        let _one_at_a_time = self.linking.lock();
        let site = self.site(app, file)?;
        let mut config = site.config()?;
        let file_existed = config.exists();
        let (mut added, mut removed, mut backup) = (None, Vec::new(), None);
        if site.state(&config.entries()?) != LinkState::Linked {
            let (receipt, replaced) = config.link(&site.bridge)?;
            (added, removed) = (Some(shown(&receipt)), replaced);
            if !is_preview {
                backup = config.back_up()?.map(|backup| backup.display().to_string());
                self.save_link(&site, config, &receipt)?;
            }
        }
        let app = self.app_view(&self.site(app, Some(site.place.file))?);
        Ok(AppChange { app, added, removed, file_existed, backup })
    }

    /// The file is saved inside the transaction, so that a failure leaves no bot behind.
    fn save_link(&self, site: &Site, config: Config, receipt: &Receipt) -> Result<()> {
        let receipt = serde_json::to_string(receipt).map_err(|cause| Problem::file("link", &site.place.file, cause))?;
        self.edit_bots(|connection, bots| {
            if !site.has_bot {
                let sql = "INSERT INTO bots (id, name, approval_mode, all_servers, tool_search) VALUES (?, ?, ?, 0, 0)";
                connection.execute(sql, params![site.bot, free_name(site.app, bots), ApprovalMode::default()])?;
                tick(connection, &site.bot, &ServerId::official())?;
            }
            let row = params![site.bot, StoredApp(site.app), receipt, crate::now()];
            connection.execute("INSERT OR REPLACE INTO linked_apps VALUES (?, ?, ?, ?)", row)?;
            Ok(config.save()?)
        })
    }

    /// Takes Kitbag's entry out of the app, and keeps its bot. With `is_preview` it only tells what that would change.
    pub fn unlink_app(&self, app: App, file: Option<PathBuf>, is_preview: bool) -> Result<AppChange> {
        let _one_at_a_time = self.linking.lock();
        let site = self.site(app, file)?;
        let mut config = site.config()?;
        let file_existed = config.exists();
        let removed = config.unlink(site.bot.as_str(), site.receipt.as_ref())?;
        if !is_preview {
            self.edit_bots(|connection, _| {
                connection.execute("UPDATE linked_apps SET receipt = NULL WHERE bot_id = ?", [&site.bot])?;
                if removed.is_empty() { Ok(()) } else { Ok(config.save()?) }
            })?;
        }
        let app = self.app_view(&self.site(app, Some(site.place.file))?);
        Ok(AppChange { app, added: None, removed, file_existed, backup: None })
    }

    /// A bot is not deleted while its app would go on starting a bridge to it.
    pub(crate) fn unlink_before_deleting(&self, bot: &BotId) -> Result<()> {
        let Some(app) = self.bots.get(bot)?.app else { return Ok(()) };
        if self.app_view(&self.site(app, None)?).state == LinkState::Unlinked {
            return Ok(());
        }
        self.unlink_app(app, None, false).map(drop).map_err(|problem| Problem {
            error: format!("The bot was kept, because Kitbag could not unlink it. {}", problem.error),
            ..problem
        })
    }
}
