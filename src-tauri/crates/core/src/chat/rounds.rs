//! A turn on a model API: ask the model, run the tools that it calls, and ask again.

use std::sync::Arc;

use kitbag_mcp::{Json, Object};
use kitbag_models::{Endpoint, Message, Prompt, Rendered, ToolCall, ToolResult, ToolSpec, render_result};

use super::{Ending, LiveTurn, long_results};
use crate::{
    Kitbag, Result,
    gateway::{Offer, Scope, search},
};

pub(super) const MAX_ROUNDS: usize = 25;
/// Two searches' worth.
const MAX_LOADED_TOOLS: usize = 16;

fn spec_of(definition: &Object) -> ToolSpec {
    ToolSpec {
        name: definition.text("name").unwrap_or_default().into_owned(),
        description: definition.text("description").unwrap_or_default().into_owned(),
        schema: definition.get("inputSchema").cloned().unwrap_or(Json::EMPTY_OBJECT),
    }
}

impl LiveTurn {
    fn load_tools(&self, names: Vec<String>) {
        let loaded = &mut self.progress.lock().loaded_tools;
        loaded.retain(|name| !names.contains(name));
        loaded.extend(names);
        loaded.drain(..loaded.len().saturating_sub(MAX_LOADED_TOOLS));
    }

    pub(super) fn run_out_of_rounds(&self) -> Ending {
        self.reach_limit(&format!("This turn reached its limit of {MAX_ROUNDS} rounds of tool calls."))
    }

    fn reach_limit(&self, sentence: &str) -> Ending {
        self.add_text(&format!("\n\n_{sentence} Send a message to carry on._"));
        Ending::Limit
    }
}

impl Kitbag {
    pub(super) async fn run_rounds(
        self: &Arc<Self>,
        turn: &Arc<LiveTurn>,
        scope: &Scope,
        endpoint: &Endpoint,
        model: &str,
    ) -> Result<Ending> {
        let live = turn.clone();
        let mut messages = self.blocking(move |kitbag| kitbag.earlier_messages(&live)).await?;
        let earlier = messages.len();
        for _ in 0..MAX_ROUNDS {
            // Afresh for each round, so that a server that was added in the last one can be used in this.
            let (offer, system) = self.briefing(scope).await?;
            let mut tools: Vec<_> = {
                let progress = turn.progress.lock();
                messages.splice(earlier.., progress.messages.iter().cloned());
                offer.tools_shown(&progress.loaded_tools).iter().map(spec_of).collect()
            };
            tools.extend(long_results::tool_for(&messages));
            let prompt = Prompt { system: &system, messages: &messages, tools: &tools };
            let reply = kitbag_models::reply(endpoint, model, &prompt, |text| turn.add_text(text)).await?;
            let calls = reply.message.tool_calls.clone();
            turn.add_message(Message::Assistant(reply.message));
            match calls.is_empty() {
                true if reply.hit_length_limit => {
                    return Ok(turn.reach_limit("The reply reached the model's limit on length."));
                }
                true => return Ok(Ending::Complete),
                false => {}
            }
            // One at a time, as a later call may count on what an earlier one did.
            for call in calls {
                let Rendered { text, images, is_error } = self.run_call(turn, scope, &offer, &call).await;
                turn.add_message(Message::ToolResult(ToolResult {
                    call_id: call.id,
                    name: call.name,
                    text,
                    is_error,
                    images,
                }));
                self.save_turn(turn).await?;
            }
        }
        Ok(turn.run_out_of_rounds())
    }

    async fn run_call(
        self: &Arc<Self>,
        turn: &Arc<LiveTurn>,
        scope: &Scope,
        offer: &Offer,
        call: &ToolCall,
    ) -> Rendered {
        if let Some(arguments) = call.arguments.object().filter(|_| call.name == long_results::TOOL) {
            return self.read_more(turn, &arguments).await;
        }
        let result = match self.call_for_chat(scope, &call.name, call.arguments.clone()).await {
            Ok(result) => result,
            Err(error) => return Rendered { text: error.message(), is_error: true, ..Rendered::default() },
        };
        if offer.is_searched {
            let used =
                offer.route(&call.name).filter(|route| !route.server.id.is_official()).map(|_| call.name.clone());
            turn.load_tools(if call.name == search::FIND {
                search::names_found(&result)
            } else {
                used.into_iter().collect()
            });
        }
        let rendered = render_result(&result);
        Rendered { text: long_results::cut(turn, rendered.text), ..rendered }
    }
}
