//! Finds the servers in a tree of settings by their shape, so that a client need not be known by name.

use std::rc::Rc;

use super::{Node, options};
use crate::{
    Launch, address,
    mention::{Mention, Prompt, Prompts, Source},
    program,
    shell::{self, command},
    text::head,
    words::{self, listed},
};

const COMMAND: &[&str] = &["command", "cmd"];
const ARGS: &[&str] = &["args", "arguments"];
const ENV: &[&str] = &["env", "envs", "environment"];
const URL: &[&str] = &["url", "serverUrl", "httpUrl", "baseUrl", "uri", "server_url", "sseUrl", "endpoint"];
const HEADERS: &[&str] = &["headers", "http_headers", "httpHeaders"];
/// Keys between an entry's name and its command or address.
const WRAPPERS: &str = "transport config configuration connection stdio http sse";
/// Keys under which a `command` or `url` belongs to something else, such as a sample tool call.
const FOREIGN: &str =
    "arguments parameters params result hooks tasks scripts services configurations statusline repository";

/// The servers in `root`. `name` is for an entry that has none of its own.
pub(crate) fn servers(root: &Node, name: Option<&str>, expected: bool) -> Vec<Mention> {
    let mut found = Found::default();
    found.walk(root, name, expected);
    let prompts = Rc::new(found.prompts);
    found.mentions.into_iter().map(|mention| Mention { prompts: Rc::clone(&prompts), ..mention }).collect()
}

/// How to reach the server of an entry that is known to be one.
pub(crate) fn launch(entry: &Node) -> Option<Launch> {
    local(entry, true).or_else(|| remote(entry, true))
}

#[derive(Default)]
struct Found {
    mentions: Vec<Mention>,
    prompts: Prompts,
}

impl Found {
    /// `expected` says that the text around `node` announced servers.
    fn walk(&mut self, node: &Node, key: Option<&str>, expected: bool) {
        for item in node.items() {
            self.walk(item, None, expected);
        }
        let name = key.or_else(|| node.text_at(&["name", "server_label", "id"]));
        let launch = local(node, expected).or_else(|| remote(node, expected));
        let is_server = launch.is_some();
        if let Some(launch) = launch {
            let mention = Mention::new(name, launch, Source::Settings);
            self.mentions.push(Mention { options: options::of(node, mention.launch.command.is_some()), ..mention });
        }

        for (key, child) in node.members() {
            let lower = key.to_ascii_lowercase();
            let is_entry = expected && !is_server && name.is_none();
            if lower == "inputs" {
                self.prompts.extend(child.items().iter().filter_map(prompt));
            } else if is_server {
                // After a missing brace, the next server sits inside this one.
                if child.get(COMMAND).is_some() || (child.get(URL).is_some() && !ENV.contains(&lower.as_str())) {
                    self.walk(child, Some(key), false);
                }
            } else if holds_servers(key) && child.text_at(COMMAND).or(child.text_at(URL)).is_none() {
                self.walk(child, None, true);
            } else if key.is_empty() || (listed(WRAPPERS, &lower) && !is_entry) {
                self.walk(child, name, expected);
            } else if is_entry || !(listed(FOREIGN, &lower) || ENV.contains(&lower.as_str())) {
                self.walk(child, Some(key.as_str()).filter(|key| *key != "mcpServers"), is_entry);
            }
        }
    }
}

fn holds_servers(key: &str) -> bool {
    let words = words::split(key.rsplit('.').next().unwrap_or(key)).concat();
    listed("mcpservers servers mcp mcps contextservers extensions remotes", &words)
}

fn prompt(input: &Node) -> Option<(String, Prompt)> {
    let description = input.text_at(&["description"]).map(|text| head(text, 300).to_owned());
    let password = input.text_at(&["password"]) == Some("true");
    Some((input.text_at(&["id"])?.to_owned(), Prompt { description, password }))
}

fn local(entry: &Node, expected: bool) -> Option<Launch> {
    let command = entry.get(COMMAND)?;
    let args = command.get(ARGS).or(entry.get(ARGS));
    let mut line = match command {
        Node::Text(text) => shell::split_program(text),
        Node::List(items) => texts(items),
        Node::Map(_) => vec![command.text_at(&["path"])?.to_owned()],
    };
    line.first().filter(|program| !program.is_empty())?;
    match args {
        Some(Node::Text(text)) => line.extend(shell::split(text)),
        Some(list) => line.extend(texts(list.items())),
        None => {}
    }
    let is_stdio = entry.text_at(&["type", "transport"]).is_some_and(|kind| listed("stdio local", kind));
    let has_args = matches!(args, Some(Node::List(_))) && entry.get(&["image"]).is_none();
    if !(expected || is_stdio || ((has_args || program::is_evident(&line)) && command::objection(&line).is_none())) {
        return None;
    }
    let mut launch = Launch::local(line.remove(0), line);
    launch.env.extend(command.get(ENV).or(entry.get(ENV)).map(pairs).unwrap_or_default());
    for name in texts(entry.get(&["env_keys", "env_vars"]).map_or(&[], Node::items)) {
        launch.env.entry(name).or_default();
    }
    Some(launch)
}

fn remote(entry: &Node, expected: bool) -> Option<Launch> {
    let url = entry.text_at(URL)?.trim();
    let kind = entry.text_at(&["type", "transport", "transportType"]).unwrap_or_default();
    let announced = expected || words::has(kind, "http streamablehttp sse remote mcp");
    let headers = entry.get(&["requestInit", "requestOptions"]).unwrap_or(entry).get(HEADERS);
    let url = match address::complete(url) {
        Some(url) if announced || address::is_endpoint(&url) => url,
        Some(url) if headers.is_some() && entry.members().len() == 2 => url,
        // The whole address may be a placeholder.
        None if announced && !url.contains("://") => url.to_owned(),
        _ => return None,
    };
    let mut launch = Launch::remote(url);
    launch.env.extend(entry.get(ENV).map(pairs).unwrap_or_default());
    launch.headers.extend(headers.map(pairs).unwrap_or_default());
    for (header, variable) in entry.get(&["env_http_headers"]).map(pairs).unwrap_or_default() {
        launch.headers.insert(header, format!("${{{variable}}}"));
    }
    let variable = entry.text_at(&["bearer_token_env_var"]).map(|variable| format!("${{{variable}}}"));
    if let Some(token) = variable.as_deref().or(entry.text_at(&["bearer_token", "authorization_token"])) {
        launch.headers.insert("Authorization".to_owned(), format!("Bearer {token}"));
    }
    Some(launch)
}

fn texts(items: &[Node]) -> Vec<String> {
    items.iter().filter_map(Node::text).map(str::to_owned).collect()
}

/// Names and values from a map, a list of `NAME=value`, or a list of `{name, value}`.
fn pairs(node: &Node) -> Vec<(String, String)> {
    let member = |(name, value): &(String, Node)| match value {
        Node::Text(text) => Some((name.clone(), text.clone())),
        // `{YOUR_KEY}` or `[YOUR_KEY]` without quotes reads as a bracket with no value in it.
        _ => value.members().is_empty().then(|| (name.clone(), texts(value.items()).join(","))),
    };
    let item = |item: &Node| match item {
        Node::Text(text) => words::header(text).or_else(|| Some((text.clone(), String::new()))),
        _ => {
            Some((item.text_at(&["name", "key"])?.to_owned(), item.text_at(&["value"]).unwrap_or_default().to_owned()))
        }
    };
    node.members().iter().filter_map(member).chain(node.items().iter().filter_map(item)).collect()
}
