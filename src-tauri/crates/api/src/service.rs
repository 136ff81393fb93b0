//! A running Kitbag, from taking its home to letting go of it.

use std::{io::ErrorKind, net::Ipv4Addr, sync::Arc, time::Duration};

use kitbag_core::{Kind, Kitbag, Problem, Result, home::Home};
use tokio::net::TcpListener;

use crate::{App, connections, links, origin};

pub const DEFAULT_PORT: u16 = 8799;

pub enum Port {
    /// This one or none. Zero picks a free one.
    Exactly(u16),
    /// The one that apps were last given, else the default, else any. For a start with nobody there to choose.
    Usual,
}

pub struct Service {
    app: Arc<App>,
    listener: TcpListener,
}

/// Runs `work` on one thread. A call's own work takes microseconds, which a hand-over between threads would double.
pub fn on_runtime<T>(work: impl Future<Output = T>) -> T {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().expect("the system allows a runtime");
    let value = runtime.block_on(work);
    // A keychain prompt that nobody answers must not keep Kitbag from quitting.
    runtime.shutdown_timeout(Duration::from_secs(1));
    value
}

/// Listens from now on for the system's request to quit.
pub fn quit_signal() -> impl Future<Output = ()> {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        [SignalKind::interrupt(), SignalKind::terminate()].map(signal)
    };
    #[cfg(windows)]
    let signals = [tokio::signal::windows::ctrl_c()];
    let waits = signals.map(|signal| Box::pin(async move { signal.expect("signals can be handled").recv().await }));
    async move { drop(futures_util::future::select_all(waits).await) }
}

async fn bind(port: u16) -> Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|cause| {
        let error = match cause.kind() {
            ErrorKind::AddrInUse => format!("Another program is using port {port}."),
            _ => format!("Kitbag cannot listen on port {port}: {cause}."),
        };
        Problem::new(Kind::Conflict, "port_taken", error).hint("Choose another with --port, or use --port 0 for any.")
    })
}

impl Service {
    pub async fn start(home: Home, port: Port) -> Result<Self> {
        let kitbag = Kitbag::open(home)?;
        let was_chosen = matches!(port, Port::Exactly(1..));
        let listener = match port {
            Port::Exactly(port) => bind(port).await?,
            Port::Usual => match bind(kitbag.usual_port()?.unwrap_or(DEFAULT_PORT)).await {
                Ok(listener) => listener,
                Err(_) => bind(0).await?,
            },
        };
        let port = listener.local_addr().expect("a bound socket has an address").port();
        kitbag.announce_port(port, was_chosen)?;
        Ok(Self {
            app: Arc::new(App { kitbag, port, links: links::Links::default(), asked_to_quit: Default::default() }),
            listener,
        })
    }

    pub fn origin(&self) -> String {
        origin(self.app.port)
    }

    /// A link that opens the UI once.
    pub fn link(&self) -> String {
        self.app.links.issue(self.app.port)
    }

    /// Serves until `quit` or a request to quit, then stops every server.
    pub async fn run(self, quit: impl Future<Output = ()>) {
        let Self { app, listener } = self;
        tokio::select! {
            _ = connections::accept(listener, app.clone()) => {}
            () = quit => {}
            () = app.asked_to_quit.notified() => {}
        }
        app.kitbag.close().await;
    }
}
