//! The person's desktop: notifications, what starts at login, their browser, and whether there is a screen at all.

mod login;
mod notification;

use std::io;

pub use login::LoginItem;
pub use notification::{Outcome, notify};

/// Opens a web address in the person's own browser. Any other scheme could start a program, and is refused.
pub fn open_url(url: &str) -> io::Result<()> {
    if !["http://", "https://"].iter().any(|scheme| url.starts_with(scheme)) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "only web addresses can be opened"));
    }
    open::that_detached(url)
}

/// Opens a page that Kitbag itself wrote, in the person's own browser.
pub fn open_page(file: &std::path::Path) -> io::Result<()> {
    open::that_detached(file)
}

/// Whether a window could be shown.
pub fn has_display() -> bool {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

#[cfg(unix)]
fn escape_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
