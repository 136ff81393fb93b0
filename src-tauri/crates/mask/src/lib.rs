//! Recognises credentials, and masks known secrets in every form that a program may print them. It does no I/O.

pub mod credentials;
pub mod encodings;
mod looks;
mod mask;
mod search;

pub use mask::{Known, Mask};

/// What stands in for a secret.
pub const MASK: &str = "********";
