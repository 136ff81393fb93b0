//! TOML. Its tables are edited as text, because writing a parsed document back changes line ends and the order of keys.

use std::ops::Range;

use serde_json::Value;
use toml_edit::{Document, Item};

use super::{Key, Splice, fields, inline, line_start, next_line};
use crate::Fault;

pub fn parse(text: &str) -> Result<Value, Fault> {
    toml::from_str(text).map_err(|error| Fault::at(text, error.span().map_or(0, |span| span.start)))
}

fn member(name: &str, value: String) -> String {
    format!("{name} = {value}")
}

pub fn addition(text: &str, key: Key, entry: &Value) -> Option<Splice> {
    let document = Document::parse(text).ok()?;
    // No header may add to a table that is written in braces.
    if let Some(section) = document.get(key.section).and_then(Item::as_inline_table) {
        let comma = if section.is_empty() { "" } else { ", " };
        return Some(Splice::at(section.span()?.start + 1, member(key.name, inline(entry, member)) + comma));
    }
    let gap = if text.is_empty() { "" } else { "\n" };
    Some(Splice::at_end(text, &format!("{gap}[{}.{}]\n{}", key.section, key.name, fields(entry, member).join("\n"))))
}

pub fn cuts(text: &str, section: &str, names: &[&str]) -> Option<Vec<Range<usize>>> {
    let document = Document::parse(text).ok()?;
    let mut cuts = Vec::new();
    for name in names {
        collect_lines(text, document.get(section)?.get(name)?, &mut cuts);
    }
    Some(cuts)
}

/// An entry may be spread over the file: a header, dotted keys, and tables below it.
fn collect_lines(text: &str, item: &Item, cuts: &mut Vec<Range<usize>>) {
    let Some(table) = item.as_table() else {
        cuts.extend(item.span().map(|value| line_start(text, value.start)..next_line(text, value.end)));
        return;
    };
    if let Some(header) = table.span().filter(|_| !table.is_implicit() && !table.is_dotted()) {
        let start = line_start(text, header.start);
        let above = line_start(text, start.saturating_sub(1));
        let last_value = table.get_values().into_iter().filter_map(|(_, value)| Some(value.span()?.end)).max();
        let start = if text[above..start].trim().is_empty() { above } else { start };
        cuts.push(start..next_line(text, last_value.unwrap_or(header.start)));
    }
    table.iter().for_each(|(_, child)| collect_lines(text, child, cuts));
}
