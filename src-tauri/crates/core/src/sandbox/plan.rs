//! Which of the person's files and folders a server gets, and which it never does.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use kitbag_os::{
    process::Launch,
    sandbox::{Policy, real_path},
};
use regex::Regex;

use super::{Access, named, runtimes::Needs};
use crate::{folders::expand_home, home::Home, project, secrets::credentials::pattern};

/// In the home folder.
const KEYCHAINS: &[&str] = &[".local/share/keyrings", ".local/share/kwalletd", "Library/Keychains"];
/// Where other programs keep their sockets, terminals and memory.
const SESSION_FOLDERS: &[&str] = &["/run/user", "/run/dbus", "/dev/pts", "/dev/shm", "/proc", "/sys"];
/// The folders in Kitbag's home whose contents a server can be given: the tiles' files, and its own bundle.
const TILE_FILES: &str = "files";
const BUNDLES: &str = "bundles";

#[derive(Clone)]
pub(super) struct Grant {
    pub path: PathBuf,
    pub writes: bool,
    pub missing: Missing,
    /// The setting that names it, whose value is secret.
    pub setting: Option<String>,
}

/// What to make when a path is not there, as only what exists can be granted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Missing {
    Leave,
    Folder,
    File,
}

pub(super) struct Plan {
    /// By their real paths.
    pub grants: Vec<Grant>,
    /// Folders in the person's home folder that it is given, and that nothing will make.
    pub absent: Vec<Grant>,
    /// Whether anything depends on the folder that it was to run in.
    pub uses_its_folder: bool,
    network: bool,
    kitbag: PathBuf,
    forbidden: Vec<PathBuf>,
}

impl Plan {
    pub fn empty(home: &Home) -> Self {
        let (kitbag, forbidden) = (real_path(home.folder()), forbidden(home));
        Self { grants: Vec::new(), absent: Vec::new(), uses_its_folder: false, network: true, kitbag, forbidden }
    }

    /// `has_own_folder` says that the entry chose `launch.cwd`. Changes nothing on disk.
    pub fn new(home: &Home, launch: &Launch, access: &Access, project: Option<&Path>, has_own_folder: bool) -> Self {
        let own_folder = launch.cwd.as_deref().filter(|_| has_own_folder).map(named::tidy);
        let chosen = access.folders.iter().map(|folder| named::tidy(Path::new(&expand_home(folder))));
        let whole = |path, missing| Grant { path, writes: true, missing, setting: None };
        let (named, is_relative) = named::grants(launch);
        let wanted: Vec<Grant> = (project.map(Path::to_owned).into_iter().chain(own_folder.clone()))
            .map(|folder| whole(folder, Missing::Leave))
            .chain(chosen.map(|folder| whole(folder, Missing::Folder)))
            .chain(named)
            .collect();

        let mut plan = Self::empty(home);
        (plan.network, plan.uses_its_folder) = (access.network, project.is_some() || has_own_folder || is_relative);
        let writable: Vec<_> = wanted.iter().filter(|grant| grant.writes).map(|grant| real_path(&grant.path)).collect();
        let bundle = own_folder.map(|folder| real_path(&folder));
        let bundle = bundle.filter(|folder| folder.parent() == Some(&plan.kitbag.join(BUNDLES)));
        for grant in wanted.into_iter().filter(|grant| !has_link_in(&grant.path, &writable)) {
            let path = real_path(&grant.path);
            let is_there = path.exists() || grant.missing != Missing::Leave;
            if is_there && (plan.may_grant(&path) || bundle.as_ref() == Some(&path)) {
                plan.grants.push(Grant { path, ..grant });
            } else if !is_there && is_persons_folder(&grant, &path) && plan.may_grant(&path) {
                plan.absent.push(Grant { path, ..grant });
            }
        }
        // Inside a folder that it may change, it can make one itself.
        let granted = plan.granted();
        plan.absent.retain(|folder| !granted.lets_write(&folder.path));
        plan
    }

    pub fn may_grant(&self, path: &Path) -> bool {
        path.starts_with(self.kitbag.join(TILE_FILES))
            || !self.forbidden.iter().any(|forbidden| path.starts_with(forbidden))
                && !path.iter().any(|part| part == project::FOLDER)
    }

    pub fn is_kitbags(&self, path: &Path) -> bool {
        path.starts_with(&self.kitbag)
    }

    pub fn create_missing(&self) {
        for Grant { path, missing, .. } in self.grants.iter().filter(|grant| !grant.path.exists()) {
            // If it cannot be made, the server will say what it lacks.
            let _ = match (missing, path.parent()) {
                (Missing::Folder, _) => fs::create_dir_all(path),
                (Missing::File, Some(folder)) => fs::create_dir_all(folder).and(fs::File::create_new(path).map(drop)),
                _ => Ok(()),
            };
        }
    }

    /// The grants alone.
    pub fn granted(&self) -> Policy {
        let paths = |writes| {
            self.grants.iter().filter(|grant| grant.writes == writes).map(|grant| grant.path.clone()).collect()
        };
        let mut closed = self.forbidden.clone();
        if let Some(home) = user_home() {
            match self.grants.iter().any(|grant| home.starts_with(&grant.path) && (grant.writes || grant.path == home))
            {
                true => closed.extend(entries_of(&home).into_iter().filter(|entry| is_hidden(entry))),
                false => closed.push(home),
            }
        }
        Policy { read: paths(false), write: paths(true), closed, network: self.network, ..Policy::default() }
    }

    /// The grants, and what the server's runtime needs.
    pub fn policy(&self, mut needs: Needs) -> Policy {
        let mut policy = self.granted();
        if policy.write.iter().any(|folder| folder.join(".git").exists()) {
            // Commits should bear the person's name.
            needs.read.extend(user_home().map(|home| home.join(".gitconfig")));
        }
        let writable = policy.write.clone();
        let is_safe = |path: &PathBuf| {
            let real = real_path(path);
            path.exists() && !holds_home(&real) && self.may_grant(&real) && !has_link_in(path, &writable)
        };
        needs.read.sort();
        needs.read.dedup();
        policy.read.extend(needs.read.into_iter().filter(is_safe));
        policy.write.extend(needs.write.into_iter().filter(is_safe));
        policy
    }
}

/// Outside the home folder, a path that is not there may well be another computer's.
fn is_persons_folder(grant: &Grant, path: &Path) -> bool {
    static FOLDER: LazyLock<Regex> =
        LazyLock::new(|| pattern("(?i-u)(^|_)(dirs?|directory|folders?|root|vault|workspace|repo)(_|$)"));
    let is_folder = path.extension().is_none() && grant.setting.as_ref().is_none_or(|name| FOLDER.is_match(name));
    grant.writes && is_folder && user_home().is_some_and(|home| path.starts_with(home))
}

/// What stays closed whatever was granted.
fn forbidden(home: &Home) -> Vec<PathBuf> {
    let in_home = KEYCHAINS.iter().chain(&[project::FOLDER]).filter_map(|folder| Some(user_home()?.join(folder)));
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let bus = variable(super::BUS_VARIABLE).unwrap_or_default();
    let sockets = bus.split([':', ',', ';']).filter_map(|part| part.strip_prefix("path="));
    let paths = (SESSION_FOLDERS.iter().copied().chain(sockets).map(PathBuf::from))
        .chain(variable("XDG_RUNTIME_DIR").map(PathBuf::from))
        .chain(dirs::data_dir().map(|data| data.join("keyrings")))
        .chain([home.folder().to_owned(), home.config_file()]);
    paths.chain(in_home).map(|path| real_path(&path)).collect()
}

/// Whether the way to `path` has a link that the server could have made, to widen its next start's sandbox.
fn has_link_in(path: &Path, writable: &[PathBuf]) -> bool {
    let is_writable = |folder: PathBuf| !holds_home(&folder) && writable.iter().any(|grant| folder.starts_with(grant));
    path.ancestors().any(|step| step.is_symlink() && step.parent().map(real_path).is_some_and(is_writable))
}

/// macOS keeps in `Library`, and Snaps in `snap`, what others put in dot folders.
fn is_hidden(entry: &Path) -> bool {
    let is_hidden = |name: &std::ffi::OsStr| {
        name.as_encoded_bytes().starts_with(b".") || name == if cfg!(target_os = "macos") { "Library" } else { "snap" }
    };
    // One that links out of the home folder may lead to a runtime, and is not a part of the grant anyway.
    entry.file_name().is_some_and(is_hidden) && entry.parent().is_some_and(|home| real_path(entry).starts_with(home))
}

pub(super) fn user_home() -> Option<PathBuf> {
    dirs::home_dir().map(|home| real_path(&home))
}

/// Whether this is the person's home folder, or one above it.
pub(super) fn holds_home(folder: &Path) -> bool {
    folder.parent().is_none() || user_home().is_some_and(|home| home.starts_with(folder))
}

pub(super) fn entries_of(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
