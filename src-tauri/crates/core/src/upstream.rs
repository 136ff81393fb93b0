//! Kitbag's side of each server: starting it, knowing what it offers, and saying why it failed.

mod capabilities;
mod catalogue;
mod catalogues;
mod copies;
mod copy;
mod failure;
mod health;
mod pins;
mod probe;

use std::{path::PathBuf, sync::Arc, time::Duration};

pub(crate) use capabilities::{Capabilities, answer_alone};
pub use catalogue::ToolView;
pub(crate) use catalogue::{Catalogue, Tool};
pub use catalogues::TickedTool;
pub(crate) use catalogues::{Catalogues, Holder};
pub(crate) use copies::Copies;
pub(crate) use copy::RunningCopy;
pub(crate) use failure::SEE_OUTPUT;
pub(crate) use health::Health;
use kitbag_mcp::{
    Json,
    client::{Connection, Output, Target, Unprompted},
};
pub(crate) use pins::Pins;
pub use probe::{Step, TestReport};
use tokio::sync::mpsc;

use crate::{
    Kitbag, Result,
    servers::{Server, Transport},
};

/// These fetch the server before they run it, which is no fault of the server's.
const DOWNLOADERS: &[&str] = &["bunx", "deno", "docker", "npx", "pipx", "pnpm", "pnpx", "podman", "uv", "uvx", "yarn"];
const FIRST_DOWNLOAD: Duration = Duration::from_secs(300);

impl Kitbag {
    /// Starts or reaches a server, and greets it.
    async fn connect(
        self: &Arc<Self>,
        server: &Arc<Server>,
        project: Option<PathBuf>,
        capabilities: &Json,
        output: &Output,
        on_start: impl FnOnce(),
    ) -> Result<(Connection, mpsc::Receiver<Unprompted>)> {
        let target = self.blocking({
            let (server, project) = (server.clone(), project.clone());
            move |kitbag| kitbag.resolve(&server, project)
        });
        let mut target = target.await?;
        let is_installed = match &mut target {
            Target::Local(launch) => self.ready_to_start(server, launch, project, output).await?,
            Target::Remote(_) => false,
        };
        let known = self.catalogues.get(server, None).map(|catalogue| catalogue.greeting.dialect);
        let may_download =
            !is_installed && known.is_none() && program_name(server).is_some_and(|name| DOWNLOADERS.contains(&name));
        let limit = server.timeout() + if may_download { FIRST_DOWNLOAD } else { Duration::ZERO };
        self.health.keep_output(server, output);
        on_start();
        self.greeted(server, &target, output, Connection::open(&target, capabilities, known, output, limit)).await
    }
}

/// `npx`, for `C:\Program Files\nodejs\npx.cmd`.
fn program_name(server: &Server) -> Option<&str> {
    let Transport::Stdio { command, .. } = &server.definition.transport else { return None };
    let file = command.rsplit(['/', '\\']).next()?;
    Some([".exe", ".cmd"].iter().find_map(|ending| file.strip_suffix(ending)).unwrap_or(file))
}
