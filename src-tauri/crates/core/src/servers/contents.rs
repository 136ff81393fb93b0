//! What the text of an `mcp.json` says. Nothing in it is dropped or altered without a word.

use std::{collections::BTreeSet, path::Path};

use jsonc_parser::{CollectOptions, ParseOptions, ast, errors::ParseError};
use kitbag_mcp::MAX_DEPTH;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::definition::{self, Definition};
use crate::{Kind, Problem, Result};

pub const MAX_SERVERS: usize = 1000;
pub const VERSION: u32 = 1;
pub const SERVERS: &str = "mcpServers";

/// An entry that is not in force.
#[derive(Clone, Serialize, ToSchema)]
pub struct Skipped {
    pub name: String,
    pub source: String,
    pub reason: String,
}

#[derive(Default)]
pub struct Contents {
    pub entries: Vec<(String, Definition)>,
    pub switched_off: BTreeSet<String>,
    pub skipped: Vec<Skipped>,
}

pub fn check_name(name: &str) -> Result<(), &'static str> {
    match kitbag_paste::is_valid_name(name) {
        true if name.eq_ignore_ascii_case(crate::ids::OFFICIAL) => Err("That name belongs to Kitbag's own server."),
        true => Ok(()),
        false => Err("A name is 1 to 48 letters, digits, “_” and “-”, with no “__”."),
    }
}

impl Contents {
    pub fn read(text: &str, path: &Path, is_of_project: bool) -> Result<Self> {
        let tree = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default());
        let tree = tree.map_err(|error| syntax_error(text, &error))?.value;
        let root = tree.map_or(Ok(Value::Null), |tree| value_of(tree, text, 0))?;
        if !root.is_object() && !root.is_null() {
            return Err(broken("must hold one object, in braces"));
        }
        check_version(&root["version"])?;
        let mut contents = Self::default();
        let skip = |name: &str, reason| Skipped { name: name.to_owned(), source: path.display().to_string(), reason };
        for (name, _) in
            root.as_object().into_iter().flatten().filter(|(name, value)| *name != SERVERS && holds_server(value, 2))
        {
            contents.skipped.push(skip(name, format!("Servers go inside “{SERVERS}”, spelled just so.")));
        }
        let servers = match &root[SERVERS] {
            Value::Null => return Ok(contents),
            Value::Object(servers) if servers.len() > MAX_SERVERS => return Err(too_many()),
            Value::Object(servers) => servers,
            _ => return Err(broken("must list its servers in braces under “mcpServers”")),
        };
        for (name, entry) in servers {
            let is_switch = is_of_project && definition::is_off_switch(entry);
            let read = |()| (!is_switch).then(|| Definition::read(entry)).transpose();
            match check_name(name).map_err(String::from).and_then(read) {
                Ok(Some(definition)) => contents.entries.push((name.clone(), definition)),
                Ok(None) => drop(contents.switched_off.insert(name.clone())),
                Err(reason) => contents.skipped.push(skip(name, reason)),
            }
        }
        Ok(contents)
    }
}

fn check_version(version: &Value) -> Result<()> {
    match version.as_f64().or_else(|| version.as_str()?.parse().ok()) {
        Some(version) if version > VERSION.into() => {
            Err(Problem::new(Kind::Invalid, "newer_version", "mcp.json was written by a newer Kitbag.")
                .hint("Update Kitbag. The file has been left as it is."))
        }
        None if !version.is_null() => Err(broken("must have a number as its “version”")),
        _ => Ok(()),
    }
}

fn holds_server(value: &Value, depth: usize) -> bool {
    let mut members = value.as_object().into_iter().flatten().filter(|_| depth > 0);
    members.any(|(name, inner)| {
        matches!(name.as_str(), "command" | "url") && inner.is_string() || holds_server(inner, depth - 1)
    })
}

/// Stricter than the parser, which reads `C:\Users` as `C:Users`, turns `3.10` into `3.1`, and lets a second server of
/// one name hide the first.
fn value_of(node: ast::Value, text: &str, depth: usize) -> Result<Value> {
    Ok(match node {
        ast::Value::Array(ast::Array { range, .. }) | ast::Value::Object(ast::Object { range, .. })
            if depth >= MAX_DEPTH =>
        {
            return Err(mistake_at(
                text,
                range.start,
                &format!("it nests deeper than the limit of {MAX_DEPTH} levels"),
            ));
        }
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::BooleanLit(switch) => switch.value.into(),
        ast::Value::NumberLit(number) => {
            let exact =
                number.value.parse::<serde_json::Number>().ok().filter(|exact| exact.to_string() == number.value);
            exact.map_or_else(|| number.value.into(), Value::Number)
        }
        ast::Value::StringLit(string) => {
            let mut written = text[string.range.start..string.range.end].chars();
            while written.any(|letter| letter == '\\') {
                if !written.next().is_some_and(|escaped| "\"'\\/bfnrtu".contains(escaped)) {
                    return Err(mistake_at(text, string.range.start, "each \\ must be written twice, as \\\\"));
                }
            }
            string.value.into()
        }
        ast::Value::Array(array) => {
            array.elements.into_iter().map(|item| value_of(item, text, depth + 1)).collect::<Result<_>>()?
        }
        ast::Value::Object(object) => {
            let mut members = serde_json::Map::new();
            for ast::ObjectProp { name, value } in object.properties {
                let (start, name) = (jsonc_parser::common::Ranged::start(&name), name.into_string());
                // Deeper down the last one counts, as it does in the apps that entries are copied from.
                if members.contains_key(&name)
                    && (depth == 0 && name == SERVERS || depth == 1 && value.as_object().is_some())
                {
                    return Err(mistake_at(text, start, &format!("{name:?} is there twice")));
                }
                members.insert(name, value_of(value, text, depth + 1)?);
            }
            members.into()
        }
    })
}

/// Says where, and never quotes what is there: it may be a secret.
pub fn syntax_error(text: &str, error: &ParseError) -> Problem {
    let start = error.range().start;
    match text.get(start..).is_some_and(|at| at.starts_with(['“', '”', '‘', '’'])) {
        true => mistake_at(text, start, "curly quotes must be straight ones"),
        false => mistake_at(text, start, &error.kind().to_string().to_lowercase()),
    }
}

fn mistake_at(text: &str, offset: usize, cause: &str) -> Problem {
    let before = &text[..text.floor_char_boundary(offset)];
    let (line, column) =
        (before.split('\n').count(), before.rsplit('\n').next().unwrap_or_default().chars().count() + 1);
    broken(&format!("has a mistake at line {line}, column {column}: {cause}"))
}

pub fn broken(how: &str) -> Problem {
    Problem::new(Kind::Invalid, "config_broken", format!("mcp.json {how}."))
        .hint("Mend the file and save it. Until then its last good version stays in force, and Kitbag leaves it alone.")
}

pub fn too_many() -> Problem {
    Problem::too_large(format!("Kitbag holds at most {MAX_SERVERS} servers."))
}
