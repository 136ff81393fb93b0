//! The tools that search the registry and suggest what they find, and the click that installs a suggestion.

use std::sync::Arc;

use kitbag_paste::Draft;
use serde::Deserialize;
use serde_json::json;

use crate::{
    Kitbag, Problem, Result,
    approvals::{Card, Question, ServerChange},
    bots::Bot,
    gateway::Caller,
    ids::BotId,
    servers::{Server, ServerForm},
    upstream::TestReport,
};

const PER_TURN: usize = 3;
const MAX_WAITING: usize = 10;
/// Kitbag cannot see where an app's turns begin, so this long counts as one.
const APP_TURN_MS: i64 = 60_000;
const REASON_CHARS: usize = 300;
const LAST_WORDS_BYTES: usize = 600;

#[derive(Deserialize)]
pub struct Search {
    query: String,
    cursor: Option<String>,
}

#[derive(Deserialize)]
pub struct Suggestion {
    registry_name: String,
    reason: Option<String>,
}

impl Kitbag {
    pub(super) async fn search_for_bot(&self, Search { query, cursor }: Search) -> Result<String> {
        let page = self.search_registry(&query, cursor.as_deref()).await?;
        let servers = page.servers.iter().map(|entry| {
            json!({
                "registry_name": entry.name,
                "version": entry.version,
                "description": entry.description,
                "deprecated": entry.deprecated,
                "runs_on_your_computer": entry.runs_on_your_computer,
                "one_click": entry.one_click,
                "reason": entry.reason,
            })
        });
        Ok(json!({ "servers": servers.collect::<Vec<_>>(), "next_cursor": page.next_cursor }).to_string())
    }

    pub(super) async fn suggest_server(
        self: &Arc<Self>,
        caller: &Caller,
        bot: &Bot,
        official: &Arc<Server>,
        Suggestion { registry_name, reason }: Suggestion,
    ) -> Result<String> {
        let (entry, plan) = self.plan_of(&registry_name).await?;
        let mut waiting = self.cards.list();
        waiting.retain(|card| card.bot_id == bot.id && matches!(card.question, Question::Suggestion { .. }));
        let is_this = |card: &Card| matches!(&card.question, Question::Suggestion { registry_name, .. } if *registry_name == entry.name);
        if waiting.iter().any(is_this) {
            return Ok("That suggestion is already waiting for the person.".to_owned());
        }
        if waiting.len() >= MAX_WAITING {
            return Err(Problem::too_large(format!(
                "{MAX_WAITING} of your suggestions are waiting, which is the limit."
            )));
        }
        let in_this_turn = match caller.conversation().and_then(|conversation| self.chats.live(conversation)) {
            Some(turn) => turn.count_suggestion(),
            None => waiting.iter().filter(|card| crate::now() - card.created_at < APP_TURN_MS).count(),
        };
        if in_this_turn >= PER_TURN {
            return Err(Problem::too_large(format!("A turn can make at most {PER_TURN} suggestions.")));
        }
        let question = Question::Suggestion {
            change: ServerChange::adding(self.with_free_name(plan), None, &self.home),
            registry_name: entry.name,
            version: entry.version,
            description: entry.description,
            reason: reason.unwrap_or_default().chars().take(REASON_CHARS).collect(),
        };
        self.cards.post(bot, caller.conversation(), official, question);
        Ok("The person has the suggestion on a card. Nothing is installed unless they choose to.".to_owned())
    }

    fn with_free_name(&self, plan: Draft) -> Draft {
        let stem: String = plan.name.chars().take(40).collect();
        let mut names = std::iter::once(plan.name.clone()).chain((2..=9999).map(|number| format!("{stem}-{number}")));
        Draft { name: names.find(|name| self.check_name(name).is_ok()).unwrap_or(stem.clone()), ..plan }
    }

    /// Adds the server and ticks it, or takes it away again if it fails its test. Wanting a sign-in is no failure.
    pub(crate) async fn install_suggestion(self: Arc<Self>, bot: BotId, form: ServerForm) -> Result<()> {
        let id = self.blocking(move |kitbag| kitbag.add_server(form)).await?.id;
        let failure = match self.test_server(&id).await? {
            TestReport::Failed { mut problem, auth_required: false, stderr_tail, .. } => {
                // What it printed goes with it, so its last words are passed on here.
                problem.hints.retain(|hint| hint != crate::upstream::SEE_OUTPUT);
                let printed = stderr_tail.trim();
                let last_words = &printed[printed.ceil_char_boundary(printed.len().saturating_sub(LAST_WORDS_BYTES))..];
                problem.hints.extend((!last_words.is_empty()).then(|| format!("It printed: {last_words}")));
                Some(problem)
            }
            _ => None,
        };
        self.blocking(move |kitbag| match failure {
            Some(problem) => kitbag.remove_server(&id).and(Err(problem.hint("It was not kept."))),
            None => kitbag.tick_server(&bot, &id, None),
        })
        .await
    }
}
