//! The one HTTP client. It trusts the system's certificates, uses the system's proxy for everything but loopback,
//! and never carries a request to another origin.

mod fault;
mod gnome;
mod proxy;
mod tls;

use std::{sync::LazyLock, time::Duration};

use reqwest::{
    Client, Proxy, Response, StatusCode,
    redirect::{Action, Attempt, Policy},
};
use url::{Host, Url};

pub use fault::{Fault, classify};
pub use proxy::desktop_proxy;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REDIRECTS: usize = 5;

/// The shared client. It has no overall timeout, because streams stay open: each caller bounds its own requests.
#[expect(clippy::disallowed_methods, reason = "this is the one client")]
pub fn client() -> Client {
    static CLIENT: LazyLock<Client> = LazyLock::new(|| {
        Client::builder()
            .user_agent(concat!("Kitbag/", env!("CARGO_PKG_VERSION")))
            .tls_backend_preconfigured(tls::config())
            .proxy(Proxy::custom(proxy::for_url))
            .redirect(Policy::custom(follow_within_origin))
            .referer(false)
            .tcp_nodelay(true)
            .connect_timeout(CONNECT_TIMEOUT)
            .build()
            .expect("building the client reads nothing from the system")
    });
    CLIENT.clone()
}

/// The whole body, or `None` as soon as it passes `max_bytes`.
pub async fn read_body(mut response: Response, max_bytes: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > max_bytes {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

/// Whether `url` names this computer.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        None => false,
    }
}

/// Headers and bodies hold credentials, so they stay at their origin. The other redirects turn a POST into a GET.
fn follow_within_origin(attempt: Attempt) -> Action {
    let keeps_method = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let same_origin = attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
    if keeps_method && same_origin && attempt.previous().len() <= MAX_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}
