//! Everything that differs between Linux, macOS and Windows.
//!
//! Nothing here depends on C code, so each system's half can be type-checked from any other.

pub mod desktop;
pub mod files;
pub mod keychain;
pub mod memory;
pub mod process;
pub mod programs;
pub mod sandbox;
