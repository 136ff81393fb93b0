//! Files that Kitbag saves for the person.

use std::{fs::File, io, path::PathBuf};

use tempfile::NamedTempFile;

use crate::{Problem, Result};

/// Makes a new file in the Downloads folder, whole or not at all, and for its owner's eyes only.
pub fn save(stem: &str, extension: &str, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<PathBuf> {
    let folder = dirs::download_dir().filter(|folder| folder.is_dir()).or_else(dirs::home_dir).unwrap_or_default();
    let saved = NamedTempFile::new_in(&folder).and_then(|mut file| {
        write(file.as_file_mut())?;
        let stems = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}-{number}")));
        let mut paths = stems.map(|stem| folder.join(stem).with_extension(extension));
        let path = paths.find(|path| !path.exists()).unwrap_or_default();
        file.persist_noclobber(&path)?;
        Ok(path)
    });
    saved.map_err(|cause| Problem::file("save a file in", &folder, cause))
}
