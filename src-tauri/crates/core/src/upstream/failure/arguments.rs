//! Finds the part of a local server's command that its last words are about.

use std::{path::Path, sync::LazyLock};

use kitbag_runtimes::Runtime;
use regex::Regex;

use super::{failure, printed::Printed};
use crate::{Problem, folders::expand_home, repairs::Repair, secrets::credentials::pattern};

/// The registry matches letter for letter, and a slip is rarely in the first few.
const SEARCHED_LETTERS: usize = 5;
const OLDER_SDK: &str = "mcp<2";

/// Many Python servers set no upper bound on the official SDK, and were written before its second version.
pub(super) fn older_sdk(printed: &Printed) -> Option<Problem> {
    static GONE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(ModuleNotFoundError: No module named 'mcp\.|ImportError: cannot import name '[^']+' from 'mcp['.]",
            r"|AttributeError: 'Server' object has no attribute '(list|call|get|read)_)"
        ))
    });
    let Printed { title, launch, .. } = printed;
    printed.line(&GONE)?;
    if launch.args.iter().any(|arg| arg.ends_with(OLDER_SDK)) {
        return None;
    }
    let error = format!("{title} was written for an older version of the MCP library than the one that it got.");
    let command = launch.command.clone()?;
    if Runtime::of_command(&command) != Some(Runtime::Uv) {
        return Some(failure("exited", error, &format!("It needs the Python package “{OLDER_SDK}”.")));
    }
    // After `uv run` or `uv tool run`, and else straight after `uvx`.
    let verb = launch.args.iter().position(|arg| arg == "run").filter(|_| !command.contains("uvx"));
    let (before, after) = launch.args.split_at(verb.map_or(0, |verb| verb + 1));
    let args = [before, &["--with".to_owned(), OLDER_SDK.to_owned()], after].concat();
    let hint = format!("With “--with {OLDER_SDK}” in its command, it gets the older one.");
    Some(failure("exited", error, &hint).repair(Repair::UseCommand { command, args }))
}

pub(super) fn missing_package(printed: &Printed) -> Option<Problem> {
    static NO_VERSION: LazyLock<Regex> =
        LazyLock::new(|| pattern("code ETARGET|there is no version of|manifest unknown"));
    static NO_PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            "code E40[134]|not found in the (package registry|provided package locations)",
            "|No matching distribution|pull access denied"
        ))
    });
    static NO_MODULE: LazyLock<Regex> = LazyLock::new(|| pattern("No module named|Cannot find package '"));
    let Printed { title, launch, .. } = printed;
    let unnamed = || {
        let error = format!("A package that {title} needs was not found.");
        failure("package_not_found", error, "Its README says how to install it.")
    };
    let Some(line) = printed.line(&NO_VERSION).or_else(|| printed.line(&NO_PACKAGE)) else {
        return printed.line(&NO_MODULE).map(|_| unnamed());
    };
    let is_named = |arg: &&String| {
        !arg.starts_with(['-', '/'])
            && printed.lines.iter().any(|line| line.contains(&*printed.mask.text(without_version(arg))))
    };
    let Some(package) = launch.args.iter().filter(is_named).max_by_key(|arg| arg.len()) else { return Some(unnamed()) };
    let name = without_version(package);
    if NO_VERSION.is_match(line) && name != package {
        let args = launch.args.iter().map(|arg| if arg == package { name } else { arg }.to_owned()).collect();
        let error = format!("{title} asks for “{package}”, and there is no such version.");
        let problem = failure("package_not_found", error, "Without a version, it gets the newest.");
        return Some(problem.repair(Repair::UseCommand { command: launch.command.clone()?, args }));
    }
    let error = format!("The package “{name}”, which {title} runs, was not found.");
    let problem = failure("package_not_found", error, "Its name may be mistyped, or it may be private.");
    Some(problem.repair(Repair::Search { words: telling_part(name) }))
}

/// For `@scope/name@1.2.3`, `name==1.2.3` and `image:1.2.3`.
fn without_version(package: &str) -> &str {
    let mut marks = package.char_indices().skip(1).filter(|(_, mark)| "@=<>~:".contains(*mark));
    marks.next().map_or(package, |(end, _)| &package[..end])
}

fn telling_part(package: &str) -> String {
    let is_common = |word: &&str| ["", "mcp", "server", "modelcontextprotocol"].contains(word);
    let mut parts = package.rsplit('/').flat_map(|part| part.split(['@', '-', '_', '.']));
    parts.find(|word| !is_common(word)).unwrap_or(package).chars().take(SEARCHED_LETTERS).collect()
}

pub(super) fn wrong_option(printed: &Printed) -> Option<Problem> {
    static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
        pattern("(?i)(unknown|unrecognized|no such|unexpected) (option|argument|flag|transport)|invalid --")
    });
    let line: String = printed.line(&REFUSED)?.chars().take(200).collect();
    let error = format!("{} stopped, because it does not accept part of its command.", printed.title);
    Some(failure("exited", error, &format!("It said “{line}”.")).hint("Compare the command with its README."))
}

pub(super) fn missing_path(printed: &Printed) -> Option<Problem> {
    static ABSENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            "(?i)ENOENT|no such file|does not exist|cannot (access|find module)",
            "|is not a (directory|valid)|cannot find the (path|file)"
        ))
    });
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(/|~|\.\.?[/\\]|[A-Za-z]:[/\\])|^[^-@:][^:]*\.([cm]?js|ts|py|jar)$"));
    let values = printed.launch.args.iter().map(|arg| match arg.split_once('=') {
        Some((flag, value)) if flag.starts_with('-') => value,
        _ => arg,
    });
    let paths: Vec<_> = values.filter(|value| PATH.is_match(value)).collect();
    let complaints = || printed.lines.iter().filter(|line| ABSENT.is_match(line));
    let is_named = |path: &&&str| complaints().any(|line| names_path(line, &printed.mask.text(&expand_home(path))));
    // uv does not say which folder it means.
    let is_terse = printed.lines.first().is_some_and(|line| line.ends_with("(os error 2)"));
    let missing = *paths.iter().rfind(is_named).or(paths.first().filter(|_| is_terse))?;

    let is_folder = Path::new(missing).extension().is_none() || complaints().any(|line| line.contains("not a dir"));
    let what = if is_folder { "folder" } else { "file" };
    let error = format!("{} cannot use the {what} {missing}.", printed.title);
    let hint = format!("It is not there, or is not the kind of {what} that it needs. Choose another.");
    Some(failure("missing_setting", error, &hint).repair(Repair::ChoosePath { missing: missing.into(), is_folder }))
}

/// A complaint about a file inside a folder is none about the folder.
fn names_path(line: &str, path: &str) -> bool {
    let path = path.trim_start_matches("./").trim_end_matches(['/', '\\']);
    let goes_on = |rest: &str| rest.trim_start_matches(['/', '\\']).starts_with(char::is_alphanumeric);
    !path.is_empty() && line.split(path).skip(1).any(|rest| !goes_on(rest))
}
