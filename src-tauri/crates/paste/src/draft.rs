//! What a paste becomes: how to reach a server, and what the person must fill in first.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A server found in pasted text, with its values as they were typed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Draft {
    /// A valid server name, unique within one answer.
    pub name: String,
    /// The name as the text stated it, or one taken from the package or host.
    pub title: String,
    #[serde(flatten)]
    pub launch: Launch,
    #[serde(flatten)]
    pub options: Options,
    /// What the person must fill in.
    pub inputs: Vec<Input>,
}

/// What an entry says besides its command or address. Each is left out unless the text has it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = DraftOptions)]
pub struct Options {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub timeout_secs: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub shared: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub access: Option<Limits>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub asks_for: Option<AskedAccess>,
}

/// How the text narrows the sandbox.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Limits {
    pub network: bool,
}

/// How the text would widen the sandbox. Adding the draft grants none of it: the person has to choose each.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AskedAccess {
    /// A folder to run in, which it could then read and change.
    #[schema(required)]
    pub cwd: Option<String>,
    pub folders: Vec<String>,
    pub full: bool,
}

/// How to start or reach a server.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Launch {
    pub transport: TransportKind,
    pub command: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: IndexMap<String, String>,
    pub url: Option<String>,
    #[serde(default)]
    pub headers: IndexMap<String, String>,
}

/// Whether a server runs on this computer or online.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum TransportKind {
    #[default]
    Stdio,
    Http,
}

/// One thing for the person to fill in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Input {
    /// What to call it in a form, such as "Brave API key".
    pub label: String,
    pub kind: InputKind,
    pub description: Option<String>,
    /// The text that stands in for it now. Empty where the paste left a blank.
    pub placeholder: String,
    pub required: bool,
    /// Everywhere the answer goes.
    pub places: Vec<Place>,
}

/// Which control suits an input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    Secret,
    Folder,
    File,
    Text,
}

/// Where a placeholder stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Place {
    pub field: LaunchField,
    /// The placeholder's offset in that field, in bytes of UTF-8.
    pub start: usize,
}

/// One value of a server's launch.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(tag = "in", rename_all = "lowercase")]
pub enum LaunchField {
    Command,
    Arg { index: usize },
    Env { name: String },
    Url,
    Header { name: String },
}

impl Launch {
    pub(crate) fn local(command: String, args: Vec<String>) -> Self {
        Self { command: Some(command), args, ..Self::default() }
    }

    pub(crate) fn remote(url: String) -> Self {
        Self { transport: TransportKind::Http, url: Some(url), ..Self::default() }
    }

    pub fn value_mut(&mut self, field: &LaunchField) -> Option<&mut String> {
        match field {
            LaunchField::Command => self.command.as_mut(),
            LaunchField::Arg { index } => self.args.get_mut(*index),
            LaunchField::Env { name } => self.env.get_mut(name),
            LaunchField::Url => self.url.as_mut(),
            LaunchField::Header { name } => self.headers.get_mut(name),
        }
    }
}
