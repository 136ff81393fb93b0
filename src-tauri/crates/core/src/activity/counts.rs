//! How many calls there were, and when.

use std::{collections::BTreeMap, ops::RangeInclusive};

use rusqlite::{Connection, named_params};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Activity, CallFilter, CallStatus, filter::OF_BOT_AND_STATUS, index, upkeep::DAY_MS};
use crate::Result;

/// Every time zone's hours and days begin on a quarter of an hour.
const SLOT_MS: i64 = 15 * 60 * 1000;
const PERIOD_MS: i64 = 31 * DAY_MS;
/// Totals are kept by bot and status. For any other filter the calls must be read, and this bounds how long that takes.
const MAX_CALLS_READ: usize = 5000;

#[derive(Serialize, ToSchema)]
pub struct CallCounts {
    /// Each quarter of an hour of the last 31 days that had a call, oldest first.
    pub slots: Vec<CallCount>,
    /// False if a server or a search was given and there are more than 5,000 such calls. The newest are counted.
    pub complete: bool,
}

#[derive(Serialize, ToSchema)]
pub struct CallCount {
    pub start: i64,
    pub calls: u32,
    /// Those of the calls whose status is `error`.
    pub failures: u32,
}

#[derive(Default)]
struct Tally(BTreeMap<i64, CallCount>);

impl Tally {
    fn add(&mut self, (time, calls, failures): (i64, u32, u32)) {
        let start = time - time % SLOT_MS;
        let slot = self.0.entry(start).or_insert(CallCount { start, calls: 0, failures: 0 });
        slot.calls += calls;
        slot.failures += failures;
    }

    fn add_totals(&mut self, connection: &Connection, filter: &CallFilter, since: i64) -> Result<()> {
        let mut statement = connection.prepare_cached(&format!(
            "SELECT slot, SUM(calls), SUM(calls * (status = 'error')) FROM call_counts
             WHERE slot >= :since AND {OF_BOT_AND_STATUS} GROUP BY slot
             UNION ALL SELECT started_at, 1, status = 'error' FROM calls
             WHERE id > :indexed AND started_at >= :since AND {OF_BOT_AND_STATUS}"
        ))?;
        let indexed = index::last_id(connection)?;
        let values =
            named_params! { ":since": since, ":indexed": indexed, ":bot": filter.bot(), ":status": filter.status };
        for counted in statement.query_map(values, |row| row.try_into())? {
            self.add(counted?);
        }
        Ok(())
    }

    /// Says whether that was all of them.
    fn add_calls(&mut self, activity: &Activity, filter: &CallFilter, since: i64) -> Result<bool> {
        let (mut read, mut is_complete, mut rest) = (0, true, Some(i64::MAX));
        while let Some(before) = rest.filter(|_| read <= MAX_CALLS_READ) {
            rest = activity.walk(filter, before, &mut |call| {
                let (started_at, status): (i64, CallStatus) = (call.get("started_at")?, call.get("status")?);
                read += 1;
                match started_at >= since {
                    true if read > MAX_CALLS_READ => is_complete = false,
                    true => self.add((started_at, 1, (status == CallStatus::Error).into())),
                    false => {}
                }
                Ok(read <= MAX_CALLS_READ)
            })?;
        }
        Ok(is_complete)
    }
}

/// Adds these calls to the totals, or with a `sign` of -1 takes them off.
pub(super) fn adjust(connection: &Connection, ids: RangeInclusive<i64>, sign: i64) -> rusqlite::Result<()> {
    let sql = "INSERT INTO call_counts SELECT started_at - started_at % ?1, bot_id, status, ?2 * COUNT(*) FROM calls
               WHERE id BETWEEN ?3 AND ?4 GROUP BY 1, 2, 3 ON CONFLICT DO UPDATE SET calls = calls + excluded.calls";
    connection.prepare_cached(sql)?.execute([SLOT_MS, sign, *ids.start(), *ids.end()]).map(drop)
}

impl Activity {
    pub fn counts(&self, filter: &CallFilter) -> Result<CallCounts> {
        let since = (crate::now() - PERIOD_MS) / SLOT_MS * SLOT_MS;
        let mut tally = Tally::default();
        let complete = match filter.server().is_none() && filter.words().is_empty() {
            true => self.read(|connection| tally.add_totals(connection, filter, since)).map(|()| true)?,
            false => tally.add_calls(self, filter, since)?,
        };
        Ok(CallCounts { slots: tally.0.into_values().collect(), complete })
    }
}
