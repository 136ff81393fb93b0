//! Runs npm and uv for one server, with the person's own settings for them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use kitbag_mcp::client::{Error, Output};
use kitbag_os::process::Launch;
use kitbag_runtimes::{Installation, Request, Runtime, Shelf, npm, uv};

use super::on_shelf;
use crate::{
    Kind, Kitbag, Problem, Result,
    runtimes::{Found, allow_running, path_of, put_first_on_path, run_to_end},
    sandbox::{Logins, is_confined},
    servers::Server,
};

const LIMIT: Duration = Duration::from_secs(15 * 60);

pub(super) struct Installer<'a> {
    pub kitbag: &'a Arc<Kitbag>,
    pub server: &'a Arc<Server>,
    pub runtime: Found,
    pub request: Request,
    pub shelf: Shelf,
    /// The server's command, whose `env` may name a source or hold its key.
    pub command: Launch,
    output: &'a Output,
}

impl<'a> Installer<'a> {
    pub fn new(
        kitbag: &'a Arc<Kitbag>,
        server: &'a Arc<Server>,
        command: &Launch,
        runtime: Found,
        request: Request,
        output: &'a Output,
    ) -> Self {
        let shelf = kitbag.packages.shelf(&server.id, &request);
        Self { kitbag, server, runtime, request, shelf, command: command.clone(), output }
    }

    /// Moves to the private Node, if `installation` asks for it.
    pub async fn suit(&mut self, installation: &Installation) {
        if let Some(newer) = self.kitbag.runtimes.newer_node(self.server, &self.runtime, &installation.contents).await {
            put_first_on_path(&mut self.command, newer.program.parent().unwrap_or(&newer.program));
            self.runtime = newer;
        }
    }

    /// Installs the `exact` version, or else what the command asks for, in a new folder.
    pub async fn install(&self, exact: Option<&str>) -> Result<Installation> {
        self.kitbag.health.keep_output(self.server, self.output);
        let folder = on_shelf(&self.shelf, Shelf::new_folder).await?;
        let python = match self.request.runtime {
            Runtime::Node => {
                self.install_with_npm(exact, folder.path()).await?;
                None
            }
            Runtime::Uv => Some(self.install_with_uv(exact, folder.path()).await?),
        };
        let (request, runtime) = (self.request.clone(), self.runtime.version.clone());
        on_shelf(&self.shelf, move |shelf| {
            let contents = match request.runtime {
                Runtime::Node => npm::read_contents(&request, folder.path()),
                Runtime::Uv => uv::read_contents(&request, folder.path()),
            };
            shelf.keep(folder, contents?, python, &runtime)
        })
        .await
    }

    /// What a step that may run a package's code gets. With no sandbox, there is no keeping them from it.
    fn logins_for_packages(&self) -> Logins {
        if is_confined(self.server) { Logins::Withheld } else { Logins::Given }
    }

    async fn has_logins_to_withhold(&self) -> bool {
        let runtime = self.request.runtime;
        is_confined(self.server) && crate::blocking(move || Logins::exist(runtime, &settings_of(runtime))).await
    }

    /// With a login, one step downloads and another runs the install scripts.
    async fn install_with_npm(&self, exact: Option<&str>, folder: &Path) -> Result<()> {
        let installing = npm::install_args(&self.request, exact, folder);
        if !self.has_logins_to_withhold().await {
            return self.run_confined(installing, folder, None, self.logins_for_packages()).await.map(drop);
        }
        let downloading = npm::with_own_cache(npm::download_args(&self.request, exact, folder), folder);
        let args = match self.run_confined(downloading, folder, None, Logins::Given).await {
            Ok(_) => npm::finish_args(folder),
            Err(_) if npm::needed_git(&self.output.unmasked_text()) => installing,
            Err(failure) => return Err(failure),
        };
        let (downloaded, installed) = (folder.to_owned(), folder.to_owned());
        on_shelf(&self.shelf, move |_| npm::forget_logins(&downloaded)).await?;
        self.run_confined(npm::with_own_cache(args, folder), folder, None, Logins::Withheld).await?;
        on_shelf(&self.shelf, move |_| npm::remove_own_cache(&installed)).await
    }

    /// Gives the Python that it has installed for.
    async fn install_with_uv(&self, exact: Option<&str>, folder: &Path) -> Result<PathBuf> {
        let failure = match self.install_for_python(self.request.python.as_deref(), exact, folder).await {
            Err(failure) if self.request.python.is_none() => failure,
            installed => return installed,
        };
        let needed = uv::needed_python(&self.output.unmasked_text()).ok_or(failure)?;
        self.install_for_python(Some(&needed), exact, folder).await
    }

    async fn install_for_python(&self, wanted: Option<&str>, exact: Option<&str>, folder: &Path) -> Result<PathBuf> {
        let python = self.python(wanted.unwrap_or(uv::USUAL_PYTHON)).await?;
        let args = uv::install_args(&self.request, exact, &python);
        if self.has_logins_to_withhold().await {
            match self.run_confined(uv::without_builds(&args), folder, Some(&python), Logins::Given).await {
                Err(_) if uv::needed_build(&self.output.unmasked_text()) => {}
                installed => return installed.map(|_| python),
            }
        }
        self.run_confined(args, folder, Some(&python), self.logins_for_packages()).await?;
        Ok(python)
    }

    /// Finds a Python, or has uv fetch one. This needs no sandbox: none of the server's code or settings take part.
    async fn python(&self, wanted: &str) -> Result<PathBuf> {
        let mut env = settings_of(Runtime::Uv);
        env.push(("PATH".to_owned(), path_of(&Launch::default()).to_string_lossy().into_owned()));
        env.push(uv::python_folder_env(&self.kitbag.runtimes.folder));
        env.extend(uv::mirror_env(self.kitbag.download_mirror().await?.as_deref()));
        let (program, cwd) = (self.runtime.program.display().to_string(), self.kitbag.home.folder().to_owned());
        let launch =
            |args| Launch { program: program.clone(), args, env: env.clone(), cwd: Some(cwd.clone()), sandbox: None };
        let finding = launch(uv::find_python_args(wanted));
        let found = match self.run(&finding).await {
            Ok(found) => found,
            Err(_) => {
                self.run(&launch(uv::install_python_args(wanted))).await.map_err(|_| self.no_python())?;
                self.run(&finding).await?
            }
        };
        dunce::canonicalize(found.trim()).map_err(|_| self.no_python())
    }

    fn no_python(&self) -> Problem {
        let error = format!("{} needs Python, which Kitbag could not download.", self.server.title());
        Problem::new(Kind::Outside, "runtime_missing", error)
            .hint("Check your connection, then try again. What it printed may say why.")
    }

    /// A version that the source has, and that is newer than `installed`.
    pub async fn newer_than(&self, installed: &Installation) -> Result<Option<String>> {
        let (folder, version) = (on_shelf(&self.shelf, Shelf::new_folder).await?, &installed.contents.version);
        match &installed.python {
            None => {
                let mut args = npm::newest_args(&self.request);
                if self.has_logins_to_withhold().await {
                    args = npm::with_own_cache(args, folder.path());
                }
                let printed = self.run_confined(args, folder.path(), None, Logins::Given).await?;
                Ok(npm::read_newer(&printed, version))
            }
            Some(python) => {
                let args = uv::newest_args(&self.request, version, python, folder.path());
                let args = args.map_err(|cause| Problem::file("write in", folder.path(), cause))?;
                let printed = match self.has_logins_to_withhold().await {
                    true => self.run_confined(uv::without_builds(&args), folder.path(), Some(python), Logins::Given),
                    false => self.run_confined(args, folder.path(), Some(python), self.logins_for_packages()),
                };
                Ok(uv::read_newer(&printed.await?, version))
            }
        }
    }

    async fn run_confined(
        &self,
        args: Vec<String>,
        folder: &Path,
        python: Option<&Path>,
        logins: Logins,
    ) -> Result<String> {
        let mut env = logins.filter(&settings_of(self.request.runtime));
        env.extend(self.command.env.iter().cloned());
        if self.request.runtime == Runtime::Uv {
            env.extend(uv::install_env(folder));
        }
        let program = self.request.runtime.installer().to_owned();
        let mut launch = Launch { program, args, env, cwd: Some(folder.to_owned()), sandbox: None };
        let server = self.server.clone();
        let confining =
            move |kitbag: &Arc<Kitbag>| kitbag.confine_install(&server, &mut launch, logins).map(|()| launch);
        let mut launch = self.kitbag.blocking(confining).await?;
        for program in python.into_iter().chain([self.runtime.program.as_path()]) {
            allow_running(&mut launch, program);
        }
        self.run(&launch).await
    }

    async fn run(&self, launch: &Launch) -> Result<String> {
        run_to_end(launch, self.output, LIMIT).await.map_err(|error| {
            let title = self.server.title();
            match (&error, self.kitbag.explain(self.server, &error, self.output)) {
                (Error::Timeout, _) => {
                    Problem::new(Kind::Outside, "timeout", format!("Installing {title} took more than 15 minutes."))
                        .hint("Check your connection, then try again.")
                }
                (_, problem) if problem.code == "exited" => {
                    Problem { error: format!("{title} could not be downloaded and installed."), ..problem }
                }
                (_, problem) => problem,
            }
        })
    }
}

/// The desktop's proxy, and those of Kitbag's own variables that are settings of npm or uv, which no server gets.
fn settings_of(runtime: Runtime) -> Vec<(String, String)> {
    let own = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    own.filter(|(name, _)| runtime.is_setting(name)).chain(kitbag_net::desktop_proxy()).collect()
}
