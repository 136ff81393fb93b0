//! A project's entry runs only after the person has approved that exact definition, because a cloned repository can
//! hold one.

use std::{path::Path, time::UNIX_EPOCH};

use rusqlite::params;

use super::{Definition, Server};
use crate::{Kind, Kitbag, Problem, Result, ids::ServerId, project::Project};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    Given,
    Refused,
    Unasked,
}

impl Server {
    pub fn check_trusted(&self) -> Result<()> {
        let error = || format!("{} comes from a project's file, and you have not approved it.", self.title());
        match self.trust {
            Trust::Given => Ok(()),
            _ => {
                Err(Problem::new(Kind::Invalid, "untrusted", error())
                    .hint("In Kitbag, open Abilities and choose Review."))
            }
        }
    }
}

/// What a verdict is on. Another repository that is cloned to the same place is another project.
pub(super) fn subject_of(project: &Project, definition: &Definition) -> String {
    let made = project.folder().metadata().and_then(|folder| folder.created()).ok();
    let made = made.and_then(|made| made.duration_since(UNIX_EPOCH).ok()).unwrap_or_default().as_millis();
    format!("{} {} {made}", definition.transport.fingerprint(), definition.shared)
}

impl Kitbag {
    /// Whether the person has given a bot this folder, or approved an entry of its file. Programs such as `python -m`
    /// load code from the folder that they run in, so a folder that an app merely has open is not enough.
    pub(super) fn is_vouched_for(&self, folder: &Path) -> bool {
        let is_this = |project: &Option<Project>| project.as_ref().is_some_and(|project| project.folder() == folder);
        self.bots.current().all().any(|bot| is_this(&bot.project))
            || self.servers.current().all().any(|server| server.trust == Trust::Given && is_this(&server.project))
    }

    /// Holds for the definition that was `shown`, whatever the file says by now.
    pub(crate) fn judge_server(&self, shown: &Server, is_trusted: bool) -> Result<()> {
        let _editing = self.servers.editing.lock();
        self.store_verdict(&shown.id, shown.project.as_ref(), &shown.definition, is_trusted)?;
        self.reload_file(shown.project.as_ref());
        Ok(())
    }

    pub(super) fn store_verdict(
        &self,
        id: &ServerId,
        project: Option<&Project>,
        definition: &Definition,
        is_trusted: bool,
    ) -> Result<()> {
        let sql = "UPDATE servers SET judged = ?, is_trusted = ? WHERE id = ?";
        self.database
            .execute(sql, params![project.map(|project| subject_of(project, definition)), is_trusted, id])
            .map(drop)
    }
}
