//! What a card asks, and how it is answered.

use kitbag_mcp::Json;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ServerChange, ToolChange};
use crate::{
    activity::Field,
    bots::Bot,
    ids::{BotId, CardId, ConversationId, ServerId},
    servers::Server,
};

#[derive(Clone, Serialize, ToSchema)]
pub struct Card {
    pub id: CardId,
    pub bot_id: BotId,
    pub bot_name: String,
    /// The chat that it was raised in.
    #[schema(required)]
    pub conversation_id: Option<ConversationId>,
    pub server_id: ServerId,
    pub server: String,
    pub server_title: String,
    pub created_at: i64,
    pub expires_at: i64,
    #[serde(flatten)]
    pub question: Question,
}

#[derive(Clone, Serialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Question {
    /// May this call run?
    ToolCall {
        name: String,
        tool: String,
        description: String,
        #[schema(value_type = Object)]
        arguments: Json,
        fields: Vec<Field>,
        reason: Reason,
    },
    /// May the bot make this change to the servers?
    ServerChange { change: ServerChange },
    /// A server that the bot thinks would help. Nothing waits for the answer.
    Suggestion {
        change: ServerChange,
        registry_name: String,
        version: String,
        description: String,
        /// The bot's own words.
        reason: String,
    },
    /// May this entry of a project's file run? Nothing waits for the answer, which holds for every bot.
    ProjectTrust {
        change: ServerChange,
        /// The project's folder.
        project: String,
        source: String,
        /// The folder that the entry asks to run in.
        #[schema(required)]
        cwd: Option<String>,
    },
    /// May bots have these tools, which are new or not as they were pinned? Nothing waits for the answer.
    ToolChange { tools: Vec<ToolChange> },
    /// A server's question that the bot cannot put to the person itself: a form, or a page to visit.
    Elicitation {
        message: String,
        #[schema(required, value_type = Option<Object>)]
        schema: Option<Json>,
        #[schema(required)]
        url: Option<String>,
    },
}

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    AlwaysAsk,
    Risky,
    /// The arguments hold `********`, which may be about to be written over a real secret.
    HoldsMask,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    AllowOnce,
    AlwaysAllow,
    Deny,
}

#[derive(Deserialize, ToSchema)]
pub struct Verdict {
    pub decision: Decision,
    /// With `deny`: words that reach the bot.
    pub message: Option<String>,
    /// With `allow_once` on an `elicitation`: the form's values.
    #[schema(value_type = Option<Object>)]
    pub content: Option<Json>,
    /// With `allow_once` on a `server_change` or a `suggestion`: a value for each of its inputs, in order.
    #[serde(default)]
    pub values: Vec<String>,
}

impl Question {
    /// The title and body of the desktop's notification.
    pub(super) fn notification(&self, bot: &Bot, server: &Server) -> (String, String) {
        match self {
            Self::ToolChange { .. } => {
                (format!("{} has changed its tools", server.title()), "Bots get them only if you approve.".to_owned())
            }
            Self::ToolCall { tool, .. } => (
                format!("{} needs your approval", bot.name),
                format!("It wants to use {tool} from {}.", server.title()),
            ),
            Self::ServerChange { change } => (
                format!("{} needs your approval", bot.name),
                format!("It wants to change your abilities: {}.", change.name),
            ),
            Self::Suggestion { change, .. } => {
                (format!("{} has a suggestion", bot.name), format!("It could use {}.", change.title))
            }
            Self::ProjectTrust { change, .. } => {
                ("A project brings an ability".to_owned(), format!("{} runs only if you approve it.", change.name))
            }
            Self::Elicitation { .. } => {
                (format!("{} has a question", server.title()), format!("{} is waiting for your answer.", bot.name))
            }
        }
    }
}
