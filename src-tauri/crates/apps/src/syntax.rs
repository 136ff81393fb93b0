//! Adds or removes one entry of a file's text, and leaves every other byte.
//!
//! Each syntax only proposes a change. It is made only if a real parser then reads exactly what was meant.

mod json;
mod toml;
mod yaml;

use std::ops::Range;

use serde_json::{Map, Value};

use crate::Fault;

#[derive(Clone, Copy)]
pub(crate) enum Syntax {
    Json,
    Toml,
    Yaml,
}

/// Where an entry is: under a top-level key, by name.
#[derive(Clone, Copy)]
pub(crate) struct Key<'a> {
    pub section: &'a str,
    pub name: &'a str,
}

/// Text that goes in at one place. The range is empty, or covers a `null` or `{}` that stood for "no servers".
pub(crate) struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    fn at(offset: usize, text: String) -> Self {
        Self { range: offset..offset, text }
    }

    /// `lines` as new lines after the last. The text then ends with a line break only if it did.
    fn at_end(text: &str, lines: &str) -> Self {
        let is_open = !text.is_empty() && !text.ends_with('\n');
        Self::at(text.len(), if is_open { format!("\n{lines}") } else { format!("{lines}\n") })
    }

    pub fn applied_to(&self, text: &str) -> String {
        [&text[..self.range.start], &self.text, &text[self.range.end..]].concat()
    }
}

impl Syntax {
    /// A table in which `section` is a table too, though the file may lack both.
    pub fn parse(self, text: &str, section: &str) -> Result<Value, Fault> {
        let mut root = match self {
            Self::Json => json::parse(text)?,
            Self::Toml => toml::parse(text)?,
            Self::Yaml => yaml::parse(text)?,
        };
        if !root.is_object() && !root.is_null() {
            return Err(Fault::Shape);
        }
        match &mut root[section] {
            servers @ Value::Null => *servers = Map::new().into(),
            Value::Object(_) => {}
            _ => return Err(Fault::Shape),
        }
        Ok(root)
    }

    pub fn add(self, text: &str, key: Key, entry: &Value) -> Result<Splice, Fault> {
        let mut meant = self.parse(text, key.section)?;
        meant[key.section][key.name] = entry.clone();
        let mut splice = match self {
            Self::Json => json::addition(text, key, entry),
            Self::Toml => toml::addition(text, key, entry),
            Self::Yaml => yaml::addition(text, key, entry),
        }
        .ok_or(Fault::Layout)?;
        if text.contains("\r\n") {
            splice.text = splice.text.replace('\n', "\r\n");
        }
        self.reads_as(&splice.applied_to(text), key.section, &meant).then_some(splice).ok_or(Fault::Layout)
    }

    /// `undone` is the text with an earlier [`Splice`] reversed. It is preferred, if it still amounts to this removal.
    pub fn remove(self, text: &str, section: &str, names: &[&str], undone: Option<String>) -> Result<String, Fault> {
        let mut meant = self.parse(text, section)?;
        if let Some(servers) = meant[section].as_object_mut() {
            servers.retain(|name, _| !names.contains(&name.as_str()));
        }
        let cuts = match self {
            Self::Json => json::cuts(text, section, names),
            Self::Toml => toml::cuts(text, section, names),
            Self::Yaml => yaml::cuts(text, section, names),
        };
        let adds_comma = |new: &str| matches!(self, Self::Json) && json::is_strict(text) && !json::is_strict(new);
        let mut ways = undone.into_iter().chain(cuts.map(|cuts| without(text, cuts)));
        ways.find(|new| self.reads_as(new, section, &meant) && !adds_comma(new)).ok_or(Fault::Layout)
    }

    fn reads_as(self, text: &str, section: &str, meant: &Value) -> bool {
        self.parse(text, section).is_ok_and(|read| read == *meant)
    }
}

fn without(text: &str, mut cuts: Vec<Range<usize>>) -> String {
    cuts.sort_by_key(|cut| cut.start);
    let (mut kept, mut done) = (String::new(), 0);
    for cut in cuts {
        kept.push_str(&text[done..cut.start.max(done)]);
        done = done.max(cut.end);
    }
    kept + &text[done..]
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}

/// Where the line's break is, or the text ends.
fn line_end(text: &str, offset: usize) -> usize {
    offset + text[offset..].find(['\r', '\n']).unwrap_or(text.len() - offset)
}

fn next_line(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |newline| offset + newline + 1)
}

/// The white space that the line at `offset` starts with.
fn indent_at(text: &str, offset: usize) -> &str {
    let line = &text[line_start(text, offset)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// A value on one line. JSON's strings and numbers are also TOML's and YAML's, so only `member` differs.
fn inline(value: &Value, member: fn(&str, String) -> String) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")),
        Value::Object(_) => format!("{{ {} }}", fields(value, member).join(", ")),
        _ => value.to_string(),
    }
}

/// Each field of `entry`, on a line of its own.
fn fields(entry: &Value, member: fn(&str, String) -> String) -> Vec<String> {
    entry.as_object().into_iter().flatten().map(|(name, value)| member(name, inline(value, member))).collect()
}
