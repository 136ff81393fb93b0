//! What a server offers: its tools, prompts and resources.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use kitbag_mcp::{
    Json, Object,
    client::{Connection, Dialect, Error, Greeting},
    headers::Mirrors,
    vocabulary::List,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::secrets::Mask;

pub struct Tool {
    pub name: String,
    /// As the server sent it.
    pub definition: Object,
    /// True unless the server says that the tool only reads, and does not say that it destroys.
    pub is_risky: bool,
    /// `None` when the schema's header marks break the rules.
    pub mirrors: Option<Mirrors>,
    digest: OnceLock<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Tool)]
pub struct ToolView {
    pub name: String,
    #[schema(required)]
    pub title: Option<String>,
    pub description: String,
    #[schema(value_type = Object)]
    pub input_schema: Json,
    pub risky: bool,
}

impl Tool {
    fn read(definition: Object) -> Option<Self> {
        let hints = definition.object("annotations").unwrap_or_default();
        Some(Self {
            name: definition.text("name")?.into_owned(),
            is_risky: !hints.is_true("readOnlyHint") || hints.is_true("destructiveHint"),
            mirrors: Mirrors::of(definition.get("inputSchema").unwrap_or(&Json::EMPTY_OBJECT)),
            definition,
            digest: OnceLock::new(),
        })
    }

    /// All that a model or the approval step reads of it, the same in whatever order the server writes it.
    pub(crate) fn wording(&self) -> String {
        let mut definition = self.definition.clone();
        definition.remove("_meta");
        let written = Json::from(definition);
        written.decode::<serde_json::Value>().map_or(written.as_str().to_owned(), |mut value| {
            value.sort_all_objects();
            value.to_string()
        })
    }

    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| crate::ids::digest(&self.wording()))
    }

    pub fn description(&self) -> String {
        self.definition.text("description").unwrap_or_default().into_owned()
    }

    pub fn view(&self, mask: &Mask) -> ToolView {
        let title =
            self.definition.get("title").cloned().or_else(|| self.definition.object("annotations")?.remove("title"));
        ToolView {
            name: self.name.clone(),
            title: title.and_then(|title| Some(mask.text(&title.text()?).into_owned())),
            description: mask.text(&self.description()).into_owned(),
            input_schema: self.definition.get("inputSchema").cloned().unwrap_or(Json::EMPTY_OBJECT),
            risky: self.is_risky,
        }
    }
}

#[derive(Clone)]
pub struct Catalogue {
    pub greeting: Greeting,
    pub tools: IndexMap<String, Arc<Tool>>,
    pub prompts: Vec<Object>,
    pub resources: Vec<Object>,
    pub templates: Vec<Object>,
}

/// A catalogue as it is stored.
#[derive(Serialize, Deserialize)]
pub(super) struct Contents {
    greeting: Greeting,
    tools: Vec<Object>,
    prompts: Vec<Object>,
    resources: Vec<Object>,
    templates: Vec<Object>,
}

impl Catalogue {
    pub fn of_tools(greeting: Greeting, tools: Vec<Object>) -> Self {
        Contents { greeting, tools, prompts: Vec::new(), resources: Vec::new(), templates: Vec::new() }.into()
    }

    /// Asks for `lists`, and takes the others from `earlier`. Only the tools have to be had.
    pub async fn fetch(connection: &Connection, lists: &[List], earlier: Option<&Self>) -> Result<Self, Error> {
        let fetch = async |list: List| {
            let kept = || earlier.map(|earlier| earlier.items(list)).unwrap_or_default();
            match lists.contains(&list) {
                true if list == List::Tools => connection.list(list).await,
                true => Ok(connection.list(list).await.unwrap_or_else(|_| kept())),
                false => Ok(kept()),
            }
        };
        let (mut tools, prompts, resources, templates) =
            tokio::try_join!(fetch(List::Tools), fetch(List::Prompts), fetch(List::Resources), fetch(List::Templates))?;
        let greeting = connection.greeting().clone();
        if connection.is_remote() && greeting.dialect == Dialect::Modern {
            tools.retain(|tool| tool.get("inputSchema").is_none_or(|schema| Mirrors::of(schema).is_some()));
        }
        Ok(Self::from(Contents { greeting, tools, prompts, resources, templates }))
    }

    pub fn items(&self, list: List) -> Vec<Object> {
        match list {
            List::Tools => self.tools.values().map(|tool| tool.definition.clone()).collect(),
            List::Prompts => self.prompts.clone(),
            List::Resources => self.resources.clone(),
            List::Templates => self.templates.clone(),
        }
    }

    pub(super) fn to_json(&self) -> Json {
        let [tools, prompts, resources, templates] = List::ALL.map(|list| self.items(list));
        Json::of(&Contents { greeting: self.greeting.clone(), tools, prompts, resources, templates })
    }
}

impl From<Contents> for Catalogue {
    fn from(Contents { greeting, tools, prompts, resources, templates }: Contents) -> Self {
        let tools = tools.into_iter().filter_map(Tool::read).map(|tool| (tool.name.clone(), Arc::new(tool))).collect();
        Self { greeting, tools, prompts, resources, templates }
    }
}
