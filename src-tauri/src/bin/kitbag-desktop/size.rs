//! The window's size, from one opening to the next. Its place is left to the desktop, as screens come and go.

use std::{fs, path::PathBuf};

use kitbag_core::home::Home;
use kitbag_os::files::write_private;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tauri::WebviewWindow;

/// In logical pixels. A maximized window keeps the size that it goes back to.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub width: u16,
    pub height: u16,
    pub is_maximized: bool,
}

impl Size {
    pub const SMALLEST: Self = Self { width: 800, height: 600, is_maximized: false };
    const FIRST: Self = Self { width: 1120, height: 780, is_maximized: false };
}

pub struct SizeFile(PathBuf);

impl SizeFile {
    pub fn of(home: &Home) -> Self {
        Self(crate::instance::folder(home).join("window.json"))
    }

    pub fn read(&self) -> Size {
        let stored = fs::read(&self.0).ok().and_then(|json| serde_json::from_slice::<Size>(&json).ok());
        let is_roomy = |size: &Size| size.width >= Size::SMALLEST.width && size.height >= Size::SMALLEST.height;
        stored.filter(is_roomy).unwrap_or(Size::FIRST)
    }

    /// A size that cannot be saved is no reason to keep the window open.
    pub fn remember(&self, window: &WebviewWindow) {
        let stored = self.read();
        if let Ok(size) = measure(window, stored)
            && size != stored
        {
            let _ = write_private(&self.0, json!(size).to_string().as_bytes());
        }
    }
}

fn measure(window: &WebviewWindow, stored: Size) -> tauri::Result<Size> {
    if window.is_minimized()? || window.is_fullscreen()? {
        return Ok(stored);
    }
    if window.is_maximized()? {
        return Ok(Size { is_maximized: true, ..stored });
    }
    // Tauri's figure includes the title bar and shadow where GTK draws them, so the window would grow each time.
    #[cfg(target_os = "linux")]
    let inner = tauri::LogicalSize::from(gtk::prelude::GtkWindowExt::size(&window.gtk_window()?));
    #[cfg(not(target_os = "linux"))]
    let inner = window.inner_size()?.to_logical(window.scale_factor()?);
    Ok(Size { width: inner.width, height: inner.height, is_maximized: false })
}
