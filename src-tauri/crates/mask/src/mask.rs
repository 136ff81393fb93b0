//! Replaces known secrets in text and JSON.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    ops::Range,
    sync::LazyLock,
};

use regex::Regex;
use secrecy::{ExposeSecret, SecretString};

use crate::{
    MASK,
    credentials::{self, is_credential_name, merge, pattern, splice},
    encodings,
    search::Search,
};

const SHORTEST_SETTING: usize = 4;
/// A shorter credential may well be an ordinary word, such as `postgres`.
const SHORTEST_UNMISTAKABLE: usize = 12;
/// How far before a short credential its name is looked for.
const CONTEXT_BYTES: usize = 80;

/// A value to keep out of sight.
#[derive(Clone)]
pub struct Known {
    pub value: SecretString,
    pub is_credential: bool,
}

impl Known {
    pub fn credentials_in(text: &str) -> Vec<Self> {
        credentials::find(None, text)
            .into_iter()
            .map(|part| Self { value: text[part].into(), is_credential: true })
            .collect()
    }

    /// The value of a variable or header, and each credential in it.
    pub fn setting(name: &str, value: &str) -> Vec<Self> {
        let parts = credentials::find(Some(name), value).into_iter();
        let parts = parts.map(|part| Self { value: value[part].into(), is_credential: true });
        parts.chain([Self { value: value.into(), is_credential: false }]).collect()
    }
}

impl PartialEq for Known {
    fn eq(&self, other: &Self) -> bool {
        self.value.expose_secret() == other.value.expose_secret() && self.is_credential == other.is_credential
    }
}

#[derive(Clone)]
enum Rule {
    Anywhere,
    /// Only where it stands as a credential: `me:postgres@`, `PASSWORD=postgres`.
    AsCredential,
    /// Anywhere, and in binary data it gives way to these encoded asterisks.
    Base64(String),
    /// Anywhere but in binary data.
    Padded,
}

#[derive(Default)]
struct Forms(BTreeMap<String, Rule>);

impl Forms {
    fn add(&mut self, value: &str, rule: Rule) {
        if matches!(rule, Rule::Anywhere) {
            let embedded = encodings::embedded_base64(value);
            if !embedded.is_empty() {
                self.0.insert(encodings::whole_base64(value), Rule::Padded);
            }
            self.0.extend(embedded.into_iter().map(|(form, asterisks)| (form, Rule::Base64(asterisks))));
        }
        self.0.extend(encodings::textual(value).into_iter().map(|form| (form, rule.clone())));
    }
}

pub struct Mask {
    forms: Search<Rule>,
    /// A piece of each form that no JSON encoder would escape. JSON without any of them needs no closer look.
    anchors: Search<()>,
    longest: usize,
}

impl Mask {
    /// For what goes to a bot: credentials only, since masking a setting such as `production` would falsify results.
    pub fn for_results(known: &[Known]) -> Self {
        Self::new(known, |is_credential, length| {
            is_credential.then_some(if length < SHORTEST_UNMISTAKABLE { Rule::AsCredential } else { Rule::Anywhere })
        })
    }

    /// For logs, errors and the activity record: every stored value.
    pub fn for_records(known: &[Known]) -> Self {
        Self::new(known, |is_credential, length| {
            (is_credential || length >= SHORTEST_SETTING).then_some(Rule::Anywhere)
        })
    }

    fn new(known: &[Known], rule_for: fn(bool, usize) -> Option<Rule>) -> Self {
        let mut forms = Forms::default();
        for Known { value, is_credential } in known {
            let value = value.expose_secret().trim();
            if let Some(rule) = rule_for(*is_credential, value.chars().count()).filter(|_| !value.is_empty()) {
                forms.add(value, rule);
            }
        }
        let anchors: BTreeSet<&str> = forms.0.keys().flat_map(|form| anchors_of(form)).collect();
        Self {
            anchors: Search::new(anchors.into_iter().map(|anchor| (anchor.into(), ()))),
            longest: forms.0.keys().map(String::len).max().unwrap_or_default(),
            forms: Search::new(forms.0.into_iter().map(|(form, rule)| (form.into(), rule))),
        }
    }

    /// How many bytes a secret can take, and so how far past a cut to look for one.
    pub fn longest(&self) -> usize {
        self.longest
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.rewrite(text, "").map_or(text.into(), Cow::Owned)
    }

    /// `None` if `json`, the value of the member `key`, can hold no secret. Otherwise a function to be given each of
    /// its keys, strings and numbers in order, which returns those that it has masked.
    pub fn scalars(&self, key: &str, json: &str) -> Option<impl FnMut(&str) -> Option<String> + use<'_>> {
        let mut previous = self.anchors.is_in(json).then(|| key.to_owned())?;
        Some(move |text: &str| {
            let masked = self.rewrite(text, &previous);
            previous.replace_range(.., if text.len() <= CONTEXT_BYTES { text } else { "" });
            masked
        })
    }

    /// `label` is what came just before `text` in a JSON document, which is usually its key.
    fn rewrite(&self, text: &str, label: &str) -> Option<String> {
        let is_binary = matches!(label, "data" | "blob");
        let (mut ranges, mut stand_ins) = (Vec::new(), BTreeMap::new());
        for (found, rule) in self.forms.all_in(text) {
            match rule {
                Rule::AsCredential if !stands_as_credential(text, found.clone(), label) => continue,
                Rule::Padded if is_binary => continue,
                // The character before padding is part padding, so no secret's own, and spoils the data if it changes.
                Rule::Base64(_) if is_binary && text[found.end..].starts_with('=') => continue,
                Rule::Base64(asterisks) if is_binary => drop(stand_ins.insert((found.start, found.end), asterisks)),
                _ => {}
            }
            ranges.push(found);
        }
        if ranges.is_empty() {
            return None;
        }
        let Ok(masked) = splice::<Infallible>(text, merge(ranges), |range| {
            let stand_in = stand_ins.range((range.start, 0)..=(range.start, range.end)).next();
            // Encoded asterisks repeat every four characters, so they stretch over secrets that overlap.
            Ok(stand_in
                .map_or(MASK.to_owned(), |(_, asterisks)| asterisks[..4].chars().cycle().take(range.len()).collect()))
        });
        Some(masked)
    }

    /// Whether `json` holds a mask, in plain or in binary data.
    pub fn appears_in(json: &str) -> bool {
        json.contains(MASK) || json.contains("KioqKioq")
    }
}

fn anchors_of(form: &str) -> Vec<&str> {
    let plain_runs = form.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter));
    match plain_runs.max_by_key(|run| run.len()).filter(|run| !run.is_empty()) {
        Some(run) => vec![run],
        None => vec![form, "\\"],
    }
}

/// On their own, these two label all sorts of things.
fn names_password(name: &str) -> bool {
    is_credential_name(name) && !["key", "code"].iter().any(|word| name.eq_ignore_ascii_case(word))
}

fn stands_as_credential(text: &str, found: Range<usize>, label: &str) -> bool {
    static LEAD_IN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:([A-Za-z0-9_.-]+)\\?["']? *[=:] *|(--[A-Za-z0-9-]+|Bearer) +)\\?["']?$"#));
    let before = &text[text.ceil_char_boundary(found.start.saturating_sub(CONTEXT_BYTES))..found.start];
    let after = &text[found.end..];
    let name = LEAD_IN.captures(before).and_then(|lead_in| lead_in.get(1).or(lead_in.get(2)));
    match name {
        _ if found.len() == text.len() => names_password(label),
        _ if before.ends_with(':') && after.starts_with('@') => true,
        Some(name) => {
            names_password(name.as_str())
                && !after.starts_with(|next: char| next.is_alphanumeric() || "_-".contains(next))
        }
        None => false,
    }
}
