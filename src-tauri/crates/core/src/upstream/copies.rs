//! The running copies of servers: one for each bot, started on its first call.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared, join_all},
};
use parking_lot::Mutex;

use super::{Capabilities, RunningCopy, failure::seconds};
use crate::{
    Kitbag, Result,
    bots::{Bot, Roster},
    events::Event,
    ids::{BotId, ServerId},
    project::Project,
    servers::{Server, Snapshot},
};

/// This many failures in a row are each followed by a fresh start at once.
const FREE_RESTARTS: u32 = 3;
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// A bot gets a copy for each set of capabilities that it declares. Past this many, its oldest is retired.
const MAX_COPIES_PER_BOT: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub server: ServerId,
    /// `None` for a shared copy.
    pub holder: Option<BotId>,
    /// Where it runs. Each of a bot's projects has its own copy.
    pub project: Option<Project>,
    /// A legacy server learns what its client can do once, when it starts.
    pub capabilities: Capabilities,
}

struct Slot {
    server: Arc<Server>,
    start: Shared<BoxFuture<'static, Result<Arc<RunningCopy>>>>,
    failures: u32,
    failed_at: Option<Instant>,
    started_at: Instant,
}

impl Slot {
    fn running(&self) -> Option<&Arc<RunningCopy>> {
        self.start.peek()?.as_ref().ok().filter(|copy| !copy.connection.is_closed())
    }

    fn backoff_left(&self) -> Option<Duration> {
        let doublings = self.failures.checked_sub(FREE_RESTARTS + 1)?.min(8);
        LONGEST_BACKOFF.min(Duration::from_secs(1 << doublings)).checked_sub(self.failed_at?.elapsed())
    }
}

#[derive(Default)]
pub struct Copies {
    slots: Mutex<HashMap<Key, Slot>>,
    /// Catalogues being fetched, by server and fingerprint.
    pub(super) fetches: Mutex<HashMap<(ServerId, String), Fetch>>,
}

type Fetch = (Instant, Shared<BoxFuture<'static, ()>>);

impl Copies {
    pub fn running(&self) -> HashSet<ServerId> {
        self.slots
            .lock()
            .iter()
            .filter(|(_, slot)| slot.running().is_some())
            .map(|(key, _)| key.server.clone())
            .collect()
    }

    /// The running copies that serve `bot`.
    pub fn of(&self, bot: &BotId) -> Vec<Arc<RunningCopy>> {
        let slots = self.slots.lock();
        let serving = slots.iter().filter(|(key, _)| key.holder.as_ref().is_none_or(|holder| holder == bot));
        serving.filter_map(|(_, slot)| slot.running().cloned()).collect()
    }

    /// Lets go of the copies that no longer match their server or bot. Each stops when its last call has finished.
    pub fn retire_unused(&self, servers: &Snapshot, bots: &Roster) {
        self.slots.lock().retain(|key, slot| {
            let is_wanted = |bot: &Arc<Bot>| bot.has_ticked(&slot.server);
            let is_in_project = |bot: &Bot| bot.project.is_none() || bot.project == key.project;
            servers.still_current(&slot.server).is_some_and(|now| now.definition.shared == key.holder.is_none())
                && servers.is_usable_from(key.project.as_ref(), &slot.server)
                && match &key.holder {
                    Some(holder) => bots.get(holder).is_ok_and(|bot| is_wanted(bot) && is_in_project(bot)),
                    None => bots.all().any(is_wanted),
                }
        });
    }

    pub fn retire_all(&self, server: &ServerId) {
        self.slots.lock().retain(|key, _| key.server != *server);
    }

    pub fn retire(&self, copy: &RunningCopy) {
        let is_this = |slot: &Slot| slot.running().is_some_and(|running| std::ptr::eq(&**running, copy));
        self.slots.lock().retain(|_, slot| !is_this(slot));
    }

    pub(super) fn count_failure(&self, key: &Key) {
        if let Some(slot) = self.slots.lock().get_mut(key) {
            slot.failures += 1;
            slot.failed_at = Some(Instant::now());
        }
    }

    pub(super) fn count_success(&self, key: &Key) {
        if let Some(slot) = self.slots.lock().get_mut(key) {
            slot.failures = 0;
        }
    }

    /// The server has just been seen to work, so no copy of it has to wait any longer.
    pub fn forgive(&self, server: &ServerId) {
        self.slots.lock().iter_mut().filter(|(key, _)| key.server == *server).for_each(|(_, slot)| slot.failures = 0);
    }

    /// Stops a server's copies at once, calls or no calls.
    pub async fn close(&self, server: &ServerId) {
        let slots: Vec<_> =
            self.slots.lock().extract_if(|key, _| key.server == *server).map(|(_, slot)| slot).collect();
        join_all(slots.iter().filter_map(Slot::running).map(|copy| copy.connection.close())).await;
    }

    pub async fn close_all(&self) {
        let slots = std::mem::take(&mut *self.slots.lock());
        join_all(slots.values().filter_map(Slot::running).map(|copy| copy.connection.close())).await;
    }
}

fn make_room(slots: &mut HashMap<Key, Slot>, new: &Key) {
    let others = slots.iter().filter(|(key, _)| {
        key.server == new.server && key.holder == new.holder && key.project == new.project && *key != new
    });
    if others.clone().count() >= MAX_COPIES_PER_BOT
        && let Some(oldest) = others.min_by_key(|(_, slot)| slot.started_at).map(|(key, _)| key.clone())
    {
        slots.remove(&oldest);
    }
}

impl Kitbag {
    /// The copy of `server` that serves `bot`, started if need be.
    pub(crate) async fn copy_for(
        self: &Arc<Self>,
        server: &Arc<Server>,
        bot: &Bot,
        project: Option<Project>,
        capabilities: &Capabilities,
    ) -> Result<Arc<RunningCopy>> {
        let (holder, capabilities, project) = match server.definition.shared {
            true => (None, Capabilities::all(), server.project.clone()),
            false => (Some(bot.id.clone()), capabilities.clone(), project),
        };
        let key = Key { server: server.id.clone(), holder, project, capabilities };
        let start = {
            let mut slots = self.copies.slots.lock();
            let slot = slots.get(&key).filter(|slot| slot.server.fingerprint == server.fingerprint);
            if let Some(copy) = slot.and_then(Slot::running) {
                return Ok(copy.clone());
            }
            if let Some((wait, mut problem)) = slot.and_then(Slot::backoff_left).zip(self.health.problem(server)) {
                let wait = seconds(wait.as_secs() + 1);
                problem.error += &format!(" It keeps failing, so Kitbag waits {wait} to try again.");
                return Err(problem);
            }
            match slot {
                Some(slot) if slot.start.peek().is_none() => slot.start.clone(),
                _ => {
                    let failures = slot.map_or(0, |slot| slot.failures);
                    let start = self.clone().start_copy(key.clone(), server.clone()).boxed().shared();
                    // Its own task, so that the start outlives a caller who gives up.
                    let (finishing, events) = (start.clone(), self.events.clone());
                    self.runtime.spawn(finishing.map(move |_| events.send(Event::ServersChanged)));
                    let server = server.clone();
                    make_room(&mut slots, &key);
                    let started_at = Instant::now();
                    slots.insert(key, Slot { server, start: start.clone(), failures, failed_at: None, started_at });
                    start
                }
            }
        };
        start.await
    }
}
