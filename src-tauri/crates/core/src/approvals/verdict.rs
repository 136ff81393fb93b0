//! Acts on the person's answer to a card.

use std::sync::Arc;

use super::{Card, Decision, Operation, Question, Verdict, cards::Waiting};
use crate::{Kitbag, Problem, Result, ids::CardId};

impl Kitbag {
    /// Oldest first.
    pub fn list_cards(&self) -> Vec<Card> {
        // A hand edit may raise one, or make one moot.
        self.servers();
        self.cards.list()
    }

    /// A card stays if its answer is refused. For a suggestion, this returns when the server has been tested.
    pub async fn resolve_card(self: &Arc<Self>, id: CardId, verdict: Verdict) -> Result<()> {
        let (waiting, verdict) =
            self.blocking(move |kitbag| kitbag.accept(&id, &verdict).map(|waiting| (waiting, verdict))).await?;
        match waiting.card.question {
            Question::ProjectTrust { .. } | Question::ToolChange { .. } => Ok(()),
            Question::Suggestion { .. } if verdict.decision == Decision::Deny => Ok(()),
            Question::Suggestion { change, .. } => {
                // Its own task, so that a server that fails is taken away even if the person has left.
                let installing = self.clone().install_suggestion(waiting.card.bot_id, change.form(&verdict.values));
                self.runtime.spawn(installing).await.unwrap_or_else(|_| Err(self.cards.gone(&waiting.card.id)))
            }
            _ => waiting.verdict.send(verdict).map_err(|_| self.cards.gone(&waiting.card.id)),
        }
    }

    fn accept(&self, id: &CardId, verdict: &Verdict) -> Result<Waiting> {
        self.servers();
        let (card, server) = self.cards.find(id)?;
        match (&card.question, verdict.decision) {
            (Question::ToolCall { tool, .. }, Decision::AlwaysAllow) => {
                self.grant_approval(&card.bot_id, &card.server_id, tool, "")?;
            }
            (_, Decision::AlwaysAllow) => return Err(Problem::invalid("Only a tool call can be allowed always.")),
            (Question::ProjectTrust { .. }, decision) => self.judge_server(&server, decision == Decision::AllowOnce)?,
            (Question::ToolChange { tools }, decision) => {
                let waiting = self.cards.take(id).ok_or_else(|| self.cards.gone(id))?;
                self.judge_tools(&server, tools, decision == Decision::AllowOnce)?;
                self.ask_about_tools(&server, None, false);
                return Ok(waiting);
            }
            (Question::ServerChange { change } | Question::Suggestion { change, .. }, Decision::AllowOnce)
                if change.operation == Operation::Add =>
            {
                self.check_form(change.form(&verdict.values))?;
            }
            _ => {}
        }
        self.cards.take(id).ok_or_else(|| self.cards.gone(id))
    }
}
