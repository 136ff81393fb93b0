//! The installations of one package for one server: the one in use, and the one that an undo goes back to.
//!
//! Each has a folder that the server may write in. The record and the inventories lie beside those, out of its reach.
//! Writing the record is what puts an installation in use, so a crash leaves the old one standing.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use kitbag_os::files;
use semver::Version;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::{
    Request,
    kept::{self, Code, Inventory},
};

const RECORD: &str = "record.json";

/// What an install has left. The paths start in its folder.
#[derive(Clone, Serialize, Deserialize)]
pub struct Contents {
    pub version: String,
    pub programs: PathBuf,
    /// The one among `programs` to start, if the package has one.
    pub program: Option<String>,
    pub code: PathBuf,
    /// The oldest Node that the package says it runs on.
    #[serde(default)]
    pub oldest_node: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Installation {
    folder_name: PathBuf,
    pub contents: Contents,
    /// The Python that it runs on.
    pub python: Option<PathBuf>,
    /// The major version of Node that its native addons were built for, if it has any.
    built_for_node: Option<u64>,
}

impl Installation {
    /// Whether what it was installed for is still there: Pythons get removed, and Node gets upgraded.
    pub fn runs_with(&self, runtime: &Version) -> bool {
        self.python.as_deref().is_none_or(Path::exists) && self.built_for_node.is_none_or(|node| node == runtime.major)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub request: Request,
    pub current: Installation,
    pub previous: Option<Installation>,
    /// What the source had when it was last asked, and when that was.
    pub newer: Option<String>,
    pub checked_at: Option<i64>,
}

#[derive(Clone)]
pub struct Shelf(PathBuf);

impl Shelf {
    /// Each package has its own, so that a command that is changed and changed back finds its data again.
    pub fn of(server_folder: &Path, request: &Request) -> Self {
        Self(server_folder.join(format!("{}-{}", request.runtime.program(), request.name.replace('/', "+"))))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn folder_of(&self, installation: &Installation) -> PathBuf {
        self.0.join(&installation.folder_name)
    }

    /// Only a missing record means that nothing is installed. A damaged one must not cost the server its data.
    pub fn record(&self) -> io::Result<Option<Record>> {
        match fs::read(self.0.join(RECORD)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            bytes => Ok(serde_json::from_slice(&bytes?)?),
        }
    }

    /// Puts `record` in force, and deletes what it does not name: older versions, and what a crash left.
    pub fn save(&self, record: &Record) -> io::Result<()> {
        files::write_private(&self.0.join(RECORD), &serde_json::to_vec(record)?)?;
        let in_use = || record.previous.iter().chain([&record.current]).map(|used| self.folder_of(used));
        for path in fs::read_dir(&self.0)?.flatten().map(|entry| entry.path()) {
            if !path.ends_with(RECORD) && in_use().all(|folder| folder != path.with_extension("")) {
                // Windows holds on to the files of a running server. The next save tries again.
                let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
            }
        }
        Ok(())
    }

    /// An empty folder, which is deleted again unless it is given to [`Shelf::keep`].
    pub fn new_folder(&self) -> io::Result<TempDir> {
        fs::create_dir_all(&self.0)?;
        tempfile::Builder::new().prefix("").tempdir_in(&self.0)
    }

    /// Notes what an install has left in `folder`, before the server can add to it.
    pub fn keep(
        &self,
        folder: TempDir,
        contents: Contents,
        python: Option<PathBuf>,
        runtime: &Version,
    ) -> io::Result<Installation> {
        let inventory = Inventory::take(&code_folder(folder.path(), &contents)?)?;
        files::write_private(&folder.path().with_extension("json"), &serde_json::to_vec(&inventory)?)?;
        let built_for_node = (python.is_none() && inventory.has_native_addon()).then_some(runtime.major);
        let folder_name = folder.keep().file_name().unwrap_or_default().into();
        Ok(Installation { folder_name, contents, python, built_for_node })
    }

    /// Copies what the server keeps beside its code, unless that code has been deleted.
    pub fn carry(&self, from: &Installation, to: &Installation) -> io::Result<()> {
        if !self.folder_of(from).join(&from.contents.code).exists() {
            return Ok(());
        }
        kept::carry(&self.code_of(from)?, &self.code_of(to)?)
    }

    fn code_of(&self, installation: &Installation) -> io::Result<Code> {
        let folder = self.folder_of(installation);
        let installed = serde_json::from_slice(&fs::read(folder.with_extension("json"))?)?;
        Ok(Code { folder: code_folder(&folder, &installation.contents)?, installed })
    }
}

fn code_folder(folder: &Path, contents: &Contents) -> io::Result<PathBuf> {
    let code = folder.join(&contents.code).canonicalize()?;
    if code.starts_with(folder.canonicalize()?) {
        Ok(code)
    } else {
        Err(io::Error::other("it links to another folder"))
    }
}
