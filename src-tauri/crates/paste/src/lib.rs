//! Turns pasted text into server drafts, with no I/O.
//!
//! [`parse`] repairs what copying damaged (`text`), finds every mention of a server (`scan`, over `config`, `shell`
//! and `link`), keeps each server once (`pick`), and lists what the person must fill in (`inputs`). [`fill`] puts
//! their answers in.

/// A regular expression that is compiled once.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is a constant"));
        &*REGEX
    }};
}

mod address;
mod config;
mod draft;
mod fill;
mod github;
mod inputs;
mod install_step;
mod link;
mod markdown;
mod mention;
mod name;
mod pick;
mod program;
mod refusal;
mod scan;
mod shell;
mod stdio;
mod text;
mod words;
mod wrappers;

pub use draft::{AskedAccess, Draft, Input, InputKind, Launch, LaunchField, Limits, Options, Place, TransportKind};
pub use fill::fill;
pub use github::{Repository, github_repository};
pub use name::{is_valid_name, slug, title_from_path};
pub use refusal::Refusal;
pub use stdio::{over_stdio, without_port};

use refusal::Reason;

/// The most text that [`parse`] reads.
pub const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 128;
const MAX_SERVERS: usize = 1000;
const MAX_PLACEHOLDERS: usize = 200;

/// Finds the servers in pasted text. An answer holds at least one.
pub fn parse(text: &str) -> Result<Vec<Draft>, Refusal> {
    if text.len() > MAX_BYTES {
        return Err(Reason::TooLong.into());
    }
    if github_repository(text).is_some() {
        return Err(Reason::Repository.into());
    }
    let findings = scan::scan(&text::repair(text))?;
    Ok(pick::drafts(findings)?)
}

/// Reads one entry of any client's settings, whose file has been parsed already. Placeholders stay as they are.
pub fn read_entry(entry: &serde_json::Value) -> Option<Launch> {
    config::entries::launch(&entry.into()).map(wrappers::simplify)
}
