//! YAML in the indented style that Goose writes.

use std::ops::Range;

use serde_json::Value;

use super::{Key, Splice, fields, indent_at, line_end, next_line};
use crate::Fault;

const USUAL_STEP: &str = "  ";

pub fn parse(text: &str) -> Result<Value, Fault> {
    // As for Goose, `on` and `no` are words.
    let options = serde_saphyr::options! { strict_booleans: true };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let (line, column) = error.location().map_or((1, 1), |at| (at.line() as usize, at.column() as usize));
        Fault::Syntax { line, column }
    })
}

fn member(name: &str, value: String) -> String {
    format!("{name}: {value}")
}

/// The start of each line from `offset` on that is neither blank nor a comment.
fn lines_from(text: &str, offset: usize) -> impl Iterator<Item = usize> {
    let starts = std::iter::successors(Some(offset), |start| Some(next_line(text, *start)));
    starts.take_while(|start| *start < text.len()).filter(|start| {
        let line = text[*start..line_end(text, *start)].trim();
        !line.is_empty() && !line.starts_with('#')
    })
}

/// The lines that are indented under the one at `parent`.
fn lines_under(text: &str, parent: usize) -> impl Iterator<Item = usize> {
    let depth = indent_at(text, parent).len();
    lines_from(text, next_line(text, parent)).take_while(move |line| indent_at(text, *line).len() > depth)
}

/// Where the colon ends, if the line at `start` holds the key `name` at this indent.
fn after_key(text: &str, start: usize, indent: &str, name: &str) -> Option<usize> {
    let line = text[start..].strip_prefix(indent)?;
    let after =
        |quote: &str| line.strip_prefix(quote)?.strip_prefix(name)?.strip_prefix(quote)?.trim_start().strip_prefix(':');
    ["", "\"", "'"].into_iter().find_map(after).map(|rest| text.len() - rest.len())
}

/// The start of the section's line, and the end of its colon.
fn find_section(text: &str, section: &str) -> Option<(usize, usize)> {
    lines_from(text, 0).find_map(|line| Some((line, after_key(text, line, "", section)?)))
}

pub fn addition(text: &str, key: Key, entry: &Value) -> Option<Splice> {
    let block = |step: &str| {
        let fields = fields(entry, member).join(&format!("\n{step}{step}"));
        format!("\n{step}{}:\n{step}{step}{fields}", key.name)
    };
    let Some((line, colon)) = find_section(text, key.section) else {
        let section = format!("{}:{}", key.section, block(USUAL_STEP));
        return Some(match lines_from(text, 0).find(|line| text[*line..].starts_with("{}")) {
            Some(empty) => Splice { range: empty..empty + "{}".len(), text: section },
            None => Splice::at_end(text, &section),
        });
    };
    let end = line_end(text, colon);
    let value = text[colon..end].split(" #").next()?.trim_end();
    let step = lines_under(text, line).next().map_or(USUAL_STEP, |first| indent_at(text, first));
    Some(match value.trim() {
        "{}" | "null" | "~" => Splice { range: colon..colon + value.len(), text: block(step) },
        _ => Splice::at(end, block(step)),
    })
}

pub fn cuts(text: &str, section: &str, names: &[&str]) -> Option<Vec<Range<usize>>> {
    let (section, _) = find_section(text, section)?;
    let indent = indent_at(text, lines_under(text, section).next()?);
    let entries = lines_under(text, section).filter(|line| indent_at(text, *line) == indent);
    let gone = entries.filter(|line| names.iter().any(|name| after_key(text, *line, indent, name).is_some()));
    Some(gone.map(|entry| entry..next_line(text, lines_under(text, entry).last().unwrap_or(entry))).collect())
}
