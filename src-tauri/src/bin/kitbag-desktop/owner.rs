//! Keeps a Kitbag behind the window and the tray: the one that already owns the home, and otherwise one in this
//! process. Either way, the app is a client of its API.

use std::{
    future::pending,
    pin::pin,
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use kitbag_api::{Port, Service, on_runtime, quit_signal};
use kitbag_cli::{Client, Events, find_owner};
use kitbag_core::{Kind, Problem, Result, home::Home};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use tokio::{
    sync::{Notify, oneshot},
    time::{sleep, timeout},
};

use crate::{
    messages::{Mailbox, Message},
    window::View,
};

const LONGEST_START: Duration = Duration::from_secs(30);
const LONGEST_GOODBYE: Duration = Duration::from_secs(5);
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);
/// A burst of changes redraws the tray this often.
const BETWEEN_SUMMARIES: Duration = Duration::from_millis(250);

#[derive(PartialEq)]
pub enum Stop {
    /// A Kitbag in another process carries on.
    ThisProcess,
    AnyOwner,
}

pub struct Owner {
    stop: Option<oneshot::Sender<Stop>>,
    thread: Option<JoinHandle<()>>,
}

impl Owner {
    /// Sends `Exit` once Kitbag is quitting, whoever asked it to.
    pub fn start(home: Home, mailbox: Mailbox) -> Self {
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || {
            on_runtime(async {
                let signal = quit_signal();
                let quit = async {
                    let stop = tokio::select! {
                        () = signal => Stop::ThisProcess,
                        stop = stopped => stop.unwrap_or(Stop::ThisProcess),
                    };
                    mailbox.send(Message::Exit);
                    stop
                };
                Watch { home, mailbox: &mailbox, shown: None }.run(quit).await;
            });
            mailbox.send(Message::Exit);
        });
        Self { stop: Some(stop), thread: Some(thread) }
    }

    pub fn stop(&mut self, how: Stop) {
        let _ = self.stop.take().map(|stop| stop.send(how));
    }

    /// Returns when this process's servers have stopped.
    pub fn join(&mut self) {
        self.stop(Stop::ThisProcess);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

enum Found {
    Ours(Service),
    Another(Box<Link>),
}

struct Watch<'a> {
    home: Home,
    mailbox: &'a Mailbox,
    /// The origin and token that the window has.
    shown: Option<(String, SecretString)>,
}

impl Watch<'_> {
    async fn run(mut self, quit: impl Future<Output = Stop>) {
        let mut quit = pin!(quit);
        tokio::select! {
            service = self.until_ours() => if let Some(service) = service {
                tokio::select! {
                    () = service.run(async { _ = quit.await }) => {}
                    () = self.follow_ours() => {}
                }
            },
            stop = &mut quit => if stop == Stop::AnyOwner && let Some(client) = client(&self.home) {
                let _ = timeout(LONGEST_GOODBYE, client.post::<Value>("/api/quit", &json!({}))).await;
            },
        }
    }

    /// `None` if another owner was asked to quit. One that crashes or is killed is replaced.
    async fn until_ours(&mut self) -> Option<Service> {
        loop {
            match self.open().await {
                Ok(Found::Ours(service)) => return Some(service),
                Ok(Found::Another(link)) => {
                    if link.follow_until_quit(self.mailbox).await.is_ok() {
                        return None;
                    }
                }
                Err(problem) => {
                    eprintln!("{problem}");
                    let try_again = Arc::new(Notify::new());
                    self.shown = None;
                    self.mailbox.send(Message::View(View::Problem { problem, try_again: try_again.clone() }));
                    try_again.notified().await;
                }
            }
        }
    }

    /// Never ends, so that it cannot cut the stopping of the servers short.
    async fn follow_ours(&self) {
        if let Some(link) = Link::open(&self.home).await
            && link.follow_until_quit(self.mailbox).await.is_ok()
        {
            self.mailbox.send(Message::Exit);
        }
        pending().await
    }

    async fn open(&mut self) -> Result<Found> {
        let found = timeout(LONGEST_START, find_or_start(&self.home)).await.map_err(|_| not_answering())??;
        let origin = match &found {
            Found::Ours(service) => service.origin(),
            Found::Another(link) => link.client.origin().to_owned(),
        };
        let token = self.home.api_token()?;
        // At the same address the page reconnects by itself, and keeps what the person has typed.
        let is_shown =
            |(at, with): &(String, SecretString)| *at == origin && with.expose_secret() == token.expose_secret();
        if !self.shown.as_ref().is_some_and(is_shown) {
            self.shown = Some((origin.clone(), token.clone()));
            self.mailbox.send(Message::View(View::Kitbag { origin, token }));
        }
        Ok(found)
    }
}

/// The owner's stream of events, which ends when the owner does.
struct Link {
    client: Client,
    events: Events,
}

impl Link {
    async fn open(home: &Home) -> Option<Self> {
        let client = client(home)?;
        Some(Self { events: client.events().await.ok()?, client })
    }

    /// Keeps the tray current. Fails if the owner goes without having been asked to.
    async fn follow_until_quit(mut self, mailbox: &Mailbox) -> Result<()> {
        let changed = Notify::new();
        let listen = async {
            loop {
                match self.events.any().await?["type"].as_str() {
                    Some("quitting") => return Ok(()),
                    Some("ready" | "servers_changed" | "approvals_changed") => changed.notify_one(),
                    _ => {}
                }
            }
        };
        let summarize = async {
            loop {
                changed.notified().await;
                if let Ok(summary) = self.client.get("/api/summary").await {
                    mailbox.send(Message::Summary(summary));
                }
                sleep(BETWEEN_SUMMARIES).await;
            }
        };
        tokio::select! {
            ending = listen => ending,
            never = summarize => never,
        }
    }
}

fn client(home: &Home) -> Option<Client> {
    Client::of(home, &find_owner(home)?).ok()
}

/// Waits out an owner that is still starting, or is on its way out.
async fn find_or_start(home: &Home) -> Result<Found> {
    loop {
        if let Some(link) = Link::open(home).await {
            return Ok(Found::Another(Box::new(link)));
        }
        match Service::start(home.clone(), Port::Usual).await {
            Err(problem) if problem.code == "already_running" => sleep(BETWEEN_LOOKS).await,
            started => return started.map(Found::Ours),
        }
    }
}

fn not_answering() -> Problem {
    Problem::new(Kind::Outside, "unreachable", "Kitbag is already running, but it is not answering.")
        .hint("Wait a moment and try again. If that does not help, restart your computer.")
}
