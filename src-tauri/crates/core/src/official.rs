//! The `kitbag` server, through which a bot asks for abilities. It can only ask: every change waits on a card.

mod manage;
mod suggest;

use std::sync::{Arc, LazyLock};

use kitbag_mcp::{
    Json, Object, ProtocolVersion,
    client::{Dialect, Greeting},
    vocabulary::kitbag_info,
};
use serde::de::DeserializeOwned;

use crate::{
    Kitbag, Problem, Result,
    activity::Recording,
    bots::Bot,
    gateway::{Caller, Denial, Route},
    upstream::Catalogue,
};

pub const NAME: &str = crate::ids::OFFICIAL;
const MANAGE: &str = "manage_servers";
const SUGGEST: &str = "suggest_server";

pub(crate) fn catalogue() -> Arc<Catalogue> {
    static CATALOGUE: LazyLock<Arc<Catalogue>> = LazyLock::new(|| {
        let greeting = Greeting {
            dialect: Dialect::Modern,
            version: ProtocolVersion::LATEST,
            capabilities: Object::new().with("tools", Json::EMPTY_OBJECT),
            server_info: kitbag_info(),
            instructions: None,
        };
        // By way of a value, which takes the line breaks out.
        let tools: serde_json::Value = serde_json::from_str(include_str!("official/tools.json")).expect("it is JSON");
        Arc::new(Catalogue::of_tools(greeting, Json::from(tools).decode().expect("it is a list of objects")))
    });
    CATALOGUE.clone()
}

/// Whether a call has a card of its own if it changes anything, so that the person is not asked twice.
pub(crate) fn asks_for_itself(route: &Route, arguments: &Json) -> bool {
    let is_listing = || arguments.object().is_some_and(|given| given.text("operation").as_deref() == Some("list"));
    route.server.id.is_official() && (route.tool.name == SUGGEST || route.tool.name == MANAGE && !is_listing())
}

/// Why a call to one of these tools did nothing.
pub(crate) enum Setback {
    Denied(Denial),
    Failed(Problem),
}

impl From<Problem> for Setback {
    fn from(problem: Problem) -> Self {
        Self::Failed(problem)
    }
}

fn read<T: DeserializeOwned>(arguments: &Json) -> Result<T> {
    serde_json::from_str(arguments.as_str())
        .map_err(|cause| Problem::invalid(format!("The arguments are wrong: {cause}.")))
}

impl Kitbag {
    /// The text of the result.
    pub(crate) async fn run_official_tool(
        self: &Arc<Self>,
        caller: &Caller,
        bot: &Bot,
        route: &Route,
        arguments: &Json,
        recording: &mut Recording,
    ) -> Result<String, Setback> {
        match route.tool.name.as_str() {
            MANAGE => self.manage_servers(caller, bot, &route.server, read(arguments)?, recording).await,
            SUGGEST => Ok(self.suggest_server(caller, bot, &route.server, read(arguments)?).await?),
            _ => Ok(self.search_for_bot(read(arguments)?).await?),
        }
    }
}
