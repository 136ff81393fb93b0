//! What a program needs to read in order to run: its runtime, its package, and the tools on its `PATH`.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use kitbag_os::{process::Launch, sandbox::real_path};
use regex::Regex;

use super::{
    logins::{SETTINGS_FILES, SettingsFile},
    plan::{entries_of, holds_home, user_home},
};
use crate::{folders::expand_home, secrets::credentials::pattern};

/// Version managers and their like, in the home folder.
#[rustfmt::skip]
const MANAGERS: &[&str] = &[
    ".nvm", ".config/nvm", ".fnm", ".local/share/fnm", ".volta", ".nodenv", ".bun/bin", ".deno/bin",
    ".pyenv", ".rbenv", ".rustup", ".sdkman", ".asdf", ".tool-versions", ".local/share/mise/installs",
];
/// Where browser tools keep their downloads, in the cache folder. Their profiles are there too, and stay closed.
const BROWSER_CACHES: &[&str] = &["ms-playwright", "puppeteer"];
const BROWSERS: &[&str] = &["chrom", "firefox", "webkit", "ffmpeg"];
const INTERPRETERS: &[&str] = &["node", "npm", "python3", "python", "uv"];
/// The parts of an installation that stand beside its `bin`. `share` is not one: in `~/.local` it is the person's.
const INSTALLATION: &[&str] = &["bin", "lib", "lib64", "libexec", "include", "ssl", "pyvenv.cfg"];
const MANIFESTS: &[&str] = &["package.json", "pyproject.toml", "setup.py", "requirements.txt", "deno.json", "Gemfile"];
const SCRIPTS: &[&str] = &["js", "mjs", "cjs", "ts", "mts", "py", "rb", "php", "sh", "jar", "dll"];
const CERTIFICATES: &[&str] =
    &["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];
/// These fetch packages, from wherever the person's settings say.
const FETCHERS: &[&str] = &["npx", "npm", "pnpm", "pnpx", "yarn", "bunx", "uv", "uvx", "pipx"];

#[derive(Default)]
pub(super) struct Needs {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
}

pub(super) fn of(launch: &Launch) -> Needs {
    let mut read: Vec<PathBuf> = MANAGERS.iter().filter_map(|folder| Some(user_home()?.join(folder))).collect();
    let caches = dirs::cache_dir().into_iter().chain(user_home().map(|home| home.join(".cache")));
    let downloads = caches.flat_map(|cache| BROWSER_CACHES.iter().flat_map(move |tool| entries_of(&cache.join(tool))));
    read.extend(downloads.filter(|folder| BROWSERS.iter().any(|browser| name_of(folder).starts_with(browser))));
    read.extend(CERTIFICATES.iter().filter_map(|name| launch.variable(name)).map(PathBuf::from));
    for folder in std::env::split_paths(&launch.variable("PATH").unwrap_or_default()).filter(|path| path.is_absolute())
    {
        read.extend(installation(&folder));
        // A version manager's stand-ins start the real programs beside them.
        read.extend(folder.parent().filter(|_| name_of(&folder) == "shims").map(Path::to_owned));
        read.push(folder);
    }
    let programs = INTERPRETERS.iter().copied().chain([launch.program.as_str()]).filter_map(|name| launch.find(name));
    read.extend(programs.flat_map(|program| around_code(&program)));
    let needs = Needs { read, write: Vec::new() };
    if FETCHERS.contains(&name_of(Path::new(&launch.program))) { needs.with_package_settings() } else { needs }
}

impl Needs {
    /// Only what exists can be granted, and a cache that the settings name may not have been used yet.
    pub fn with_caches_made(self) -> Self {
        for cache in &self.write {
            // If it cannot be made, npm or uv will say so.
            let _ = fs::create_dir_all(cache);
        }
        self
    }

    /// With the person's settings for npm and uv, and the folders that those name.
    pub fn with_package_settings(mut self) -> Self {
        static SETTING: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?m)^[ \t]*(cache|cache-dir|prefix|cafile|find-links)[ \t]*=(.*)$"));
        for file in SETTINGS_FILES.iter().filter_map(SettingsFile::path) {
            let text = fs::read_to_string(&file).unwrap_or_default();
            for (_, [name, value]) in SETTING.captures_iter(&text).map(|setting| setting.extract()) {
                let paths = value.split(['[', ']', ',', '"', '\'']).map(|path| PathBuf::from(expand_home(path.trim())));
                let paths = paths.filter(|path| path.is_absolute());
                match name {
                    "cache" | "cache-dir" => self.write.extend(paths),
                    "prefix" => self.read.extend(paths.flat_map(|prefix| installation(&prefix.join("bin")))),
                    _ => self.read.extend(paths),
                }
            }
            self.read.push(file);
        }
        self
    }
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn starts_with(file: &Path, mark: &[u8]) -> bool {
    let mut start = vec![0; mark.len()];
    file.is_file() && fs::File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == mark
}

pub(super) fn is_script(path: &Path) -> bool {
    let has_ending = path.extension().is_some_and(|ending| SCRIPTS.iter().any(|script| ending == *script));
    has_ending && !path.is_dir() || starts_with(path, b"#!")
}

/// Whether this is a script or a program, which a server runs and has no reason to change.
pub(super) fn is_code(path: &Path) -> bool {
    const PROGRAM_MARKS: [&[u8]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
    is_script(path) || PROGRAM_MARKS.iter().any(|mark| starts_with(path, mark))
}

/// A script or a program, with all that belongs to it.
pub(super) fn around_code(file: &Path) -> Vec<PathBuf> {
    let real = real_path(file);
    let mut paths = vec![file.to_owned()];
    let Some(folder) = real.parent().filter(|_| real.exists()) else { return paths };
    paths.extend(file.parent().into_iter().chain([folder]).flat_map(installation));
    let above = || folder.ancestors().take_while(|folder| !holds_home(folder));
    if is_script(&real) {
        let package = above().find(|folder| MANIFESTS.iter().any(|manifest| folder.join(manifest).exists()));
        paths.extend(package.or(above().next()).map(Path::to_owned));
        // Node looks for packages in each folder above.
        paths.extend(folder.ancestors().map(|folder| folder.join("node_modules")));
    }
    paths
}

/// The installation that `bin` is a part of. A Python environment brings the Python that it was made from.
fn installation(bin: &Path) -> Vec<PathBuf> {
    let is_environment = bin.with_file_name("pyvenv.cfg").exists();
    let python = is_environment.then(|| real_path(&bin.join("python")));
    let bins = [Some(bin), python.as_deref().and_then(Path::parent)];
    let bins = bins.into_iter().flatten().filter(|bin| name_of(bin) == "bin");
    bins.flat_map(|bin| INSTALLATION.iter().map(move |part| bin.with_file_name(part))).collect()
}
