//! Servers on their way in from another app, and out to another computer.

use std::{convert::Infallible, io::Write, path::PathBuf, sync::Arc};

use kitbag_paste::{InputKind, Launch, TransportKind};
use serde_json::{Map, Value, json};

use super::{
    Definition, Scope, Server, ServerForm, Transport, sealing,
    text::Text,
    transport::{Place, Settings},
};
use crate::{
    Kitbag, Problem, Result, downloads,
    ids::ServerId,
    secrets::credentials::{is_credential_name, splice},
};

/// One of the user's servers with its secrets in place, to be compared and never shown.
pub(crate) struct Revealed {
    pub id: ServerId,
    pub name: String,
    pub enabled: bool,
    pub launch: Launch,
    pub cwd: Option<String>,
}

impl ServerForm {
    /// How a new server would be shown once it was stored.
    pub(crate) fn masked(self) -> Result<Launch> {
        let (definition, declared) = self.apply("", None)?;
        Ok(sealing::seal(&definition.transport, &ServerId::generate(), &declared, None).0.masked())
    }
}

/// A server's entry with a `${input:id}` for each secret, and those inputs.
fn exported(server: &Server, inputs: &mut Vec<Value>) -> Value {
    let mut ask = |setting: &str, is_secret: bool| {
        let id = kitbag_paste::slug(&format!("{} {} {setting}", inputs.len() + 1, server.name));
        let label = kitbag_paste::Input::for_setting(setting, is_secret.then_some(InputKind::Secret)).label;
        let description = format!("{label} for {}", server.title());
        inputs.push(json!({ "type": "promptString", "id": id, "description": description, "password": is_secret }));
        format!("${{input:{id}}}")
    };
    let Ok(transport) = server.definition.transport.try_map::<Infallible>(|place, text| match place.setting() {
        Some(_) if text.as_written().is_empty() => Ok(text.clone()),
        Some(name) => Ok(Text::new(ask(name, matches!(place, Place::Header(..)) || is_credential_name(name)))),
        None => {
            let setting = place.flag().unwrap_or("key");
            splice(text.as_written(), text.secret_parts(place.flag()), |_| Ok(ask(setting, true))).map(Text::new)
        }
    });
    Definition { transport, ..server.definition.clone() }.write()
}

impl Kitbag {
    fn user_servers(&self) -> Vec<Arc<Server>> {
        self.servers().all().filter(|server| server.scope() == Scope::User).cloned().collect()
    }

    pub(crate) fn revealed_servers(&self) -> Result<Vec<Revealed>> {
        self.user_servers().iter().map(|server| self.revealed(server)).collect()
    }

    fn revealed(&self, server: &Server) -> Result<Revealed> {
        let reveal = |place, text| Ok::<_, Problem>(Text::new(self.reveal(server, place, text)?.unwrap_or_default()));
        let plain = |settings: Settings| {
            settings.into_iter().map(|(name, value)| (name, value.as_written().to_owned())).collect()
        };
        let (launch, cwd) = match server.definition.transport.try_map(reveal)? {
            Transport::Stdio { command, args, env, cwd, .. } => {
                let args = args.iter().map(|arg| arg.as_written().to_owned()).collect();
                (Launch { command: Some(command), args, env: plain(env), ..Launch::default() }, cwd)
            }
            Transport::Http { url, headers } => {
                let (transport, url) = (TransportKind::Http, Some(url.as_written().to_owned()));
                (Launch { transport, url, headers: plain(headers), ..Launch::default() }, None)
            }
            Transport::BuiltIn => Default::default(),
        };
        Ok(Revealed {
            id: server.id.clone(),
            name: server.name.clone(),
            enabled: server.definition.enabled,
            launch,
            cwd,
        })
    }

    /// The user's servers with no secret. Pasted into Kitbag, each secret is a field to fill in.
    pub fn export(&self) -> Value {
        let mut inputs = Vec::new();
        let entry = |server: &Arc<Server>| (server.name.clone(), exported(server, &mut inputs));
        let servers: Map<_, _> = self.user_servers().iter().map(entry).collect();
        json!({ "mcpServers": servers, "inputs": inputs })
    }

    /// Saves [`Kitbag::export`] as a new file among the person's downloads.
    pub fn save_export(&self) -> Result<PathBuf> {
        downloads::save("kitbag-abilities", "json", |file| writeln!(file, "{:#}", self.export()))
    }
}
