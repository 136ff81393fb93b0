//! The card that asks whether a project's entry may run.

use std::sync::Arc;

use super::{Question, ServerChange};
use crate::{
    Kitbag, Problem, Result,
    bots::Bot,
    ids::{ConversationId, ServerId},
    project::Project,
    servers::{Server, Snapshot, Trust},
};

/// More are raised as these are answered.
const MAX_CARDS_PER_PROJECT: usize = 20;

impl Kitbag {
    /// Raises a card for each of the project's entries that the person has not yet judged.
    pub(crate) fn ask_for_trust(
        &self,
        servers: &Snapshot,
        bot: &Bot,
        conversation: Option<&ConversationId>,
        project: Option<&Project>,
    ) {
        let unasked = servers.untrusted(project).filter(|server| server.trust == Trust::Unasked);
        unasked.take(MAX_CARDS_PER_PROJECT).for_each(|server| self.raise_trust_card(bot, conversation, server));
    }

    fn raise_trust_card(&self, bot: &Bot, conversation: Option<&ConversationId>, server: &Arc<Server>) {
        let Some(project) = &server.project else { return };
        let is_trust = |question: &Question| matches!(question, Question::ProjectTrust { .. });
        self.cards.post_unless(is_trust, bot, conversation, server, || Question::ProjectTrust {
            change: ServerChange::as_written(server, &self.home),
            project: project.as_str().to_owned(),
            source: project.config_file().display().to_string(),
            cwd: server.definition.transport.cwd().map(String::from),
        });
    }

    /// Raises the card for an untrusted entry, or for a server's changed tools, also after a no.
    pub fn review_server(&self, id: &ServerId) -> Result<()> {
        let (server, bots) = (self.servers().get(id)?.clone(), self.bots.current());
        if server.trust == Trust::Given && self.held_tools(&server).is_empty() || !server.definition.enabled {
            return Err(Problem::invalid(format!("{} is not waiting for your approval.", server.title())));
        }
        // The verdict holds for every bot, so it does not matter much in whose name it is asked.
        let bot = bots
            .all()
            .find(|bot| bot.project == server.project && bot.has_ticked(&server))
            .or(bots.all().find(|bot| bot.has_ticked(&server)))
            .or(bots.all().next());
        let bot =
            bot.ok_or_else(|| Problem::invalid("There is no bot yet that could use it.").hint("Make one under Bots."))?;
        match server.trust {
            Trust::Given => self.ask_about_tools(&server, Some(bot), true),
            _ => self.raise_trust_card(bot, None, &server),
        }
        Ok(())
    }
}
