//! One place where a paste describes a server. A README has many for the same server.

use std::{collections::HashMap, rc::Rc};

use crate::{Launch, Options, text::head, wrappers};

pub(crate) struct Mention {
    pub name: Option<String>,
    pub launch: Launch,
    pub options: Options,
    pub source: Source,
    /// Mentions with the same number were written side by side, so they are meant as different servers.
    pub snippet: usize,
    pub prompts: Rc<Prompts>,
}

/// How plainly the text says "this is a server", from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    /// A client's settings, or its command for adding a server.
    Settings,
    InstallLink,
    /// A command or address on a line of its own.
    Line,
    /// A command or address within a sentence.
    Sentence,
}

/// What the text says about each `${input:id}`.
pub(crate) type Prompts = HashMap<String, Prompt>;

pub(crate) struct Prompt {
    pub description: Option<String>,
    pub password: bool,
}

impl Mention {
    pub fn new(name: Option<&str>, launch: Launch, source: Source) -> Self {
        let name = name.map(|name| head(name, 200).trim().to_owned()).filter(|name| !name.is_empty());
        Self {
            name,
            launch: wrappers::simplify(launch),
            options: Options::default(),
            source,
            snippet: 0,
            prompts: Rc::default(),
        }
    }
}
