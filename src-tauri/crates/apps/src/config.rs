//! An app's settings file: read once, changed in memory, and saved only if nobody else has changed it since.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use kitbag_os::files;
use serde::{Deserialize, Serialize};

use crate::{
    App, Bridge, Entry, Error, Fault, bridge,
    switches::Switches,
    syntax::{Key, Syntax},
};

pub(crate) const MAX_BYTES: usize = 16 << 20;
const BOM: &str = "\u{feff}";

pub struct Config {
    app: App,
    file: PathBuf,
    /// As it was read. Nothing, if there was no file.
    original: Option<String>,
    /// As it now stands, without a byte order mark.
    text: String,
    /// The topmost path that linking made, once unlinking has left nothing in the file.
    leftover: Option<PathBuf>,
}

/// What linking did, so that unlinking can undo exactly that. It holds only text that Kitbag wrote, and so no secret.
#[derive(Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub file: PathBuf,
    pub added: String,
    /// The `null` or `{}` that `added` took the place of.
    displaced: String,
    /// The file, or the topmost folder above it, if it was not there.
    made: Option<PathBuf>,
}

pub(crate) fn read_text(file: &Path) -> Result<Option<String>, Fault> {
    files::read_text(file, MAX_BYTES).map_err(|cause| match cause.kind() {
        ErrorKind::FileTooLarge => Fault::TooLarge,
        ErrorKind::InvalidData => Fault::Encoding,
        _ => cause.into(),
    })
}

impl Config {
    /// A file that is not there reads as empty.
    pub fn read(app: App, file: &Path) -> Result<Self, Error> {
        let original = read_text(file).map_err(|fault| Error { app, file: file.to_owned(), fault })?;
        let text = original.as_deref().map_or("", |text| text.strip_prefix(BOM).unwrap_or(text)).to_owned();
        Ok(Self { app, file: file.to_owned(), original, text, leftover: None })
    }

    pub fn exists(&self) -> bool {
        self.original.is_some()
    }

    pub fn entries(&self) -> Result<Vec<Entry>, Error> {
        let root = self.root()?;
        Ok(Entry::all(self.app, &root, &Switches::of(self.app, &self.file, &root)))
    }

    fn root(&self) -> Result<serde_json::Value, Error> {
        self.syntax().parse(&self.text, self.app.section()).map_err(|fault| self.error(fault))
    }

    /// Adds the bridge. It takes the place of this bot's earlier ones, and of any bridge that has its name.
    /// Also gives the names of those.
    pub fn link(&mut self, bridge: &Bridge) -> Result<(Receipt, Vec<String>), Error> {
        let is_replaced =
            |entry: &Entry| entry.bridged_bot().is_some_and(|bot| bot == bridge.bot || entry.name == bridge::NAME);
        let replaced: Vec<_> = self.entries()?.into_iter().filter(is_replaced).map(|entry| entry.name).collect();
        replaced.iter().try_for_each(|name| self.remove(&[name]))?;

        let (syntax, key) = (self.syntax(), self.key(bridge::NAME));
        let root = self.root()?;
        if root[key.section].get(key.name).is_some() {
            return Err(self.error(Fault::NameTaken));
        }
        if !Switches::of(self.app, &self.file, &root).let_run(key.name) {
            return Err(self.error(Fault::SwitchedOff));
        }
        let splice = syntax.add(&self.text, key, &bridge.entry(self.app)).map_err(|fault| self.error(fault))?;
        let displaced = self.text[splice.range.clone()].to_owned();
        self.text = splice.applied_to(&self.text);
        let made = self.file.ancestors().take_while(|path| fs::symlink_metadata(path).is_err()).last();
        Ok((
            Receipt { file: self.file.clone(), added: splice.text, displaced, made: made.map(Path::to_owned) },
            replaced,
        ))
    }

    /// Takes out every bridge to `bot`, under whatever name it now has, and gives those names.
    pub fn unlink(&mut self, bot: &str, receipt: Option<&Receipt>) -> Result<Vec<String>, Error> {
        let own = self.entries()?.into_iter().filter(|entry| entry.bridged_bot() == Some(bot));
        let names: Vec<_> = own.map(|entry| entry.name).collect();
        for name in &names {
            let undone = receipt.map(|receipt| self.text.replacen(&receipt.added, &receipt.displaced, 1));
            self.text = self.without(&[name], undone)?;
        }
        self.leftover = receipt.and_then(|receipt| receipt.made.clone()).filter(|_| self.text.is_empty());
        Ok(names)
    }

    pub fn remove(&mut self, names: &[&str]) -> Result<(), Error> {
        self.text = self.without(names, None)?;
        Ok(())
    }

    /// Those that cannot be removed without harm to the rest. Each try reads the whole file, so they are tried in halves.
    pub fn unremovable<'a>(&self, names: &[&'a str]) -> Vec<&'a str> {
        match names.split_at(names.len() / 2) {
            _ if names.is_empty() || self.without(names, None).is_ok() => Vec::new(),
            ([], only) => only.to_vec(),
            (first, second) => [self.unremovable(first), self.unremovable(second)].concat(),
        }
    }

    /// Copies the file as it was read, for the owner's eyes only, and never over an earlier copy that differs.
    pub fn back_up(&self) -> Result<Option<PathBuf>, Error> {
        let Some(original) = &self.original else { return Ok(None) };
        self.check_unchanged().map_err(|fault| self.error(fault))?;
        let numbered = (2..).map(|number| format!("kitbag-backup-{number}"));
        let backup = std::iter::once("kitbag-backup".to_owned())
            .chain(numbered)
            .map(|ending| self.file.with_added_extension(ending))
            .find(|backup| fs::read(backup).map_or(!backup.exists(), |earlier| earlier == original.as_bytes()));
        let write = |backup: PathBuf| files::write_private(&backup, original.as_bytes()).map(|()| backup);
        backup.map(write).transpose().map_err(|cause| self.error(cause.into()))
    }

    pub fn save(self) -> Result<(), Error> {
        self.write().map_err(|fault| self.error(fault))
    }

    fn write(&self) -> Result<(), Fault> {
        self.check_unchanged()?;
        if let Some(made) = &self.leftover {
            fs::remove_file(&self.file)?;
            // A folder that has been put to use since refuses, and stays.
            let mut folders = self.file.ancestors().skip(1).take_while(|folder| folder.starts_with(made));
            let _ = folders.try_for_each(fs::remove_dir);
            return Ok(());
        }
        self.file.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mark = if self.original.as_ref().is_some_and(|text| text.starts_with(BOM)) { BOM } else { "" };
        Ok(files::write_keeping_mode(&self.file, [mark, &self.text].concat().as_bytes())?)
    }

    fn check_unchanged(&self) -> Result<(), Fault> {
        // Saving replaces the file, which its being read-only would not prevent.
        if fs::metadata(&self.file).is_ok_and(|file| file.permissions().readonly()) {
            return Err(Fault::ReadOnly);
        }
        if read_text(&self.file)? == self.original { Ok(()) } else { Err(Fault::EditedMeanwhile) }
    }

    fn without(&self, names: &[&str], undone: Option<String>) -> Result<String, Error> {
        self.syntax().remove(&self.text, self.app.section(), names, undone).map_err(|fault| self.error(fault))
    }

    fn syntax(&self) -> Syntax {
        self.app.syntax()
    }

    fn key<'a>(&self, name: &'a str) -> Key<'a> {
        Key { section: self.app.section(), name }
    }

    fn error(&self, fault: Fault) -> Error {
        Error { app: self.app, file: self.file.clone(), fault }
    }
}
