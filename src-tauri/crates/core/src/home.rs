//! Kitbag's folder, and the lock that gives it one owner.

use std::{
    collections::BTreeMap,
    fs::{self, File, TryLockError},
    io::ErrorKind,
    path::{Path, PathBuf},
    time::Duration,
};

use kitbag_os::files;
use secrecy::SecretString;

use crate::{Kind, Problem, Result, ids};

pub const VARIABLE: &str = "KITBAG_HOME";

#[derive(Clone, Debug)]
pub struct Home {
    folder: PathBuf,
    is_default: bool,
}

/// Held for as long as this process owns the home. The system lets go of it after a crash.
pub(crate) struct Ownership {
    _lock: File,
    port_file: PathBuf,
}

impl Home {
    pub fn locate() -> Result<Self> {
        match std::env::var_os(VARIABLE).filter(|folder| !folder.is_empty()) {
            Some(folder) => Self::at(folder),
            None => Ok(Self { is_default: true, ..Self::at(dirs::home_dir().ok_or_else(not_found)?.join(".kitbag"))? }),
        }
    }

    pub fn at(folder: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { folder: std::path::absolute(folder).map_err(|_| not_found())?, is_default: false })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn is_default(&self) -> bool {
        self.is_default
    }

    /// The variables that a bridge needs in order to find this home.
    pub fn bridge_env(&self) -> BTreeMap<&'static str, String> {
        (!self.is_default).then(|| (VARIABLE, self.folder.display().to_string())).into_iter().collect()
    }

    pub fn config_file(&self) -> PathBuf {
        self.folder.join("mcp.json")
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.folder.join("kitbag.db")
    }

    pub(crate) fn activity_database(&self) -> PathBuf {
        self.folder.join("activity.db")
    }

    pub(crate) fn key_file(&self) -> PathBuf {
        self.folder.join("key")
    }

    pub(crate) fn agents_folder(&self) -> PathBuf {
        self.folder.join("agents")
    }

    fn token_file(&self) -> PathBuf {
        self.folder.join("api-token")
    }

    fn lock_file(&self) -> PathBuf {
        self.folder.join("lock")
    }

    fn port_file(&self) -> PathBuf {
        self.folder.join("port")
    }

    pub(crate) fn take_ownership(&self) -> Result<Ownership> {
        files::create_private_dir(&self.folder).map_err(|cause| Problem::file("create", &self.folder, cause))?;
        let path = self.lock_file();
        let lock = files::open_private(&path).map_err(|cause| Problem::file("open", &path, cause))?;
        // A client that looks for the owner holds the lock too, but only for an instant.
        for _ in 0..20 {
            match lock.try_lock() {
                Ok(()) => {
                    let _ = fs::remove_file(self.port_file());
                    return Ok(Ownership { _lock: lock, port_file: self.port_file() });
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(cause)) => return Err(Problem::file("lock", &path, cause)),
            }
        }
        Err(Problem::new(Kind::Conflict, "already_running", "Kitbag is already running.")
            .hint("Open the app, or run `kitbag open`, to see it."))
    }

    pub fn has_owner(&self) -> bool {
        File::open(self.lock_file()).is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub(crate) fn announce_port(&self, port: u16) -> Result<()> {
        write(&self.port_file(), port.to_string().as_bytes())
    }

    /// Where the owner listens. A port left over from a crash is not given, as anyone may listen there by now.
    pub fn owner_port(&self) -> Option<u16> {
        self.has_owner().then(|| fs::read_to_string(self.port_file()).ok()?.trim().parse().ok())?
    }

    pub fn api_token(&self) -> Result<SecretString> {
        let path = self.token_file();
        Ok(fs::read_to_string(&path).map_err(|cause| Problem::file("read", &path, cause))?.trim().into())
    }

    pub(crate) fn create_api_token(&self) -> Result<SecretString> {
        let is_missing = match fs::read_to_string(self.token_file()) {
            Ok(token) => token.trim().is_empty(),
            Err(cause) => cause.kind() == ErrorKind::NotFound,
        };
        if is_missing {
            write(&self.token_file(), ids::random_token().as_bytes())?;
        }
        self.api_token()
    }
}

fn not_found() -> Problem {
    Problem::invalid("Kitbag cannot find your home folder.").hint(format!("Set {VARIABLE} to a folder."))
}

/// The program that an app runs for a bridge. The window is another program, and this one sits beside it.
pub fn program() -> String {
    let name = format!("kitbag{}", std::env::consts::EXE_SUFFIX);
    std::env::current_exe().unwrap_or_default().with_file_name(name).display().to_string()
}

/// Writes a file whole or not at all, for its owner's eyes only.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    files::write_private(path, bytes).map_err(|cause| Problem::file("write", path, cause))
}

impl Drop for Ownership {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.port_file);
    }
}
