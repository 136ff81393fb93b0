//! What a local server may reach. One [`Plan`] is behind both the sandbox that it starts in and what a screen says.

mod absent;
mod blocked;
mod logins;
mod named;
mod plan;
mod reach;
mod runtimes;

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use kitbag_os::{
    files::create_private_dir,
    process::Launch,
    sandbox::{self, Policy, real_path},
};
pub(crate) use logins::Logins;
use parking_lot::Mutex;
use plan::{Grant, Plan, user_home};
pub use reach::{Reach, ReachForm};
use regex::Regex;

use crate::{
    Kitbag, Problem, Result,
    home::Home,
    ids::{self, ServerId},
    secrets::credentials::pattern,
    servers::{Access, Server},
};

const DISPLAY_VARIABLES: &[&str] = &["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE"];
const BUS_VARIABLE: &str = "DBUS_SESSION_BUS_ADDRESS";

pub(crate) struct Sandboxes(Mutex<HashMap<ServerId, LastStart>>);

/// What a server's failure is judged by.
struct LastStart {
    policy: Policy,
    absent: Vec<Grant>,
}

impl Sandboxes {
    pub fn open(home: &Home) -> Self {
        // No server outlives Kitbag, so none is using these.
        let _ = fs::remove_dir_all(home.folder().join("tmp"));
        Self(Mutex::default())
    }
}

/// The folders that are one server's alone.
struct OwnFolders {
    /// Stands in for the person's home folder, so that caches and settings need no grant.
    home: PathBuf,
    temp: PathBuf,
    /// Holds what it gets to read of the person's settings for npm, uv and pip.
    settings: PathBuf,
}

impl OwnFolders {
    fn of(id: &ServerId, home: &Home) -> Self {
        let folder = real_path(home.folder());
        let data = folder.join("data").join(id.as_str());
        Self {
            home: data.join("home"),
            settings: data.join("settings"),
            // Short, because programs put sockets here, and a socket's whole path must fit in about 100 bytes.
            temp: folder.join("tmp").join(&ids::digest(id.as_str())[..8]),
        }
    }

    /// Adds them to `policy`, and gives it to `launch`.
    fn move_in(self, launch: &mut Launch, mut policy: Policy) -> Result<()> {
        for folder in [&self.home, &self.temp] {
            create_private_dir(folder).map_err(|cause| Problem::file("create", folder, cause))?;
        }
        self.link_granted(&policy);
        set_defaults(
            launch,
            [("HOME", &self.home), ("TMPDIR", &self.temp), ("TMP", &self.temp), ("TEMP", &self.temp)]
                .map(|(name, folder)| (name, folder.display().to_string())),
        );
        policy.write.extend([self.home, self.temp]);
        launch.sandbox = Some(policy);
        Ok(())
    }

    /// Shows what is granted in the person's home folder at the same place in this one.
    fn link_granted(&self, policy: &Policy) {
        let Some(home) = user_home() else { return };
        let visible = if policy.lets_write(&home) { plan::entries_of(&home) } else { Vec::new() };
        let granted = visible.iter().filter(|entry| policy.lets_write(entry)).chain(&policy.write).chain(&policy.read);
        for path in granted.filter(|path| path.exists() && !self.home.starts_with(path)) {
            if let Ok(relative) = path.strip_prefix(&home) {
                // It fails where a wider grant is linked already.
                let _ = sandbox::link_beneath(&self.home, relative, path);
            }
        }
    }
}

/// Sets variables, unless the server's own settings do.
fn set_defaults<'a>(launch: &mut Launch, variables: impl IntoIterator<Item = (&'a str, String)>) {
    launch.env.splice(..0, variables.into_iter().map(|(name, value)| (name.to_owned(), value)));
}

fn pass_on(launch: &mut Launch, names: &[&str]) {
    let values = names.iter().filter_map(|name| Some((*name, std::env::var(name).ok()?)));
    set_defaults(launch, values.filter(|(_, value)| !value.is_empty()));
}

pub(crate) fn is_confined(server: &Server) -> bool {
    !server.definition.transport.access().full && sandbox::is_available()
}

/// Whether the server was given folders that it would drop for a bot's roots, which the person never chose for it.
pub(crate) fn must_not_see_roots(server: &Server) -> bool {
    static FILESYSTEM: LazyLock<Regex> = LazyLock::new(|| pattern("(server|mcp)[-/]filesystem|filesystem-mcp"));
    let launch = server.definition.transport.masked();
    let own_args = launch.command.iter().chain(&launch.args).skip_while(|word| !FILESYSTEM.is_match(word));
    own_args.skip(1).any(|arg| !arg.starts_with('-'))
}

impl Kitbag {
    /// Puts a server's `launch` in its sandbox, unless it has full access or this system has none.
    pub(crate) fn confine(&self, server: &Server, launch: &mut Launch, project: Option<&Path>) -> Result<()> {
        let transport = &server.definition.transport;
        let (access, is_browser) = (transport.access(), reach::is_visible_browser(&transport.masked()));
        if !is_confined(server) {
            if access.full || is_browser {
                pass_on(launch, &[DISPLAY_VARIABLES, &[BUS_VARIABLE]].concat());
            }
            self.sandboxes.0.lock().remove(&server.id);
            return Ok(());
        }
        let plan = Plan::new(&self.home, launch, &access, project, transport.cwd().is_some());
        plan.create_missing();
        let mut policy = plan.policy(runtimes::of(launch).with_caches_made());
        let projects = self.servers.current().projects().map(|known| known.folder().to_owned()).collect::<Vec<_>>();
        let folders = projects.iter().chain(&policy.write).map(|folder| folder.join(crate::project::FOLDER));
        policy.read_only = folders.filter(|folder| folder.exists()).collect();
        policy.read_only.extend(project.map(|project| project.join(crate::project::FOLDER)));
        let programs = std::env::current_exe().into_iter().chain([crate::home::program().into()]);
        policy.read_only.extend(programs.filter(|program| program.exists()));
        policy.display = is_browser && sandbox::can_open_windows();
        if policy.display {
            pass_on(launch, DISPLAY_VARIABLES);
        }
        let own = OwnFolders::of(&server.id, &self.home);
        if !plan.uses_its_folder {
            launch.cwd = Some(own.home.clone());
        }
        Logins::Withheld.apply(launch, &mut policy, &plan.granted(), &own.settings)?;
        own.move_in(launch, policy)?;
        let start = launch.sandbox.clone().map(|policy| LastStart { policy, absent: plan.absent });
        self.sandboxes.0.lock().extend(start.map(|start| (server.id.clone(), start)));
        Ok(())
    }

    /// Puts the installation of a server's package in a sandbox: with the network, and none of the person's folders.
    pub(crate) fn confine_install(&self, server: &Server, launch: &mut Launch, logins: Logins) -> Result<()> {
        if !is_confined(server) {
            return Ok(());
        }
        let (plan, own) = (Plan::empty(&self.home), OwnFolders::of(&server.id, &self.home));
        let mut policy = plan.policy(runtimes::of(launch).with_package_settings().with_caches_made());
        policy.write.extend(launch.cwd.clone());
        logins.apply(launch, &mut policy, &plan.granted(), &own.settings)?;
        own.move_in(launch, policy)
    }

    /// Deletes what a removed server kept for itself.
    pub(crate) fn forget_sandbox(&self, id: &ServerId) {
        self.sandboxes.0.lock().remove(id);
        let own = OwnFolders::of(id, &self.home);
        for folder in own.home.parent().into_iter().chain([own.temp.as_path()]) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}
