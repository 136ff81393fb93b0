//! No secret is left in any encoding, and nothing else is changed. An input is a secret, a line feed and a text.

use base64::{Engine, prelude::BASE64_STANDARD};
use kitbag_mask::{Known, MASK, Mask, credentials};
use kitbag_mcp::Json;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

/// What RFC 3986 has an encoder escape.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn check(input: &[u8]) {
    let Some((secret, text)) = str::from_utf8(input).ok().and_then(|input| input.split_once('\n')) else { return };
    check_recognition(None, text);
    check_recognition(Some(secret), text);

    let secret = secret.trim();
    // Asterisks are what a mask is made of, so they could not be told from one.
    if secret.is_empty() || input.contains(&b'*') {
        return;
    }
    let known = [Known { value: secret.into(), is_credential: true }];
    let (records, results) = (Mask::for_records(&known), Mask::for_results(&known));
    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let quoted = json!(secret).to_string();
    for form in [secret, &quoted[1..quoted.len() - 1], &utf8_percent_encode(secret, RESERVED).to_string()] {
        check_hidden(&records, form, &format!("{before}{form}{after}"));
    }
    check_rest_is_kept(text, &results.text(text));
    assert!(results.text(&format!("{before}://me:{secret}@{after}")).contains(MASK));
    if secret.chars().count() >= 12 {
        let holding = format!("{before}{secret}{after}");
        check_hidden(&results, secret, &holding);
        check_binary(&results, secret, &holding);
    }
}

fn check_recognition(name: Option<&str>, text: &str) {
    let found = credentials::find(name, text);
    assert!(found.iter().all(|range| text.get(range.clone()).is_some_and(|part| !part.is_empty())));
    assert!(found.is_sorted_by(|first, second| first.end <= second.start));
}

fn check_hidden(mask: &Mask, form: &str, text: &str) {
    let masked = mask.text(text);
    assert!(!masked.contains(form), "{form:?} is left in {masked:?}");
    check_rest_is_kept(text, &masked);
    assert_eq!(within_json(mask, "text", text), masked, "the quick look at JSON missed a secret");
}

fn check_rest_is_kept(text: &str, masked: &str) {
    let pieces: Vec<&str> = masked.split(MASK).collect();
    assert!(text.starts_with(pieces[0]) && text.ends_with(pieces[pieces.len() - 1]));
    let rest = pieces.iter().try_fold(text, |rest, piece| Some(rest.split_once(piece)?.1));
    assert!(rest.is_some(), "{text:?} became {masked:?}");
}

/// A picture or a file that held the secret can still be decoded, and keeps its length.
fn check_binary(mask: &Mask, secret: &str, contents: &str) {
    let masked = within_json(mask, "data", &BASE64_STANDARD.encode(contents));
    let decoded = BASE64_STANDARD.decode(&masked).unwrap_or_else(|error| panic!("{masked}: {error}"));
    assert_eq!(decoded.len(), contents.len());
    assert!(!String::from_utf8_lossy(&decoded).contains(secret));
}

/// Masks `text` as a call's result is masked, and reads it back with another parser.
fn within_json(mask: &Mask, key: &str, text: &str) -> String {
    let json = Json::of(text);
    let masked = mask.scalars(key, json.as_str()).and_then(|rewrite| json.rewrite_scalars(rewrite));
    match serde_json::from_str(masked.unwrap_or(json).as_str()) {
        Ok(Value::String(text)) => text,
        other => panic!("masking spoiled the JSON: {other:?}"),
    }
}
