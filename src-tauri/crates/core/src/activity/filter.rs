//! Which calls are wanted, and the one walk through them that search, counts and export share.

use std::ops::ControlFlow;

use kitbag_mcp::Json;
use rusqlite::{Connection, Row, named_params};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    CallStatus,
    index::{self, Terms},
};
use crate::Result;

const MAX_WORDS: usize = 16;
pub(super) const OF_BOT_AND_STATUS: &str = "(:bot IS NULL OR bot_id = :bot) AND (:status IS NULL OR status = :status)";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CallFilter {
    bot_id: Option<String>,
    /// A server's name.
    server: Option<String>,
    pub(super) status: Option<CallStatus>,
    /// Words that must all occur in the bot's name, the tool's name, the arguments or the result.
    search: Option<String>,
}

impl CallFilter {
    pub(super) fn bot(&self) -> Option<&str> {
        self.bot_id.as_deref().filter(|id| !id.is_empty())
    }

    pub(super) fn server(&self) -> Option<&str> {
        self.server.as_deref().filter(|name| !name.is_empty())
    }

    pub(super) fn words(&self) -> Vec<String> {
        self.search.iter().flat_map(|search| search.split_whitespace()).take(MAX_WORDS).map(index::folded).collect()
    }

    fn terms(&self) -> Terms {
        let status = self.status.map(|status| Json::of(&status));
        let status = status.as_ref().and_then(Json::text);
        let mut terms = Terms::default();
        for (column, value) in [("bot_id", self.bot()), ("server", self.server()), ("status", status.as_deref())] {
            value.inspect(|value| terms.add_value(column, value));
        }
        self.words().iter().for_each(|word| terms.add_sought(word));
        terms
    }

    /// Shows `visit` each wanted call with an id below `before`, newest first, until it breaks off. The connection must
    /// be in a transaction, so that the index does not grow meanwhile.
    pub(super) fn walk(
        &self,
        connection: &Connection,
        before: i64,
        mut visit: impl FnMut(&Row) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let (Terms(terms), words) = (self.terms(), self.words());
        let is_wanted = |call: &Row| -> rusqlite::Result<bool> {
            Ok(words.is_empty() || index::text_of(call).map(|text| words.iter().all(|word| text.contains(word)))?)
        };
        let mut walk_through = |source: &str, id: &str, start: &dyn rusqlite::ToSql| -> Result<ControlFlow<()>> {
            let mut statement = connection.prepare_cached(&format!(
                "SELECT calls.* FROM {source} AND {id} < :before AND {OF_BOT_AND_STATUS}
                 AND (:server IS NULL OR server = :server) ORDER BY {id} DESC"
            ))?;
            let mut calls = statement.query(named_params! {
                ":start": start, ":before": before, ":bot": self.bot(), ":server": self.server(), ":status": self.status,
            })?;
            while let Some(call) = calls.next()? {
                if is_wanted(call)? && visit(call)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        };
        let indexed = if terms.is_empty() { 0 } else { index::last_id(connection)? };
        let among_unindexed = walk_through("calls WHERE id > :start", "id", &indexed)?;
        if among_unindexed.is_break() || indexed == 0 {
            return Ok(among_unindexed);
        }
        let candidates = "call_terms CROSS JOIN calls ON id = call_terms.rowid WHERE call_terms MATCH :start";
        walk_through(candidates, "call_terms.rowid", &terms)
    }
}

pub(super) fn stop_if(is_enough: bool) -> Result<ControlFlow<()>> {
    Ok(if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
}
