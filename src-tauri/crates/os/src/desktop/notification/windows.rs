//! Notifications as toasts.

use std::error::Error;

use tauri_winrt_notification::Toast;
use tokio::{sync::mpsc, task::spawn_blocking};

use super::Outcome;

pub async fn notify(title: &str, body: &str, moot: impl Future<Output = ()>) -> Result<Outcome, Box<dyn Error>> {
    let (click, mut clicks) = mpsc::unbounded_channel();
    let (title, body) = (title.to_owned(), body.to_owned());
    spawn_blocking(move || {
        // Windows drops toasts from an app id that no installer has registered, so borrow one that it ships with.
        let toast = Toast::new(Toast::POWERSHELL_APP_ID).title(&title).text1(&body).on_activated(move |_| {
            let _ = click.send(());
            Ok(())
        });
        toast.show()
    })
    .await??;
    Ok(tokio::select! {
        Some(()) = clicks.recv() => Outcome::Clicked,
        () = moot => Outcome::Over,
    })
}
