//! Notifications through AppleScript, which a program outside an app bundle can use too.

use std::io;

use tokio::process::Command;

use super::Outcome;

/// The texts travel as arguments, so they never become part of the script.
const SCRIPT: &str = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";

pub async fn notify(title: &str, body: &str, _moot: impl Future<Output = ()>) -> io::Result<Outcome> {
    let script = Command::new("/usr/bin/osascript").args(["-e", SCRIPT, "--", title, body]).output().await?;
    Ok(if script.status.success() { Outcome::Unclickable } else { Outcome::Unseen })
}
