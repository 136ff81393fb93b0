//! One entry of `mcp.json`.

use serde_json::{Map, Value, json};

use super::{
    Access,
    text::Text,
    transport::{Place, Settings, Transport},
};
use crate::secrets::Known;

pub const DEFAULT_TIMEOUT_SECS: u32 = 60;

/// Kitbag's own spelling of each field comes first, then those of other apps.
const TIMEOUT: &[&str] = &["timeout_seconds", "timeout_secs"];
const URL: &[&str] = &["url", "serverUrl", "httpUrl"];
pub const FIELDS: &[&[&str]] = &[
    &["name"],
    &["description"],
    &["command"],
    &["args"],
    &["env"],
    &["cwd"],
    &["access"],
    URL,
    &["headers"],
    &["enabled", "disabled"],
    TIMEOUT,
    &["shared"],
];

#[derive(Clone)]
pub struct Definition {
    pub title: Option<String>,
    pub description: String,
    pub transport: Transport,
    pub enabled: bool,
    pub timeout_secs: u32,
    /// One copy for all bots, rather than one each.
    pub shared: bool,
}

impl Definition {
    pub fn official() -> Self {
        Self {
            title: Some("Kitbag".to_owned()),
            description: "Lets a bot look for new abilities and ask you to add them.".to_owned(),
            transport: Transport::BuiltIn,
            enabled: true,
            timeout_secs: DEFAULT_TIMEOUT_SECS,
            shared: false,
        }
    }

    /// The error names the field at fault and never its value, which may be a secret.
    pub fn read(entry: &Value) -> Result<Self, String> {
        let entry = entry.as_object().ok_or("It must be an object, in braces.")?;
        let field = |names: &[&str]| names.iter().find_map(|name| entry.get(*name)).filter(|value| !value.is_null());
        let string = |names: &[&str]| match field(names) {
            Some(value) => scalar(value).map(Some).ok_or(format!("“{}” must be text, in quotes.", names[0])),
            None => Ok(None),
        };
        let switch = |name: &str| match field(&[name]) {
            Some(value) => value.as_bool().map(Some).ok_or(format!("“{name}” must be true or false.")),
            None => Ok(None),
        };
        let settings = |name: &str| -> Result<Settings, String> {
            let Some(value) = field(&[name]) else { return Ok(Settings::new()) };
            let read = |(name, value): (&String, _)| Some((name.clone(), Text::new(scalar(value)?)));
            let settings = value.as_object().and_then(|settings| settings.iter().map(read).collect());
            settings.ok_or(format!("“{name}” must hold names with their values, in braces."))
        };
        let args = field(&["args"])
            .map_or(Some(Vec::new()), |args| args.as_array()?.iter().map(|arg| scalar(arg).map(Text::new)).collect());
        let transport = match (string(&["command"])?, string(URL)?) {
            (Some(command), None) => Transport::Stdio {
                command,
                args: args.ok_or("“args” must be a list of texts, in square brackets.")?,
                env: settings("env")?,
                cwd: string(&["cwd"])?,
                access: Access::read(field(&["access"]))?,
            },
            (None, Some(url)) => Transport::Http { url: Text::new(url), headers: settings("headers")? },
            (Some(_), Some(_)) => return Err("It has both “command” and “url”. Keep one.".into()),
            (None, None) => return Err("It needs a “command” or a “url”.".into()),
        };
        let timeout = string(TIMEOUT)?.map(|seconds| seconds.parse().unwrap_or(0));
        let definition = Self {
            title: string(&["name"])?.filter(|title| !title.trim().is_empty()),
            description: string(&["description"])?.unwrap_or_default(),
            transport,
            enabled: switch("enabled")?.unwrap_or(true) && !switch("disabled")?.unwrap_or(false),
            timeout_secs: timeout.unwrap_or(DEFAULT_TIMEOUT_SECS),
            shared: switch("shared")?.unwrap_or(false),
        };
        definition.check().map(|()| definition)
    }

    pub fn check(&self) -> Result<(), String> {
        if !(1..=600).contains(&self.timeout_secs) {
            return Err("The timeout must be a whole number of seconds from 1 to 600.".into());
        }
        self.transport.access().check()?;
        match &self.transport {
            Transport::Stdio { command, .. } if command.trim().is_empty() || command.contains('\0') => {
                return Err("It needs a command to run.".into());
            }
            Transport::Stdio { command, .. } if command.contains(' ') && !Known::credentials_in(command).is_empty() => {
                return Err("The command must be the program alone. Put the rest under “args”.".into());
            }
            Transport::Stdio { command, args, cwd, .. }
                if args
                    .iter()
                    .map(Text::as_written)
                    .chain([command.as_str()])
                    .chain(cwd.as_deref())
                    .any(is_mangled_path) =>
            {
                return Err("In a Windows path, each \\ must be written twice, as \\\\.".into());
            }
            Transport::Http { url, .. }
                if !url.as_written().contains("${") && super::resolve::address(url).is_none() =>
            {
                return Err("The address must be a web address that starts with https:// or http://.".into());
            }
            _ => {}
        }
        self.transport.texts().into_iter().try_for_each(|(place, text)| match place {
            Place::Variable(name) if name.is_empty() || name.contains(['=', '\0']) => {
                Err("A variable's name cannot be empty or hold “=”.".into())
            }
            Place::Header(name, _) if http::HeaderName::try_from(name).is_err() => {
                Err("A header's name can hold only letters, digits and “-”.".into())
            }
            Place::Header(name, _) if text.as_written().trim().contains(char::is_control) => {
                Err(format!("The header {name} cannot hold a line break."))
            }
            _ if text.as_written().contains('\0') => Err("A value cannot hold a NUL character.".into()),
            _ => Ok(()),
        })
    }

    /// The entry, without the fields that are at their defaults.
    pub fn write(&self) -> Value {
        let mut entry = Map::new();
        entry.insert("name".into(), json!(self.title));
        entry.insert("description".into(), json!(Some(&self.description).filter(|text| !text.is_empty())));
        entry.extend(self.transport.write().as_object().cloned().unwrap_or_default());
        entry.insert("enabled".into(), json!((!self.enabled).then_some(false)));
        entry.insert(TIMEOUT[0].into(), json!(Some(self.timeout_secs).filter(|secs| *secs != DEFAULT_TIMEOUT_SECS)));
        entry.insert("shared".into(), json!(self.shared.then_some(true)));
        entry.retain(|_, value| ![Value::Null, json!([]), json!({})].contains(value));
        entry.into()
    }
}

/// `"C:\tools\node.exe"` is valid JSON, for a tab and a line break.
fn is_mangled_path(text: &str) -> bool {
    matches!(text.as_bytes(), [drive, b':', next, ..] if drive.is_ascii_alphabetic() && (next.is_ascii_control() || *next == b'\\'))
        && text.contains(char::is_control)
}

/// Whether an entry of a project's file only switches off the user's server of its name.
pub fn is_off_switch(entry: &Value) -> bool {
    let is_off = entry["enabled"] == false || entry["disabled"] == true;
    is_off && URL.iter().chain(&["command"]).all(|field| entry[field].is_null())
}

/// People write `"PORT": 8080` as often as `"PORT": "8080"`.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
