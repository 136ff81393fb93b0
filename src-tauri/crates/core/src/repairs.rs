//! The next step after a failure, as data that a screen turns into a button.

mod browser;

pub(crate) use browser::{absent_browser, missing_browser};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Repair {
    /// Ask for these values, and store them in `env` or, for an online service, in `headers`.
    EnterSettings { names: Vec<String> },
    /// Ask for a folder or file to take the place of `missing` among the arguments.
    ChoosePath { missing: String, is_folder: bool },
    /// Ask for a value to go at the end of the arguments.
    AddArgument { label: String },
    /// Change the server's `command` and `args` to these. Secrets in them are masked.
    UseCommand { command: String, args: Vec<String> },
    /// Change the server's `url` to this one, which answered. Secrets in it are masked.
    UseAddress { url: String },
    /// Add this to the server's `access.folders`.
    AllowFolder { folder: String },
    /// Set the server's `access.network`.
    AllowNetwork,
    /// Set the server's `access.full`.
    GiveFullAccess,
    /// Search the MCP Registry for these words.
    Search { words: String },
    /// `POST /api/mcp/servers/{id}/browser`.
    GetBrowser,
    /// `POST /api/runtimes/{runtime}/install`.
    InstallRuntime { runtime: crate::runtimes::Runtime },
    /// Open the page where a program that it needs can be had.
    Download { program: String, url: String },
    /// Change the server's `timeout_secs` to this.
    WaitLonger { timeout_secs: u32 },
}
