//! The folders of installed bundles.
//!
//! A folder that may be unused has a mark beside it, from before its first file is written until a server has it, and
//! again while it is deleted. What a crash interrupts, or Windows holds open, is settled at the next start.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use kitbag_runtimes::kept::{self, Code, Inventory};
use parking_lot::Mutex;
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::unwritten;
use crate::{
    Result,
    home::{self, Home},
};

const MARK: &str = "pending";

/// What was unpacked into a folder. It is kept apart, where the server cannot change it.
#[derive(Serialize, Deserialize)]
pub struct Label {
    pub name: String,
    pub author: String,
    pub version: String,
}

pub struct Shelf {
    folder: PathBuf,
    /// Holds each bundle's [`Label`] and [`Inventory`].
    records: PathBuf,
    config_file: PathBuf,
    changing: Mutex<()>,
}

impl Shelf {
    pub fn open(home: &Home) -> Self {
        let folder = home.folder().join("bundles");
        let records = home.folder().join("bundle-records");
        let shelf = Self { folder, records, config_file: home.config_file(), changing: Mutex::default() };
        let paths = fs::read_dir(&shelf.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        for mark in paths.filter(|path| path.extension().is_some_and(|extension| extension == MARK)) {
            shelf.id_of(&mark.with_extension("")).inspect(|id| shelf.settle(id));
        }
        shelf
    }

    pub fn folder_of(&self, id: &str) -> PathBuf {
        self.folder.join(id)
    }

    /// Only a folder that Kitbag could have made has an id.
    pub fn id_of(&self, folder: &Path) -> Option<String> {
        let id = folder.strip_prefix(&self.folder).ok()?.to_str()?;
        (!id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| id.to_owned())
    }

    /// Unpacks a bundle, unless a server runs it already, and keeps it if `save` gives it to one.
    pub fn stock<T>(
        &self,
        id: &str,
        unpack: impl FnOnce() -> Result<Label>,
        save: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let _changing = self.changing.lock();
        self.mark(id).map_err(unwritten)?;
        let unpacked = if self.is_in_use(id) { Ok(()) } else { unpack().and_then(|label| self.record(id, &label)) };
        let saved = unpacked.and_then(|()| save());
        self.settle(id);
        saved
    }

    fn record(&self, id: &str, label: &Label) -> Result<()> {
        let inventory = Inventory::take(&self.folder_of(id)).map_err(unwritten)?;
        let record = serde_json::to_vec(&(label, inventory)).map_err(|cause| unwritten(cause.into()))?;
        fs::create_dir_all(&self.records).map_err(unwritten)?;
        home::write(&self.records.join(id), &record)
    }

    pub fn label_of(&self, id: &str) -> Option<Label> {
        self.read_record::<IgnoredAny>(id).ok().map(|(label, _)| label)
    }

    fn read_record<T: DeserializeOwned>(&self, id: &str) -> io::Result<(Label, T)> {
        Ok(serde_json::from_slice(&fs::read(self.records.join(id))?)?)
    }

    /// Copies what a server has saved in one bundle's folder into another's.
    pub fn carry(&self, from: &str, to: &str) -> Result<()> {
        let code =
            |id| self.read_record::<Inventory>(id).map(|(_, installed)| Code { folder: self.folder_of(id), installed });
        code(from).and_then(|from| kept::carry(&from, &code(to)?)).map_err(unwritten)
    }

    /// Deletes a bundle's files, unless another server still needs them.
    pub fn release(&self, id: &str) {
        let _changing = self.changing.lock();
        // A full disk takes no mark, and must not stop a deletion.
        let _ = self.mark(id);
        self.settle(id);
    }

    fn mark_of(&self, id: &str) -> PathBuf {
        self.folder_of(id).with_extension(MARK)
    }

    fn mark(&self, id: &str) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        kitbag_os::files::open_private(&self.mark_of(id)).map(drop)
    }

    fn settle(&self, id: &str) {
        let folder = self.folder_of(id);
        let is_in_use = self.is_in_use(id);
        if !is_in_use {
            let _ = fs::remove_file(self.records.join(id));
        }
        if is_in_use || fs::remove_dir_all(&folder).is_ok() || !folder.exists() {
            let _ = fs::remove_file(self.mark_of(id));
        }
    }

    /// Goes by the file's text, so that an entry that was copied, commented out or broken by hand keeps its files.
    pub fn is_in_use(&self, id: &str) -> bool {
        match fs::read_to_string(&self.config_file) {
            Ok(text) => text.contains(id),
            Err(cause) => cause.kind() != ErrorKind::NotFound,
        }
    }
}
