//! Which calls are wanted, and the one walk through them that search, counts and export share.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use kitbag_mcp::Json;
use rusqlite::{Connection, Row, ToSql, named_params};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    Activity, CallStatus,
    index::{self, SPAN, Terms},
};
use crate::Result;

const MAX_WORDS: usize = 16;
/// How long one reader has the record to itself.
const STRETCH: Duration = Duration::from_millis(30);
const CALLS_BETWEEN_LOOKS_AT_THE_CLOCK: usize = 256;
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

    /// What to ask the index for the span that holds `id`. Empty if every call is wanted.
    fn query(&self, words: &[String], id: i64) -> String {
        let status = self.status.map(|status| Json::of(&status));
        let status = status.as_ref().and_then(Json::text);
        let mut terms = Terms::for_span_of(id);
        for (column, value) in [("bot_id", self.bot()), ("server", self.server()), ("status", status.as_deref())] {
            value.inspect(|value| terms.add_value(column, value));
        }
        words.iter().for_each(|word| terms.add_sought(word));
        terms.text
    }
}

/// Is shown a call, and says whether it wants another.
type Visitor<'a> = &'a mut dyn FnMut(&Row) -> Result<bool>;

struct Walk<'a> {
    filter: &'a CallFilter,
    words: Vec<String>,
    visit: Visitor<'a>,
    deadline: Instant,
    calls_read: usize,
}

impl Walk<'_> {
    fn run(mut self, connection: &Connection, before: i64) -> Result<Option<i64>> {
        let sql = "SELECT IFNULL((SELECT MIN(id) FROM calls), 1), IFNULL((SELECT MAX(id) FROM calls), 0)";
        let (oldest, newest): (i64, i64) = connection.prepare_cached(sql)?.query_row([], |row| row.try_into())?;
        let indexed = if self.filter.query(&self.words, newest).is_empty() { 0 } else { index::last_id(connection)? };
        let mut end = before.min(newest + 1);
        while end > oldest {
            let span_start = (end - 1) / SPAN * SPAN;
            let (start, query) = match end - 1 <= indexed {
                true => (span_start, Some(self.filter.query(&self.words, span_start))),
                false => (span_start.max(indexed + 1), None),
            };
            if let Some(reached) = self.through(connection, start..end, query)? {
                return Ok(Some(reached));
            }
            end = start;
            if end > oldest && Instant::now() > self.deadline {
                return Ok(Some(end));
            }
        }
        Ok(None)
    }

    /// Reads the calls with these ids, or only those of them that the index names for `query`.
    fn through(&mut self, connection: &Connection, ids: Range<i64>, query: Option<String>) -> Result<Option<i64>> {
        let (source, id, start): (_, _, &dyn ToSql) = match &query {
            Some(terms) => (
                "call_terms CROSS JOIN calls ON id = call_terms.rowid WHERE call_terms MATCH",
                "call_terms.rowid",
                terms,
            ),
            None => ("calls WHERE id >=", "id", &ids.start),
        };
        let mut statement = connection.prepare_cached(&format!(
            "SELECT calls.* FROM {source} :start AND {id} < :end AND {OF_BOT_AND_STATUS}
             AND (:server IS NULL OR server = :server) ORDER BY {id} DESC"
        ))?;
        let (bot, server, status) = (self.filter.bot(), self.filter.server(), self.filter.status);
        let mut calls = statement.query(
            named_params! { ":start": start, ":end": ids.end, ":bot": bot, ":server": server, ":status": status },
        )?;
        while let Some(call) = calls.next()? {
            self.calls_read += 1;
            let is_enough = self.holds_words(call)? && !(self.visit)(call)?;
            if is_enough || self.is_late() {
                return Ok(Some(call.get("id")?));
            }
        }
        Ok(None)
    }

    fn holds_words(&self, call: &Row) -> Result<bool> {
        Ok(self.words.is_empty()
            || index::text_of(call).map(|text| self.words.iter().all(|word| text.contains(word)))?)
    }

    fn is_late(&self) -> bool {
        self.calls_read.is_multiple_of(CALLS_BETWEEN_LOOKS_AT_THE_CLOCK) && Instant::now() > self.deadline
    }
}

impl Activity {
    /// Shows `visit` the wanted calls with an id below `before`, newest first. It stops after a short stretch, so that
    /// no search holds up the next. Gives the id to go on from, unless it has reached the oldest call.
    pub(super) fn walk(&self, filter: &CallFilter, before: i64, visit: Visitor) -> Result<Option<i64>> {
        self.read(|connection| {
            let deadline = Instant::now() + STRETCH;
            Walk { filter, words: filter.words(), visit, deadline, calls_read: 0 }.run(connection, before)
        })
    }
}
