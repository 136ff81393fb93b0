//! JSON, with comments and trailing commas.

use std::ops::Range;

use jsonc_parser::{
    CollectOptions, ParseOptions, Scanner, ScannerOptions,
    ast::{Object, ObjectProp, Value as Node},
    common::Ranged,
    tokens::Token,
};
use serde_json::Value;

use super::{Key, Splice, fields, indent_at, line_end, line_start, next_line};
use crate::Fault;

const USUAL_STEP: &str = "  ";

fn options(allow_trailing_commas: bool) -> ParseOptions {
    ParseOptions {
        allow_comments: true,
        allow_trailing_commas,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

pub fn parse(text: &str) -> Result<Value, Fault> {
    jsonc_parser::parse_to_serde_value(text, &options(true)).map_err(|error| Fault::at(text, error.range().start))
}

/// Whether it parses without trailing commas.
pub fn is_strict(text: &str) -> bool {
    jsonc_parser::parse_to_value(text, &options(false)).is_ok()
}

fn tree(text: &str) -> Option<Node<'_>> {
    jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options(true)).ok()?.value
}

/// The last of that name, which is the one that counts.
fn property<'a>(object: &'a Object<'a>, name: &str) -> Option<&'a ObjectProp<'a>> {
    object.properties.iter().rfind(|property| property.name.as_str() == name)
}

fn member(name: &str, value: String) -> String {
    format!("{}: {value}", Value::from(name))
}

fn braces(members: &str, step: &str) -> String {
    format!("{{\n{step}{}\n}}", members.replace('\n', &format!("\n{step}")))
}

pub fn addition(text: &str, key: Key, entry: &Value) -> Option<Splice> {
    let tree = tree(text);
    let root = tree.as_ref().and_then(Node::as_object);
    let step = root.and_then(|root| root.properties.first()).map(|first| indent_at(text, first.start()));
    let step = step.filter(|step| !step.is_empty()).unwrap_or(USUAL_STEP);
    let entry = member(key.name, braces(&fields(entry, member).join(",\n"), step));
    let servers = braces(&entry, step);
    let Some(root) = root else {
        return Some(Splice::at_end(text, &braces(&member(key.section, servers), step)));
    };
    Some(match property(root, key.section).map(|section| &section.value) {
        None => first_member(text, root, &member(key.section, servers), step),
        Some(Node::Object(section)) => first_member(text, section, &entry, step),
        Some(null) => Splice { range: null.start()..null.end(), text: servers.replace('\n', &format!("\n{step}")) },
    })
}

/// A first member brings its own comma, so that no other line changes.
fn first_member(text: &str, object: &Object, member: &str, step: &str) -> Splice {
    let (inside, outer) = (object.start() + 1, indent_at(text, object.start()));
    let end_of_line = line_end(text, inside);
    let first = object.properties.first().map(Ranged::start);
    let indent = match first.filter(|first| *first > end_of_line) {
        Some(first) => indent_at(text, first).to_owned(),
        None => format!("{outer}{step}"),
    };
    let lines = format!("\n{member}{}", if first.is_some() { "," } else { "" }).replace('\n', &format!("\n{indent}"));
    match text[inside..end_of_line].trim() {
        rest if rest.is_empty() || rest.starts_with("//") => Splice::at(end_of_line, lines),
        _ => Splice::at(inside, format!("{lines}\n{}", if first.is_some() { &indent } else { outer })),
    }
}

fn comma_after(text: &str, property: &ObjectProp) -> Option<Range<usize>> {
    let mut scanner = Scanner::new(&text[property.end()..], &ScannerOptions::default());
    loop {
        match scanner.scan().ok()?? {
            Token::CommentLine(_) | Token::CommentBlock(_) => {}
            Token::Comma => return Some(property.end() + scanner.token_start()..property.end() + scanner.token_end()),
            _ => return None,
        }
    }
}

pub fn cuts(text: &str, section: &str, names: &[&str]) -> Option<Vec<Range<usize>>> {
    let tree = tree(text)?;
    let all = &property(tree.as_object()?, section)?.value.as_object()?.properties;
    let (gone, kept): (Vec<_>, Vec<_>) = all.iter().partition(|entry| names.contains(&entry.name.as_str()));
    let mut cuts = Vec::new();
    for entry in &gone {
        let comma = comma_after(text, entry);
        let end = comma.as_ref().filter(|comma| comma.start == entry.end()).map_or(entry.end(), |comma| comma.end);
        let lines = line_start(text, entry.start())..next_line(text, end);
        let is_alone = text[lines.start..entry.start()].trim().is_empty() && text[end..lines.end].trim().is_empty();
        cuts.push(if is_alone { lines } else { entry.start()..end });
        cuts.extend(comma);
    }
    if comma_after(text, all.last()?).is_none() {
        cuts.extend(kept.last().and_then(|last| comma_after(text, last)));
    }
    Some(cuts)
}
