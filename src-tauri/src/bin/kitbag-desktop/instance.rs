//! One desktop app for each home. A later launch asks the first for its window, through a file in the home.
//!
//! Tauri's plugin for this needs D-Bus on Linux, and a second launch is the way back in on a desktop without one.

use std::{
    fs::{self, File, TryLockError},
    io,
    iter::once,
    path::PathBuf,
};

use kitbag_core::{Problem, home::Home};
use kitbag_os::files::{create_private_dir, open_private};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

const REQUEST: &str = "open-window";

/// Held for as long as this process is the home's desktop app.
pub struct Instance {
    _lock: File,
    _watcher: RecommendedWatcher,
}

/// Where the desktop app keeps its own files.
pub fn folder(home: &Home) -> PathBuf {
    home.folder().join("desktop")
}

impl Instance {
    /// `None` if another came first.
    pub fn claim(home: &Home, on_launch: impl Fn() + Send + 'static) -> notify::Result<Option<Self>> {
        let folder = folder(home);
        create_private_dir(&folder)?;
        let lock = open_private(&folder.join("lock"))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked.map_err(io::Error::from)?,
        }
        let (sender, changes) = std::sync::mpsc::channel();
        let mut watcher = notify::recommended_watcher(sender)?;
        watcher.watch(&folder, RecursiveMode::NonRecursive)?;
        let request = folder.join(REQUEST);
        std::thread::spawn(move || {
            // The first look is for a launch that came between the lock and the watch.
            for () in once(()).chain(changes.iter().map(drop)) {
                // Taking the file away makes one request of the several events that writing it causes.
                if fs::remove_file(&request).is_ok() {
                    on_launch();
                }
            }
        });
        Ok(Some(Self { _lock: lock, _watcher: watcher }))
    }
}

pub fn ask_for_window(home: &Home) -> Result<(), Problem> {
    let request = folder(home).join(REQUEST);
    open_private(&request).map(drop).map_err(|cause| Problem::file("write", &request, cause))
}
