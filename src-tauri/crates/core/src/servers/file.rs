//! Reads and writes `mcp.json`, keeping its comments, order and unknown fields.

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
};

use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode},
};
use kitbag_os::files;
use serde_json::Value;

use super::{
    contents::{Contents, SERVERS, VERSION, broken, syntax_error},
    definition::{Definition, FIELDS},
};
use crate::{Kind, Problem, Result, home};

const MAX_BYTES: usize = 16 << 20;
const BOM: &str = "\u{feff}";

/// The text of the file at one moment.
pub struct Document {
    path: PathBuf,
    text: String,
}

pub enum Change<'a> {
    Add { name: &'a str, definition: &'a Definition },
    Put { old_name: &'a str, name: &'a str, definition: &'a Definition },
    Remove { name: &'a str },
    SwitchOff { name: &'a str },
}

impl Document {
    /// A file that does not exist yet reads as empty.
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path, MAX_BYTES).map_err(|cause| match cause.kind() {
            ErrorKind::FileTooLarge => too_large(),
            ErrorKind::InvalidData => broken("is not saved as UTF-8"),
            ErrorKind::InvalidInput => broken("is not a file"),
            _ => Problem::file("read", path, cause),
        })?;
        Ok(Self { path: path.to_owned(), text: text.unwrap_or_default() })
    }

    pub fn body(&self) -> &str {
        self.text.strip_prefix(BOM).unwrap_or(&self.text)
    }

    pub fn contents(&self, is_of_project: bool) -> Result<Contents> {
        Contents::read(self.body(), &self.path, is_of_project)
    }

    /// The one place that writes the file.
    pub fn save(&self, changes: &[Change]) -> Result<()> {
        let is_new = self.body().trim().is_empty();
        let body = if is_new { &format!("{{\n  \"version\": {VERSION}\n}}\n") } else { self.body() };
        let root = CstRootNode::parse(body, &ParseOptions::default()).map_err(|error| syntax_error(body, &error))?;
        let servers = root.object_value_or_set().object_value_or_set(SERVERS);
        changes.iter().for_each(|change| change.apply_to(&servers));
        let text = format!("{}{root}", if self.text.starts_with(BOM) { BOM } else { "" });
        if text.len() > MAX_BYTES {
            return Err(too_large());
        }
        if Self::read(&self.path)?.text != self.text {
            return Err(edited_meanwhile());
        }
        home::write(&self.path, text.as_bytes())
    }
}

impl Change<'_> {
    fn apply_to(&self, servers: &CstObject) {
        match *self {
            Self::Add { name, definition } => drop(servers.append(name, input(&definition.write()))),
            Self::Remove { name } => properties_named(servers, name).for_each(CstObjectProp::remove),
            Self::SwitchOff { name } => drop(servers.append(name, input(&serde_json::json!({ "enabled": false })))),
            Self::Put { old_name, name, definition } => match properties_named(servers, old_name).last() {
                Some(entry) => {
                    update_entry(&entry.object_value_or_set(), &definition.write());
                    if let Some(key) = entry.name().filter(|_| name != old_name) {
                        let quoted = Value::from(name).to_string();
                        key.as_string_lit().inspect(|key| key.set_raw_value(quoted.clone()));
                        key.as_word_lit().inspect(|key| key.set_raw_value(quoted.clone()));
                    }
                }
                None => Self::Add { name, definition }.apply_to(servers),
            },
        }
    }
}

fn properties_named(object: &CstObject, name: &str) -> impl Iterator<Item = CstObjectProp> {
    object.properties().into_iter().filter(move |property| property.decoded_name().as_deref() == Some(name))
}

/// Touches only the fields that Kitbag knows, and of those only the ones that change.
fn update_entry(entry: &CstObject, new: &Value) {
    let old = entry.to_serde_value().and_then(|old| Definition::read(&old).ok()).map(|old| old.write());
    for spellings in FIELDS {
        let (own, others) = (spellings[0], &spellings[1..]);
        if old.as_ref().is_none_or(|old| old.get(own) != new.get(own)) {
            others.iter().flat_map(|other| properties_named(entry, other)).for_each(CstObjectProp::remove);
            update_member(entry, own, new.get(own));
        }
    }
}

fn update_member(object: &CstObject, name: &str, new: Option<&Value>) {
    match (properties_named(object, name).last(), new) {
        (_, None) => properties_named(object, name).for_each(CstObjectProp::remove),
        (None, Some(new)) => drop(object.append(name, input(new))),
        (Some(old), Some(new)) if old.to_serde_value().as_ref() == Some(new) => {}
        (Some(old), Some(new)) => match (old.object_value(), new.as_object(), old.array_value(), new.as_array()) {
            (Some(old), Some(members), ..) => {
                let old_names = old.properties().into_iter().filter_map(|member| member.decoded_name());
                old_names
                    .chain(members.keys().cloned())
                    .for_each(|name| update_member(&old, &name, members.get(&name)));
            }
            (.., Some(old), Some(items)) => update_items(&old, items),
            _ => old.set_value(input(new)),
        },
    }
}

/// Keeps each element, and so its comment, that is at either end of the change or is only replaced.
fn update_items(array: &CstArray, items: &[Value]) {
    let is_same = |(old, new): &(&CstNode, &Value)| old.to_serde_value().as_ref() == Some(new);
    let old = array.elements();
    let start = old.iter().zip(items).take_while(is_same).count();
    let end = old[start..].iter().rev().zip(items[start..].iter().rev()).take_while(is_same).count();
    let mut changed = old[start..old.len() - end].iter();
    for (place, item) in items[..items.len() - end].iter().enumerate().skip(start) {
        match changed.next().map(|old| (old, old.as_string_lit())) {
            Some((old, _)) if is_same(&(old, item)) => {}
            Some((_, Some(string))) => drop(string.replace_with(input(item))),
            other => {
                array.insert(place, input(item));
                other.inspect(|(old, _)| (*old).clone().remove());
            }
        }
    }
    changed.for_each(|old| old.clone().remove());
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(switch) => (*switch).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}

pub fn edited_meanwhile() -> Problem {
    Problem::new(Kind::Conflict, "edited_meanwhile", "mcp.json was edited at the same moment.")
        .hint("Try again. Nothing was overwritten.")
}

fn too_large() -> Problem {
    Problem::too_large(format!("mcp.json is over the limit of {} MiB.", MAX_BYTES >> 20))
}
