//! Private copies of Node and uv, and the packages that `npx` and `uvx` would run.
//!
//! This crate starts no program. It says what to run and reads the outcome, and its caller runs it in a sandbox.

mod download;
pub mod kept;
pub mod npm;
mod request;
mod runtime;
mod shelf;
pub mod uv;

pub use download::{DownloadError, Release};
pub use request::Request;
pub use runtime::Runtime;
pub use semver::Version;
pub use shelf::{Contents, Installation, Record, Shelf};

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is valid")
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn words<const COUNT: usize>(words: [&str; COUNT]) -> Vec<String> {
    words.map(String::from).into()
}
