//! Reads the record in pages.

use kitbag_mcp::Json;
use rusqlite::{Connection, OptionalExtension, Row};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Activity, CallFilter, CallStatus};
use crate::{
    Problem, Result,
    ids::{BotId, ServerId},
};

const DEFAULT_LIMIT: u32 = 50;
const MAX_LIMIT: u32 = 1000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// At most 1,000; 50 if left out.
    #[param(format = Int64)]
    limit: Option<u32>,
    cursor: Option<String>,
    /// Answer at once, even if a slow search has not yet filled the page. `next_cursor` then carries the search on.
    quick: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct ActivityPage {
    /// Newest first.
    pub items: Vec<Call>,
    #[schema(required)]
    pub next_cursor: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Call {
    pub id: String,
    pub started_at: i64,
    pub bot_id: BotId,
    pub bot_name: String,
    pub server: String,
    pub tool: String,
    pub name: String,
    pub status: CallStatus,
    /// Its card is waiting for an answer.
    pub waiting: bool,
    /// It never ran, because its card was not answered in time.
    pub missed: bool,
    #[schema(required)]
    pub duration_ms: Option<i64>,
    #[schema(value_type = Object)]
    pub arguments: Json,
    pub fields: Vec<Field>,
    /// The first 4,000 characters.
    #[schema(required)]
    pub result: Option<String>,
}

/// One argument as text, so that a page can show a long number without rounding it.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Field {
    pub name: String,
    pub value: String,
}

impl Field {
    pub(crate) fn all_of(arguments: &Json) -> Vec<Self> {
        let field = |(name, value): (&str, &Json)| Self {
            name: name.to_owned(),
            value: value.text().unwrap_or(value.as_str().into()).into_owned(),
        };
        arguments.object().map_or_else(|| vec![field(("", arguments))], |members| members.iter().map(field).collect())
    }
}

impl Call {
    pub(super) fn read(row: &Row) -> rusqlite::Result<Self> {
        let (status, has_card) = (row.get("status")?, row.get::<_, Option<String>>("card")?.is_some());
        let arguments = Json::parse(row.get_ref("arguments")?.as_str()?).unwrap_or(Json::EMPTY_OBJECT);
        Ok(Self {
            id: row.get::<_, i64>("id")?.to_string(),
            started_at: row.get("started_at")?,
            bot_id: row.get("bot_id")?,
            bot_name: row.get("bot_name")?,
            server: row.get("server")?,
            tool: row.get("tool")?,
            name: row.get("name")?,
            status,
            waiting: has_card && status == CallStatus::Running,
            missed: has_card && status != CallStatus::Running,
            duration_ms: row.get("duration_ms")?,
            fields: Field::all_of(&arguments),
            arguments,
            result: row.get("result")?,
        })
    }
}

pub(crate) struct MissedCall {
    pub bot: BotId,
    pub server: ServerId,
    pub tool: String,
    pub digest: String,
}

impl Activity {
    /// Gives `work` the record as it is at this moment.
    pub(super) fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        // What is still queued may be missing after a failed write, but the rest can be read all the same.
        let _ = self.flush();
        self.reader.transaction(work)
    }

    pub fn search(&self, filter: &CallFilter, paging: Paging) -> Result<ActivityPage> {
        let before = paging.cursor.filter(|cursor| !cursor.is_empty()).map_or(Ok(i64::MAX), |cursor| cursor.parse());
        let before = before.map_err(|_| Problem::invalid("That cursor is not one that Kitbag gave."))?;
        let limit = paging.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT) as usize;
        let (mut items, mut rest) = (Vec::new(), Some(before));
        while let Some(before) = rest {
            rest = self.walk(filter, before, &mut |row| {
                items.push(Call::read(row)?);
                Ok(items.len() <= limit)
            })?;
            if items.len() > limit || paging.quick == Some(true) {
                break;
            }
        }
        let next_cursor = match items.len() > limit {
            true => Some(items[limit - 1].id.clone()),
            false => rest.map(|id| id.to_string()),
        };
        items.truncate(limit);
        Ok(ActivityPage { items, next_cursor })
    }

    pub(crate) fn missed_call(&self, id: &str) -> Result<MissedCall> {
        self.flush()?;
        let sql = "SELECT bot_id, server_id, tool, IIF(status = 'running', NULL, card) FROM calls WHERE id = ?";
        let row = self.reader.lock().query_row(sql, [id], |row| row.try_into()).optional()?;
        match row.ok_or_else(|| Problem::not_found("call"))? {
            (bot, Some(server), tool, Some(digest)) => Ok(MissedCall { bot, server, tool, digest }),
            _ => Err(Problem::invalid("Only a missed call can be allowed for next time.")),
        }
    }
}
