//! Kitbag's own reading of JSON agrees with serde_json's.

use kitbag_mcp::{Json, Object};
use serde::de::IgnoredAny;
use serde_json::Value;

pub fn is_valid(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// `None` also for valid JSON that a `Value` cannot hold: half a surrogate pair, a huge number, deep nesting.
pub fn value_of(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok()
}

pub fn object_as_value(object: &Object) -> Option<Value> {
    value_of(Json::from(object.clone()).as_str())
}

pub fn check(text: &str) {
    let parsed = Json::parse(text);
    assert_eq!(parsed.is_ok(), is_valid(text));
    let Ok(json) = parsed else { return };
    check_opens(&json);

    let all_text = json.rewrite_scalars(|text| Some(format!("{text}!"))).unwrap_or_else(|| json.clone());
    assert!(is_valid(all_text.as_str()));
    let Some(value) = value_of(text) else { return };
    check_parts(&json, &value);
    assert!(value_of(all_text.as_str()).is_some_and(|value| !holds_number(&value)));
    let rewritten = json.rewrite_scalars(mark).unwrap_or(json);
    assert_eq!(value_of(rewritten.as_str()), Some(marked(value)));
}

/// What opens nothing would be passed on unread, so this holds even where serde_json gives up.
fn check_opens(json: &Json) {
    let first = json.as_str().chars().next();
    assert_eq!(json.object().is_some(), first == Some('{'));
    assert_eq!(json.items().is_some(), first == Some('['));
    assert_eq!(json.text().is_some(), first == Some('"'));
}

fn check_parts(json: &Json, value: &Value) {
    assert_eq!(json.text().as_deref(), value.as_str());
    match value {
        Value::String(text) => {
            let start = json.text_start(3).expect("a string");
            assert!(text.starts_with(&start) && start.chars().take(3).eq(text.chars().take(3)));
        }
        Value::Array(values) => {
            let items = json.items().expect("an array");
            assert_eq!(items.len(), values.len());
            items.iter().zip(values).for_each(|(item, value)| check_parts(item, value));
        }
        Value::Object(members) => {
            let object = json.object().expect("an object");
            assert_eq!(object_as_value(&object).as_ref(), Some(value));
            members.iter().for_each(|(key, value)| check_parts(object.get(key).expect("a member"), value));
        }
        _ => assert_eq!(value_of(json.as_str()).as_ref(), Some(value)),
    }
}

/// Changes every text that could not be a number.
fn mark(text: &str) -> Option<String> {
    text.parse::<f64>().is_err().then(|| format!("{text}\"\n"))
}

fn marked(value: Value) -> Value {
    let marked_text = |text: String| mark(&text).unwrap_or(text);
    match value {
        Value::String(text) => marked_text(text).into(),
        Value::Array(values) => values.into_iter().map(marked).collect(),
        Value::Object(members) => members.into_iter().map(|(key, value)| (marked_text(key), marked(value))).collect(),
        other => other,
    }
}

fn holds_number(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().any(holds_number),
        Value::Object(members) => members.values().any(holds_number),
        other => other.is_number(),
    }
}
