//! A server as the API takes it.

use indexmap::IndexMap;
use kitbag_paste::{Input, InputKind, Launch, TransportKind};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    Access,
    definition::{DEFAULT_TIMEOUT_SECS, Definition},
    sealing,
    text::Text,
    transport::{Settings, Transport},
};
use crate::{Problem, Result};

/// A new server, or a change to one. In a change, a field that is left out stays as it is.
#[derive(Default, Deserialize, ToSchema)]
pub struct ServerForm {
    pub name: Option<String>,
    pub title: Option<String>,
    pub description: Option<String>,
    pub transport: Option<TransportKind>,
    pub command: Option<String>,
    pub args: Option<Vec<String>>,
    pub env: Option<IndexMap<String, String>>,
    pub url: Option<String>,
    pub headers: Option<IndexMap<String, String>>,
    pub enabled: Option<bool>,
    #[serde(alias = "timeout_seconds")]
    #[schema(minimum = 1, maximum = 600)]
    pub timeout_secs: Option<u32>,
    /// One copy for all bots, rather than one each.
    pub shared: Option<bool>,
    /// For a local server: what it may reach. It is replaced whole.
    pub access: Option<Access>,
    /// For a new server: a folder in the project whose file it goes in, in place of the user's.
    pub folder: Option<String>,
    /// For a local server: the folder that it runs in, and so may read and change. Empty for the usual one.
    pub cwd: Option<String>,
    /// The inputs of a parsed paste, each with what the person filled in.
    pub inputs: Option<Vec<Answer>>,
}

#[derive(Deserialize, ToSchema)]
pub struct Answer {
    #[serde(flatten)]
    pub input: Input,
    #[serde(default)]
    pub value: String,
}

impl ServerForm {
    /// The definition that the form asks for, and the values that were typed into its secret fields.
    pub(super) fn apply(self, name: &str, old: Option<&Definition>) -> Result<(Definition, Vec<String>)> {
        let shown = old.map(|old| old.transport.masked());
        let is_given = |text: &Option<String>| text.as_ref().is_some_and(|text| !text.is_empty());
        let kind = match (self.transport, is_given(&self.command), is_given(&self.url)) {
            (Some(kind), ..) => kind,
            (None, true, true) => return Err(Problem::invalid("A server has a command or a url, and not both.")),
            (None, true, false) => TransportKind::Stdio,
            (None, false, true) => TransportKind::Http,
            (None, false, false) => shown.as_ref().map(|shown| shown.transport).unwrap_or_default(),
        };
        let (command, args, env, url, headers) = match shown {
            Some(Launch { command, args, env, url, headers, .. }) => (command, args, env, url, headers),
            None => Default::default(),
        };
        let mut launch = Launch {
            transport: kind,
            command: self.command.or(command),
            args: self.args.unwrap_or(args),
            env: self.env.unwrap_or(env),
            url: self.url.or(url),
            headers: self.headers.unwrap_or(headers),
        };
        let answers: Vec<_> = self.inputs.into_iter().flatten().map(|answer| (answer.input, answer.value)).collect();
        kitbag_paste::fill(&mut launch, &answers)?;
        let declared = answers.iter().filter(|(input, _)| input.kind == InputKind::Secret);
        let declared = declared.map(|(_, value)| value.trim().to_owned()).filter(|value| !value.is_empty()).collect();

        let old_transport = old.map(|old| &old.transport);
        let cwd = self.cwd.or_else(|| old_transport?.cwd().map(String::from)).filter(|cwd| !cwd.is_empty());
        let access = self.access.or(old_transport.map(Transport::access)).unwrap_or_default();
        let title = self.title.or_else(|| old?.title.clone()).map(|title| title.trim().to_owned());
        let definition = Definition {
            title: title.filter(|title| !title.is_empty() && title != name),
            description: self.description.or_else(|| Some(old?.description.clone())).unwrap_or_default(),
            transport: sealing::restore_masked(&transport_of(launch, cwd, access), old_transport)?,
            enabled: self.enabled.unwrap_or(old.is_none_or(|old| old.enabled)),
            timeout_secs: self.timeout_secs.unwrap_or(old.map_or(DEFAULT_TIMEOUT_SECS, |old| old.timeout_secs)),
            shared: self.shared.unwrap_or(old.is_some_and(|old| old.shared)),
        };
        definition.check().map_err(Problem::invalid)?;
        Ok((definition, declared))
    }
}

fn transport_of(launch: Launch, cwd: Option<String>, access: Access) -> Transport {
    let settings = |values: IndexMap<String, String>| -> Settings {
        values.into_iter().map(|(name, value)| (name.trim().to_owned(), Text::new(value))).collect()
    };
    match launch.transport {
        TransportKind::Stdio => Transport::Stdio {
            command: launch.command.unwrap_or_default().trim().to_owned(),
            args: launch.args.into_iter().map(Text::new).collect(),
            env: settings(launch.env),
            cwd,
            access,
        },
        TransportKind::Http => {
            Transport::Http { url: Text::new(launch.url.unwrap_or_default().trim()), headers: settings(launch.headers) }
        }
    }
}
