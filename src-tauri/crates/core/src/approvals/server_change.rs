//! A change to the servers as a card shows it. What is written is made from this, and from nothing else.

use std::collections::BTreeSet;

use kitbag_paste::{Draft, Input, Launch, TransportKind};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    home::Home,
    project::Project,
    sandbox::Reach,
    servers::{Access, Answer, Scope, Server, ServerForm, variables_in},
};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Add,
    Remove,
    Disable,
    Enable,
}

#[derive(Clone, Serialize, ToSchema)]
pub struct ServerChange {
    pub operation: Operation,
    pub scope: Scope,
    /// With the scope `project`: its folder.
    #[schema(required)]
    pub project: Option<String>,
    pub name: String,
    pub title: String,
    /// For `add`, in full, as the bot wrote it. Otherwise as it is stored, masked.
    #[serde(flatten)]
    pub launch: Launch,
    /// What the person fills in on the card.
    pub inputs: Vec<Input>,
    /// Each `${VAR}` that it would read from Kitbag's environment.
    pub variables: Vec<String>,
    pub runs_on_your_computer: bool,
    /// For a local server that is to be added or trusted.
    #[schema(required)]
    pub reach: Option<Reach>,
}

impl ServerChange {
    pub(crate) fn adding(draft: Draft, project: Option<&Project>, home: &Home) -> Self {
        let reach = Reach::of(home, &draft.launch, None, &Access::default(), project);
        Self { reach, ..Self::new(Operation::Add, project, draft) }
    }

    /// `project` is the one whose file is written.
    pub(crate) fn of_existing(operation: Operation, server: &Server, project: Option<&Project>) -> Self {
        Self::new(operation, project, draft_of(server, server.definition.transport.masked()))
    }

    /// A project's entry, as its file has it.
    pub(crate) fn as_written(server: &Server, home: &Home) -> Self {
        let (transport, project) = (&server.definition.transport, server.project.as_ref());
        let reach = Reach::of(home, &transport.in_full(), transport.cwd(), &transport.access(), project);
        Self { reach, ..Self::new(Operation::Add, project, draft_of(server, transport.in_full())) }
    }

    fn new(operation: Operation, project: Option<&Project>, Draft { name, title, launch, inputs, .. }: Draft) -> Self {
        Self {
            operation,
            scope: if project.is_some() { Scope::Project } else { Scope::User },
            project: project.map(|project| project.as_str().to_owned()),
            variables: variables_read(&launch, &inputs),
            runs_on_your_computer: launch.transport == TransportKind::Stdio,
            reach: None,
            name,
            title,
            launch,
            inputs,
        }
    }

    /// The server to add, with the person's `values` for its inputs, in their order.
    pub(crate) fn form(&self, values: &[String]) -> ServerForm {
        let Launch { transport, command, args, env, url, headers } = self.launch.clone();
        let values = values.iter().cloned().chain(std::iter::repeat(String::new()));
        ServerForm {
            name: Some(self.name.clone()),
            title: Some(self.title.clone()),
            folder: self.project.clone(),
            transport: Some(transport),
            command,
            args: Some(args),
            env: Some(env),
            url,
            headers: Some(headers),
            inputs: Some(
                self.inputs.iter().cloned().zip(values).map(|(input, value)| Answer { input, value }).collect(),
            ),
            ..ServerForm::default()
        }
    }
}

fn draft_of(server: &Server, launch: Launch) -> Draft {
    Draft {
        name: server.name.clone(),
        title: server.title().to_owned(),
        launch,
        options: Default::default(),
        inputs: Vec::new(),
    }
}

/// The variables that are left once the inputs are filled in. If that cannot be tried, all of them.
fn variables_read(launch: &Launch, inputs: &[Input]) -> Vec<String> {
    let answers: Vec<_> =
        inputs.iter().map(|input| (input.clone(), if input.required { "x" } else { "" }.to_owned())).collect();
    let mut filled = launch.clone();
    let _ = kitbag_paste::fill(&mut filled, &answers);
    let Launch { command, args, env, url, headers, .. } = &filled;
    let texts = command.iter().chain(args).chain(env.values()).chain(url).chain(headers.values());
    texts.flat_map(|text| variables_in(text)).collect::<BTreeSet<_>>().into_iter().map(String::from).collect()
}
