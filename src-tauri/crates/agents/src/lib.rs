//! Runs a turn of a chat on the person's own Claude Code or Codex.
//!
//! The program keeps its login, and nothing else of the person's setup: Kitbag's gateway is its only source of tools.
//! Each turn is a new process that is handed the conversation, so that no chat is saved in the program's history.

mod claude;
mod codex;
mod environment;
mod error;
mod program;
mod reply;
mod settings;

use std::path::Path;
use std::time::Duration;

use secrecy::SecretString;
use semver::Version;

pub use error::{Error, Fault};
use reply::Reply;

/// The name under which both programs know the gateway.
const GATEWAY: &str = "kitbag";
/// What both programs put before the name of each of the gateway's tools.
const TOOL_PREFIX: &str = "mcp__kitbag__";
/// Out of the way: the gateway ends a call itself, and cards and progress reports stretch its limit.
const CALL_TIMEOUT: Duration = Duration::from_hours(24);
/// Well over the 10 seconds for which the gateway may hold its first list of tools.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    ClaudeCode,
    Codex,
}

impl Agent {
    pub const ALL: [Self; 2] = [Self::ClaudeCode, Self::Codex];

    /// The name that the person knows it by.
    pub const fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
        }
    }

    /// Whether its program is on Kitbag's `PATH`. Nothing is started.
    pub fn is_installed(self) -> bool {
        which::which(self.program()).is_ok()
    }

    /// The longest tool name that the gateway may offer it: 64, less the prefix that the program adds.
    pub const fn max_tool_name_len(self) -> usize {
        64 - TOOL_PREFIX.len()
    }

    /// An older one would ignore, without a word, settings that keep it confined.
    const fn oldest_version(self) -> Version {
        match self {
            Self::ClaudeCode => Version::new(2, 1, 280),
            Self::Codex => Version::new(0, 170, 0),
        }
    }

    const fn program(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
}

/// One message of the person's, and all that is needed to answer it.
#[derive(Debug)]
pub struct Turn<'a> {
    /// `None` leaves the choice to the program.
    pub model: Option<&'a str>,
    pub system_prompt: &'a str,
    /// The conversation so far, oldest first, already trimmed to fit.
    pub history: &'a [(Role, &'a str)],
    pub text: &'a str,
    /// How often the model may answer with tool calls.
    pub max_rounds: usize,
    /// The gateway's Streamable HTTP address. It may go on a command line, so it must hold no secret.
    pub gateway_url: &'a str,
    pub gateway_token: SecretString,
    /// A private folder of Kitbag's, made if it is missing. Each turn makes a folder of its own in it,
    /// which only a crash leaves behind.
    pub folder: &'a Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Complete,
    /// The program was stopped, because its model went on calling tools.
    OutOfRounds,
}

impl Turn<'_> {
    /// The history without its blank messages, which model APIs refuse.
    fn earlier_messages(&self) -> impl Iterator<Item = (Role, &str)> {
        self.history.iter().copied().filter(|(_, text)| !text.trim().is_empty())
    }
}

/// Answers `turn`, handing each piece of the reply to `on_text` as it comes. The pieces, joined, are the reply.
///
/// Tool calls are not reported here: they reach the gateway. Dropping the future stops the program and its children.
pub async fn run(agent: Agent, turn: &Turn<'_>, mut on_text: impl FnMut(&str) + Send) -> Result<Ending, Error> {
    answer(agent, turn, &mut Reply::new(&mut on_text)).await.map_err(|fault| Error { agent, fault })
}

async fn answer(agent: Agent, turn: &Turn<'_>, reply: &mut Reply<'_>) -> Result<Ending, Fault> {
    kitbag_os::files::create_private_dir(turn.folder)?;
    let scratch = tempfile::Builder::new().prefix("turn-").tempdir_in(turn.folder)?;
    match agent {
        Agent::ClaudeCode => claude::answer(turn, scratch.path(), reply).await,
        Agent::Codex => codex::answer(turn, scratch.path(), reply).await,
    }
}
