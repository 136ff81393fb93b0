//! What the person has chosen about a server's reach.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::folders::expand_home;

const MAX_FOLDERS: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Access {
    /// Files and folders that it may read and change, besides those that its command and settings name.
    #[schema(required)]
    pub folders: Vec<String>,
    #[schema(required)]
    pub network: bool,
    /// No sandbox: it can do whatever the person can, and the other two fields mean nothing.
    #[schema(required)]
    pub full: bool,
}

impl Default for Access {
    fn default() -> Self {
        Self { folders: Vec::new(), network: true, full: false }
    }
}

impl Access {
    pub(crate) fn read(value: Option<&Value>) -> Result<Self, &'static str> {
        let refusal = "“access” can hold “folders” (a list), and “network” and “full” (true or false).";
        match value {
            Some(value) => Self::deserialize(value).ok().filter(|_| value.is_object()).ok_or(refusal),
            None => Ok(Self::default()),
        }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let is_whole = |folder: &String| Path::new(&expand_home(folder)).is_absolute() && !folder.contains('\0');
        if self.folders.len() > MAX_FOLDERS {
            Err(format!("An ability can be allowed at most {MAX_FOLDERS} folders."))
        } else if !self.folders.iter().all(is_whole) {
            Err("An allowed folder must be given by its whole path.".into())
        } else {
            Ok(())
        }
    }

    /// Without the fields that are at their defaults.
    pub(crate) fn write(&self) -> Value {
        let (mut written, usual) = (json!(self), json!(Self::default()));
        if let Some(fields) = written.as_object_mut() {
            fields.retain(|name, value| usual[name] != *value);
        }
        written
    }
}
