//! What went wrong, in the person's terms, and what to do next.

use std::{borrow::Cow, fmt, path::Path};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::repairs::Repair;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// A plain sentence.
    pub error: String,
    /// A stable name for scripts.
    #[schema(value_type = String)]
    pub code: Cow<'static, str>,
    pub hints: Vec<String>,
    /// With `client_required`: the address to enter at the provider.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirect_uri: Option<String>,
    /// What a button can do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<Box<Repair>>,
    #[serde(skip)]
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Invalid,
    Unauthorized,
    Forbidden,
    NotFound,
    Conflict,
    TooLarge,
    /// A server, a provider or the keychain failed.
    Outside,
    #[default]
    Internal,
}

impl Problem {
    pub fn new(kind: Kind, code: &'static str, error: impl Into<String>) -> Self {
        Self { error: error.into(), code: code.into(), hints: Vec::new(), redirect_uri: None, repair: None, kind }
    }

    pub fn invalid(error: impl Into<String>) -> Self {
        Self::new(Kind::Invalid, "invalid", error)
    }

    pub fn not_found(what: &str) -> Self {
        Self::new(Kind::NotFound, "not_found", format!("There is no such {what}."))
    }

    pub fn too_large(error: impl Into<String>) -> Self {
        Self::new(Kind::TooLarge, "too_large", error)
    }

    pub fn name_taken(what: &str, name: &str) -> Self {
        Self::new(Kind::Conflict, "name_taken", format!("There is already {what} named “{name}”."))
            .hint("Choose another name.")
    }

    pub fn file(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        let cause = cause.to_string();
        let cause = cause.split(" (os error").next().unwrap_or_default();
        Self::new(Kind::Internal, "storage", format!("Kitbag could not {action} {}: {cause}.", path.display()))
            .hint("Check that the disk has room, and that the folder is yours to change.")
    }

    /// The sentence and its hints as one text, for a bot to read and pass on.
    pub(crate) fn for_bot(&self) -> String {
        std::iter::once(&self.error).chain(&self.hints).map(String::as_str).collect::<Vec<_>>().join(" ")
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    #[must_use]
    pub fn repair(self, repair: Repair) -> Self {
        Self { repair: Some(Box::new(repair)), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.error)?;
        self.hints.iter().try_for_each(|hint| write!(formatter, "\n  hint: {hint}"))
    }
}

impl std::error::Error for Problem {}

impl From<rusqlite::Error> for Problem {
    fn from(cause: rusqlite::Error) -> Self {
        if cause.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseCorrupt) {
            return Self::new(Kind::Internal, "damaged", "A part of Kitbag's stored data is damaged.")
                .hint("Quit Kitbag, and put back a copy of its folder from a backup.");
        }
        Self::file("use", Path::new("its database"), cause)
    }
}

impl From<kitbag_paste::Refusal> for Problem {
    fn from(refusal: kitbag_paste::Refusal) -> Self {
        let kind = if refusal.code == "too_large" { Kind::TooLarge } else { Kind::Invalid };
        Self { hints: refusal.hints, ..Self::new(kind, refusal.code, refusal.message) }
    }
}
