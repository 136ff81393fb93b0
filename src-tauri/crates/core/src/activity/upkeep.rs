//! Writes the queue in batches and, once calls pause, indexes new entries and drops old ones.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use rusqlite::{Connection, OptionalExtension};
use tokio::time::{Instant, sleep, timeout};

use super::{Activity, counts, index};
use crate::{Result, blocking, events::Event};

const BATCH: Duration = Duration::from_millis(100);
const QUIET: Duration = Duration::from_secs(2);
/// If calls go on for this long with no pause, the tidying is done between them.
const OVERDUE: Duration = Duration::from_secs(600);
// Steps are small, because a call that must be recorded first waits for the one in progress.
const STEP_ROWS: i64 = 200;
const STEP_BYTES: usize = 512 << 10;
pub(super) const DAY_MS: i64 = 24 * 60 * 60 * 1000;

impl Activity {
    pub(super) async fn keep_up(self: Arc<Self>) {
        let mut tidied_at = Instant::now();
        loop {
            if timeout(QUIET, self.queued.notified()).await.is_err() {
                let _ = timeout(self.tidy_while_quiet().await.unwrap_or(OVERDUE), self.queued.notified()).await;
                tidied_at = Instant::now();
            } else if tidied_at.elapsed() > OVERDUE && self.run(Self::tidy_a_little).await != Ok(true) {
                tidied_at = Instant::now();
            }
            sleep(BATCH).await;
            if self.run(Self::flush).await.is_err() {
                sleep(QUIET).await;
            }
        }
    }

    /// Says how long it is until there is more to do, if no call comes.
    async fn tidy_while_quiet(self: &Arc<Self>) -> Result<Duration> {
        while self.queue.lock().entries.is_empty() && self.run(Self::tidy_a_little).await? {}
        self.run(Self::rest).await?;
        self.run(Self::time_to_next_expiry).await
    }

    async fn run<T: Send + 'static>(self: &Arc<Self>, work: fn(&Self) -> T) -> T {
        let activity = self.clone();
        blocking(move || work(&activity)).await
    }

    /// Lets go of the memory that the calls and their records needed.
    fn rest(&self) -> Result<()> {
        self.writer.lock().execute_batch("PRAGMA shrink_memory")?;
        kitbag_os::memory::give_back();
        Ok(())
    }

    fn oldest_kept(&self) -> i64 {
        crate::now() - i64::from(self.keep_days.load(Relaxed)) * DAY_MS
    }

    fn time_to_next_expiry(&self) -> Result<Duration> {
        let sql = "SELECT started_at FROM calls ORDER BY id LIMIT 1";
        let oldest: Option<i64> = self.writer.lock().query_row(sql, [], |row| row.get(0)).optional()?;
        let time_left = |oldest: i64| Duration::from_millis((oldest - self.oldest_kept()).try_into().unwrap_or(0));
        Ok(oldest.map_or(Duration::MAX, time_left))
    }

    /// Says whether there was anything to do.
    fn tidy_a_little(&self) -> Result<bool> {
        if self.writer.transaction(|connection| drop_expired(connection, self.oldest_kept()))? {
            self.events.send(Event::ActivityChanged);
            return Ok(true);
        }
        self.writer.transaction(|connection| {
            let first = index::last_id(connection)? + 1;
            index::extend(connection, STEP_BYTES)?;
            let added = first..=index::last_id(connection)?;
            counts::adjust(connection, added.clone(), 1)?;
            Ok(!added.is_empty())
        })
    }
}

/// Says whether there were any.
fn drop_expired(connection: &Connection, oldest_kept: i64) -> Result<bool> {
    let sql = "SELECT id FROM (SELECT id, started_at FROM calls ORDER BY id LIMIT ?) WHERE started_at < ?";
    let mut oldest = connection.prepare_cached(sql)?;
    let expired: Vec<i64> =
        oldest.query_map([STEP_ROWS, oldest_kept], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
    let indexed = index::last_id(connection)?;
    for &id in &expired {
        if id <= indexed {
            counts::adjust(connection, id..=id, -1)?;
            connection.prepare_cached("DELETE FROM call_terms WHERE rowid = ?")?.execute([id])?;
        }
        connection.prepare_cached("DELETE FROM calls WHERE id = ?")?.execute([id])?;
    }
    if !expired.is_empty() {
        connection.execute("DELETE FROM call_counts WHERE slot < ? AND calls = 0", [oldest_kept])?;
    }
    Ok(!expired.is_empty())
}
