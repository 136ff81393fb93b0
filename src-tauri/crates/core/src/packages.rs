//! Servers that are `npx` or `uvx` commands: each is installed once, at an exact version, and then started directly.

mod installer;
mod updates;

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use kitbag_mcp::client::Output;
use kitbag_os::{process::Launch, programs};
use kitbag_runtimes::{Installation, Record, Request, Runtime, Shelf, npm, uv};
use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;
pub use updates::PackageView;

use self::installer::Installer;
use crate::{
    Kind, Kitbag, Problem, Result,
    events::Event,
    home::Home,
    ids::ServerId,
    runtimes::{allow_running, path_of, put_first_on_path},
    sandbox::Logins,
    servers::Server,
};

pub(crate) struct Packages {
    folder: PathBuf,
    turns: Mutex<HashMap<ServerId, Arc<tokio::sync::Mutex<()>>>>,
}

impl Packages {
    pub fn new(home: &Home) -> Self {
        Self { folder: home.folder().join("packages"), turns: Mutex::default() }
    }

    fn shelf(&self, server: &ServerId, request: &Request) -> Shelf {
        Shelf::of(&self.folder.join(server.as_str()), request)
    }

    /// Held while a server's record is read and written, so that two bots' first calls make one install.
    async fn turn(&self, server: &ServerId) -> OwnedMutexGuard<()> {
        let turn = self.turns.lock().entry(server.clone()).or_default().clone();
        turn.lock_owned().await
    }

    pub fn erase(&self, server: &ServerId) {
        self.turns.lock().remove(server);
        let _ = fs::remove_dir_all(self.folder.join(server.as_str()));
    }
}

/// What `launch` asks to have installed, and the server's own arguments.
fn request_of(server: &Server, launch: &Launch) -> Option<(Request, Vec<String>)> {
    let (request, own_args) = Request::read(&launch.program, &launch.args)?;
    // A bot's project has no say in which code the person's own server runs.
    let own_folder =
        launch.cwd.as_deref().filter(|_| server.project.is_some() || server.definition.transport.cwd().is_some());
    let is_of_project = |folder: &Path| npm::is_up_to_project(&request, folder, dirs::home_dir().as_deref());
    // npx and uvx prefer what is installed already, which may be in no registry.
    let is_persons_own = request.runtime == Runtime::Node && own_folder.is_some_and(is_of_project)
        || request.version.is_none() && programs::find(&request.name, &path_of(launch)).is_some();
    (!is_persons_own).then(|| (request, own_args.to_vec()))
}

/// What every local server gets, unless its own settings say otherwise.
fn usual_variables() -> Vec<(String, String)> {
    let mut variables = Logins::Withheld.filter(&kitbag_net::desktop_proxy());
    // Python orders a set anew at each start, so a tool that is worded from one would seem to have changed each time.
    variables.push(("PYTHONHASHSEED".to_owned(), "0".to_owned()));
    variables
}

/// Does `work` on the disk, off the thread of the calls.
async fn on_shelf<T: Send + 'static>(
    shelf: &Shelf,
    work: impl FnOnce(&Shelf) -> io::Result<T> + Send + 'static,
) -> Result<T> {
    let shelf = shelf.clone();
    crate::blocking(move || work(&shelf).map_err(|cause| Problem::file("use", shelf.path(), cause))).await
}

impl Kitbag {
    /// Turns a local server's command into the one to start, in its sandbox. Says whether Kitbag has it installed.
    pub(crate) async fn ready_to_start(
        self: &Arc<Self>,
        server: &Arc<Server>,
        launch: &mut Launch,
        project: Option<PathBuf>,
        output: &Output,
    ) -> Result<bool> {
        let (runtime, request) = (self.provide_runtime(server, launch).await?, request_of(server, launch));
        if Runtime::of_command(&launch.program) == Some(Runtime::Uv) {
            launch.env.splice(..0, uv::mirror_env(self.download_mirror().await?.as_deref()));
        }
        let Some(runtime) = runtime else { return self.enclose(server, launch, project).await.map(|()| false) };
        let Some((request, own_args)) = request else {
            self.enclose(server, launch, project).await?;
            allow_running(launch, &runtime.program);
            return Ok(false);
        };
        let mut installer = Installer::new(self, server, launch, runtime, request, output);
        let installation = installer.current().await?;
        launch.env.clone_from(&installer.command.env);
        let interpreter = installation.python.as_ref().unwrap_or(&installer.runtime.program);
        // The sandbox is planned for the interpreter. The server can write in its package, and a link that it left
        // there must not decide what it may read.
        (launch.program, launch.args) = (interpreter.display().to_string(), own_args);
        self.enclose(server, launch, project).await?;
        let folder = installer.shelf.folder_of(&installation);
        let programs = folder.join(&installation.contents.programs);
        launch.program = program_of(server, &installation, &programs)?.display().to_string();
        put_first_on_path(launch, &programs);
        allow_running(launch, interpreter);
        if let Some(policy) = &mut launch.sandbox {
            policy.write.push(folder);
        }
        Ok(true)
    }

    async fn enclose(
        self: &Arc<Self>,
        server: &Arc<Server>,
        launch: &mut Launch,
        project: Option<PathBuf>,
    ) -> Result<()> {
        let (server, mut confined) = (server.clone(), launch.clone());
        let project = server.project.as_ref().map(|own| own.folder().to_owned()).or(project);
        let confining = self.blocking(move |kitbag| {
            kitbag.confine(&server, &mut confined, project.as_deref())?;
            confined.env.splice(..0, usual_variables());
            Ok::<_, Problem>(confined)
        });
        *launch = confining.await?;
        Ok(())
    }

    /// An entry that is only missing from its file for now still has its row.
    fn was_erased(&self, server: &ServerId) -> bool {
        let rows = self.database.rows::<_, Vec<()>>("SELECT 1 FROM servers WHERE id = ?", [server], |_| Ok(()));
        rows.is_ok_and(|rows| rows.is_empty())
    }
}

fn program_of(server: &Server, installation: &Installation, programs: &Path) -> Result<PathBuf> {
    let found = installation.contents.program.as_ref().and_then(|name| programs::find(name, programs.as_os_str()));
    found.ok_or_else(|| {
        let error = format!("The package that {} runs has no such program to start.", server.title());
        Problem::new(Kind::Outside, "command_not_found", error).hint("Compare its command with the one in its README.")
    })
}

impl Installer<'_> {
    /// The installation to start, which is made if there is none.
    async fn current(&mut self) -> Result<Installation> {
        let _turn = self.kitbag.packages.turn(&self.server.id).await;
        let record = match on_shelf(&self.shelf, Shelf::record).await? {
            Some(record) if record.request == self.request => record,
            other => {
                let (request, current) = (self.request.clone(), self.install(None).await?);
                let fresh = Record { request, current, previous: None, newer: None, checked_at: None };
                self.replace(other.as_ref().map(|record| &record.current), fresh).await?
            }
        };
        self.suit(&record.current).await;
        if self.still_runs(&record.current) {
            return Ok(record.current);
        }
        let again = self.install(Some(&record.current.contents.version)).await?;
        Ok(self.replace(Some(&record.current), Record { current: again, ..record.clone() }).await?.current)
    }

    fn still_runs(&self, installation: &Installation) -> bool {
        installation.runs_with(&self.runtime.version) && self.shelf.folder_of(installation).exists()
    }

    /// Puts `record` in force, with what the server has kept in `old`.
    async fn replace(&self, old: Option<&Installation>, record: Record) -> Result<Record> {
        let (old, kitbag, server) = (old.cloned(), self.kitbag.clone(), self.server.id.clone());
        let record = on_shelf(&self.shelf, move |shelf| {
            old.map_or(Ok(()), |old| shelf.carry(&old, &record.current))?;
            shelf.save(&record)?;
            // It may have been deleted while it was being installed.
            if kitbag.was_erased(&server) {
                kitbag.packages.erase(&server);
            }
            Ok(record)
        });
        record.await.inspect(|_| self.kitbag.events.send(Event::ServersChanged))
    }
}
