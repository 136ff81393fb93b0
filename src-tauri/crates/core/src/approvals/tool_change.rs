//! The card that shows how a server's tools differ from their pins.

use std::{collections::BTreeMap, sync::Arc};

use kitbag_mcp::Json;
use serde::Serialize;
use utoipa::ToSchema;

use super::Question;
use crate::{Kitbag, Result, bots::Bot, events::Event, ids::ServerId, servers::Server, upstream::Tool};

/// More are shown once these have been answered.
const TOOLS_PER_CARD: usize = 50;

#[derive(Clone, Serialize, ToSchema)]
pub struct ToolChange {
    pub name: String,
    pub is_new: bool,
    pub differences: Vec<Difference>,
    #[serde(skip)]
    tool: Arc<Tool>,
}

/// One part of a tool's definition, such as `description`, as text.
#[derive(Clone, Serialize, ToSchema)]
pub struct Difference {
    pub field: String,
    #[schema(required)]
    pub before: Option<String>,
    #[schema(required)]
    pub after: Option<String>,
}

impl ToolChange {
    fn between(pinned: Option<&str>, tool: &Arc<Tool>) -> Self {
        let parts = |wording: &str| -> BTreeMap<String, String> {
            let members = Json::parse(wording).ok().and_then(|wording| wording.object()).unwrap_or_default();
            let readable = |value: &Json| match value.decode::<serde_json::Value>() {
                Some(serde_json::Value::String(text)) => text,
                Some(value) => format!("{value:#}"),
                None => value.as_str().to_owned(),
            };
            members
                .iter()
                .filter(|(field, _)| *field != "name")
                .map(|(field, value)| (field.to_owned(), readable(value)))
                .collect()
        };
        let (before, after) = (pinned.map(parts).unwrap_or_default(), parts(&tool.wording()));
        let fields = after.keys().chain(before.keys().filter(|field| !after.contains_key(*field)));
        let mut differences: Vec<_> = (fields.filter(|field| before.get(*field) != after.get(*field)))
            .map(|field| Difference {
                field: field.clone(),
                before: before.get(field).cloned(),
                after: after.get(field).cloned(),
            })
            .collect();
        differences.sort_by_key(|difference| difference.field != "description");
        Self { name: tool.name.clone(), is_new: pinned.is_none(), differences, tool: tool.clone() }
    }
}

impl Kitbag {
    /// Makes the server's `tool_change` card show what is held back now. Those that the person has turned down are
    /// left out unless `again`.
    pub(crate) fn ask_about_tools(&self, server: &Arc<Server>, bot: Option<&Bot>, again: bool) {
        let still_held = self.held_tools(server);
        let unjudged = still_held.iter().filter(|tool| again || self.pins.verdict(server, tool.digest()).is_none());
        let held: Vec<_> = unjudged.take(TOOLS_PER_CARD).collect();
        let shows =
            |tools: &[ToolChange], tool: &Arc<Tool>| tools.iter().any(|shown| shown.tool.digest() == tool.digest());
        let is_outdated = |question: &Question| match question {
            Question::ToolChange { tools } => {
                !held.iter().all(|tool| shows(tools, tool))
                    || tools.iter().any(|shown| still_held.iter().all(|tool| tool.digest() != shown.tool.digest()))
            }
            _ => false,
        };
        let bots = self.bots.current();
        let bot = bot.or_else(|| bots.all().map(Arc::as_ref).find(|bot| bot.has_ticked(server)));
        self.cards.withdraw_about(&server.id, is_outdated);
        if let Some(bot) = bot.filter(|_| !held.is_empty()) {
            let is_tool_change = |question: &Question| matches!(question, Question::ToolChange { .. });
            self.cards.post_unless(is_tool_change, bot, None, server, || Question::ToolChange {
                tools: held
                    .iter()
                    .map(|tool| ToolChange::between(self.last_pinned(server, &tool.name).as_deref(), tool))
                    .collect(),
            });
        }
    }

    pub(crate) fn withdraw_tool_card(&self, server: &ServerId) {
        self.cards.withdraw_about(server, |question| matches!(question, Question::ToolChange { .. }));
    }

    /// Holds for the wordings that were `shown`, whatever the server lists by now.
    pub(crate) fn judge_tools(&self, server: &Server, shown: &[ToolChange], is_accepted: bool) -> Result<()> {
        self.store_pins(server, &shown.iter().map(|change| &change.tool).collect::<Vec<_>>(), None, is_accepted)?;
        self.apply_change(Event::ServersChanged);
        Ok(())
    }
}
