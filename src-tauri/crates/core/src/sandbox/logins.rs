//! Keeps the person's logins to package sources, which stand in their settings for npm, uv and pip, from packages' code.

use std::{
    borrow::Cow,
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use kitbag_os::{
    files::{create_private_dir, write_private},
    process::Launch,
    sandbox::{Policy, real_path},
};
use kitbag_runtimes::Runtime;
use regex::Regex;

use super::{plan::user_home, set_defaults};
use crate::{Problem, Result, secrets::credentials::pattern};

/// Whether a program gets the logins. Only npm and uv themselves may, while they run nothing of a package's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Logins {
    Given,
    Withheld,
}

pub(super) struct SettingsFile {
    in_home: &'static str,
    /// Has its program read another file in its place.
    variable: &'static str,
}

const NPM: SettingsFile = SettingsFile { in_home: ".npmrc", variable: "NPM_CONFIG_USERCONFIG" };
const UV: SettingsFile = SettingsFile { in_home: ".config/uv/uv.toml", variable: "UV_CONFIG_FILE" };
const PIP: SettingsFile = SettingsFile { in_home: ".config/pip/pip.conf", variable: "PIP_CONFIG_FILE" };
pub(super) const SETTINGS_FILES: [SettingsFile; 3] = [NPM, UV, PIP];

static LOGIN_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i-u)(_auth|token|password|secret|key|keyfile|otp)[ \t"]*$"#));
static ADDRESS_LOGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r#"://[^/\s"']+@"#));

impl SettingsFile {
    pub fn path(&self) -> Option<PathBuf> {
        Some(user_home()?.join(self.in_home))
    }

    /// Nothing if it holds no login. One that has been commented out counts, as it may still be good.
    fn without_logins(&self) -> Option<String> {
        let text = String::from_utf8_lossy(&fs::read(self.path()?).ok()?).into_owned();
        let is_login = |line: &&str| line.split_once('=').is_some_and(|(name, _)| LOGIN_NAME.is_match(name));
        let kept: String = text.split_inclusive('\n').filter(|line| !is_login(line)).map(without_login).collect();
        (kept != text).then_some(kept)
    }
}

fn without_login(address: &str) -> Cow<'_, str> {
    ADDRESS_LOGIN.replace_all(address, "://")
}

impl Logins {
    /// Whether there are any for `runtime`, in its file or among its `variables`.
    pub fn exist(runtime: Runtime, variables: &[(String, String)]) -> bool {
        let file = if runtime == Runtime::Node { NPM } else { UV };
        file.without_logins().is_some() || Self::Withheld.filter(variables) != variables
    }

    pub fn filter(self, variables: &[(String, String)]) -> Vec<(String, String)> {
        if self == Self::Given {
            return variables.to_vec();
        }
        let kept = variables.iter().filter(|(name, _)| !LOGIN_NAME.is_match(name));
        kept.map(|(name, value)| (name.clone(), without_login(value).into_owned())).collect()
    }

    /// Sees to each file with a login that `policy` lets `launch` read. Withheld, it gives way to a copy in `copies`,
    /// unless it is among what the person has `granted`.
    pub(super) fn apply(self, launch: &mut Launch, policy: &mut Policy, granted: &Policy, copies: &Path) -> Result<()> {
        for file in &SETTINGS_FILES {
            let path = file.path().filter(|path| policy.read.contains(path));
            let Some((mut path, kept)) = path.and_then(|path| Some((path, file.without_logins()?))) else { continue };
            if self == Self::Withheld && !granted.lets_read(&real_path(&path)) {
                policy.read.retain(|readable| *readable != path);
                policy.read.push(copies.to_owned());
                path = copies.join(path.file_name().unwrap_or_default());
                (create_private_dir(copies).and_then(|()| write_private(&path, kept.as_bytes())))
                    .map_err(|cause| Problem::file("write", &path, cause))?;
            }
            // Otherwise it would go by its own home folder, where the server could have left settings of its own.
            set_defaults(launch, [(file.variable, path.display().to_string())]);
        }
        Ok(())
    }
}
