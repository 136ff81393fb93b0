//! Starts Codex in a home of its own, which shares only the login with the person's.
//!
//! In the person's home it would read their `AGENTS.md` whatever the flags, and keep logs of the chat.

#[cfg(windows)] // A symbolic link needs a privilege there.
use std::fs::hard_link as link;
use std::io;
#[cfg(unix)]
use std::os::unix::fs::symlink as link;
use std::path::Path;

use kitbag_os::files::write_private;
use serde_json::{Value, json};

use crate::environment::{Environment, TOKEN_VARIABLE, variable};
use crate::program::{Program, Starter, text};
use crate::settings::{self, Settings};
use crate::{Agent, CALL_TIMEOUT, CONNECT_TIMEOUT, Fault, GATEWAY, Turn};

const CONFIG: &str = include_str!("config.toml");
const LOGIN_FILE: &str = "auth.json";

#[rustfmt::skip]
const LOGIN_VARIABLES: &[&str] = &[
    "CODEX_ACCESS_TOKEN", "CODEX_CA_CERTIFICATE", "CODEX_REFRESH_TOKEN_URL_OVERRIDE",
    "OPENAI_ORGANIZATION", "OPENAI_PROJECT", "AWS_*",
];

#[rustfmt::skip]
const LOGIN_SETTINGS: &[&str] = &[
    "model", "model_provider", "model_providers", "model_catalog_json",
    "openai_base_url", "chatgpt_base_url", "forced_login_method", "forced_chatgpt_workspace_id",
];

/// Where the person has told Codex to keep its login.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Login {
    File,
    Keychain,
}

pub(super) async fn start(turn: &Turn<'_>, scratch: &Path) -> Result<(Program, Login), Fault> {
    let home = std::path::absolute(scratch)?;
    let their_home = settings::folder("CODEX_HOME", ".codex")?;
    let theirs = settings::read(&their_home.join("config.toml"), |text| toml::from_str(text))?;
    let login = match theirs.get("cli_auth_credentials_store").map(text) {
        Some("keyring" | "auto") => Login::Keychain,
        _ => Login::File,
    };

    let mut config = config(turn, &theirs, &their_home)?;
    if their_home.join(LOGIN_FILE).exists() {
        // Not a copy: Codex renews the login in place, and the old one then stops working.
        link(their_home.join(LOGIN_FILE), home.join(LOGIN_FILE))?;
    } else if login == Login::File {
        use_key_from_environment(&mut config, &home)?;
    }
    write_config(&config, &home)?;

    let starter = Starter::new(Agent::Codex, &environment(turn, &config, &home), &home).await?;
    let catalog = home.join("models.json");
    write_private(&catalog, without_own_tools(&starter.output_of(&["debug", "models"]).await?)?.as_bytes())?;
    config["model_catalog_json"] = catalog.to_string_lossy().into();
    write_config(&config, &home)?;
    Ok((starter.start(&["app-server"])?, login))
}

fn config(turn: &Turn<'_>, theirs: &Settings, their_home: &Path) -> io::Result<Value> {
    let mut config: Value = toml::from_str(CONFIG).map_err(io::Error::other)?;
    settings::carry_over(&mut config, theirs, LOGIN_SETTINGS);
    if let Some(catalog) = config.get_mut("model_catalog_json") {
        *catalog = their_home.join(text(catalog)).to_string_lossy().into();
    }
    config["mcp_servers"] = json!({GATEWAY: {
        "url": turn.gateway_url,
        "bearer_token_env_var": TOKEN_VARIABLE,
        "required": true,
        "startup_timeout_sec": CONNECT_TIMEOUT.as_secs(),
        "tool_timeout_sec": CALL_TIMEOUT.as_secs(),
        // The gateway does the asking.
        "default_tools_approval_mode": "approve",
    }});
    Ok(config)
}

fn write_config(config: &Value, home: &Path) -> io::Result<()> {
    write_private(&home.join("config.toml"), toml::to_string(config).map_err(io::Error::other)?.as_bytes())
}

/// The address goes only with the key beside it, so that a stored login is never sent to another service.
fn use_key_from_environment(config: &mut Value, home: &Path) -> io::Result<()> {
    let Some(key) = variable("CODEX_API_KEY").or_else(|| variable("OPENAI_API_KEY")) else { return Ok(()) };
    if let Some(address) = variable("OPENAI_BASE_URL") {
        config["openai_base_url"] = address.into();
    }
    write_private(&home.join(LOGIN_FILE), json!({"OPENAI_API_KEY": key}).to_string().as_bytes())
}

fn environment(turn: &Turn<'_>, config: &Value, home: &Path) -> Environment {
    let provider = &config["model_providers"][text(&config["model_provider"])];
    let in_headers = provider["env_http_headers"].as_object().into_iter().flat_map(|headers| headers.values());
    let named = in_headers.chain([&provider["env_key"]]).filter_map(Value::as_str);
    let mut environment = Environment::allowing(&named.chain(LOGIN_VARIABLES.iter().copied()).collect::<Vec<_>>(), []);
    environment.admit_to_gateway(&turn.gateway_token);
    environment.set("CODEX_HOME", home.to_string_lossy());
    environment.set("NO_COLOR", "1");
    environment
}

/// A model's entry in the catalogue switches on tools that no setting switches off, a JavaScript runner among them.
fn without_own_tools(catalog: &str) -> io::Result<String> {
    let mut catalog: Value = serde_json::from_str(catalog)?;
    let models = catalog.get_mut("models").and_then(Value::as_array_mut).into_iter().flatten();
    for model in models.filter(|model| model.is_object()) {
        model["tool_mode"] = Value::Null;
        model["multi_agent_version"] = Value::Null;
        model["apply_patch_tool_type"] = Value::Null;
        model["shell_type"] = "disabled".into();
        model["supports_search_tool"] = false.into();
        model["experimental_supported_tools"] = json!([]);
    }
    Ok(catalog.to_string())
}
