//! How Kitbag reaches a server, and the texts in that which may hold secrets.

use indexmap::IndexMap;
use kitbag_paste::{Launch, TransportKind};
use serde_json::{Map, Value, json};

use super::{
    Access,
    resolve::is_variable,
    text::{Text, with_flags},
};
use crate::{ids, secrets::Known};

pub type Settings = IndexMap<String, Text>;

/// How Kitbag reaches a server.
#[derive(Clone)]
pub enum Transport {
    Stdio {
        command: String,
        args: Vec<Text>,
        env: Settings,
        cwd: Option<String>,
        access: Access,
    },
    Http {
        url: Text,
        headers: Settings,
    },
    /// The official server, which is part of Kitbag.
    BuiltIn,
}

/// The place of a text in a definition. A stored secret is bound to its place, and to the origin that it is sent to.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Argument { flag: Option<&'a str> },
    Variable(&'a str),
    Address(&'a Text),
    Header(&'a str, &'a Text),
}

impl<'a> Place<'a> {
    pub fn field(self) -> String {
        match self {
            Self::Argument { .. } => "args".to_owned(),
            Self::Variable(name) => format!("env.{name}"),
            Self::Address(url) => format!("url {}", url.origin()),
            Self::Header(name, url) => format!("headers.{} {}", name.to_ascii_lowercase(), url.origin()),
        }
    }

    /// The name of a variable or a header, all of whose value is secret. Elsewhere only credentials are.
    pub fn setting(self) -> Option<&'a str> {
        match self {
            Self::Variable(name) | Self::Header(name, _) => Some(name),
            Self::Argument { .. } | Self::Address(_) => None,
        }
    }

    pub fn flag(self) -> Option<&'a str> {
        if let Self::Argument { flag } = self { flag } else { None }
    }
}

impl Transport {
    /// The same transport, with `change` applied to each of its texts.
    pub fn try_map<'a, E>(&'a self, mut change: impl FnMut(Place<'a>, &'a Text) -> Result<Text, E>) -> Result<Self, E> {
        Ok(match self {
            Self::BuiltIn => Self::BuiltIn,
            Self::Stdio { command, args, env, cwd, access } => Self::Stdio {
                command: command.clone(),
                args: with_flags(args)
                    .map(|(flag, arg)| change(Place::Argument { flag }, arg))
                    .collect::<Result<_, E>>()?,
                env: env
                    .iter()
                    .map(|(name, value)| Ok((name.clone(), change(Place::Variable(name), value)?)))
                    .collect::<Result<_, E>>()?,
                cwd: cwd.clone(),
                access: access.clone(),
            },
            Self::Http { url, headers } => Self::Http {
                url: change(Place::Address(url), url)?,
                headers: headers
                    .iter()
                    .map(|(name, value)| Ok((name.clone(), change(Place::Header(name, url), value)?)))
                    .collect::<Result<_, E>>()?,
            },
        })
    }

    pub fn texts(&self) -> Vec<(Place<'_>, &Text)> {
        let mut texts = Vec::new();
        let Ok(_) = self.try_map::<std::convert::Infallible>(|place, text| {
            texts.push((place, text));
            Ok(Text::new(""))
        });
        texts
    }

    /// The ids of the stored secrets that this refers to.
    pub fn references(&self) -> Vec<&str> {
        self.texts().into_iter().flat_map(|(_, text)| text.references()).map(|(_, id)| id).collect()
    }

    /// The secrets that stand here as plain text.
    pub fn plain_secrets(&self) -> Vec<Known> {
        let secrets = |(place, text): (Place, &Text)| match place.setting() {
            Some(_) if text.is_reference() || text.as_written().is_empty() || is_variable(text.as_written()) => {
                Vec::new()
            }
            Some(name) => Known::setting(name, text.as_written()),
            None => (text.plain_credentials(place.flag()).into_iter())
                .map(|part| Known { value: text.as_written()[part].into(), is_credential: true })
                .collect(),
        };
        self.texts().into_iter().flat_map(secrets).collect()
    }

    pub fn has_plain_secrets(&self) -> bool {
        !self.plain_secrets().is_empty()
    }

    /// The address with its credentials masked. A sign-in belongs to it.
    pub fn address(&self) -> Option<String> {
        if let Self::Http { url, .. } = self { Some(url.masked(None)) } else { None }
    }

    pub fn cwd(&self) -> Option<&str> {
        if let Self::Stdio { cwd, .. } = self { cwd.as_deref() } else { None }
    }

    pub fn access(&self) -> Access {
        if let Self::Stdio { access, .. } = self { access.clone() } else { Access::default() }
    }

    /// Which program or service this is, whatever its variables, its keys and its sandbox.
    pub fn program_digest(&self) -> String {
        let Launch { command, args, url, .. } = self.masked();
        ids::digest(&json!([command, args, self.cwd(), url]).to_string())
    }

    pub fn fingerprint(&self) -> String {
        let mut written = self.write();
        written.sort_all_objects();
        ids::digest(&written.to_string())
    }

    pub(super) fn write(&self) -> Value {
        let object = |settings: &Settings| -> Map<_, _> {
            settings.iter().map(|(name, value)| (name.clone(), value.as_written().into())).collect()
        };
        match self {
            Self::Stdio { command, args, env, cwd, access } => {
                let args: Vec<_> = args.iter().map(Text::as_written).collect();
                json!({ "command": command, "args": args, "env": object(env), "cwd": cwd, "access": access.write() })
            }
            Self::BuiltIn => Value::Null,
            Self::Http { url, headers } => json!({ "url": url.as_written(), "headers": object(headers) }),
        }
    }

    pub(crate) fn masked(&self) -> Launch {
        self.shown(Text::masked, Text::masked_whole)
    }

    /// With only the stored secrets masked, for a card about what someone else wrote.
    pub(crate) fn in_full(&self) -> Launch {
        self.shown(|text, _| text.with_references_masked(), Text::with_references_masked)
    }

    fn shown(&self, part: fn(&Text, Option<&str>) -> String, whole: fn(&Text) -> String) -> Launch {
        let settings =
            |settings: &Settings| settings.iter().map(|(name, value)| (name.clone(), whole(value))).collect();
        match self {
            Self::BuiltIn => Launch::default(),
            Self::Stdio { command, args, env, .. } => Launch {
                command: Some(command.clone()),
                args: with_flags(args).map(|(flag, arg)| part(arg, flag)).collect(),
                env: settings(env),
                ..Launch::default()
            },
            Self::Http { url, headers } => Launch {
                transport: TransportKind::Http,
                url: Some(part(url, None)),
                headers: settings(headers),
                ..Launch::default()
            },
        }
    }
}
