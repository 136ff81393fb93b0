//! Notifications by the freedesktop.org specification.

use std::{collections::HashMap, time::Duration};

use futures_util::StreamExt;
use zbus::{Proxy, connection, proxy::SignalStream, zvariant::Value};

use super::Outcome;

const SERVICE: &str = "org.freedesktop.Notifications";
const REPLACES_NONE: u32 = 0;
/// A click on the notification itself.
const OPEN: [&str; 2] = ["default", "Open Kitbag"];
/// Kitbag takes a notification down itself, so this only bounds one that it has quit on.
const EXPIRY_MS: i32 = 5 * 60 * 1000;

pub async fn notify(title: &str, body: &str, moot: impl Future<Output = ()>) -> zbus::Result<Outcome> {
    let connection = connection::Builder::session()?.method_timeout(Duration::from_secs(5)).build().await?;
    let service = Proxy::new(&connection, SERVICE, "/org/freedesktop/Notifications", SERVICE).await?;
    let capabilities: Option<Vec<String>> = service.call("GetCapabilities", &()).await.ok();
    let lacks = |wanted: &str| capabilities.as_ref().is_some_and(|all| !all.iter().any(|one| one == wanted));
    // The title is plain text on every desktop; the body is markup on most.
    let body = if lacks("body-markup") { body.to_owned() } else { crate::desktop::escape_markup(body) };
    let actions: &[&str] = if lacks("actions") { &[] } else { &OPEN };
    let hints = HashMap::from([("desktop-entry", Value::from("kitbag"))]);

    let signals = service.receive_all_signals().await?;
    let request = ("Kitbag", REPLACES_NONE, "kitbag", title, body, actions, hints, EXPIRY_MS);
    let id: u32 = service.call("Notify", &request).await?;
    if actions.is_empty() {
        return Ok(Outcome::Unclickable);
    }
    let outcome = tokio::select! {
        outcome = reaction(signals, id) => outcome,
        () = moot => Outcome::Over,
    };
    // This is an error if it has closed already.
    let _ = service.call_method("CloseNotification", &id).await;
    Ok(outcome)
}

async fn reaction(mut signals: SignalStream<'_>, id: u32) -> Outcome {
    while let Some(signal) = signals.next().await {
        let body = signal.body();
        match signal.header().member().map(|name| name.as_str()) {
            Some("ActionInvoked") if body.deserialize::<(u32, &str)>().is_ok_and(|(of, _)| of == id) => {
                return Outcome::Clicked;
            }
            Some("NotificationClosed") if body.deserialize::<(u32, u32)>().is_ok_and(|(of, _)| of == id) => break,
            _ => {}
        }
    }
    Outcome::Over
}
