//! Turns a definition into something to start or reach, with its secrets and variables filled in.

use std::{
    path::PathBuf,
    sync::{Arc, LazyLock},
};

use http::{HeaderMap, HeaderName, HeaderValue, header::AUTHORIZATION};
use kitbag_mcp::client::{Remote, Target};
use kitbag_os::process::Launch;
use regex::Regex;
use secrecy::ExposeSecret;
use url::Url;

use super::{
    Server,
    text::Text,
    transport::{Place, Transport},
};
use crate::{
    Kind, Kitbag, Problem, Result,
    folders::expand_home,
    secrets::{
        Known,
        credentials::{pattern, splice},
    },
};

pub fn address(url: &Text) -> Option<Url> {
    Url::parse(url.as_written()).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host())
}

fn missing(server: &Server, what: &str) -> Problem {
    Problem::new(Kind::Invalid, "missing_setting", format!("{} needs a value for {what}.", server.title()))
        .hint("Enter it in this ability's settings.")
}

/// `${NAME}`, `${NAME:-default}` and `${env:NAME}`. Only capitals count as a name without `env:`, so that a password or
/// a template with `${...}` in it stays as it is.
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\$\{(?:env:([A-Za-z_][A-Za-z0-9_]*)|([A-Z_][A-Z0-9_]*))(?::-([^}]*))?\}"));

/// The names of the variables that `text` reads.
pub fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    VARIABLE.captures_iter(text).filter_map(|parts| Some(parts.get(1).or(parts.get(2))?.as_str()))
}

/// Whether `text` reads one variable, and holds no value of its own.
pub fn is_variable(text: &str) -> bool {
    VARIABLE.find(text).is_some_and(|variable| variable.len() == text.len()) && !text.contains(":-")
}

/// Fills in variables from Kitbag's own environment.
fn expand_variables(server: &Server, text: &str) -> Result<String> {
    splice(text, VARIABLE.find_iter(text).map(|variable| variable.range()), |range| {
        let name = variables_in(&text[range.clone()]).next().unwrap_or_default();
        let value = VARIABLE.captures(&text[range]).as_ref().and_then(value_of);
        value.ok_or_else(|| missing(server, &format!("the variable {name}")))
    })
}

/// `text` as a start would fill it in, with nothing in place of a variable that has no value.
pub fn expand_leniently(text: &str) -> String {
    expand_home(&VARIABLE.replace_all(text, |parts: &regex::Captures| value_of(parts).unwrap_or_default()))
}

fn value_of(variable: &regex::Captures) -> Option<String> {
    let value = std::env::var(variable.get(1).or(variable.get(2))?.as_str()).ok().filter(|value| !value.is_empty());
    value.or_else(|| Some(variable.get(3)?.as_str().to_owned()))
}

impl Kitbag {
    /// What the server runs, with the stored secrets that are still there in place.
    pub(crate) fn with_secrets(&self, server: &Server) -> Result<kitbag_paste::Launch> {
        let reveal = |place, text| self.reveal(server, place, text).map(|text| Text::new(text.unwrap_or_default()));
        Ok(server.definition.transport.try_map(reveal)?.in_full())
    }

    /// `text` with its stored secrets in place, or nothing if one of them is gone.
    pub(super) fn reveal(&self, server: &Server, place: Place, text: &Text) -> Result<Option<String>> {
        let stored = text.references().map(|(_, id)| self.vault.reveal(server.id.as_str(), &place.field(), id));
        let mut stored = stored.collect::<Result<Vec<_>>>()?.into_iter();
        let revealed = splice(text.as_written(), text.references().map(|(range, _)| range), |_| {
            stored.next().flatten().map(|secret| secret.expose_secret().to_owned()).ok_or(())
        });
        Ok(revealed.ok())
    }

    /// What variables bring into the text goes to `read`, as only now is it known.
    fn fill_in(&self, server: &Server, place: Place, text: &Text, read: &mut Vec<Known>) -> Result<Text> {
        let what = || match place {
            Place::Argument { flag } => flag.unwrap_or("one of its arguments").to_owned(),
            Place::Address(_) => "the key in its address".to_owned(),
            Place::Variable(name) | Place::Header(name, _) => name.to_owned(),
        };
        if matches!(place, Place::Header(..)) && text.as_written().is_empty() {
            return Err(missing(server, &what()));
        }
        let revealed = self.reveal(server, place, text)?.ok_or_else(|| missing(server, &what()))?;
        let expanded = expand_variables(server, &revealed)?;
        for name in variables_in(&revealed) {
            let value = std::env::var(name).unwrap_or_default();
            read.extend(Known::setting(name, &value).into_iter().filter(|known| known.is_credential));
        }
        match place.setting() {
            _ if expanded == revealed => {}
            Some(name) => read.extend(Known::setting(name, &expanded)),
            None => read.extend(
                Known::setting(place.flag().unwrap_or_default(), &expanded)
                    .into_iter()
                    .filter(|known| known.is_credential),
            ),
        }
        Ok(Text::new(expand_home(&expanded)))
    }

    /// A local server runs in its own `cwd`, else in `project` if the person knows that, else in their home folder.
    pub(crate) fn resolve(self: &Arc<Self>, server: &Server, project: Option<PathBuf>) -> Result<Target> {
        server.check_trusted()?;
        let project = server.project.as_ref().map(|own| own.folder().to_owned()).or(project);
        let mut read = Vec::new();
        let transport =
            server.definition.transport.try_map(|place, text| self.fill_in(server, place, text, &mut read))?;
        self.vault.mask_also(server.id.as_str(), read);
        let expand = |text: &str| expand_variables(server, text).map(|text| expand_home(&text));
        match transport {
            Transport::BuiltIn => Err(Problem::invalid("This server is part of Kitbag, and is always running.")),
            Transport::Stdio { command, args, env, cwd, .. } => {
                let usual = project
                    .clone()
                    .filter(|folder| self.is_vouched_for(folder))
                    .or_else(|| dirs::home_dir().filter(|home| home.is_dir()));
                let cwd = cwd
                    .as_deref()
                    .map(expand)
                    .transpose()?
                    .map(|cwd| usual.clone().unwrap_or_default().join(cwd))
                    .or(usual);
                if let Some(folder) = cwd.as_ref().filter(|folder| !folder.is_dir()) {
                    let error = format!("{} runs in {}, which is not there.", server.title(), folder.display());
                    return Err(Problem::new(Kind::Invalid, "missing_setting", error).hint("Choose another folder."));
                }
                Ok(Target::Local(Launch {
                    program: expand(&command)?,
                    args: args.iter().map(|arg| arg.as_written().to_owned()).collect(),
                    env: env.into_iter().map(|(name, value)| (name, value.as_written().to_owned())).collect(),
                    cwd,
                    sandbox: None,
                }))
            }
            Transport::Http { url, headers } => {
                let url = address(&url).ok_or_else(|| missing(server, "its address"))?;
                let header = |(name, value): (String, Text)| {
                    let parsed =
                        HeaderName::try_from(&name).ok().zip(HeaderValue::from_str(value.as_written().trim()).ok());
                    let (name, mut value) = parsed.ok_or_else(|| missing(server, &name))?;
                    value.set_sensitive(true);
                    Ok((name, value))
                };
                let headers: HeaderMap = headers.into_iter().map(header).collect::<Result<_>>()?;
                let has_own_authorization = headers.contains_key(AUTHORIZATION) || !url.username().is_empty();
                let account = (!has_own_authorization).then(|| self.account(server, &url));
                Ok(Target::Remote(Remote { url, headers, account }))
            }
        }
    }
}
