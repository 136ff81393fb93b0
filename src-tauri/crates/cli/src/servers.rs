//! Looking at, changing and removing one server.

use std::collections::BTreeSet;

use clap::Args;
use kitbag_core::{Problem, Result};
use kitbag_mcp::Json;
use serde_json::{Value, json};

use crate::{
    cards,
    client::{Client, items, text, value_of},
    fields::whole_path,
    keyboard::{confirm, read_secret},
    names::{self, bot_route, server_route},
    report::Report,
    terminal::{one_line, summary, table},
};

#[derive(Args)]
pub struct Edit {
    /// The server's name or id
    server: String,
    /// A new name
    #[arg(long)]
    name: Option<String>,
    /// A new display name
    #[arg(long)]
    title: Option<String>,
    /// A new description
    #[arg(long)]
    description: Option<String>,
    /// How long starting, listing and each call may take
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// Whether all bots share one running copy
    #[arg(long, value_name = "BOOL")]
    shared: Option<bool>,
    /// A new address
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,
    /// Set a variable. A value that is left out is asked for unseen, or read from standard input
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// Set a header, in the same way
    #[arg(long, value_name = "NAME[=VALUE]")]
    header: Vec<String>,
    /// Delete a variable or header
    #[arg(long, value_name = "NAME")]
    unset: Vec<String>,
    /// Let it read and change a folder or file, from inside its sandbox
    #[arg(long, value_name = "PATH")]
    allow_folder: Vec<String>,
    /// Take such a folder or file away again
    #[arg(long, value_name = "PATH")]
    revoke_folder: Vec<String>,
    /// Whether it may use the network
    #[arg(long, value_name = "BOOL")]
    network: Option<bool>,
    /// Whether it runs with no sandbox, able to do whatever you can
    #[arg(long, value_name = "BOOL")]
    full_access: Option<bool>,
    /// Move the secrets that were typed into mcp.json to the keychain
    #[arg(long)]
    protect: bool,
    /// A new command, with its arguments
    #[arg(last = true)]
    command: Vec<String>,
}

impl Edit {
    pub async fn run(self, client: &Client) -> Result<Report> {
        let server = names::server(client, &self.server).await?;
        let mut form = json!({
            "name": self.name, "title": self.title, "description": self.description, "url": self.url,
            "timeout_secs": self.timeout, "shared": self.shared, "transport": self.url.as_ref().map(|_| "http"),
        });
        if let Some((command, args)) = self.command.split_first() {
            (form["transport"], form["command"], form["args"]) = (json!("stdio"), json!(command), json!(args));
        }
        let is_local = form["transport"].as_str().or(server["transport"].as_str()) == Some("stdio");
        let (kind, given, unfit) =
            if is_local { ("env", &self.env, &self.header) } else { ("headers", &self.header, &self.env) };
        if !unfit.is_empty() {
            return Err(Problem::invalid("--env is for a server on this computer, and --header for an online one."));
        }
        // The others go back masked, which keeps them as they are.
        let mut settings = server[kind].as_object().cloned().unwrap_or_default();
        let is_same = |one: &str, other: &str| one == other || !is_local && one.eq_ignore_ascii_case(other);
        for name in &self.unset {
            let before = settings.len();
            settings.retain(|own, _| !is_same(own, name));
            if settings.len() == before {
                return Err(Problem::not_found(&format!("variable or header as “{name}”")));
            }
        }
        for setting in given {
            let (name, value) = match setting.split_once('=') {
                Some((name, value)) => (name, value.to_owned()),
                None => (setting.as_str(), read_secret(setting).await?),
            };
            let name = settings.keys().find(|own| is_same(own, name)).map_or(name, String::as_str).to_owned();
            settings.insert(name, value.into());
        }
        (form[kind], form["access"]) = (settings.into(), self.access(&server["access"], is_local)?);
        let mut server: Value = client.put(&server_route(&server, ""), &form).await?;
        if self.protect {
            server = client.post(&server_route(&server, "/protect"), &json!({})).await?;
        }
        Ok(described(server))
    }

    /// Null leaves it as it is.
    fn access(&self, old: &Value, is_local: bool) -> Result<Value> {
        if self.allow_folder.is_empty() && self.revoke_folder.is_empty() && self.network.or(self.full_access).is_none()
        {
            return Ok(Value::Null);
        }
        if !is_local {
            return Err(Problem::invalid("Only a server on this computer has a sandbox."));
        }
        let mut folders: BTreeSet<_> = items(&old["folders"]).iter().map(text).collect();
        for folder in &self.revoke_folder {
            if !folders.remove(&whole_path(folder.clone())) {
                return Err(Problem::not_found(&format!("allowed folder as “{folder}”")));
            }
        }
        folders.extend(self.allow_folder.iter().cloned().map(whole_path));
        let (network, full) = (self.network.or(old["network"].as_bool()), self.full_access.or(old["full"].as_bool()));
        Ok(json!({ "folders": folders, "network": network, "full": full }))
    }
}

fn described(server: Value) -> Report {
    let facts = [
        one_line(&text(&server["description"])),
        format!("Status: {}", text(&server["status"]).replace('_', " ")),
        one_line(&text(&server["problem"]["error"])),
        format!("From: {}", one_line(&text(&server["source"]))),
        server["cwd"].as_str().map(|cwd| format!("Runs in {}", one_line(cwd))).unwrap_or_default(),
        format!("Timeout: {} seconds", server["timeout_secs"]),
    ];
    let flags = [
        (&server["oauth"]["connected"], "Signed in"),
        (&server["access"]["full"], "Has full access to this computer"),
        (&json!(server["access"]["network"] == false), "May not use the network"),
        (&server["shared"], "All bots share one copy"),
        (&server["has_plain_secrets"], "Its file holds values as plain text. `kitbag edit --protect` moves them."),
    ];
    let flags = flags.into_iter().filter(|(flag, _)| **flag == true).map(|(_, words)| words.to_owned());
    let folders = items(&server["access"]["folders"]).iter().map(|path| format!("May use {}", one_line(&text(path))));
    let details =
        cards::launch(&server).into_iter().chain(folders).chain(facts).chain(flags).filter(|line| !line.is_empty());
    let heading = one_line(&format!("{} ({})", text(&server["name"]), text(&server["title"])));
    let lines: Vec<_> = [heading].into_iter().chain(details.map(|line| format!("  {line}"))).collect();
    Report::new(server, lines)
}

pub async fn show(client: &Client, server: &str) -> Result<Report> {
    names::server(client, server).await.map(described)
}

pub async fn switch(client: &Client, server: &str, enabled: bool) -> Result<Report> {
    let route = server_route(&names::server(client, server).await?, "");
    let server: Value = client.put(&route, &json!({ "enabled": enabled })).await?;
    let line = format!("{} is switched {}.", text(&server["name"]), if enabled { "on" } else { "off" });
    let here = names::server(client, &text(&server["id"])).await.unwrap_or_default();
    let note = (enabled && here["enabled"] == false)
        .then(|| format!("{} keeps it off in this project.", text(&here["source"])));
    Ok(Report::new(server, [line].into_iter().chain(note)))
}

pub async fn remove(client: &Client, server: &str, is_agreed: bool) -> Result<Report> {
    let server = names::server(client, server).await?;
    let name = text(&server["name"]);
    confirm(&format!("Remove {name}, with its secrets and its ticks?"), is_agreed).await?;
    Ok(Report::new(client.delete(&server_route(&server, "")).await?, [format!("Removed {name}.")]))
}

pub fn tool_rows(tools: &Value) -> Vec<String> {
    table(items(tools).iter().map(|tool| {
        let tick = tool["ticked"].as_bool().map_or("", |is_ticked| if is_ticked { "[x] " } else { "[ ] " });
        let risk = if tool["risky"] == true { "risky" } else { "" };
        [format!("{tick}{}", text(&tool["name"])), risk.to_owned(), summary(&text(&tool["description"]))]
    }))
}

pub fn ticked_tools_route(bot: &Value, server: &Value) -> String {
    bot_route(bot, &format!("/mcp-servers/{}/tools", text(&server["id"])))
}

pub async fn tools(client: &Client, server: &str, bot: Option<&str>) -> Result<Report> {
    let server = names::server(client, server).await?;
    let route = match bot {
        Some(bot) => ticked_tools_route(&names::bot(client, bot).await?, &server),
        None => server_route(&server, "/tools"),
    };
    let tools: Json = client.get(&route).await?;
    let none = format!("No tools are known. `kitbag test {}` asks for them.", text(&server["name"]));
    Ok(Report::new(tools.clone(), tool_rows(&value_of(&tools))).or(&none))
}

pub async fn logs(client: &Client, server: &str) -> Result<Report> {
    let output: Value = client.get(&server_route(&names::server(client, server).await?, "/output")).await?;
    let printed = text(&output["text"]);
    Ok(Report::new(output, printed.lines().map(String::from)).or("It has printed nothing."))
}
