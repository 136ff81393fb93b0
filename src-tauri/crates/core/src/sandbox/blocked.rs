//! Tells from a server's last words whether the sandbox stopped it, and what would let it through.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use kitbag_mcp::{Json, Object};
use kitbag_os::sandbox::{Policy, real_path};
use regex::Regex;
use serde_json::{Value, json};
use url::Url;

use super::{
    OwnFolders,
    plan::{Plan, holds_home, user_home},
    reach::{FullAccessReason, full_access_reason},
};
use crate::{Kind, Kitbag, Problem, repairs::Repair, secrets::credentials::pattern, servers::Server};

/// A refusal further back than this is one that the server got over.
const LAST_LINES: usize = 40;
/// How much of a failed call's text is looked at.
const FIRST_CHARACTERS: usize = 4000;
const MOST_PATHS: usize = 100;

static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
    pattern("(?i-u)EACCES|EPERM|EROFS|permission denied|operation not permitted|read-only file system")
});
static ABSENT: LazyLock<Regex> = LazyLock::new(|| pattern("(?i-u)ENOENT|no such file|not found|does not exist"));
/// What the Python SDK says in place of an error that a tool did not expect.
static UNEXPLAINED: LazyLock<Regex> = LazyLock::new(|| pattern("^Error executing tool [^ ]+$"));
static RUNNING: LazyLock<Regex> = LazyLock::new(|| pattern("spawn|exec|sh: "));
static SOCKET: LazyLock<Regex> = LazyLock::new(|| pattern(r"EPROTOTYPE|(?i-u:wrong type for socket)|connect EACCES /"));
static OFFLINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)EAI_AGAIN|ENOTFOUND|(connect|listen) E(ACCES|PERM)|name resolution|dns error|fetch failed|Errno (13|1)\][ a-z]*>?$",
    )
});
static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r#"'(/[^']+)'|"(/[^"]+)"|`(/[^`]+)`|(?:^| )(/[^ :,]+)"#));

fn blocked(error: String, hint: &str) -> Problem {
    Problem::new(Kind::Outside, "blocked_by_sandbox", error).hint(hint)
}

fn needs_full_access(error: String) -> Problem {
    blocked(error, "Give it full access only if you trust whoever made it.").repair(Repair::GiveFullAccess)
}

fn paths_in(line: &str) -> impl Iterator<Item = PathBuf> {
    PATH.captures_iter(line).map(|found| real_path(Path::new(found.extract::<1>().1[0])))
}

/// The files and folders that a call's arguments name.
fn paths_among(arguments: &Value) -> Vec<PathBuf> {
    match arguments {
        Value::Array(items) => items.iter().flat_map(paths_among).collect(),
        Value::Object(members) => members.values().flat_map(paths_among).collect(),
        Value::String(text) if text.starts_with("file:") => {
            Url::parse(text).ok().and_then(|url| url.to_file_path().ok()).into_iter().collect()
        }
        Value::String(text) if text.starts_with('/') => vec![text.into()],
        _ => Vec::new(),
    }
}

impl Kitbag {
    fn last_policy(&self, server: &Server) -> Option<Policy> {
        Some(self.sandboxes.0.lock().get(&server.id)?.policy.clone())
    }

    /// `printed` is already masked.
    pub(crate) fn blocked_by_sandbox(&self, server: &Server, printed: &str) -> Option<Problem> {
        let (title, policy) = (server.title(), self.last_policy(server)?);
        let lines = || printed.lines().rev().take(LAST_LINES);
        let reason = full_access_reason(&server.definition.transport.masked());
        let must_control = reason.is_some_and(|reason| reason != FullAccessReason::BrowserWindow);
        if lines().any(|line| SOCKET.is_match(line) || must_control && REFUSED.is_match(line)) {
            let error = format!("{title} tried to control another program, which Kitbag does not let it do.");
            return Some(needs_full_access(error));
        }
        if let Some(path) = lines().find_map(|line| self.withheld(server, &policy, line)) {
            return Some(self.ask_for(title, &path));
        }
        (!policy.network && lines().any(|line| OFFLINE.is_match(line))).then(|| {
            let error = format!("{title} tried to use the internet, which is switched off for it.");
            blocked(error, "Switch it on if this ability needs it.").repair(Repair::AllowNetwork)
        })
    }

    /// If the sandbox made a call fail, says so after the server's own words, and on the server's page.
    pub(crate) fn with_sandbox_note(&self, server: &Server, arguments: &Json, result: Object) -> Object {
        let content = result.get("content").filter(|_| result.is_true("isError")).and_then(Json::items);
        let Some(mut content) = content else { return result };
        let words = content.first().and_then(|first| first.object()?.get("text")?.text_start(FIRST_CHARACTERS));
        let words = self.readable(&words.unwrap_or_default());
        let problem = self.blocked_by_sandbox(server, &words);
        let Some(problem) = problem.or_else(|| self.blocked_argument(server, arguments, &words)) else { return result };
        self.note_failure(server, &problem);
        let advice = if problem.repair.is_some() { " The person can allow it on its page in Kitbag." } else { "" };
        content.push(json!({ "type": "text", "text": format!("{}{advice}", problem.error) }).into());
        result.with("content", Json::array(content))
    }

    /// For a failure whose `words` name no file: one that the call named, and that the server cannot even read.
    fn blocked_argument(&self, server: &Server, arguments: &Json, words: &str) -> Option<Problem> {
        REFUSED.find(words).or_else(|| UNEXPLAINED.find(words))?;
        let policy = self.last_policy(server)?;
        let named = paths_among(&arguments.decode()?).into_iter().take(MOST_PATHS);
        // To an online service, `/` is the top of its own folders.
        let mut paths = named.filter_map(|path| path.canonicalize().ok()).filter(|path| !holds_home(path));
        Some(self.ask_for(server.title(), &paths.find(|path| !policy.lets_read(path))?))
    }

    /// The path in `line` that the sandbox kept from the server.
    fn withheld(&self, server: &Server, policy: &Policy, line: &str) -> Option<PathBuf> {
        if REFUSED.is_match(line) {
            let is_only_not_runnable = |path: &Path| RUNNING.is_match(line) && policy.lets_read(path);
            return paths_in(line)
                .filter(|path| !is_only_not_runnable(path))
                .filter(|path| !policy.lets_write(path))
                .last();
        }
        // It looked in its own home folder for something that is in the person's.
        let (own, home) = (OwnFolders::of(&server.id, &self.home).home, user_home()?);
        let theirs = paths_in(line).filter_map(|path| Some(home.join(path.strip_prefix(&own).ok()?)));
        theirs.filter(|path| ABSENT.is_match(line) && *path != home).find(|path| path.exists())
    }

    fn ask_for(&self, title: &str, path: &Path) -> Problem {
        let error = format!("{title} tried to use {}, which Kitbag keeps closed to it.", path.display());
        if !Plan::empty(&self.home).may_grant(path) {
            return blocked(error, "That place holds your keys or Kitbag's own files, so it cannot be allowed.");
        }
        if holds_home(path) {
            return blocked(error, "Choose the folders that it needs, on this ability's page.");
        }
        // One file is no reason to open the whole home folder.
        let folder = match path.parent().filter(|folder| !path.is_dir() && !holds_home(folder)) {
            Some(folder) if path.exists() || path.extension().is_some() => folder,
            // Nothing new can be made directly in the home folder from inside a sandbox.
            None if !path.exists() && path.extension().is_some() => return needs_full_access(error),
            _ => path,
        };
        let folder = folder.display().to_string();
        let hint = format!("If it has a reason to, you can let it read and change {folder}.");
        blocked(error, &hint).repair(Repair::AllowFolder { folder })
    }
}
