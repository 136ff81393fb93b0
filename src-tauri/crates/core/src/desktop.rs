//! How the owner of a home reaches the person, whether or not a window is open: by a notification, by starting the
//! desktop app, and by what that app shows in the tray.

use std::{path::PathBuf, time::Duration};

use kitbag_os::{
    desktop::{LoginItem, Outcome, has_display, notify},
    process::start_detached,
};
use serde::{Deserialize, Serialize};
use tokio::{runtime::Handle, sync::watch, time::timeout};
use utoipa::ToSchema;

use crate::{
    Kind, Kitbag, Problem, Result,
    events::Event,
    home::{self, Home},
    ids::digest,
    servers::{Scope, ServerStatus},
};

/// Has the desktop app start in the tray, with no window.
pub const BACKGROUND: &str = "--background";
/// Comes before the home's folder, as not every system lets a login item set a variable.
pub const HOME: &str = "--home";

/// As long as a call waits for its card.
const NOTIFIED_FOR: Duration = Duration::from_secs(5 * 60);

/// Kitbag at a glance.
#[derive(PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    /// How many of the person's servers are switched on.
    pub abilities: usize,
    /// How many servers need the person: to sign in, to approve them, or to mend them.
    pub need_attention: usize,
    /// A line for each waiting card, oldest first.
    pub cards: Vec<String>,
}

impl Kitbag {
    /// Has the desktop app leave too, where it would otherwise take over.
    pub fn announce_quit(&self) {
        self.events.send(Event::Quitting);
    }

    pub fn summary(&self) -> Summary {
        use ServerStatus::{Error, NeedsSignIn, NeedsTrust};

        let mut servers = self.list_servers();
        servers.retain(|server| server.enabled && server.scope != Scope::Official);
        let in_need = servers.iter().filter(|server| matches!(server.status, Error | NeedsSignIn | NeedsTrust));
        Summary { abilities: servers.len(), need_attention: in_need.count(), cards: self.cards.headlines() }
    }
}

pub(crate) struct Notifier {
    home: Home,
    runtime: Handle,
}

/// Dropping it takes its notification down.
pub(crate) struct Notification {
    _is_wanted: watch::Receiver<()>,
}

impl Notifier {
    pub fn new(home: &Home) -> Self {
        Self { home: home.clone(), runtime: Handle::current() }
    }

    /// Leads the person to the window. Nothing can be approved from the notification itself.
    pub fn notify(&self, title: String, body: String) -> Notification {
        let ((wanted, _is_wanted), home) = (watch::channel(()), self.home.clone());
        self.runtime.spawn(async move {
            let moot = async { timeout(NOTIFIED_FOR, wanted.closed()).await.unwrap_or_default() };
            let args: &[&str] = match notify(&title, &body, moot).await {
                Outcome::Clicked => &[],
                _ if wanted.is_closed() => return,
                Outcome::Over => return,
                Outcome::Unseen => &[],
                Outcome::Unclickable => &[BACKGROUND],
            };
            std::thread::spawn(move || launch(&home, args));
        });
        Notification { _is_wanted }
    }
}

/// Starts the desktop app, which hands over to the one that is running, if one is. Returns when it has ended.
fn launch(home: &Home, args: &[&str]) {
    let chosen = (!home.is_default()).then(|| (home::VARIABLE, home.folder()));
    // With no screen or no desktop app, the card still waits in the browser and in `kitbag approvals`.
    if has_display()
        && let Ok(mut app) = start_detached(&program(), args, chosen)
    {
        let _ = app.wait();
    }
}

fn program() -> PathBuf {
    PathBuf::from(home::program()).with_file_name(format!("kitbag-desktop{}", std::env::consts::EXE_SUFFIX))
}

fn login_item(home: &Home) -> LoginItem {
    LoginItem(match home.is_default() {
        true => "kitbag".to_owned(),
        false => format!("kitbag-{}", &digest(&home.folder().to_string_lossy())[..12]),
    })
}

pub(crate) fn starts_at_login(home: &Home) -> bool {
    login_item(home).is_on()
}

pub(crate) fn set_start_at_login(home: &Home, is_wanted: bool) -> Result<()> {
    let (item, program, folder) = (login_item(home), program(), home.folder().to_string_lossy());
    let args: &[&str] = if home.is_default() { &[BACKGROUND] } else { &[BACKGROUND, HOME, &folder] };
    let changed = match is_wanted {
        _ if item.is_on() == is_wanted => Ok(()),
        false => item.turn_off(),
        true if program.exists() => item.turn_on(&program.to_string_lossy(), args),
        true => {
            return Err(Problem::invalid("Kitbag cannot start at login, because its desktop app is not installed.")
                .hint("Install Kitbag again, and then switch this on."));
        }
    };
    changed.map_err(|cause| {
        let error = format!("Kitbag could not change what starts when you log in: {cause}.");
        Problem::new(Kind::Conflict, "login_item", error)
            .hint("Check that the disk is not full, or change it in your computer’s own settings.")
    })
}
