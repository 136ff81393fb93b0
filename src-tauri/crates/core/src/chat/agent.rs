//! A turn on an agent CLI. It runs its own loop, and reaches the gateway with a token that lasts for this turn.

use std::sync::Arc;

use kitbag_agents::{Agent, Role};
use kitbag_models::Message;

use super::{Ending, LiveTurn, rounds::MAX_ROUNDS};
use crate::{Kitbag, Problem, Result, gateway::Scope};

/// About 60,000 tokens, which leaves most of the smallest context for tools and their results.
const HISTORY_BYTES: usize = 240_000;

/// The newest of what was said, starting with a message of the person's.
fn history(messages: &[Message]) -> Vec<(Role, &str)> {
    let said = messages.iter().rev().filter_map(|message| match message {
        Message::User { text } => Some((Role::User, text.as_str())),
        Message::Assistant(assistant) => Some((Role::Assistant, assistant.text.as_str())),
        Message::ToolResult(_) => None,
    });
    let mut bytes = 0;
    let newest: Vec<_> = said
        .take_while(|(_, text)| {
            bytes += text.len();
            bytes <= HISTORY_BYTES
        })
        .collect();
    newest.into_iter().rev().skip_while(|(role, _)| *role != Role::User).collect()
}

impl Kitbag {
    pub(super) async fn run_agent(
        self: &Arc<Self>,
        turn: &Arc<LiveTurn>,
        scope: Scope,
        agent: Agent,
        model: Option<&str>,
    ) -> Result<Ending> {
        let live = turn.clone();
        let messages = self.blocking(move |kitbag| kitbag.earlier_messages(&live)).await?;
        let port = *self.port.get().ok_or_else(|| Problem::not_found("gateway"))?;
        let (_, system_prompt) = self.briefing(&scope).await?;
        let text = turn.progress.lock().turn.text.clone();
        let request = kitbag_agents::Turn {
            model,
            system_prompt: &system_prompt,
            history: &history(&messages),
            text: &text,
            max_rounds: MAX_ROUNDS,
            gateway_url: &crate::gateway::url(port),
            gateway_token: self.gateway.issue_pass(scope),
            folder: &self.home.agents_folder(),
        };
        Ok(match kitbag_agents::run(agent, &request, |text| turn.add_text(text)).await? {
            kitbag_agents::Ending::Complete => Ending::Complete,
            kitbag_agents::Ending::OutOfRounds => turn.run_out_of_rounds(),
        })
    }
}
