//! The desktop's notifications.

#[cfg_attr(target_os = "linux", path = "notification/linux.rs")]
#[cfg_attr(target_os = "macos", path = "notification/macos.rs")]
#[cfg_attr(windows, path = "notification/windows.rs")]
mod system;

/// What came of a notification.
pub enum Outcome {
    Clicked,
    /// It was dismissed, or is moot.
    Over,
    /// It is on the screen, but a click on it leads nowhere.
    Unclickable,
    /// The desktop could not show it.
    Unseen,
}

/// Shows a notification until `moot` is ready, at the latest. Neither text is read as markup or code.
pub async fn notify(title: &str, body: &str, moot: impl Future<Output = ()>) -> Outcome {
    system::notify(title, body, moot).await.unwrap_or(Outcome::Unseen)
}
