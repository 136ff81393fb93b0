//! What must hold of Kitbag's own parsers for any input. Each `check` panics where it does not.

pub mod framing;
mod json;
pub mod masking;
pub mod paste;
