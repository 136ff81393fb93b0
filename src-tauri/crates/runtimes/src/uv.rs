//! What to ask of uv, and how to read what it leaves.

use std::{
    io,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;
use walkdir::WalkDir;

use crate::{Contents, Request, pattern, words};

/// What the official MCP SDK needs.
pub const USUAL_PYTHON: &str = ">=3.10";

static SEPARATORS: LazyLock<Regex> = LazyLock::new(|| pattern("[-_.]+"));
static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)^\d[\w.!+]*$"));
static NEEDED_PYTHON: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:requires?|depends\s+on|not\s+satisfy)\s+Python\s*([<>=]=?3[0-9.,<>=!*]*[0-9*])"));

/// The one spelling of a Python package's name.
pub(crate) fn normalise(name: &str) -> String {
    SEPARATORS.replace_all(name, "-").to_lowercase()
}

/// Has uv keep the Pythons that it downloads in `runtimes`.
pub fn python_folder_env(runtimes: &Path) -> (String, String) {
    ("UV_PYTHON_INSTALL_DIR".to_owned(), runtimes.join("python").display().to_string())
}

/// Has uv download its Pythons from `mirror`.
pub fn mirror_env(mirror: Option<&str>) -> Option<(String, String)> {
    Some(("UV_PYTHON_INSTALL_MIRROR".to_owned(), format!("{}/python-build-standalone", mirror?)))
}

/// Prints the path of a Python that fits, and fails if there is none.
pub fn find_python_args(wanted: &str) -> Vec<String> {
    words(["python", "find", "--no-cache", "--system", "--no-project", wanted])
}

pub fn install_python_args(wanted: &str) -> Vec<String> {
    words(["python", "install", "--no-cache", "--no-bin", "--no-registry", wanted])
}

/// The Python that a failed install says it would have needed.
pub fn needed_python(printed: &str) -> Option<String> {
    Some(NEEDED_PYTHON.captures(printed)?[1].to_owned())
}

/// Has [`install_args`] install into `folder`.
pub fn install_env(folder: &Path) -> [(String, String); 2] {
    [("UV_TOOL_DIR", "tools"), ("UV_TOOL_BIN_DIR", "links")]
        .map(|(name, inside)| (name.to_owned(), folder.join(inside).display().to_string()))
}

/// Installs the `exact` version if there is one, and otherwise what the command asks for.
pub fn install_args(request: &Request, exact: Option<&str>, python: &Path) -> Vec<String> {
    let version = exact.map(|exact| format!("=={exact}")).or(request.version.clone()).unwrap_or_default();
    let (python, package) = (python_option(python), format!("{}{}{version}", request.name, request.extras));
    // With no cache there are no links into one, so a server that changes its own files changes nobody else's.
    let mut args = words(["tool", "install", "--no-cache", "--no-python-downloads", &python, &package]);
    args.extend(request.with.iter().map(|package| format!("--with={package}")));
    args
}

/// The same command, with none of a package's code run.
pub fn without_builds(args: &[String]) -> Vec<String> {
    [args, &words(["--no-build"])].concat()
}

/// Whether a command [`without_builds`] failed for want of one.
pub fn needed_build(printed: &str) -> bool {
    printed.contains("--no-build")
}

pub fn read_contents(request: &Request, folder: &Path) -> io::Result<Contents> {
    let environment = Path::new("tools").join(&request.name);
    // `lib/python3.13/site-packages/NAME-VERSION.dist-info`, or `Lib/site-packages/…` on Windows.
    let mut entries = WalkDir::new(folder.join(&environment)).max_depth(4).into_iter().flatten();
    let found = entries.find_map(|entry| {
        let (name, version) = entry.file_name().to_str()?.strip_suffix(".dist-info")?.rsplit_once('-')?;
        let code = PathBuf::from(entry.path().parent()?.strip_prefix(folder).ok()?);
        (normalise(name) == request.name && VERSION.is_match(version)).then(|| (version.to_owned(), code))
    });
    let (version, code) = found.ok_or(io::ErrorKind::NotFound)?;
    let programs = environment.join(if cfg!(windows) { "Scripts" } else { "bin" });
    Ok(Contents { version, programs, program: request.program.clone(), code, oldest_node: None })
}

/// Prints the newest version that runs on `python`, and leaves a file in `folder` to do so.
pub fn newest_args(request: &Request, installed: &str, python: &Path, folder: &Path) -> io::Result<Vec<String>> {
    let public_version = installed.split('+').next().unwrap_or_default();
    kitbag_os::files::write_private(
        &folder.join("wanted.in"),
        format!("{}>={public_version}", request.name).as_bytes(),
    )?;
    let python = python_option(python);
    Ok(words(["pip", "compile", "--no-cache", "--no-deps", "--no-header", "--no-annotate", &python, "wanted.in"]))
}

pub fn read_newer(printed: &str, installed: &str) -> Option<String> {
    let newest = printed.lines().find_map(|line| line.split_once("==")?.1.split_whitespace().next())?;
    (newest != installed && VERSION.is_match(newest)).then(|| newest.to_owned())
}

fn python_option(python: &Path) -> String {
    format!("--python={}", python.display())
}
