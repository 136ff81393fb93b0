//! A local server that waits on a network port, and so never hears Kitbag's greeting.

use std::{sync::LazyLock, time::Duration};

use kitbag_mcp::client::Output;
use kitbag_paste::{over_stdio, without_port};
use regex::Regex;
use tokio::time::sleep;

use super::{failure, printed::Printed};
use crate::{Problem, repairs::Repair, secrets::credentials::pattern};

/// Long enough for both greetings to have been tried, in case it listens on its input too.
const PATIENCE: Duration = Duration::from_secs(10);
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

/// A dashboard or a sign-in page has a port too, so the server must also name one of MCP's ways over HTTP.
fn is_announced(text: &str) -> bool {
    static LISTENING: LazyLock<Regex> =
        LazyLock::new(|| pattern("(?i)(listening|running|started) (on|at) (port [0-9]|(http://)?[!-~]*:[0-9]{2})"));
    static OVER_HTTP: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)streamable.?http|\bsse\b|:[0-9]+/mcp|Uvicorn running"));
    static BOTH_WAYS: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)stdio|callback|dashboard"));
    LISTENING.is_match(text) && OVER_HTTP.is_match(text) && !BOTH_WAYS.is_match(text)
}

/// Ends once there is no point in waiting for the rest of the timeout, which may be minutes.
pub(super) async fn given_up(output: &Output) {
    loop {
        sleep(BETWEEN_LOOKS).await;
        if is_announced(&output.unmasked_text()) {
            return sleep(PATIENCE).await;
        }
    }
}

pub(super) fn explain(printed: &Printed) -> Option<Problem> {
    let Printed { title, launch, lines, .. } = printed;
    // Some say nothing as they start to listen, but their command tells.
    let turned = over_stdio(launch).map(|turned| turned.args);
    let args = turned.or_else(|| is_announced(&lines.join("\n")).then(|| without_port(&launch.args)))?;
    let error = format!("{title} is set up to wait on a network port, so it did not hear Kitbag.");
    if args == launch.args {
        let hint = "Look in its README for the “stdio” setup, which often adds --stdio to the command.";
        return Some(failure("not_mcp", error, hint));
    }
    let problem =
        failure("not_mcp", error, "With that part of its command changed, it should talk to Kitbag directly.");
    Some(problem.repair(Repair::UseCommand { command: launch.command.clone()?, args }))
}
