//! Words an input for someone who has never opened a terminal.

use super::placeholder::Form;
use crate::{
    InputKind,
    words::{self, listed},
};

/// Words that say "replace me", and nothing about what with.
const FILLER: &str = "your my the a an here goes insert paste put enter replace with me this change changeme placeholder todo \
                      input env x to com example mcp absolute full optional";
const CAPITALS: &str = "api id url uri aws gcp db sql ssh ssl tls http https jwt ip ai cli";
const SPELLINGS: &[(&str, &str)] = &[
    ("allow", "allowed"),
    ("apikey", "API key"),
    ("authorization", "access token"),
    ("bearer", "access"),
    ("dir", "folder"),
    ("directory", "folder"),
    ("dirs", "folders"),
    ("dsn", "connection address"),
    ("github", "GitHub"),
    ("gitlab", "GitLab"),
    ("openai", "OpenAI"),
    ("oauth", "OAuth"),
    ("pat", "personal access token"),
    ("repo", "repository"),
    ("pwd", "password"),
    ("cwd", "folder"),
    ("userprofile", "home folder"),
];

/// A placeholder and what surrounds it.
pub(super) struct Clues<'a> {
    pub placeholder: &'a str,
    pub form: Form,
    /// The variable, header, option or query parameter that it is the value of. Empty if there is none.
    pub setting: &'a str,
    /// Whether it is that setting's whole value.
    pub is_whole: bool,
    pub is_program: bool,
}

impl Clues<'_> {
    /// The text that best says what is wanted.
    fn topic(&self) -> &str {
        let own = self.placeholder.split(":-").next().unwrap_or_default();
        let says_nothing = |text: &str| meaningful(text).is_empty() || text.trim_start_matches('-').len() < 2;
        let is_vague = listed(
            "authorization header headers url src source mount volume",
            &self.setting.trim_start_matches('-').to_ascii_lowercase(),
        );
        let own_is_noise = says_nothing(own) || regex!(r"(?i)xxx|\*\*\*|\.\.\.|…").is_match(own);
        if own_is_noise || (self.is_whole && !says_nothing(self.setting) && !is_vague) { self.setting } else { own }
    }

    pub fn kind(&self) -> InputKind {
        let topic = self.topic();
        let last = meaningful(topic).pop().unwrap_or_default();
        let has_ending = regex!(r"[^/\\.]\.[A-Za-z][A-Za-z0-9]{0,6}[>}\]]?$").is_match(self.placeholder);
        // `$PWD` is the current folder, and `DB_PWD` a password.
        let is_current_folder = listed("pwd cd", &meaningful(topic).concat());
        let is_path = self.form == Form::Path
            || is_current_folder
            || listed("path file dir directory folder root home cwd userprofile", &last);
        if self.is_program && self.is_whole {
            InputKind::File
        } else if is_path {
            let leaf = self.placeholder.rsplit(['/', '\\']).next().unwrap_or_default();
            let file = "file executable binary ca cert certificate";
            let is_kept_in_file = words::has(topic, "db database sqlite duckdb config credentials key")
                && ![topic, leaf].iter().any(|text| words::has(text, "dir directory folder root home"));
            if has_ending || is_kept_in_file || words::has(topic, file) || words::has(leaf, file) {
                InputKind::File
            } else {
                InputKind::Folder
            }
        } else if self.form == Form::Connection
            || words::names_credential(topic)
            || (self.is_whole && [self.setting, self.placeholder].into_iter().any(words::names_credential))
        {
            InputKind::Secret
        } else {
            InputKind::Text
        }
    }

    pub fn label(&self, kind: InputKind) -> String {
        let topic = self.topic();
        let mut words = match self.form {
            Form::Path | Form::Connection if topic == self.placeholder => Vec::new(),
            _ => meaningful(topic),
        };
        if matches!(kind, InputKind::Folder | InputKind::File) {
            words.retain(|word| !listed("path of dir directory folder file workspace pwd cd cwd", word));
            words.push(
                if self.is_program {
                    "program"
                } else if kind == InputKind::File {
                    "file"
                } else {
                    "folder"
                }
                .to_owned(),
            );
        }
        let spelled: Vec<String> = words.iter().take(8).map(|word| spell(word)).collect();
        let mut label = match (spelled.is_empty(), self.form) {
            (false, _) => spelled.join(" "),
            (_, Form::Connection) => "connection address".to_owned(),
            _ => "value".to_owned(),
        };
        if let Some(first) = label.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        label
    }
}

fn meaningful(text: &str) -> Vec<String> {
    let mut words = words::split(text);
    words.retain(|word| !listed(FILLER, word));
    words
}

fn spell(word: &str) -> String {
    match SPELLINGS.iter().find(|(short, _)| *short == word) {
        Some((_, spelling)) => (*spelling).to_owned(),
        None if listed(CAPITALS, word) => word.to_ascii_uppercase(),
        None => word.to_owned(),
    }
}
