//! Turns a launch's placeholders into the fields of a form.

mod label;
mod placeholder;

use std::collections::HashMap;

use indexmap::IndexMap;

use self::{label::Clues, placeholder::Form};
use crate::{
    Input, InputKind, Launch, LaunchField, MAX_PLACEHOLDERS, Place,
    mention::{Prompt, Prompts},
    refusal::Reason,
    text::head,
    words::{self, listed},
    wrappers,
};

pub(crate) fn find(launch: &Launch, prompts: &Prompts) -> Result<Vec<Input>, Reason> {
    let mut finder = Finder { launch, prompts, inputs: IndexMap::new(), count: 0 };
    if let Some(command) = &launch.command {
        finder.value(&LaunchField::Command, "", command)?;
    }
    let container_options = wrappers::container_options(launch).len();
    for (index, arg) in launch.args.iter().enumerate() {
        let flag = flag_before(&launch.args, index).unwrap_or_default();
        if !(index < container_options && listed("-e --env", flag) && words::is_variable_name(arg)) {
            finder.value(&LaunchField::Arg { index }, flag, arg)?;
        } else if !launch.env.contains_key(arg) {
            finder.value(&LaunchField::Env { name: arg.clone() }, arg, "")?;
        }
    }
    for (name, value) in &launch.env {
        finder.value(&LaunchField::Env { name: name.clone() }, name, value)?;
    }
    if let Some(url) = &launch.url {
        finder.value(&LaunchField::Url, "", url)?;
    }
    for (name, value) in &launch.headers {
        finder.value(&LaunchField::Header { name: name.clone() }, name, value)?;
    }
    let mut inputs: Vec<Input> = finder.inputs.into_values().collect();
    relax_folder_runs(&mut inputs, &launch.args);
    number_repeated_labels(&mut inputs);
    Ok(inputs)
}

impl Input {
    /// A required input for the variable, header or option `name`, with no placeholder or place yet.
    ///
    /// What is not `declared` is told from the name, and so is whether a path is a folder's.
    pub fn for_setting(name: &str, declared: Option<InputKind>) -> Self {
        let clues = Clues { placeholder: "", form: Form::Blank, setting: name, is_whole: true, is_program: false };
        let kind = match (declared, clues.kind()) {
            (None, guessed) | (Some(InputKind::File), guessed @ InputKind::Folder) => guessed,
            (Some(declared), _) => declared,
        };
        let label = clues.label(kind);
        Self { label, kind, description: None, placeholder: String::new(), required: true, places: Vec::new() }
    }
}

pub(crate) fn holds_placeholder(text: &str) -> bool {
    !placeholder::find(text, "").is_empty()
}

/// The option whose value the argument at `index` is.
pub(crate) fn flag_before(args: &[String], index: usize) -> Option<&str> {
    let flag = args.get(index.checked_sub(1)?)?;
    let takes_value = flag.starts_with('-')
        && !flag.contains('=')
        && !listed("-- -y --yes -i --rm --stdio --read-only --readonly", flag);
    (takes_value && !args.get(index)?.starts_with('-')).then_some(flag)
}

/// The default in `${NAME:-default}`.
pub(crate) fn default_of(placeholder: &str) -> Option<&str> {
    Some(placeholder.strip_prefix("${")?.strip_suffix('}')?.split_once(":-")?.1)
}

/// How far one placeholder stands for one answer.
#[derive(PartialEq, Eq, Hash)]
enum Scope {
    Everywhere,
    /// In every address under this domain.
    Domain(String),
    Setting(LaunchField, String),
    Place(LaunchField, usize),
}

struct Finder<'a> {
    launch: &'a Launch,
    prompts: &'a Prompts,
    inputs: IndexMap<(String, Scope), Input>,
    count: usize,
}

impl Finder<'_> {
    fn value(&mut self, field: &LaunchField, setting: &str, value: &str) -> Result<(), Reason> {
        let is_named = matches!(field, LaunchField::Env { .. } | LaunchField::Header { .. });
        let setting = head(setting, 120);
        let is_blank = (is_named || words::names_credential(setting)) && is_empty_or_scheme(value.trim());
        let found =
            if is_blank { vec![(value.len()..value.len(), Form::Blank)] } else { placeholder::find(value, setting) };
        for (range, form) in found {
            let text = &value[range.clone()];
            if form == Form::Variable && !is_named && self.is_left_to_shell(text) {
                continue;
            }
            self.count += 1;
            if self.count > MAX_PLACEHOLDERS {
                return Err(Reason::TooManyPlaceholders);
            }
            let inner = placeholder::setting_at(value, range.start);
            let after = &value[range.end..];
            let is_whole = (inner.is_some() || is_empty_or_scheme(value[..range.start].trim()))
                && (after.is_empty() || after.starts_with(['&', '"', ',']));
            let clues = Clues {
                placeholder: text,
                form,
                setting: inner.unwrap_or(setting),
                is_whole,
                is_program: *field == LaunchField::Command,
            };
            let prompt = text.strip_prefix("${input:").and_then(|id| self.prompts.get(id.trim_end_matches('}')));
            let domain = regex!(r"^(\.[a-z0-9-]+){2,}").find(head(after, 100)).map(|domain| domain.as_str());
            let new = describe(&clues, prompt, is_named, domain);
            let scope = match domain {
                _ if form == Form::Variable => Scope::Everywhere,
                _ if !text.contains(char::is_alphabetic) => Scope::Place(field.clone(), range.start),
                Some(domain) => Scope::Domain(domain.to_owned()),
                None => Scope::Setting(field.clone(), clues.setting.to_owned()),
            };
            let required = new.required;
            let input = self.inputs.entry((text.to_owned(), scope)).or_insert(new);
            input.required |= required;
            let place = Place { field: field.clone(), start: range.start };
            if !input.places.contains(&place) {
                input.places.push(place);
            }
        }
        Ok(())
    }

    /// In a script for `sh -c`, the shell itself fills a variable that the entry sets or every computer has.
    fn is_left_to_shell(&self, variable: &str) -> bool {
        let name = variable.trim_matches(['$', '{', '}', '%']);
        self.launch.command.as_deref().is_some_and(|program| wrappers::is_shell(head(program, 300)))
            && (self.launch.env.contains_key(name) || listed("HOME PATH PWD USER", name))
    }
}

/// Whether `text` is nothing, or only the word that goes before a token.
fn is_empty_or_scheme(text: &str) -> bool {
    text.is_empty() || listed("Bearer Basic Token bearer", text)
}

fn describe(clues: &Clues, prompt: Option<&Prompt>, is_named: bool, domain: Option<&str>) -> Input {
    let kind = if prompt.is_some_and(|prompt| prompt.password) { InputKind::Secret } else { clues.kind() };
    let default = default_of(clues.placeholder);
    let is_needed = match clues.form {
        Form::Blank => kind == InputKind::Secret,
        Form::Variable => {
            !is_named || kind != InputKind::Text || !clues.is_whole || clues.placeholder.starts_with("${input:")
        }
        Form::Path | Form::Connection | Form::Sample => true,
    };
    let is_marked_optional = words::has(clues.placeholder, "optional")
        || listed("[options] [flags] [args]", &clues.placeholder.to_ascii_lowercase());
    let description = (prompt.and_then(|prompt| prompt.description.clone()))
        .or_else(|| default.map(|_| "Leave this empty to use the usual value.".to_owned()))
        .or_else(|| domain.map(|domain| format!("The part of the address before {domain}")));
    Input {
        label: clues.label(kind),
        kind,
        description,
        placeholder: clues.placeholder.to_owned(),
        required: is_needed && default.is_none() && !is_marked_optional,
        places: Vec::new(),
    }
}

/// A server that takes a list of folders needs only the first.
fn relax_folder_runs(inputs: &mut [Input], args: &[String]) {
    let mut previous: Option<(usize, Option<&str>)> = None;
    for input in inputs.iter_mut().filter(|input| input.kind == InputKind::Folder) {
        let Some(&Place { field: LaunchField::Arg { index }, .. }) = input.places.first() else { continue };
        let flag = flag_before(args, index);
        input.required &= !previous.is_some_and(|(last, last_flag)| match flag {
            Some(_) => flag == last_flag && index == last + 2,
            None => {
                index == last + 1
                    && input.placeholder == args[index]
                    && last_flag
                        .is_none_or(|flag| words::has(flag, "dirs directories paths folders roots allow allowed"))
            }
        });
        previous = Some((index, flag.or(previous.filter(|(last, _)| index == last + 1).and_then(|(_, flag)| flag))));
    }
}

fn number_repeated_labels(inputs: &mut [Input]) {
    let mut seen: HashMap<String, usize> = HashMap::new();
    for input in inputs {
        let count = seen.entry(input.label.clone()).or_default();
        *count += 1;
        if *count > 1 {
            input.label = format!("{} {count}", input.label);
        }
    }
}
