//! Node and uv: finding a copy that is new enough, and installing a private one where there is none.

mod install;
mod run;

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use kitbag_mcp::client::Output;
use kitbag_os::{process::Launch, programs};
pub use kitbag_runtimes::Runtime;
use kitbag_runtimes::{Contents, Version};
use parking_lot::Mutex;
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use self::{install::check_mirror, run::run_to_end};
use crate::{Kind, Kitbag, Problem, Result, home::Home, ids::ServerId, repairs::Repair, servers::Server};

const DESCRIBING: Duration = Duration::from_secs(30);

pub(crate) struct Runtimes {
    pub folder: PathBuf,
    /// By the program's path and time of change, so that an upgrade is noticed.
    described: Mutex<HashMap<(PathBuf, SystemTime), Found>>,
    installing: tokio::sync::Mutex<()>,
    /// The servers that run on an older Node than their package asks for, and that Node's version.
    outgrown: Mutex<HashMap<ServerId, Version>>,
}

/// A copy of a runtime that runs.
#[derive(Clone)]
pub(crate) struct Found {
    /// With no link or stand-in on the way.
    pub program: PathBuf,
    pub version: Version,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Runtime)]
pub struct RuntimeView {
    pub name: Runtime,
    pub title: &'static str,
    pub state: RuntimeState,
    /// Of the copy that was found.
    #[schema(required)]
    pub version: Option<String>,
    #[schema(required)]
    pub path: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RuntimeState {
    /// The person's own copy.
    Found,
    /// Kitbag's own copy.
    Private,
    TooOld,
    Missing,
}

impl Runtimes {
    pub fn open(home: &Home) -> Self {
        programs::look_ahead();
        let folder = home.folder().join("runtimes");
        let (described, installing, outgrown) = Default::default();
        let runtimes = Self { folder, described, installing, outgrown };
        // A crash may have left half a download there.
        let _ = std::fs::remove_dir_all(runtimes.staging());
        runtimes
    }

    fn staging(&self) -> PathBuf {
        self.folder.join("downloading")
    }

    /// The person's copy if it is new enough, else the private one, else the one that is too old.
    async fn find(&self, runtime: Runtime, command: &str, path: &OsStr) -> Option<Found> {
        let own = self.find_on(runtime, command, path).await;
        if own.as_ref().is_some_and(|own| own.version >= runtime.oldest_version()) {
            return own;
        }
        self.private(runtime).await.or(own)
    }

    async fn private(&self, runtime: Runtime) -> Option<Found> {
        self.find_on(runtime, runtime.runner(), runtime.programs_in(&self.folder).as_os_str()).await
    }

    /// The private Node, if the server's package asks for a newer one than is `in_use`. With none, the server is tried
    /// all the same, as many ask for more than they need.
    pub async fn newer_node(&self, server: &Server, in_use: &Found, package: &Contents) -> Option<Found> {
        self.outgrown.lock().remove(&server.id);
        let wanted = Version::parse(package.oldest_node.as_deref()?).ok().filter(|wanted| *wanted > in_use.version)?;
        let private = self.private(Runtime::Node).await;
        if private.is_none() && wanted <= Runtime::Node.version() {
            self.outgrown.lock().insert(server.id.clone(), in_use.version.clone());
        }
        private.filter(|private| private.version > in_use.version)
    }

    /// The likely reason why a server has stopped, if its Node is older than it asks for.
    pub fn too_old_for(&self, server: &Server) -> Option<Problem> {
        Some(missing(server, Runtime::Node, Some(self.outgrown.lock().get(&server.id)?.clone())))
    }

    async fn find_on(&self, runtime: Runtime, command: &str, path: &OsStr) -> Option<Found> {
        // Some systems ship Node without npm.
        programs::find(command, path)?;
        let program = programs::find(runtime.program(), path)?;
        let key = (program.clone(), program.metadata().ok()?.modified().ok()?);
        if let Some(found) = self.described.lock().get(&key).filter(|found| found.program.exists()) {
            return Some(found.clone());
        }
        let (args, cwd) = (runtime.describing_args(), self.folder.parent().map(Path::to_owned));
        let launch = Launch { program: program.display().to_string(), args, cwd, ..Launch::default() };
        let printed = run_to_end(&launch, &Output::default(), DESCRIBING).await.ok()?;
        let (version, real_place) = Runtime::read_description(&printed)?;
        let found = Found { program: dunce::canonicalize(real_place.unwrap_or(program)).ok()?, version };
        self.described.lock().insert(key, found.clone());
        Some(found)
    }
}

/// The `PATH` that `launch` would get.
pub(crate) fn path_of(launch: &Launch) -> OsString {
    let is_path = |name: &str| name == "PATH" || cfg!(windows) && name.eq_ignore_ascii_case("PATH");
    launch.env.iter().rfind(|(name, _)| is_path(name)).map_or_else(programs::path, |(_, path)| path.into())
}

pub(crate) fn put_first_on_path(launch: &mut Launch, folder: &Path) {
    let path = programs::path_with(folder, &path_of(launch));
    launch.env.push(("PATH".to_owned(), path.to_string_lossy().into_owned()));
}

/// Lets a confined `launch` run a Node, uv or Python, which may well be in the person's closed home folder.
pub(crate) fn allow_running(launch: &mut Launch, program: &Path) {
    if let (Some(policy), Some(folder)) = (&mut launch.sandbox, program.parent()) {
        policy.read.push(program.to_owned());
        if folder.ends_with("bin") {
            policy.read.extend(["bin", "lib", "include"].map(|name| folder.with_file_name(name)));
        }
    }
}

impl Kitbag {
    pub async fn runtime(self: &Arc<Self>, runtime: Runtime) -> RuntimeView {
        let found = self.runtimes.find(runtime, runtime.runner(), &crate::blocking(programs::path).await).await;
        let private = dunce::canonicalize(&self.runtimes.folder);
        let state = match &found {
            None => RuntimeState::Missing,
            Some(found) if private.is_ok_and(|folder| found.program.starts_with(folder)) => RuntimeState::Private,
            Some(found) if found.version < runtime.oldest_version() => RuntimeState::TooOld,
            Some(_) => RuntimeState::Found,
        };
        let (version, path) =
            found.map(|found| (found.version.to_string(), found.program.display().to_string())).unzip();
        RuntimeView { name: runtime, title: runtime.title(), state, version, path }
    }

    /// Makes `launch` find the Node or uv that its command needs, if it needs one.
    pub(crate) async fn provide_runtime(&self, server: &Server, launch: &mut Launch) -> Result<Option<Found>> {
        let path = crate::blocking({
            let launch = launch.clone();
            move || path_of(&launch)
        });
        let path = path.await;
        let Some(runtime) = Runtime::of_command(&launch.program) else { return Ok(None) };
        let found = match self.runtimes.find(runtime, &launch.program, &path).await {
            Some(found) if found.version >= runtime.oldest_version() => found,
            unfit => return Err(missing(server, runtime, unfit.map(|found| found.version))),
        };
        let first = programs::find(runtime.program(), &path).and_then(|first| dunce::canonicalize(first).ok());
        if let Some(folder) = found.program.parent().filter(|_| first.as_ref() != Some(&found.program)) {
            put_first_on_path(launch, folder);
        }
        Ok(Some(found))
    }
}

fn missing(server: &Server, runtime: Runtime, too_old: Option<Version>) -> Problem {
    let (title, needed) = (server.title(), runtime.title());
    let error = match too_old {
        Some(version) => format!("{title} needs a newer {needed} than the one on this computer ({version})."),
        None => format!("{title} needs {needed}, which is not on this computer."),
    };
    let hint = format!("Kitbag can install its own copy of {needed}. Nothing else on this computer changes.");
    let repair = Some(Box::new(Repair::InstallRuntime { runtime }));
    Problem { repair, ..Problem::new(Kind::Outside, "runtime_missing", error).hint(hint) }
}
