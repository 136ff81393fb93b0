//! Login items in the registry.

use std::{io, iter::once};

use windows_registry::CURRENT_USER;

const RUN: &str = r"Software\Microsoft\Windows\CurrentVersion\Run";
/// Where Task Manager keeps its switch for each entry. An odd first byte means off.
const SWITCHES: &str = r"Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run";

pub fn is_on(name: &str) -> bool {
    let switch = CURRENT_USER.open(SWITCHES).and_then(|key| key.get_bytes(name));
    let is_switched_off = switch.is_ok_and(|bytes| bytes.first().is_some_and(|state| state % 2 == 1));
    !is_switched_off && CURRENT_USER.open(RUN).and_then(|key| key.get_type(name)).is_ok()
}

pub fn turn_on(name: &str, program: &str, args: &[&str]) -> io::Result<()> {
    let command: Vec<String> = once(&program).chain(args).map(|word| argument(word)).collect();
    // There is a switch only if the person has used it.
    let _ = CURRENT_USER.create(SWITCHES).and_then(|key| key.remove_value(name));
    CURRENT_USER.create(RUN).and_then(|key| key.set_string(name, command.join(" "))).map_err(io::Error::other)
}

pub fn turn_off(name: &str) -> io::Result<()> {
    CURRENT_USER.create(RUN).and_then(|key| key.remove_value(name)).map_err(io::Error::other)
}

/// A path holds no quotes. Backslashes at its end are doubled, or the last would escape the closing one.
fn argument(word: &str) -> String {
    let ending = &word[word.trim_end_matches('\\').len()..];
    format!("\"{word}{ending}\"")
}
