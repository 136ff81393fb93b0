//! An app's servers, in Kitbag's terms. `kitbag_paste` knows how each app spells a command or an address; this adds the
//! settings around them, and each app's variables.

use std::{path::MAIN_SEPARATOR_STR, sync::LazyLock};

use kitbag_paste::{Launch, LaunchField};
use regex::{Captures, Regex};
use serde_json::Value;

use crate::{App, bridge, switches::Switches};

/// Goose lists its own parts among its servers.
const GOOSE_PARTS: [&str; 3] = ["builtin", "platform", "frontend"];

pub struct Entry {
    pub name: String,
    /// Or why it can only stay where it is.
    pub server: Result<Server, String>,
}

/// Has no `Debug`, as it holds secrets as they were typed.
pub struct Server {
    pub launch: Launch,
    pub cwd: Option<String>,
    pub description: Option<String>,
    pub enabled: bool,
    pub timeout_secs: Option<u32>,
    pub switched_off_tools: Vec<String>,
    /// Whether the app allows only the tools that it lists.
    pub lists_allowed_tools: bool,
    pub lacks: Vec<Lack>,
}

/// A value that is not in the file, because the app asks for it or keeps it elsewhere.
pub struct Lack {
    pub label: String,
    pub field: Option<LaunchField>,
}

impl Entry {
    /// The entries of a whole file.
    pub(crate) fn all(app: App, root: &Value, switches: &Switches) -> Vec<Self> {
        let is_server = |entry: &Value| app != App::Goose || !GOOSE_PARTS.iter().any(|part| entry["type"] == *part);
        let own = members(&root[app.section()]).filter(|(_, entry)| is_server(entry));
        let own =
            own.map(|(name, entry)| Self { name: name.clone(), server: read(app, entry, switches.let_run(name)) });
        let mut all: Vec<_> = own.collect();
        for (folder, project) in members(&root["projects"]).filter(|_| app == App::ClaudeCode) {
            let reason = format!("It is set up only for the project {folder}.");
            let names = members(&project[app.section()]).map(|(name, _)| name.clone());
            all.extend(names.map(|name| Self { name, server: Err(reason.clone()) }));
        }
        all
    }

    /// The bot that this entry links the app to, if it is a bridge to any Kitbag.
    pub fn bridged_bot(&self) -> Option<&str> {
        bridge::bot_of(&self.server.as_ref().ok()?.launch)
    }
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub(crate) fn texts(entry: &Value, keys: &[&str]) -> Vec<String> {
    let items = keys.iter().filter_map(|key| entry[key].as_array()).flatten();
    items.filter_map(Value::as_str).map(String::from).collect()
}

fn read(app: App, entry: &Value, may_run: bool) -> Result<Server, String> {
    let unreadable = || format!("Only {} knows how to start it.", app.title());
    let mut launch = kitbag_paste::read_entry(entry).ok_or_else(unreadable)?;
    let mut cwd = entry["cwd"].as_str().map(String::from);
    let mut lacks = Vec::new();
    // Codex passes these on from its own environment.
    for name in texts(entry, &["env_vars"]) {
        if let Some(value) = launch.env.get_mut(&name).filter(|value| value.is_empty()) {
            *value = format!("${{env:{name}:-}}");
        }
    }
    let in_goose_keychain = texts(entry, &["env_keys"]);
    for (field, value) in values(&mut launch).chain(cwd.iter_mut().map(|cwd| (None, cwd))) {
        *value = translate_variables(app, value);
        let withheld = in_goose_keychain.iter().find(|name| match &field {
            Some(LaunchField::Env { name: own }) if value.is_empty() => own == *name,
            _ => value.contains(&format!("${{{name}}}")),
        });
        let Some(variable) = withheld.cloned().or_else(|| variable_of_the_app(value)) else { continue };
        let label = match &field {
            Some(LaunchField::Env { name } | LaunchField::Header { name }) => {
                value.clear();
                name.clone()
            }
            _ => variable,
        };
        lacks.push(Lack { label, field });
    }
    let sources = ["envFile", "headersHelper"].into_iter().filter(|source| entry[source].is_string());
    lacks.extend(sources.map(|source| Lack { label: format!("the values from its {source}"), field: None }));
    Ok(Server {
        launch,
        cwd,
        description: entry["description"].as_str().map(String::from),
        enabled: may_run && entry["enabled"] != false && entry["disabled"] != true,
        timeout_secs: timeout_secs(app, entry),
        switched_off_tools: texts(entry, &["disabled_tools", "disabledTools", "excludeTools"]),
        lists_allowed_tools: !texts(entry, &["enabled_tools", "includeTools", "available_tools"]).is_empty(),
        lacks,
    })
}

fn values(launch: &mut Launch) -> impl Iterator<Item = (Option<LaunchField>, &mut String)> {
    let Launch { command, args, env, url, headers, .. } = launch;
    (command.iter_mut().map(|command| (LaunchField::Command, command)))
        .chain(args.iter_mut().enumerate().map(|(index, arg)| (LaunchField::Arg { index }, arg)))
        .chain(env.iter_mut().map(|(name, value)| (LaunchField::Env { name: name.clone() }, value)))
        .chain(url.iter_mut().map(|url| (LaunchField::Url, url)))
        .chain(headers.iter_mut().map(|(name, value)| (LaunchField::Header { name: name.clone() }, value)))
        .map(|(field, value)| (Some(field), value))
}

/// Only a longer time than Kitbag's usual one matters, and it may be past the longest that Kitbag allows.
fn timeout_secs(app: App, entry: &Value) -> Option<u32> {
    let seconds = match app {
        App::Codex => entry["tool_timeout_sec"].as_f64()?,
        App::Goose | App::Zed => entry["timeout"].as_f64()?,
        App::Gemini | App::Opencode | App::ClaudeCode => entry["timeout"].as_f64()? / 1000.0,
        _ => return None,
    };
    (seconds > 60.0).then_some(seconds.min(600.0) as u32)
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// Spells the variables that Kitbag can fill as Kitbag does.
fn translate_variables(app: App, value: &str) -> String {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\$\{(userHome|pathSeparator|/)\}|\$?\{env:(\w+)\}|\B\$([A-Z_][A-Z0-9_]+)\b"));
    let translated = VARIABLE.replace_all(value, |found: &Captures| match found.extract() {
        (_, ["userHome"]) => std::env::home_dir().unwrap_or_default().display().to_string(),
        (_, ["pathSeparator" | "/"]) => MAIN_SEPARATOR_STR.to_owned(),
        (whole, [name]) if whole.starts_with('{') && app == App::Opencode => format!("${{env:{name}}}"),
        (whole, [name]) if !whole.contains('{') && matches!(app, App::Gemini | App::Goose) => format!("${{{name}}}"),
        (whole, _) => whole.to_owned(),
    });
    translated.into_owned()
}

/// The first variable that only the app can fill, such as `${input:token}` or `${workspaceFolder}`.
fn variable_of_the_app(value: &str) -> Option<String> {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\$\{(?:input:|command:|config:|workspace)[^}]*\}|\$?\{file:[^}]*\}"));
    VARIABLE.find(value).map(|found| found.as_str().to_owned())
}
