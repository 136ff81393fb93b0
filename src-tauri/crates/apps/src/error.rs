//! Why an app's file was left alone. No sentence quotes the file, which may hold secrets.

use std::{io, path::PathBuf};

use crate::{App, config::MAX_BYTES};

#[derive(Debug, thiserror::Error)]
#[error("{}'s settings file {fault}.", app.title())]
pub struct Error {
    pub app: App,
    pub file: PathBuf,
    pub fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("has a mistake at line {line}, column {column}")]
    Syntax { line: usize, column: usize },
    #[error("is not saved as UTF-8")]
    Encoding,
    #[error("does not list its servers by name")]
    Shape,
    #[error("is over the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("is laid out in a way that Kitbag cannot change safely")]
    Layout,
    #[error("already has a server named “kitbag”, which is not this Kitbag")]
    NameTaken,
    #[error("does not let a server named “kitbag” run")]
    SwitchedOff,
    #[error("is read-only")]
    ReadOnly,
    #[error("was changed at the same moment")]
    EditedMeanwhile,
    #[error("cannot be opened or saved: {}", .0.kind())]
    Storage(#[from] io::Error),
}

impl Fault {
    pub(crate) fn at(text: &str, offset: usize) -> Self {
        let before = text.get(..offset).unwrap_or(text);
        let column = before.chars().rev().take_while(|letter| *letter != '\n').count() + 1;
        Self::Syntax { line: before.matches('\n').count() + 1, column }
    }

    /// What the person can do about it.
    pub fn advice(&self) -> &'static str {
        match self {
            Self::Syntax { .. } | Self::Encoding | Self::Shape | Self::TooLarge => "Mend the file, then try again.",
            Self::Layout => "Make the change in the app's own settings.",
            Self::NameTaken => "Rename that server in the app, then try again.",
            Self::ReadOnly | Self::Storage(_) => "Check that the file and its folder are yours to change.",
            Self::SwitchedOff => {
                "Add kitbag to mcp.allowed or take it out of mcp.excluded, or switch it on in the app."
            }
            Self::EditedMeanwhile => "Try again.",
        }
    }
}
