//! Everything that Kitbag decides. One [`Kitbag`] owns a home folder, and each module adds its job to it.
//!
//! Calls run on one thread and read only memory. A method that is not `async` may touch the disk or the keychain, so
//! async code reaches it through [`Kitbag::blocking`].

pub mod activity;
pub mod approvals;
pub mod apps;
pub mod bots;
pub mod bundles;
pub mod chat;
mod database;
pub mod deletions;
pub mod desktop;
pub mod doctor;
mod downloads;
pub mod events;
pub mod folders;
pub mod gateway;
pub mod home;
pub mod ids;
pub mod official;
pub mod packages;
mod problem;
pub mod project;
mod registry;
pub mod repairs;
pub mod runtimes;
pub mod sandbox;
pub mod secrets;
pub mod servers;
pub mod settings;
pub mod signin;
pub mod tiles;
pub mod upstream;

use std::{
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

pub use problem::{Kind, Problem, Result};
use secrecy::SecretString;

use crate::{
    activity::Activity,
    approvals::Cards,
    bots::Bots,
    bundles::Bundles,
    chat::Chats,
    database::Database,
    events::{Event, Events},
    gateway::Gateway,
    home::{Home, Ownership},
    packages::Packages,
    registry::Sources,
    runtimes::Runtimes,
    secrets::Vault,
    servers::Servers,
    settings::Settings,
    signin::Accounts,
    upstream::{Catalogues, Copies, Health, Pins},
};

pub struct Kitbag {
    pub home: Home,
    pub events: Events,
    pub activity: Arc<Activity>,
    cards: Cards,
    pub api_token: SecretString,
    database: Arc<Database>,
    vault: Arc<Vault>,
    servers: Servers,
    accounts: Accounts,
    catalogues: Catalogues,
    pins: Pins,
    copies: Copies,
    health: Health,
    bots: Bots,
    gateway: Gateway,
    chats: Chats,
    deletions: deletions::Deletions,
    sources: Sources,
    /// Held across a change to another app's file.
    linking: parking_lot::Mutex<()>,
    changing_settings: parking_lot::Mutex<()>,
    bundles: Bundles,
    sandboxes: sandbox::Sandboxes,
    runtimes: Runtimes,
    packages: Packages,
    port: std::sync::OnceLock<u16>,
    runtime: tokio::runtime::Handle,
    _ownership: Ownership,
}

impl Kitbag {
    /// Takes ownership of `home`. Must be called within a tokio runtime.
    pub fn open(home: Home) -> Result<Arc<Self>> {
        let ownership = home.take_ownership()?;
        kitbag_os::memory::keep_for_reuse();
        database::check(&home)?;
        // A crash may have left a turn's files there.
        let _ = std::fs::remove_dir_all(home.agents_folder());
        let api_token = home.create_api_token()?;
        let events = Events::default();
        let database = Arc::new(Database::open(&home.database(), database::MAIN)?);
        let vault = Vault::open(&home, database.clone(), events.clone(), api_token.clone())?;
        let kitbag = Arc::new(Self {
            activity: Activity::open(
                &home,
                vault.clone(),
                events.clone(),
                Settings::load(&database)?.keep_activity_days,
            )?,
            cards: Cards::new(&home, events.clone()),
            servers: Servers::new(),
            accounts: Accounts::load(&database)?,
            catalogues: Catalogues::load(&database)?,
            pins: Pins::load(&database)?,
            copies: Copies::default(),
            health: Health::default(),
            bots: Bots::load(&database)?,
            gateway: Gateway::default(),
            chats: Chats::default(),
            deletions: deletions::Deletions::default(),
            sources: Sources::from_environment()?,
            bundles: Bundles::open(&home),
            sandboxes: sandbox::Sandboxes::open(&home),
            runtimes: Runtimes::open(&home),
            packages: Packages::new(&home),
            linking: parking_lot::Mutex::default(),
            changing_settings: parking_lot::Mutex::default(),
            port: std::sync::OnceLock::new(),
            runtime: tokio::runtime::Handle::current(),
            _ownership: ownership,
            home,
            events,
            api_token,
            database,
            vault,
        });
        kitbag.load_servers()?;
        Ok(kitbag)
    }

    /// Stops every server, and writes what is still unwritten.
    pub async fn close(&self) {
        self.finish_deletions();
        self.chats.close().await;
        self.gateway.end_sessions(|_| true);
        self.copies.close_all().await;
        self.accounts.settle().await;
        let _ = self.activity.flush();
    }

    /// Runs `work` where waiting for the disk or the keychain holds up no call. It finishes even if the caller leaves.
    pub async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Arc<Self>) -> T + Send + 'static,
    ) -> T {
        let kitbag = self.clone();
        blocking(move || work(&kitbag)).await
    }

    /// Makes a change to servers, catalogues or bots hold from the next request on.
    fn apply_change(&self, event: Event) {
        self.gateway.forget_offers();
        let (servers, bots) = (self.servers.current(), self.bots.current());
        self.copies.retire_unused(&servers, &bots);
        self.cards.withdraw_unused(&servers, &bots);
        bots.all().for_each(|bot| self.ask_for_trust(&servers, bot, None, bot.project.as_ref()));
        self.events.send(event);
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and will drop this task next.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// Unix time in milliseconds, as the API gives all times.
fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as i64)
}
