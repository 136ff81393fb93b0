//! Finds, reads and edits the MCP settings of other apps.
//!
//! `app` holds what differs between the apps, and `places` where each keeps its file. A [`Config`] is that file at one
//! moment: `entry` reads its servers, and `syntax` adds or removes one without touching any other byte.

mod app;
mod bridge;
mod config;
mod entry;
mod error;
mod places;
mod switches;
mod syntax;

pub use app::App;
pub use bridge::Bridge;
pub use config::{Config, Receipt};
pub use entry::{Entry, Lack, Server};
pub use error::{Error, Fault};
pub use places::{Computer, Place, System};
