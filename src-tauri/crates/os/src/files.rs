//! Files and folders that only their owner can read.
//!
//! On Windows they take the access rules of the person's profile folder, which already shut out other users.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// Opens a file for writing, and makes it, empty and for its owner alone, if it is missing.
pub fn open_private(path: &Path) -> io::Result<fs::File> {
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}

/// Reads a text file that someone else may have made. A missing one is `None`.
///
/// The error's kind is `FileTooLarge` past `max_bytes`, `InvalidData` if it is not UTF-8, and `InvalidInput` for what is
/// no plain file: a pipe or a device might never finish being read.
pub fn read_text(path: &Path, max_bytes: usize) -> io::Result<Option<String>> {
    if fs::metadata(path).is_ok_and(|file| !file.is_file()) {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut bytes = Vec::new();
    match fs::File::open(path).and_then(|file| file.take(max_bytes as u64 + 1).read_to_end(&mut bytes)) {
        Ok(length) if length > max_bytes => Err(io::ErrorKind::FileTooLarge.into()),
        Ok(_) => String::from_utf8(bytes).map(Some).map_err(|_| io::ErrorKind::InvalidData.into()),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(cause),
    }
}

/// Linux's own limit on a chain of symbolic links.
const MAX_LINKS: usize = 40;

/// Creates `path` and its missing parents with mode 0700, or closes an existing folder to other users.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, PermissionsExt};

        fs::DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        let mode = fs::metadata(path)?.permissions().mode();
        if mode & 0o077 != 0 {
            fs::set_permissions(path, fs::Permissions::from_mode(mode & 0o700))?;
        }
        Ok(())
    }
    #[cfg(windows)]
    fs::create_dir_all(path)
}

/// Replaces the file at `path`, all at once and durably, with mode 0600. A symbolic link stays a link.
pub fn write_private(path: &Path, contents: &[u8]) -> io::Result<()> {
    replace(path, contents, false)
}

/// As [`write_private`], for another program's file: one that exists keeps its mode.
pub fn write_keeping_mode(path: &Path, contents: &[u8]) -> io::Result<()> {
    replace(path, contents, true)
}

fn replace(path: &Path, contents: &[u8], #[cfg_attr(windows, expect(unused))] keeps_mode: bool) -> io::Result<()> {
    let options = &mut AtomicWriteFile::options();
    #[cfg(unix)]
    {
        use atomic_write_file::unix::OpenOptionsExt as _;
        use std::os::unix::fs::OpenOptionsExt as _;

        options.preserve_mode(keeps_mode).mode(0o600);
    }
    let mut file = options.open(follow_links(path)?)?;
    file.write_all(contents)?;
    file.commit()
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut current = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !current.is_symlink() {
            return Ok(current);
        }
        let target = fs::read_link(&current)?;
        current.pop();
        current.push(target);
    }
    Err(io::Error::other(format!("{} is a link that leads back to itself", path.display())))
}
