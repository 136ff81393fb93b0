//! One running copy of a server, from its start to its end.

use std::{
    collections::HashSet,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::{FutureExt, future::BoxFuture};
use kitbag_mcp::{
    client::{Connection, Error, Output, Unprompted},
    vocabulary::List,
};
use parking_lot::Mutex;
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, sleep, sleep_until, timeout},
};

use super::{Capabilities, Catalogue, Holder, Tool, copies::Key};
use crate::{Kitbag, Result, bots::Bot, events::Event, ids::BotId, project::Project, servers::Server};

/// A copy may hold state, such as a browser's open pages, so it is stopped only after this long without its bot.
const IDLE: Duration = Duration::from_secs(30 * 60);
/// A server that announces changes without pause is listed no more often than this.
const BETWEEN_LISTINGS: Duration = Duration::from_millis(50);

pub struct RunningCopy {
    pub server: Arc<Server>,
    pub connection: Connection,
    pub output: Output,
    key: Key,
    last_answer: Mutex<Option<Instant>>,
    /// Lists that have changed since they were last fetched.
    stale: Mutex<HashSet<List>>,
    listing: tokio::sync::Mutex<()>,
    /// How many changes of its tools it has announced.
    announced: AtomicU64,
    listed: watch::Sender<Listed>,
}

#[derive(Clone)]
struct Listed {
    catalogue: Arc<Catalogue>,
    /// How many of the copy's announcements have been followed up.
    taken_in: u64,
    /// False when the last of those could not be, so that its tools may be anything.
    is_known: bool,
}

impl Listed {
    fn at_start(catalogue: Arc<Catalogue>) -> Self {
        Self { catalogue, taken_in: 0, is_known: true }
    }
}

impl Key {
    fn catalogue_holder(&self) -> Option<Holder> {
        Some(Holder { bot: self.holder.clone()?, project: self.project.clone() })
    }
}

impl RunningCopy {
    /// The one bot that this copy serves, unless it is shared.
    pub fn holder(&self) -> Option<&BotId> {
        self.key.holder.as_ref()
    }

    /// Whether a bot's requests come to this copy when it declares `capabilities`.
    pub fn serves(&self, bot: &BotId, project: Option<&Project>, capabilities: &Capabilities) -> bool {
        self.holder().is_none_or(|holder| {
            holder == bot && self.key.project.as_ref() == project && self.key.capabilities == *capabilities
        })
    }
}

impl Kitbag {
    pub(super) async fn start_copy(self: Arc<Self>, key: Key, server: Arc<Server>) -> Result<Arc<RunningCopy>> {
        let started = self.start_and_compare(&key, &server).await.inspect_err(|problem| {
            // Waiting mends neither a missing sign-in nor a locked keychain, and trying costs nothing.
            if !problem.needs_sign_in() && !problem.is_of_keychain() {
                self.copies.count_failure(&key);
            }
            self.note_failure(&server, problem);
        });
        let copy = started?;
        self.note_success(&server.id);
        self.renew_subscriptions(&copy).await;
        self.relist_soon(&copy, &[List::Prompts, List::Resources, List::Templates]);
        Ok(copy)
    }

    /// No call is sent to a copy before its tools have been compared with their pins.
    async fn start_and_compare(self: &Arc<Self>, key: &Key, server: &Arc<Server>) -> Result<Arc<RunningCopy>> {
        let (output, project) = (Output::default(), key.project.as_ref().map(|project| project.folder().to_owned()));
        let (connection, unprompted) =
            self.connect(server, project, key.capabilities.toward_servers(), &output, || {}).await?;
        connection.watch().await;
        let earlier = self.catalogues.get(server, key.catalogue_holder().as_ref());
        let earlier =
            earlier.unwrap_or_else(|| Arc::new(Catalogue::of_tools(connection.greeting().clone(), Vec::new())));
        let (closed, listed) = (connection.closed(), watch::Sender::new(Listed::at_start(earlier.clone())));
        let ((last_answer, stale, listing, announced), key, server) = (Default::default(), key.clone(), server.clone());
        let copy =
            Arc::new(RunningCopy { server, connection, output, key, last_answer, stale, listing, announced, listed });
        let turn = copy.listing.lock().await;
        self.runtime.spawn(self.clone().attend(Arc::downgrade(&copy), unprompted, closed));

        let fetch = timeout(copy.server.timeout(), Catalogue::fetch(&copy.connection, &[List::Tools], Some(&earlier)));
        let fetched = fetch.await.unwrap_or(Err(Error::Timeout));
        let listed = self.masked_catalogue(fetched.map_err(|error| self.explain(&copy.server, &error, &copy.output))?);
        self.compare_at_start(&copy.key, &copy.server, &listed).await?;
        copy.listed.send_replace(Listed::at_start(listed));
        drop(turn);
        Ok(copy)
    }

    /// A list that differs only with the bot's capabilities is no change. To tell, the server is listed once more as it
    /// was when it was pinned.
    async fn compare_at_start(
        self: &Arc<Self>,
        key: &Key,
        server: &Arc<Server>,
        listed: &Arc<Catalogue>,
    ) -> Result<()> {
        let already_held = self.held_tools(server);
        let mut is_accepted = !self.pins.cover(server, &key.capabilities);
        if is_accepted && self.pins.holds_back_any(server, listed) {
            let project = key.project.as_ref().map(|project| project.folder().to_owned());
            let reference = self.probe(server, project, &Output::default(), |_| {}).await;
            is_accepted = reference.is_ok_and(|reference| !self.pins.holds_back_any(server, &reference));
        }
        let (key, server, listed) = (key.clone(), server.clone(), listed.clone());
        self.blocking(move |kitbag| {
            if is_accepted {
                kitbag.pin_all(&server, &key.capabilities, &listed, &already_held)?;
            }
            kitbag.store_catalogue(&server, key.catalogue_holder().as_ref(), &listed)
        })
        .await
    }

    /// Sees to what the copy says unprompted, and to its end. Holds it weakly, so that it can be retired.
    async fn attend(
        self: Arc<Self>,
        copy: Weak<RunningCopy>,
        mut unprompted: mpsc::Receiver<Unprompted>,
        closed: impl Future<Output = Error>,
    ) {
        let mut closed = std::pin::pin!(closed);
        let mut idle_at = Instant::now() + IDLE;
        loop {
            let message = tokio::select! {
                reason = &mut closed => {
                    if let Some(copy) = copy.upgrade() {
                        self.copies.count_failure(&copy.key);
                        self.note_failure(&copy.server, &self.explain(&copy.server, &reason, &copy.output));
                    }
                    return self.events.send(Event::ServersChanged);
                }
                Some(message) = unprompted.recv() => Some(message),
                () = sleep_until(idle_at) => None,
            };
            let Some(copy) = copy.upgrade() else { return self.events.send(Event::ServersChanged) };
            match message {
                Some(Unprompted::Notice(notice)) => {
                    let changed = List::ALL.into_iter().filter(|list| list.change_notification() == notice.method);
                    match changed.collect::<Vec<_>>().as_slice() {
                        [] => self.pass_on_notice(&copy, notice),
                        lists => self.relist_soon(&copy, lists),
                    }
                }
                Some(Unprompted::Question(question)) => self.pass_on_question(&copy, question),
                Some(Unprompted::SessionExpired) => return self.renew_for_listeners(copy).await,
                None => match self.last_use(&copy).map(|used| used + IDLE).filter(|due| *due > Instant::now()) {
                    Some(due) => idle_at = due,
                    None => {
                        self.copies.retire(&copy);
                        return self.events.send(Event::ServersChanged);
                    }
                },
            }
        }
    }

    /// A bot that only listens makes no call that would open a new session.
    fn renew_for_listeners(self: Arc<Self>, expired: Arc<RunningCopy>) -> BoxFuture<'static, ()> {
        self.copies.retire(&expired);
        let renewing = async move {
            if let Some(bot) = self.listener_to(&expired) {
                let _ =
                    self.copy_for(&expired.server, &bot, expired.key.project.clone(), &expired.key.capabilities).await;
            }
            self.events.send(Event::ServersChanged);
        };
        // Boxed, as the new copy's start leads back here.
        renewing.boxed()
    }

    fn last_use(&self, copy: &RunningCopy) -> Option<Instant> {
        let bots = self.bots.current();
        let users = bots.all().filter(|bot| copy.holder().map_or(bot.has_ticked(&copy.server), |id| *id == bot.id));
        // An editor that has closed one project may stay open on another all day.
        let has_left = |bot: &Bot| {
            copy.key.project != bot.project && copy.key.project.is_some() && self.audience_of(copy).is_empty()
        };
        users.filter_map(|bot| if has_left(bot) { *copy.last_answer.lock() } else { bot.presence.last_active() }).max()
    }

    pub(crate) fn note_answer(&self, copy: &RunningCopy) {
        if copy.last_answer.lock().replace(Instant::now()).is_none() {
            self.copies.count_success(&copy.key);
        }
        self.note_success(&copy.server.id);
    }

    /// Whether the copy has the tool as it was `approved`, once any change that it has announced has been fetched.
    pub(crate) async fn is_unchanged(self: &Arc<Self>, copy: &Arc<RunningCopy>, approved: &Tool) -> Result<bool> {
        if !copy.listed.borrow().is_known {
            self.relist_soon(copy, &[List::Tools]);
        }
        let (announced, mut listed) = (copy.announced.load(Relaxed), copy.listed.subscribe());
        let listed = listed.wait_for(|listed| listed.taken_in >= announced).await.map(|listed| listed.clone());
        let Some(Listed { catalogue, .. }) = listed.ok().filter(|listed| listed.is_known) else {
            let error = Error::NotMcp("It said that its tools had changed, and did not list them.".into());
            return Err(self.explain(&copy.server, &error, &copy.output));
        };
        let differs = |now: &Arc<Tool>| self.pins.holds_back(&copy.server, now) || now.is_risky && !approved.is_risky;
        if !catalogue.tools.get(&approved.name).is_some_and(differs) {
            return Ok(true);
        }
        // A test of the server may have replaced this copy's catalogue, and its card with it.
        let copy = copy.clone();
        self.blocking(move |kitbag| {
            kitbag.store_catalogue(&copy.server, copy.key.catalogue_holder().as_ref(), &catalogue)
        })
        .await
        .map(|()| false)
    }

    fn relist_soon(self: &Arc<Self>, copy: &Arc<RunningCopy>, lists: &[List]) {
        let mut stale = copy.stale.lock();
        let is_scheduled = !stale.is_empty();
        stale.extend(lists);
        copy.announced.fetch_add(lists.contains(&List::Tools).into(), Relaxed);
        if !is_scheduled {
            // Held weakly, or a server that announces a change on each listing could never be retired.
            let (kitbag, copy) = (self.clone(), Arc::downgrade(copy));
            self.runtime.spawn(async move {
                sleep(BETWEEN_LISTINGS).await;
                let Some(copy) = copy.upgrade() else { return };
                drop(copy.listing.lock().await);
                let lists: Vec<List> = copy.stale.lock().drain().collect();
                kitbag.relist(&copy, &lists).await;
            });
        }
    }

    /// Brings the stored catalogue up to date with what the copy lists now. If it does not answer, the old one stands.
    pub(crate) async fn relist(self: &Arc<Self>, copy: &Arc<RunningCopy>, lists: &[List]) {
        let _turn = copy.listing.lock().await;
        let announced = if lists.contains(&List::Tools) { copy.announced.load(Relaxed) } else { 0 };
        let earlier = copy.listed.borrow().catalogue.clone();
        let fetched = timeout(copy.server.timeout(), Catalogue::fetch(&copy.connection, lists, Some(&earlier))).await;
        let copy = copy.clone();
        self.blocking(move |kitbag| {
            let fetched = fetched.ok().and_then(Result::ok).map(|fetched| kitbag.masked_catalogue(fetched));
            let (is_known, catalogue) = (fetched.is_some(), fetched.unwrap_or(earlier));
            let _ = kitbag.store_catalogue(&copy.server, copy.key.catalogue_holder().as_ref(), &catalogue);
            copy.listed.send_modify(|listed| match announced {
                0 => listed.catalogue = catalogue,
                taken_in => *listed = Listed { catalogue, taken_in, is_known },
            });
        })
        .await;
    }
}
