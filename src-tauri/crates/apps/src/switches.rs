//! Where an app switches a server off outside that server's own entry. Only Gemini CLI does.

use std::path::Path;

use serde_json::Value;

use crate::{App, config::read_text, entry::texts};

/// Beside the settings. `gemini mcp disable` writes it.
const ENABLEMENT_FILE: &str = "mcp-server-enablement.json";

#[derive(Default)]
pub(crate) struct Switches {
    /// Unless it is empty, no other server runs.
    only: Vec<String>,
    off: Vec<String>,
}

impl Switches {
    /// `root` is what the app's `file` says.
    pub fn of(app: App, file: &Path, root: &Value) -> Self {
        if app != App::Gemini {
            return Self::default();
        }
        // As for Gemini CLI, one that cannot be read switches nothing off.
        let text = read_text(&file.with_file_name(ENABLEMENT_FILE)).ok().flatten().unwrap_or_default();
        let states: serde_json::Map<_, _> = serde_json::from_str(&text).unwrap_or_default();
        let mut off = texts(&root["mcp"], &["excluded"]);
        off.extend(states.into_iter().filter(|(_, state)| state["enabled"] == false).map(|(name, _)| name));
        Self { only: texts(&root["mcp"], &["allowed"]), off }
    }

    pub fn let_run(&self, name: &str) -> bool {
        let is_this = |listed: &String| listed.trim().to_lowercase() == name.trim().to_lowercase();
        (self.only.is_empty() || self.only.iter().any(is_this)) && !self.off.iter().any(is_this)
    }
}
