//! What to ask of npm, and how to read what it leaves.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::{Captures, Regex};
use semver::Version;
use serde_json::Value;
use walkdir::WalkDir;

use crate::{Contents, Request, pattern, request, words};

/// Installs into `folder`: the `exact` version if there is one, and otherwise what the command asks for.
pub fn install_args(request: &Request, exact: Option<&str>, folder: &Path) -> Vec<String> {
    let version = exact.or(request.version.as_deref()).map(|version| format!("@{version}")).unwrap_or_default();
    [words(["install", "--save-exact", &format!("{}{version}", request.name)]), options(folder)].concat()
}

/// As [`install_args`], with none of a package's code run. A package from Git would be built, scripts or no scripts.
pub fn download_args(request: &Request, exact: Option<&str>, folder: &Path) -> Vec<String> {
    let lock = ["--package-lock", "--omit-lockfile-registry-resolved=false"];
    [install_args(request, exact, folder), words(["--ignore-scripts", "--allow-git=none"]), words(lock)].concat()
}

/// The same command, with a cache of its own in `folder`. npm writes a login that is part of an address into its logs
/// and its cache's index.
pub fn with_own_cache(args: Vec<String>, folder: &Path) -> Vec<String> {
    [args, words(["--logs-max=0", &format!("--cache={}", own_cache(folder).display())])].concat()
}

fn own_cache(folder: &Path) -> PathBuf {
    folder.join("cache")
}

/// Drops each entry of that cache whose address holds a login. The lock file finds packages without them.
pub fn forget_logins(folder: &Path) -> io::Result<()> {
    static ADDRESS_LOGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r#"://[^/"]+@"#));
    let index = WalkDir::new(own_cache(folder).join("_cacache/index-v5"));
    for entry in index.into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        if ADDRESS_LOGIN.is_match(&fs::read_to_string(entry.path())?) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

pub fn remove_own_cache(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(own_cache(folder))
}

/// Whether a download failed only because it may not use Git.
pub fn needed_git(printed: &str) -> bool {
    printed.contains("code EALLOWGIT")
}

/// Installs what was downloaded, from npm's cache. `npm rebuild` would stop at an optional package that does not build.
pub fn finish_args(folder: &Path) -> Vec<String> {
    [words(["ci", "--prefer-offline", "--prefer-online=false", "--package-lock"]), options(folder)].concat()
}

fn options(folder: &Path) -> Vec<String> {
    let prefix = format!("--prefix={}", folder.display());
    words([&prefix, "--global=false", "--no-audit", "--no-fund", "--no-update-notifier"])
}

pub fn read_contents(request: &Request, folder: &Path) -> io::Result<Contents> {
    let manifest = fs::read(folder.join("node_modules").join(&request.name).join("package.json"))?;
    let manifest: Value = serde_json::from_slice(&manifest)?;
    let version = Version::parse(manifest["version"].as_str().unwrap_or_default()).map_err(io::Error::other)?;
    Ok(Contents {
        version: version.to_string(),
        programs: PathBuf::from("node_modules/.bin"),
        program: request.program.clone().or_else(|| main_program(&request.name, &manifest["bin"])),
        code: PathBuf::from("node_modules"),
        oldest_node: manifest["engines"]["node"].as_str().and_then(lowest_in).map(|version| version.to_string()),
    })
}

/// Where a range such as `^20.19 || >=22 <25` starts.
fn lowest_in(range: &str) -> Option<Version> {
    static BOUND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(<?)[= v]*([0-9]+)(?:\.([0-9]+))?(?:\.([0-9]+))?"));
    let version = |bound: Captures| {
        let [major, minor, patch] = [2, 3, 4].map(|part| bound.get(part).and_then(|part| part.as_str().parse().ok()));
        Some(Version::new(major?, minor.unwrap_or(0), patch.unwrap_or(0)))
    };
    BOUND.captures_iter(range).filter(|bound| bound[1].is_empty()).filter_map(version).min()
}

/// npx's rule: the package's only program, or else the one that is named like it.
fn main_program(package: &str, programs: &Value) -> Option<String> {
    let last_part = |name: &str| request::program(name.rsplit('/').next()?);
    let Some(programs) = programs.as_object() else { return last_part(package) };
    let (first, script) = programs.iter().next()?;
    last_part(if programs.values().all(|other| other == script) { first } else { package })
}

/// Prints the newest version. A command that follows a tag, such as `next`, keeps to it.
pub fn newest_args(request: &Request) -> Vec<String> {
    let is_tag = |version: &&str| {
        version.starts_with(char::is_alphabetic) && Version::parse(version.trim_start_matches('v')).is_err()
    };
    let tag = request.version.as_deref().filter(is_tag).unwrap_or("latest");
    words(["view", "--json=false", "--no-update-notifier", &format!("{}@{tag}", request.name), "version"])
}

pub fn read_newer(printed: &str, installed: &str) -> Option<String> {
    let newest = Version::parse(printed.trim()).ok()?;
    newest.cmp_precedence(&Version::parse(installed).ok()?).is_gt().then(|| newest.to_string())
}

/// Whether npx, run in `folder`, would go by a project's own packages or settings.
pub fn is_up_to_project(request: &Request, folder: &Path, home: Option<&Path>) -> bool {
    folder.ancestors().any(|folder| {
        let packages = folder.join("node_modules");
        let has_own_settings = Some(folder) != home && folder.join(".npmrc").exists();
        has_own_settings || packages.join(&request.name).exists() || packages.join(".bin").join(&request.name).exists()
    })
}
