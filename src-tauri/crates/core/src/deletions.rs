//! Deletions that can still be undone. They are kept here, because the window that asked for one may close first.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::Deserialize;
use tokio::time::{Instant, sleep_until};
use utoipa::ToSchema;

use crate::{
    Kind, Kitbag, Problem, Result,
    ids::{BotId, ConversationId, ServerId},
};

/// A little over the ten seconds for which a page offers Undo, so that a click in the last of them still counts.
const WAIT: Duration = Duration::from_secs(12);

#[derive(Clone, PartialEq, Eq, Hash, Deserialize, ToSchema)]
#[serde(tag = "from", content = "id", rename_all = "lowercase")]
pub enum Deletion {
    Servers(ServerId),
    Bots(BotId),
    Conversations(ConversationId),
}

/// When each is due.
#[derive(Default)]
pub(crate) struct Deletions(Mutex<HashMap<Deletion, Instant>>);

impl Kitbag {
    pub fn delete_soon(self: &Arc<Self>, deletion: Deletion) {
        let due = Instant::now() + WAIT;
        self.deletions.0.lock().insert(deletion.clone(), due);
        let kitbag = Arc::downgrade(self);
        self.runtime.spawn(async move {
            sleep_until(due).await;
            // One that was undone and asked for again is due later.
            let is_due = |kitbag: &Arc<Self>| kitbag.deletions.0.lock().get(&deletion) == Some(&due);
            if let Some(kitbag) = kitbag.upgrade().filter(is_due) {
                // Nobody is there to be told of a failure, and what was not deleted is still listed.
                let _ = kitbag.blocking(move |kitbag| kitbag.finish_deletion(&deletion)).await;
            }
        });
    }

    pub fn undo_deletion(&self, deletion: &Deletion) -> Result<()> {
        let waiting = self.deletions.0.lock().remove(deletion);
        waiting.map(drop).ok_or_else(|| Problem::new(Kind::NotFound, "not_found", "It is too late to undo that."))
    }

    /// Does nothing for a deletion that no longer waits.
    pub fn finish_deletion(&self, deletion: &Deletion) -> Result<()> {
        if self.deletions.0.lock().remove(deletion).is_none() {
            return Ok(());
        }
        match deletion {
            Deletion::Servers(id) => self.remove_server(id),
            Deletion::Bots(id) => self.remove_bot(id),
            Deletion::Conversations(id) => self.remove_conversation(id),
        }
    }

    /// For quitting, which is not an Undo, and for a change that could otherwise build on what is about to go.
    pub(crate) fn finish_deletions(&self) {
        let waiting: Vec<_> = self.deletions.0.lock().keys().cloned().collect();
        for deletion in &waiting {
            let _ = self.finish_deletion(deletion);
        }
    }
}
