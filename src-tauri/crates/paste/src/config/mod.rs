//! Clients' settings files, whole or in part.
//!
//! READMEs print these with ellipses, bare placeholders and missing brackets, which strict parsers refuse. So the
//! three readers are forgiving, and all give one kind of tree, in which `entries` finds the servers.

pub(crate) mod entries;
pub(crate) mod json;
mod options;
pub(crate) mod toml;
pub(crate) mod yaml;

use serde_json::Value;

use crate::refusal::Reason;

/// A value. Numbers and booleans stay text, as typed.
pub(crate) enum Node {
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

/// A tree, and the text that follows it.
pub(crate) type Parsed<'a> = Result<(Node, &'a str), Reason>;

impl Node {
    /// The first member with one of these keys, in any letter case.
    pub fn get(&self, keys: &[&str]) -> Option<&Node> {
        let found = self.members().iter().find(|(key, _)| keys.iter().any(|k| k.eq_ignore_ascii_case(key)));
        found.map(|(_, value)| value)
    }

    pub fn text_at(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.get(&[key])?.text().filter(|text| !text.trim().is_empty()))
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn items(&self) -> &[Node] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn members(&self) -> &[(String, Node)] {
        if let Self::Map(members) = self { members } else { &[] }
    }
}

impl From<&Value> for Node {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::Text(String::new()),
            Value::String(text) => Self::Text(text.clone()),
            Value::Bool(_) | Value::Number(_) => Self::Text(value.to_string()),
            Value::Array(items) => Self::List(items.iter().map(Self::from).collect()),
            Value::Object(members) => {
                Self::Map(members.iter().map(|(key, value)| (key.clone(), value.into())).collect())
            }
        }
    }
}

fn deeper(depth: usize) -> Result<usize, Reason> {
    if depth < crate::MAX_DEPTH { Ok(depth + 1) } else { Err(Reason::TooDeep) }
}
