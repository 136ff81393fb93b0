//! What a server keeps beside its own code: every file that it has made or changed since it was installed.
//!
//! The server can write in these folders and Kitbag can write anywhere, so no link in them is ever followed.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::hex;

/// Python's and npm's tools rebuild what is in these.
const CACHES: [&str; 3] = ["__pycache__", ".cache", ".venv"];

/// The digest of each file, as it was installed. Times would not do, as a restored backup has others.
#[derive(Serialize, Deserialize)]
pub struct Inventory(BTreeMap<PathBuf, String>);

impl Inventory {
    pub fn take(code: &Path) -> io::Result<Self> {
        let mut files = BTreeMap::new();
        let is_cache = |entry: &walkdir::DirEntry| CACHES.iter().any(|cache| entry.file_name() == *cache);
        for entry in WalkDir::new(code).into_iter().filter_entry(|entry| !is_cache(entry)) {
            let entry = entry?;
            if entry.file_type().is_file() {
                let path = entry.path().strip_prefix(code).map_err(io::Error::other)?;
                files.insert(path.to_owned(), digest_of(entry.path())?);
            }
        }
        Ok(Self(files))
    }

    pub fn has_native_addon(&self) -> bool {
        self.0.keys().any(|path| path.extension().is_some_and(|extension| extension == "node"))
    }
}

fn digest_of(file: &Path) -> io::Result<String> {
    let (mut reader, mut digest) = (BufReader::new(File::open(file)?), Sha256::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        digest.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hex(&digest.finalize()))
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
