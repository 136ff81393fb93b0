//! What a server keeps beside its own code: every file that it has made or changed since it was installed.
//!
//! The server can write in these folders and Kitbag can write anywhere, so no link in them is ever followed.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

/// Python's and npm's tools rebuild what is in these.
const CACHES: [&str; 3] = ["__pycache__", ".cache", ".venv"];

/// The size and the time of each file, as it was installed.
#[derive(Serialize, Deserialize)]
pub struct Inventory(BTreeMap<PathBuf, (u64, SystemTime)>);

impl Inventory {
    pub fn take(code: &Path) -> io::Result<Self> {
        let mut files = BTreeMap::new();
        let is_cache = |entry: &walkdir::DirEntry| CACHES.iter().any(|cache| entry.file_name() == *cache);
        for entry in WalkDir::new(code).into_iter().filter_entry(|entry| !is_cache(entry)) {
            let entry = entry?;
            if entry.file_type().is_file() {
                let (path, metadata) = (entry.path().strip_prefix(code).map_err(io::Error::other)?, entry.metadata()?);
                files.insert(path.to_owned(), (metadata.len(), metadata.modified()?));
            }
        }
        Ok(Self(files))
    }

    pub fn has_native_addon(&self) -> bool {
        self.0.keys().any(|path| path.extension().is_some_and(|extension| extension == "node"))
    }
}

/// The code of one installation, at a path with no link in it.
pub struct Code {
    pub folder: PathBuf,
    pub installed: Inventory,
}

/// Gives `to` what the server keeps in `from`, in place of what it once kept there. `from` stays as it is.
pub fn carry(from: &Code, to: &Code) -> io::Result<()> {
    for path in Inventory::take(&to.folder)?.0.keys().filter(|path| !to.installed.0.contains_key(*path)) {
        fs::remove_file(to.folder.join(path))?;
    }
    for (path, state) in Inventory::take(&from.folder)?.0 {
        if from.installed.0.get(&path) != Some(&state) {
            copy(&from.folder, &to.folder, &path)?;
        }
    }
    Ok(())
}

fn copy(from: &Path, to: &Path, path: &Path) -> io::Result<()> {
    let mut target = to.to_owned();
    for part in path {
        fs::create_dir_all(&target)?;
        target.push(part);
        if target.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir()) {
            fs::remove_file(&target)?;
        }
    }
    let (mut source, mut copy) = (File::open(from.join(path))?, File::create_new(target)?);
    io::copy(&mut source, &mut copy)?;
    copy.set_permissions(source.metadata()?.permissions())?;
    copy.sync_all()
}
