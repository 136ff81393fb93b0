//! Any text gives servers that are well formed and can be filled in, or a refusal with a next step.

use std::collections::HashSet;

use kitbag_paste::{Draft, TransportKind, fill, is_valid_name, parse};

pub fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    match parse(text) {
        Ok(drafts) => {
            let names: HashSet<_> = drafts.iter().map(|draft| &draft.name).collect();
            assert!(!drafts.is_empty() && names.len() == drafts.len());
            drafts.into_iter().for_each(check_draft);
        }
        Err(refusal) => assert!(refusal.message.ends_with('.') && !refusal.hints.is_empty()),
    }
}

fn check_draft(Draft { name, title, mut launch, inputs, .. }: Draft) {
    assert!(is_valid_name(&name), "{name:?}");
    assert!(!title.trim().is_empty());
    let (wanted, other) = match launch.transport {
        TransportKind::Stdio => (&launch.command, &launch.url),
        TransportKind::Http => (&launch.url, &launch.command),
    };
    assert!(wanted.as_ref().is_some_and(|start| !start.trim().is_empty()) && other.is_none(), "{launch:?}");
    assert!(inputs.iter().all(|input| !input.label.trim().is_empty() && !input.places.is_empty()), "{inputs:?}");

    let answers: Vec<_> = inputs.into_iter().zip(0..).map(|(input, n)| (input, format!("answer{n}given"))).collect();
    let count = |answer: &str, launch: &_| serde_json::json!(launch).to_string().matches(answer).count();
    let unfilled = launch.clone();
    assert_eq!(fill(&mut launch, &answers), Ok(()), "{unfilled:?} {answers:?}");
    for (input, answer) in &answers {
        assert_eq!(count(answer, &launch), count(answer, &unfilled) + input.places.len(), "{launch:?} {input:?}");
    }
}
