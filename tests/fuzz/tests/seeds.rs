//! The inputs that fuzzing starts from, among them each one that has found a fault.

use serde_json::Value;

fn replay(seeds: &str, check: fn(&[u8])) {
    for line in seeds.lines() {
        println!("{line}");
        check(serde_json::from_str::<Value>(line).expect("JSON")["input"].as_str().expect("an input").as_bytes());
    }
}

#[test]
fn framing_holds_for_its_seeds() {
    replay(include_str!("../seeds/framing.jsonl"), kitbag_fuzz::framing::check);
}

#[test]
fn masking_holds_for_its_seeds() {
    replay(include_str!("../seeds/masking.jsonl"), kitbag_fuzz::masking::check);
}

#[test]
fn paste_holds_for_its_seeds() {
    replay(include_str!("../seeds/paste.jsonl"), kitbag_fuzz::paste::check);
}
