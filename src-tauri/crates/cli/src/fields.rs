//! What a server needs the person to fill in, from options or from the keyboard.

use clap::Args;
use kitbag_core::{Problem, Result};
use serde_json::Value;

use crate::{
    client::{items, text},
    keyboard::Keyboard,
    terminal::one_line,
};

#[derive(Args, Default)]
pub struct Answers {
    /// Fill in a field, named by its label or by its variable or header
    #[arg(long, value_name = "FIELD=VALUE")]
    set: Vec<String>,
    /// Fill in a field from an environment variable, to keep a secret off the command line
    #[arg(long, value_name = "FIELD=VARIABLE")]
    set_from_env: Vec<String>,
}

pub struct Field {
    label: String,
    /// Its other names: the variables and headers that it goes into, or its key in a bundle.
    keys: Vec<String>,
    description: String,
    default: Option<String>,
    is_required: bool,
    is_secret: bool,
    is_path: bool,
    takes_several: bool,
}

impl Field {
    /// An input of a paste, a tile, a registry entry or a card.
    pub fn of_input(input: &Value) -> Self {
        Self {
            label: one_line(&text(&input["label"])),
            keys: items(&input["places"])
                .iter()
                .filter_map(|place| place["field"]["name"].as_str())
                .map(one_line)
                .collect(),
            description: one_line(&text(&input["description"])),
            default: None,
            is_required: input["required"] == true,
            is_secret: input["kind"] == "secret",
            is_path: input["kind"] == "folder" || input["kind"] == "file",
            takes_several: false,
        }
    }

    /// A setting of a bundle. `is_kept` says that the version that it updates has a value for it.
    pub fn of_setting(setting: &Value, is_kept: bool) -> Self {
        let default = items(&setting["default"]).iter().map(text).collect::<Vec<_>>().join(", ");
        let default = if is_kept { "the stored one".to_owned() } else { default };
        Self {
            keys: vec![one_line(&text(&setting["key"]))],
            is_required: setting["required"] == true && default.is_empty(),
            default: (!default.is_empty()).then(|| one_line(&default)),
            is_secret: setting["sensitive"] == true,
            is_path: setting["kind"] == "directory" || setting["kind"] == "file",
            takes_several: setting["multiple"] == true,
            ..Self::of_input(setting)
        }
    }

    fn is_named(&self, name: &str) -> bool {
        self.keys.iter().chain([&self.label]).any(|own| own.to_lowercase() == name.to_lowercase())
    }

    fn missing(&self) -> Problem {
        let name = self.keys.first().unwrap_or(&self.label);
        let option = if self.is_secret {
            format!("--set-from-env \"{name}=VARIABLE\"")
        } else {
            format!("--set \"{name}=VALUE\"")
        };
        let problem = Problem::invalid(format!("“{}” must be filled in.", self.label));
        Problem { code: "missing_input".into(), ..problem }.hint(format!("Add {option}, or run this in a terminal."))
    }

    async fn ask(&self, keyboard: &mut Keyboard) -> Result<Vec<String>> {
        if !self.description.is_empty() {
            keyboard.say(&format!("  {}", self.description));
        }
        let mut values = Vec::new();
        loop {
            let note = match &self.default {
                _ if !values.is_empty() => " (another, or Enter to go on)".to_owned(),
                Some(default) => format!(" (Enter for {default})"),
                None if self.is_required => String::new(),
                None => " (optional)".to_owned(),
            };
            let prompt = format!("{}{note}: ", self.label);
            let typed =
                if self.is_secret { keyboard.ask_secret(&prompt).await? } else { keyboard.ask(&prompt).await? };
            let is_last = typed.is_empty() || !self.takes_several;
            values.extend(Some(typed).filter(|typed| !typed.is_empty()));
            if is_last && !(self.is_required && values.is_empty()) {
                return Ok(values);
            }
        }
    }
}

/// Kitbag runs in another folder than the command does. It expands `~` and `${VAR}` itself.
pub fn whole_path(path: String) -> String {
    let whole = std::path::absolute(&path).ok().filter(|_| !path.starts_with(['~', '$']));
    whole.map_or(path, |whole| whole.display().to_string())
}

impl Answers {
    /// Errors name no part of an option, which may be a secret typed in the wrong place.
    fn pairs(&self) -> Result<Vec<(&str, String)>> {
        fn split(pair: &str) -> Result<(&str, &str)> {
            pair.split_once('=').ok_or_else(|| Problem::invalid("--set and --set-from-env need an = after the field."))
        }
        let typed = self.set.iter().map(|pair| split(pair).map(|(name, value)| (name, value.to_owned())));
        let read = self.set_from_env.iter().map(|pair| {
            let (name, variable) = split(pair)?;
            let unset = |_| Problem::invalid(format!("The environment variable given for “{name}” is not set."));
            Ok((name, std::env::var(variable).map_err(unset)?))
        });
        typed.chain(read).collect()
    }

    /// The values of each field, in order. One that no option names is asked for, if there is a keyboard.
    pub async fn fill(&self, fields: &[Field], mut keyboard: Option<&mut Keyboard>) -> Result<Vec<Vec<String>>> {
        let mut filled = vec![Vec::new(); fields.len()];
        for (name, value) in self.pairs()? {
            // Fields that share a name take their values in turn.
            let has_room = |(field, values): &(&Field, &mut Vec<String>)| {
                field.is_named(name) && (field.takes_several || values.is_empty())
            };
            let (_, values) = fields.iter().zip(&mut filled).find(has_room).ok_or_else(|| no_such(name, fields))?;
            values.push(value);
        }
        for (field, values) in fields.iter().zip(&mut filled) {
            match keyboard.as_deref_mut() {
                _ if !values.is_empty() => {}
                Some(keyboard) => *values = field.ask(keyboard).await?,
                None if field.is_required => return Err(field.missing()),
                None => {}
            }
            if field.is_path {
                *values = values.drain(..).map(whole_path).collect();
            }
        }
        Ok(filled)
    }

    /// One value for each of these inputs, as the API takes them.
    pub async fn fill_inputs(&self, inputs: &Value, keyboard: Option<&mut Keyboard>) -> Result<Vec<String>> {
        let fields: Vec<_> = items(inputs).iter().map(Field::of_input).collect();
        Ok(self.fill(&fields, keyboard).await?.iter().map(|values| values.concat()).collect())
    }
}

fn no_such(name: &str, fields: &[Field]) -> Problem {
    let labels: Vec<_> = fields.iter().map(|field| format!("“{}”", field.label)).collect();
    Problem::invalid(format!("There is no field “{name}” left to fill in.")).hint(if labels.is_empty() {
        "It has no fields.".to_owned()
    } else {
        format!("Its fields: {}.", labels.join(", "))
    })
}
