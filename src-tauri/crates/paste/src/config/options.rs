//! Reads what an entry says besides its command or address.

use super::Node;
use crate::{AskedAccess, Limits, Options, inputs::holds_placeholder, text::head};

const USUAL_TIMEOUT_SECS: f64 = 60.0;
const LONGEST_TIMEOUT_SECS: f64 = 600.0;
const MAX_FOLDERS: usize = 100;

pub(super) fn of(entry: &Node, is_local: bool) -> Options {
    let switch = |node: Option<&Node>, key| node?.text_at(&[key])?.parse::<bool>().ok();
    let access = entry.get(&["access"]).filter(|_| is_local);
    // A README's `/path/to/server`, or an editor's `${workspaceFolder}`, names nothing on this computer.
    let is_real = |folder: &&str| *folder != "." && !holds_placeholder(folder);
    let folders = access.and_then(|access| access.get(&["folders"])).map_or(&[][..], Node::items);
    let asked = AskedAccess {
        cwd: entry.text_at(&["cwd"]).filter(|_| is_local).filter(is_real).map(String::from),
        folders: folders.iter().filter_map(Node::text).filter(is_real).take(MAX_FOLDERS).map(String::from).collect(),
        full: switch(access, "full") == Some(true),
    };
    Options {
        description: entry.text_at(&["description"]).map(|text| head(text, 1000).to_owned()),
        timeout_secs: timeout_secs(entry),
        shared: switch(Some(entry), "shared"),
        access: (switch(access, "network") == Some(false)).then_some(Limits { network: false }),
        asks_for: (asked != AskedAccess::default()).then_some(asked),
    }
}

/// Another app's timeout counts only if it is longer than the usual one, as it may not cover the start.
fn timeout_secs(entry: &Node) -> Option<u32> {
    let number = |keys| entry.text_at(keys)?.parse::<f64>().ok();
    let own = number(&["timeout_seconds", "timeout_secs"]).filter(|seconds| *seconds >= 1.0);
    // Some apps count `timeout` in seconds, and some in milliseconds.
    let unmarked = || number(&["timeout"]).map(|time| if time < 5000.0 { time } else { time / 1000.0 });
    let others = || number(&["tool_timeout_sec"]).or_else(unmarked).filter(|seconds| *seconds > USUAL_TIMEOUT_SECS);
    own.or_else(others).map(|seconds| seconds.min(LONGEST_TIMEOUT_SECS) as u32)
}
