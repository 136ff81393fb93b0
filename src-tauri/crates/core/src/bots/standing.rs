//! Approvals given ahead of time: "Always allow" for a tool, and "Allow next time" for one missed call.

use rusqlite::{Row, params};
use serde::Serialize;
use utoipa::ToSchema;

use super::Bot;
use crate::{
    Kitbag, Problem, Result,
    ids::{self, BotId, ServerId},
};

pub struct Standing {
    pub id: String,
    server: ServerId,
    tool: String,
    /// Empty if it holds for any arguments and any number of calls.
    digest: String,
    created_at: i64,
}

#[derive(Serialize, ToSchema)]
pub struct StandingApproval {
    pub id: String,
    pub server_id: ServerId,
    pub server: String,
    pub tool: String,
    /// Holds for one call, with the same arguments as the one that was missed.
    pub once: bool,
    pub created_at: i64,
}

impl Standing {
    pub const QUERY: &str =
        "SELECT bot_id, id, server_id, tool, digest, created_at FROM standing_approvals ORDER BY rowid";

    pub fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(1)?,
            server: row.get(2)?,
            tool: row.get(3)?,
            digest: row.get(4)?,
            created_at: row.get(5)?,
        })
    }
}

impl Bot {
    pub fn standing_approval(&self, server: &ServerId, tool: &str, digest: &str) -> Option<&Standing> {
        self.standing.iter().find(|given| given.server == *server && given.tool == tool && given.digest == digest)
    }
}

impl Kitbag {
    pub fn standing_approvals(&self, bot: &BotId) -> Result<Vec<StandingApproval>> {
        // The files first, as an edit to one may end approvals.
        let (servers, bot) = (self.servers(), self.bots.get(bot)?);
        let view = |given: &Standing| {
            Some(StandingApproval {
                id: given.id.clone(),
                server_id: given.server.clone(),
                server: servers.get(&given.server).ok()?.name.clone(),
                tool: given.tool.clone(),
                once: !given.digest.is_empty(),
                created_at: given.created_at,
            })
        };
        Ok(bot.standing.iter().filter_map(view).collect())
    }

    pub(crate) fn grant_approval(&self, bot: &BotId, server: &ServerId, tool: &str, digest: &str) -> Result<()> {
        self.servers().get(server)?;
        self.edit_bots(|connection, bots| {
            let row = params![ids::random_id(), bots.get(bot)?.id, server, tool, digest, crate::now()];
            connection.execute("INSERT OR IGNORE INTO standing_approvals VALUES (?, ?, ?, ?, ?, ?)", row)?;
            Ok(())
        })
    }

    pub fn withdraw_approval(&self, bot: &BotId, id: &str) -> Result<()> {
        self.edit_bots(|connection, _| {
            match connection.execute("DELETE FROM standing_approvals WHERE bot_id = ? AND id = ?", params![bot, id])? {
                0 => Err(Problem::not_found("standing approval")),
                _ => Ok(()),
            }
        })
    }

    /// What the person allowed one program does not pass to another that takes its name.
    pub(crate) fn withdraw_approvals_of(&self, servers: &[ServerId]) -> Result<()> {
        if servers.is_empty() {
            return Ok(());
        }
        self.edit_bots(|connection, _| {
            let mut withdraw = connection.prepare_cached("DELETE FROM standing_approvals WHERE server_id = ?")?;
            servers.iter().try_for_each(|server| withdraw.execute([server]).map(drop).map_err(Problem::from))
        })
    }

    /// Lets a missed call run unasked the next time that it is made.
    pub fn allow_next_time(&self, call: &str) -> Result<()> {
        let missed = self.activity.missed_call(call)?;
        self.grant_approval(&missed.bot, &missed.server, &missed.tool, &missed.digest)
    }
}
