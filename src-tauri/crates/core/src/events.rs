//! Tells the window what has changed, so that it never has to poll.

use serde::Serialize;
use tokio::sync::broadcast;
use utoipa::ToSchema;

use crate::{
    ids::{BotId, ConversationId, ServerId},
    runtimes::Runtime,
    signin::SignInOutcome,
    upstream::Step,
};

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// Sent first, and again after events were missed: fetch everything afresh.
    Ready,
    ServersChanged,
    BotsChanged,
    ApprovalsChanged,
    ActivityChanged,
    StatusChanged,
    /// Kitbag has been asked to quit. The stream ends once its servers have stopped.
    Quitting,
    /// A turn has begun or ended, or one of its calls has.
    ChatChanged {
        bot_id: BotId,
        conversation_id: ConversationId,
    },
    /// The next piece of the reply that is being written.
    ChatText {
        conversation_id: ConversationId,
        text: String,
    },
    ConnectProgress {
        server_id: ServerId,
        step: Step,
    },
    /// The bytes of a runtime's download so far, and of the whole if that is known.
    RuntimeProgress {
        runtime: Runtime,
        received: u64,
        total: Option<u64>,
    },
    SignIn {
        server_id: ServerId,
        outcome: SignInOutcome,
        message: String,
    },
}

#[derive(Clone)]
pub struct Events(broadcast::Sender<Event>);

impl Default for Events {
    fn default() -> Self {
        Self(broadcast::Sender::new(256))
    }
}

impl Events {
    pub(crate) fn send(&self, event: Event) {
        let _ = self.0.send(event);
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Event> {
        self.0.subscribe()
    }
}
