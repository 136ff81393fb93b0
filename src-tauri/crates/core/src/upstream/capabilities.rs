//! What a bot can do for a server, and what servers are told that it can.

use std::sync::{Arc, LazyLock};

use kitbag_mcp::{Json, Object, Outcome, RpcError};
use serde_json::json;

/// Kitbag does not route a task's later requests, so it must not invite a server to make tasks.
const TASKS: &str = "io.modelcontextprotocol/tasks";

/// Two are equal when a server could not tell them apart.
#[derive(Clone)]
pub struct Capabilities(Arc<Declared>);

struct Declared {
    by_bot: Object,
    toward_servers: Json,
}

impl Capabilities {
    pub fn of(by_bot: Object) -> Self {
        // Whatever the bot cannot put to the person, the window can.
        let mut told = Object::new().with("elicitation", json!({ "form": {}, "url": {} }));
        for name in ["sampling", "roots", "extensions", "experimental"] {
            let Some(mut features) = by_bot.object(name) else { continue };
            features.remove(TASKS);
            if !features.is_empty() || matches!(name, "sampling" | "roots") {
                told.set(name, features);
            }
        }
        Self(Arc::new(Declared { by_bot, toward_servers: told.into() }))
    }

    pub fn all() -> Self {
        Self::of(Object::new().with("sampling", Json::EMPTY_OBJECT).with("roots", Json::EMPTY_OBJECT))
    }

    pub fn toward_servers(&self) -> &Json {
        &self.0.toward_servers
    }

    pub fn can_answer(&self, method: &str, params: &Object) -> bool {
        let declared = |name| self.0.by_bot.object(name);
        match method {
            "sampling/createMessage" => declared("sampling").is_some(),
            "roots/list" => declared("roots").is_some(),
            "elicitation/create" => declared("elicitation").is_some_and(|modes| match params.text("mode").as_deref() {
                Some("url") => modes.get("url").is_some(),
                // Before there were modes, there were only forms.
                _ => modes.get("form").is_some() || modes.get("url").is_none(),
            }),
            _ => false,
        }
    }
}

/// The answer when there is nobody to ask.
pub fn answer_alone(method: &str) -> Outcome {
    match method {
        "ping" => Ok(Object::new()),
        "roots/list" => Ok(Object::new().with("roots", json!([]))),
        "elicitation/create" => Ok(Object::new().with("action", "cancel")),
        _ => Err(RpcError::method_not_found(method)),
    }
}

impl Default for Capabilities {
    fn default() -> Self {
        static NONE: LazyLock<Capabilities> = LazyLock::new(|| Capabilities::of(Object::new()));
        NONE.clone()
    }
}

impl PartialEq for Capabilities {
    fn eq(&self, other: &Self) -> bool {
        self.toward_servers() == other.toward_servers()
    }
}

impl Eq for Capabilities {}

impl std::hash::Hash for Capabilities {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.toward_servers().hash(state);
    }
}
