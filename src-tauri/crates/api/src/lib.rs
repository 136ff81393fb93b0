//! Kitbag over HTTP: the API, the gateway's endpoints and the UI's files. The rules are all in the core.

mod bridge;
mod connections;
mod guard;
mod links;
mod mcp;
mod pages;
mod routes;
mod service;
mod wire;

use std::sync::Arc;

pub use bridge::{BOT_HEADER as BRIDGE_BOT_HEADER, PROTOCOL as BRIDGE_PROTOCOL};
use kitbag_core::Kitbag;
pub use routes::openapi;
pub use service::{DEFAULT_PORT, Port, Service, on_runtime, quit_signal};

/// What every handler is given.
struct App {
    kitbag: Arc<Kitbag>,
    port: u16,
    links: links::Links,
    asked_to_quit: tokio::sync::Notify,
}

type State = axum::extract::State<Arc<App>>;

pub fn origin(port: u16) -> String {
    format!("http://127.0.0.1:{port}")
}

impl App {
    fn gateway_url(&self) -> String {
        kitbag_core::gateway::url(self.port)
    }
}
