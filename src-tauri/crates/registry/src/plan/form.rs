//! Builds a launch from an entry's settings, with an input for each thing that the person must give.

use indexmap::IndexMap;
use kitbag_paste::{Draft, Input, InputKind, Launch, LaunchField, Place, TransportKind};

use super::{Obstacle, variables};
use crate::{
    text::{has_hidden, one_line},
    wire::Setting,
};

const MAX_VALUES: usize = 200;
const MAX_BLANKS: usize = 50;
const MAX_VALUE_BYTES: usize = 4096;
/// Stands for an answer while a value is checked. It suits a host's label, a port and a path alike.
const SAMPLE_ANSWER: &str = "1";

pub(crate) struct Form {
    pub(super) launch: Launch,
    /// By the name that the entry gives them.
    inputs: IndexMap<String, Input>,
    values: usize,
}

/// One argument, variable, header or address.
#[derive(Default)]
pub(super) struct Value {
    /// With placeholders.
    text: String,
    /// As it will be once the required fields are filled in.
    pub sample: String,
    /// Each placeholder's name and offset.
    blanks: Vec<(String, usize, Input)>,
}

impl Value {
    /// The value of `setting`, which is called `name`. An optional setting that has none is left out, unless it is a key.
    pub fn of(name: &str, setting: &Setting) -> Result<Option<Self>, Obstacle> {
        let template = &setting.value;
        check(template)?;
        let mut value = Self::default();
        if template.is_empty() {
            value.blank(name, setting, setting);
        }
        let mut done = 0;
        for found in regex!(r"\{[A-Za-z_][A-Za-z0-9_.-]*\}").find_iter(template) {
            let name = found.as_str().trim_matches(['{', '}']);
            // By the schema, undeclared braces are plain text. In a key, publishers mean them as a blank all the same.
            let undeclared = Setting { description: setting.description.clone(), ..Setting::default() };
            if let Some(blank) = setting.variables.get(name).or(setting.is_secret.then_some(&undeclared)) {
                value.fixed(&template[done..found.start()]);
                value.blank(name, blank, setting);
                done = found.end();
                if value.text.len() > MAX_VALUE_BYTES {
                    return Err(Obstacle::TooMuch);
                }
            }
        }
        value.fixed(&template[done..]);
        // Pieces that are harmless alone can join up into a reference.
        check(&value.sample)?;
        let is_unwanted = |(_, _, input): &(_, _, Input)| {
            !input.required && input.kind != InputKind::Secret && !input.placeholder.starts_with('$')
        };
        Ok((!value.blanks.iter().any(is_unwanted)).then_some(value))
    }

    pub fn is_optional(&self) -> bool {
        !self.blanks.is_empty() && self.sample.is_empty()
    }

    fn fixed(&mut self, text: &str) {
        self.text.push_str(text);
        self.sample.push_str(text);
    }

    /// Adds `blank`, which is `whole` itself or a variable in its value.
    fn blank(&mut self, name: &str, blank: &Setting, whole: &Setting) {
        let is_required = blank.is_required || whole.is_required;
        let is_secret = blank.is_secret || whole.is_secret;
        if !blank.value.is_empty() {
            return self.fixed(&blank.value);
        } else if !(blank.default.is_empty() || is_required || is_secret) {
            return self.fixed(&blank.default);
        }
        let declared = match blank.format.as_str() {
            _ if is_secret => Some(InputKind::Secret),
            "filepath" => Some(InputKind::File),
            "number" | "boolean" => Some(InputKind::Text),
            _ => None,
        };
        let mut input = Input::for_setting(name, declared);
        let id: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c)).take(60).collect();
        let id = Some(id.trim_start_matches('-')).filter(|id| !id.is_empty()).unwrap_or("value");
        // A default for a key or a path is only ever an example: its publisher cannot know the person's own.
        let default = Some(blank.default.as_str()).filter(|text| !text.is_empty() && input.kind == InputKind::Text);
        input.required = is_required && default.is_none();
        input.placeholder = default.map_or_else(|| format!("<{id}>"), |text| format!("${{input:{id}:-{text}}}"));
        input.description = describe(blank, default);
        self.sample.push_str(default.unwrap_or(if is_required { SAMPLE_ANSWER } else { "" }));
        let start = self.text.len();
        self.text.push_str(&input.placeholder);
        self.blanks.push((name.to_owned(), start, input));
    }
}

/// Refuses text that Kitbag would expand, or that a card could not show as it is.
fn check(text: &str) -> Result<(), Obstacle> {
    if text.len() > MAX_VALUE_BYTES {
        Err(Obstacle::TooMuch)
    } else if text.contains("${") {
        Err(Obstacle::ReadsVariable)
    } else if has_hidden(text) {
        Err(Obstacle::HiddenText)
    } else {
        Ok(())
    }
}

fn describe(setting: &Setting, default: Option<&str>) -> Option<String> {
    let sentences = [
        Some(setting.description.trim_end_matches(['.', ' ']).to_owned()).filter(|text| !text.is_empty()),
        (!setting.choices.is_empty()).then(|| format!("One of: {}", setting.choices.join(", "))),
        (!setting.placeholder.is_empty()).then(|| format!("For example: {}", setting.placeholder)),
        default.map(|default| format!("Leave this empty to use {default}")),
    ];
    let text: String = sentences.into_iter().flatten().map(|sentence| one_line(&sentence, 300) + ". ").collect();
    Some(text.trim_end().to_owned()).filter(|text| !text.is_empty())
}

impl Form {
    pub(super) fn local(command: &str) -> Self {
        Self::of(Launch { command: Some(command.to_owned()), ..Launch::default() })
    }

    pub(super) fn remote(url: Value) -> Result<Self, Obstacle> {
        let mut form = Self::of(Launch { transport: TransportKind::Http, ..Launch::default() });
        form.launch.url = Some(form.place(LaunchField::Url, url)?);
        Ok(form)
    }

    fn of(launch: Launch) -> Self {
        Self { launch, inputs: IndexMap::new(), values: 0 }
    }

    pub(super) fn word(&mut self, text: &str) -> Result<(), Obstacle> {
        check(text)?;
        self.argument(Value { text: text.to_owned(), ..Value::default() })
    }

    pub(super) fn argument(&mut self, value: Value) -> Result<(), Obstacle> {
        let text = self.place(LaunchField::Arg { index: self.launch.args.len() }, value)?;
        self.launch.args.push(text);
        Ok(())
    }

    /// Of two settings with one name, the first holds.
    pub(super) fn variable(&mut self, setting: &Setting) -> Result<(), Obstacle> {
        let name = &setting.name;
        let Some(value) = Value::of(name, setting)? else { return Ok(()) };
        if !regex!(r"^[A-Za-z_][A-Za-z0-9_]{0,99}$").is_match(name) {
            return Err(Obstacle::Unreadable);
        } else if variables::steers(name) {
            return if value.is_optional() { Ok(()) } else { Err(Obstacle::SteeringVariable(name.clone())) };
        } else if !self.launch.env.contains_key(name) {
            let text = self.place(LaunchField::Env { name: name.clone() }, value)?;
            self.launch.env.insert(name.clone(), text);
        }
        Ok(())
    }

    pub(super) fn header(&mut self, name: &str, value: Value) -> Result<(), Obstacle> {
        if !self.launch.headers.keys().any(|known| known.eq_ignore_ascii_case(name)) {
            let text = self.place(LaunchField::Header { name: name.to_owned() }, value)?;
            self.launch.headers.insert(name.to_owned(), text);
        }
        Ok(())
    }

    /// Notes the blanks of a value that goes into `field`, and gives its text.
    fn place(&mut self, field: LaunchField, value: Value) -> Result<String, Obstacle> {
        self.values += 1;
        for (name, start, mut input) in value.blanks {
            // Blanks of one name are one question only if the entry says the same of each.
            let required = std::mem::take(&mut input.required);
            let key = format!("{name} {} {:?} {:?}", input.placeholder, input.kind, input.description);
            let input = self.inputs.entry(key).or_insert(input);
            input.required |= required;
            input.places.push(Place { field: field.clone(), start });
        }
        let blanks: usize = self.inputs.values().map(|input| input.places.len()).sum();
        if self.values > MAX_VALUES || blanks > MAX_BLANKS { Err(Obstacle::TooMuch) } else { Ok(value.text) }
    }

    pub(crate) fn into_draft(self, name: String, title: String) -> Draft {
        Draft {
            name,
            title,
            launch: self.launch,
            options: Default::default(),
            inputs: self.inputs.into_values().collect(),
        }
    }
}
