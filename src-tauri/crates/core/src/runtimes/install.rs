//! Installs a private copy of Node or uv.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use kitbag_net::Fault;
use kitbag_runtimes::{DownloadError, Release, Runtime};
use url::Url;

use super::{RuntimeState, RuntimeView};
use crate::{Kind, Kitbag, Problem, Result, events::Event, repairs::Repair};

const MIRROR_VARIABLE: &str = "KITBAG_DOWNLOAD_MIRROR";
const REPORT_EVERY_BYTES: u64 = 512 << 10;
const ASKING_SIZE: Duration = Duration::from_secs(10);

/// The checksums come from the mirror too, so the way to it has to be encrypted.
pub fn check_mirror(address: &str) -> Result<()> {
    let is_plain = |url: &Url| url.authority().find('@').is_none() && url.query().or(url.fragment()).is_none();
    if Url::parse(address).is_ok_and(|url| Release::is_safe_source(&url) && is_plain(&url)) {
        return Ok(());
    }
    Err(Problem::invalid("The download mirror's address must start with https://, and hold no password or query."))
}

impl Kitbag {
    /// The setting, or else the variable.
    pub(crate) async fn download_mirror(self: &Arc<Self>) -> Result<Option<String>> {
        let chosen = self.blocking(|kitbag| kitbag.settings()).await?.download_mirror;
        let mirror = chosen.or_else(|| std::env::var(MIRROR_VARIABLE).ok().filter(|mirror| !mirror.is_empty()));
        mirror.map(|mirror| check_mirror(&mirror).map(|()| mirror.trim_end_matches('/').to_owned())).transpose()
    }

    async fn release(self: &Arc<Self>, runtime: Runtime) -> Result<Release> {
        runtime.release(self.download_mirror().await?.as_deref()).ok_or_else(|| cannot_run(runtime))
    }

    /// How much [`Kitbag::install_runtime`] would download, if the source says.
    pub async fn download_size(self: &Arc<Self>, runtime: Runtime) -> Result<Option<u64>> {
        Ok(tokio::time::timeout(ASKING_SIZE, self.release(runtime).await?.size()).await.unwrap_or_default())
    }

    /// Does nothing where a good copy is there. Dropping the future stops the download, and leaves nothing of it.
    pub async fn install_runtime(self: &Arc<Self>, runtime: Runtime) -> Result<RuntimeView> {
        let _turn = self.runtimes.installing.lock().await;
        let before = self.runtime(runtime).await;
        let is_outgrown = runtime == Runtime::Node && !self.runtimes.outgrown.lock().is_empty();
        if matches!(before.state, RuntimeState::Found | RuntimeState::Private) && !is_outgrown {
            return Ok(before);
        }
        let reported = AtomicU64::new(u64::MAX);
        let report = |received: u64, total| {
            let step = received / REPORT_EVERY_BYTES;
            if reported.swap(step, Ordering::Relaxed) != step || Some(received) == total {
                self.events.send(Event::RuntimeProgress { runtime, received, total });
            }
        };
        let (release, folder) = (self.release(runtime).await?, runtime.folder_in(&self.runtimes.folder));
        let installed = release.install(&self.runtimes.staging(), &folder, report).await;
        installed.map_err(|error| self.explain_download(runtime, error))?;
        if self.runtimes.private(runtime).await.is_none() {
            let _ = crate::blocking(move || std::fs::remove_dir_all(folder)).await;
            return Err(cannot_run(runtime));
        }
        if is_outgrown {
            self.runtimes.outgrown.lock().clear();
        }
        self.forget_failures(|problem| problem.repair.as_deref() == Some(&Repair::InstallRuntime { runtime }));
        self.events.send(Event::StatusChanged);
        Ok(self.runtime(runtime).await)
    }

    fn explain_download(&self, runtime: Runtime, error: DownloadError) -> Problem {
        const TRY_MIRROR: &str = "Try again later. If you set a download mirror in Settings, check its address.";
        let title = runtime.title();
        let (code, what, hint) = match error {
            DownloadError::Disk(cause) => {
                return Problem::file(&format!("put {title} in"), &self.runtimes.folder, cause);
            }
            DownloadError::Network(Fault::Proxy) => {
                ("proxy", "was stopped by your network's proxy".to_owned(), "Check this computer's proxy settings.")
            }
            DownloadError::Network(Fault::Tls) => (
                "tls",
                "could not be made secure".to_owned(),
                "If your organisation has its own certificate, add it to this computer's trusted ones.",
            ),
            DownloadError::Network(Fault::Unreachable) => {
                ("unreachable", "could not start".to_owned(), "Check your connection, then try again.")
            }
            DownloadError::Network(Fault::Broken | Fault::Timeout) => {
                ("unreachable", "was cut off".to_owned(), "Check your connection, then try again.")
            }
            DownloadError::Status(status) => ("unreachable", format!("was refused (HTTP {status})"), TRY_MIRROR),
            DownloadError::Misdirected => ("unreachable", "led to an unsafe address".to_owned(), TRY_MIRROR),
            DownloadError::TooLarge => ("too_large", "is over the limit of 512 MiB".to_owned(), TRY_MIRROR),
            DownloadError::WrongChecksum => {
                ("wrong_checksum", "is not the file that its makers published".to_owned(), TRY_MIRROR)
            }
        };
        Problem::new(Kind::Outside, code, format!("The download of {title} {what}. Nothing was installed.")).hint(hint)
    }
}

fn cannot_run(runtime: Runtime) -> Problem {
    let title = runtime.title();
    Problem::new(Kind::Outside, "unsupported_system", format!("Kitbag has no {title} that runs on this computer."))
        .hint(format!("Install {title} the way that this system installs programs, then try again."))
}
