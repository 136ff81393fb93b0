//! Chooses the proxy for a request. Environment variables come first, then the desktop's settings.

use std::{
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use parking_lot::{Mutex, MutexGuard};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use crate::{
    gnome::{self, DesktopProxy},
    is_loopback,
};

/// Kitbag runs for days, while a laptop moves between networks.
const REREAD_AFTER: Duration = Duration::from_secs(30);

struct Settings {
    matcher: Matcher,
    desktop: Option<DesktopProxy>,
    read_at: Instant,
}

static SETTINGS: LazyLock<Mutex<Settings>> = LazyLock::new(|| Mutex::new(Settings::read()));

impl Settings {
    fn read() -> Self {
        let desktop = gnome::read();
        let matcher = desktop.as_ref().map_or_else(Matcher::from_system, DesktopProxy::matcher);
        Self { matcher, desktop, read_at: Instant::now() }
    }

    fn current() -> MutexGuard<'static, Self> {
        let mut settings = SETTINGS.lock();
        if settings.read_at.elapsed() > REREAD_AFTER {
            settings.read_at = Instant::now();
            thread::spawn(|| {
                let fresh = Self::read();
                *SETTINGS.lock() = fresh;
            });
        }
        settings
    }
}

pub(crate) fn for_url(url: &Url) -> Option<Url> {
    if is_loopback(url) { None } else { choose(&Settings::current().matcher, url) }
}

/// The variables that tell another program of a proxy that is set only in GNOME's settings. They may hold its login.
pub fn desktop_proxy() -> Vec<(String, String)> {
    Settings::current().desktop.as_ref().map(DesktopProxy::variables).unwrap_or_default()
}

/// reqwest wants a custom proxy's login inside its URL, where the matcher has taken it out.
pub(crate) fn choose(matcher: &Matcher, url: &Url) -> Option<Url> {
    let intercept = matcher.intercept(&url.as_str().parse().ok()?)?;
    let mut proxy = Url::parse(&intercept.uri().to_string()).ok()?;
    if let Some((user, password)) = login(&intercept) {
        proxy.set_username(&escape(&user)).ok()?;
        proxy.set_password(Some(&escape(&password))).ok()?;
    }
    Some(proxy)
}

fn login(intercept: &Intercept) -> Option<(String, String)> {
    if let Some((user, password)) = intercept.raw_auth() {
        return Some((user.to_owned(), password.to_owned()));
    }
    let encoded = intercept.basic_auth()?.as_bytes().strip_prefix(b"Basic ")?;
    let decoded = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    decoded.split_once(':').map(|(user, password)| (user.to_owned(), password.to_owned()))
}

pub(crate) fn escape(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}
