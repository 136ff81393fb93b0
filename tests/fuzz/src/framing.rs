//! Bytes are cut into the same lines however they arrive, and a message is passed on with the meaning that it had.

use futures_util::FutureExt;
use kitbag_mcp::{Lines, MAX_DEPTH, Message, Packet, ParseError};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use crate::json::{self, is_valid, object_as_value, value_of};

pub fn check(input: &[u8]) {
    check_lines(input);
    let text = String::from_utf8_lossy(input);
    // serde_json gives this key a meaning of its own.
    if text.contains("$serde_json") {
        return;
    }
    json::check(&text);
    check_packet(input, text.trim_start_matches('\u{feff}').trim_ascii());
    check_depth(&text);
}

fn check_lines(input: &[u8]) {
    let (first, rest) = input.split_at(input.first().map_or(0, |cut| usize::from(*cut) % input.len()));
    let (second, third) = rest.split_at(rest.len() / 2);
    let mut lines = Lines::new(first.chain(second).chain(third));
    let read: Vec<_> = std::iter::from_fn(|| lines.next().now_or_never()?.ok()).collect();
    let expected = input.split_inclusive(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\n").unwrap_or(line));
    assert_eq!(read, expected.collect::<Vec<_>>());
}

fn check_packet(input: &[u8], text: &str) {
    let packet = Packet::parse(input.to_vec().into());
    assert_eq!(matches!(packet, Err(ParseError::NotJson)), !is_valid(text));
    let value = value_of(text);
    match packet {
        Ok(Packet::One(message)) => check_message(Ok(message), value.as_ref()),
        Ok(Packet::Batch(members)) => {
            assert!(value.iter().all(|batch| batch.as_array().map(Vec::len) == Some(members.len())));
            for (index, member) in members.into_iter().enumerate() {
                check_message(member, value.as_ref().map(|batch| &batch[index]));
            }
        }
        Err(error) => check_message(Err(error), value.as_ref()),
    }
}

fn parse_one(line: &[u8]) -> Result<Message, ParseError> {
    match Packet::parse(line.to_vec().into())? {
        Packet::One(message) => Ok(message),
        Packet::Batch(_) => panic!("one message became a batch"),
    }
}

fn check_message(parsed: Result<Message, ParseError>, value: Option<&Value>) {
    let message = match parsed {
        Ok(message) => message,
        Err(error) => {
            // Written afresh, because a repeated key is a fair reason to refuse what serde_json takes.
            assert!(
                value
                    .filter(|value| is_well_formed(value))
                    .is_none_or(|value| parse_one(value.to_string().as_bytes()).is_ok())
            );
            return check_message(Ok(Message::Response(error.into_response())), None);
        }
    };
    let (line, id, method, member, payload) = match &message {
        Message::Request(request) => {
            (request.to_line(), Some(&request.id), Some(&request.method), "params", &request.params)
        }
        Message::Notification(notice) => (notice.to_line(), None, Some(&notice.method), "params", &notice.params),
        Message::Response(response) => match &response.outcome {
            Ok(result) => (response.to_line(), Some(&response.id), None, "result", result),
            Err(error) => (response.to_line(), Some(&response.id), None, "error", &error.0),
        },
    };
    assert_eq!(line.iter().position(|byte| b"\r\n".contains(byte)), Some(line.len() - 1));
    assert!(str::from_utf8(&line).is_ok_and(is_valid));
    assert_eq!(parse_one(&line).ok().as_ref(), Some(&message));

    let Some(value) = value else { return };
    assert_eq!(id.and_then(|id| value_of(id.as_str())).unwrap_or_default(), value["id"]);
    assert_eq!(json!(method), value["method"]);
    let sent = if value[member].is_null() { &json!({}) } else { &value[member] };
    assert_eq!(object_as_value(payload).as_ref(), Some(sent));
}

fn is_well_formed(value: &Value) -> bool {
    let has_id = value["id"].is_string() || value["id"].is_number();
    let has_only =
        |keys: &[&str]| value.as_object().is_some_and(|members| members.keys().all(|key| keys.contains(&&**key)));
    let is_call = value["method"].is_string() && value.get("params").is_none_or(Value::is_object);
    is_call && (has_id || value.get("id").is_none()) && has_only(&["jsonrpc", "id", "method", "params"])
        || has_id && ["result", "error"].iter().any(|key| value[key].is_object() && has_only(&["jsonrpc", "id", key]))
}

/// No text within a string moves the limit on nesting.
fn check_depth(text: &str) {
    for depth in [MAX_DEPTH, MAX_DEPTH + 1] {
        let (open, close, text) = ("[".repeat(depth - 2), "]".repeat(depth - 2), json!(text));
        let line = format!(r#"{{"id":1,"method":"m","params":{{{text}:{open}{text}{close}}}}}"#);
        let refusal = parse_one(line.as_bytes()).err().map(|error| matches!(error, ParseError::TooDeep { .. }));
        assert_eq!(refusal, (depth > MAX_DEPTH).then_some(true));
    }
}
