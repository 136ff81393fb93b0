//! The record of every call. A call only queues its entry; masking and writing happen off its path.

mod counts;
mod entry;
mod export;
mod filter;
mod index;
mod search;
mod upkeep;

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

pub use counts::CallCounts;
pub use entry::CallStatus;
use entry::Entry;
pub(crate) use entry::{Recording, Subject, Watcher};
pub use export::ExportFormat;
pub use filter::CallFilter;
use parking_lot::Mutex;
pub use search::{ActivityPage, Call, Field, Paging};
use tokio::sync::Notify;

use crate::{
    Result,
    database::{self, Database},
    events::{Event, Events},
    home::Home,
    secrets::Vault,
};

pub struct Activity {
    writer: Database,
    /// Its own connection, so that a long search holds up no call that must be recorded first.
    reader: Database,
    queue: Mutex<Queue>,
    queued: Notify,
    keep_days: AtomicU32,
    vault: Arc<Vault>,
    events: Events,
}

struct Queue {
    /// A call that starts and ends between two writes is written once.
    entries: BTreeMap<i64, Entry>,
    last_id: i64,
}

impl Activity {
    pub(crate) fn open(home: &Home, vault: Arc<Vault>, events: Events, keep_days: u32) -> Result<Arc<Self>> {
        let open = || Database::open(&home.activity_database(), database::ACTIVITY);
        let (writer, reader) = (open()?, open()?);
        writer.execute(
            "UPDATE calls SET status = IIF(card IS NULL, 'interrupted', 'cancelled'), card = NULLIF(card, '') WHERE status <> 'ok' AND status = 'running'",
            [],
        )?;
        let last_id = writer.lock().query_row("SELECT IFNULL(MAX(id), 0) FROM calls", [], |row| row.get(0))?;
        let queue = Mutex::new(Queue { entries: BTreeMap::new(), last_id });
        let activity =
            Arc::new(Self { writer, reader, queue, queued: Notify::new(), keep_days: keep_days.into(), vault, events });
        tokio::spawn(activity.clone().keep_up());
        Ok(activity)
    }

    pub(crate) fn keep_for(&self, days: u32) {
        self.keep_days.store(days, Relaxed);
        self.queued.notify_one();
    }

    /// Queues an entry under `id`, or under a new one.
    fn enqueue(&self, id: Option<i64>, entry: Entry) -> i64 {
        let mut queue = self.queue.lock();
        let id = id.unwrap_or_else(|| {
            queue.last_id += 1;
            queue.last_id
        });
        if queue.entries.is_empty() {
            self.queued.notify_one();
        }
        queue.entries.insert(id, entry);
        id
    }

    /// Writes all that is queued. If that fails, it stays queued.
    pub(crate) fn flush(&self) -> Result<()> {
        let mut entries = BTreeMap::new();
        let written = self.writer.transaction(|connection| {
            // Taken while the connection is held, so that an entry's versions are written in order.
            entries = std::mem::take(&mut self.queue.lock().entries);
            let masks = self.vault.masks();
            entries.iter().try_for_each(|(id, entry)| entry.write(*id, connection, &masks.records))
        });
        match &written {
            Ok(()) if entries.is_empty() => {}
            Ok(()) => self.events.send(Event::ActivityChanged),
            Err(_) => self.requeue(entries),
        }
        written
    }

    /// Keeps the newest entries for another try, and no more than memory can spare while the disk stays full.
    fn requeue(&self, mut entries: BTreeMap<i64, Entry>) {
        const KEPT: usize = 1000;
        let mut queue = self.queue.lock();
        entries.append(&mut queue.entries);
        queue.entries = entries.into_iter().rev().take(KEPT).collect();
        self.queued.notify_one();
    }
}
