//! A browser server with no browser. It starts and lists its tools, and says so only when one is called.

use std::{
    path::PathBuf,
    sync::{Arc, LazyLock},
    time::Duration,
};

use kitbag_mcp::{
    Object,
    client::{Output, Target},
};
use kitbag_paste::Launch;
use regex::Regex;

use super::Repair;
use crate::{
    Kind, Kitbag, Problem, Result,
    ids::ServerId,
    runtimes::run_to_end,
    secrets::credentials::pattern,
    servers::{Server, ServerForm, ServerView, expand_leniently},
};

const BROWSER_MISSING: &str = "browser_missing";
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(30 * 60);
/// Playwright's own builds besides Chromium. It can install Chrome or Edge only with an administrator's rights.
const OTHER_BUILDS: &[&str] = &["firefox", "webkit"];
/// Options that lead Playwright to a browser that its command does not name.
const OTHER_SOURCES: &[&str] = &["--config", "--cdp-endpoint", "--endpoint", "--extension"];

impl Problem {
    pub(crate) fn is_of_browser(&self) -> bool {
        self.code == BROWSER_MISSING
    }
}

/// Why a tool failed, if it was for want of a browser.
pub(crate) fn missing_browser(server: &Server, result: &Object) -> Option<Problem> {
    static MISSING: LazyLock<Regex> = LazyLock::new(|| {
        // Only at the very start, as further on a result may quote a web page.
        pattern(concat!(
            r"^(### Error\n)?[^\n]{0,80}(Chromium distribution '[a-z-]+' is not found|Browser .[a-z-]+. is not installed",
            r"|[Ee]xecutable doesn't exist at|Could not find (Google )?Chrome)"
        ))
    });
    let content: Vec<serde_json::Value> = result.get("content").filter(|_| result.is_true("isError"))?.decode()?;
    MISSING.find(content.first()?["text"].as_str()?)?;
    let launch = server.definition.transport.masked();
    let is_about_browsers =
        |word: &String| ["playwright", "puppeteer", "chrome"].iter().any(|maker| word.contains(maker));
    launch.command.iter().chain(&launch.args).find(|word| is_about_browsers(word))?;
    Some(needs_browser(server, &launch))
}

/// The same before any call, where Playwright's command leaves no doubt about which program it would start.
pub(crate) fn absent_browser(server: &Server) -> Option<Problem> {
    let launch = server.definition.transport.masked();
    let options: Vec<&str> = playwright_options(&launch)?.iter().flat_map(|option| option.splitn(2, '=')).collect();
    let value_of = |flag| options.iter().skip_while(|option| **option != flag).nth(1).copied();
    let is_set_elsewhere = launch.env.keys().any(|name| name.starts_with("PLAYWRIGHT_MCP_"))
        || options.iter().any(|option| OTHER_SOURCES.contains(option));
    let places = match (value_of("--executable-path"), value_of("--browser")) {
        _ if is_set_elsewhere => return None,
        (Some(program), _) => vec![Some(PathBuf::from(expand_leniently(program))).filter(|path| path.is_absolute())?],
        (None, None | Some("chrome")) => places_of_chrome(),
        (None, Some(_)) => return None,
    };
    places.iter().all(|place| !place.exists()).then(|| needs_browser(server, &launch))
}

/// Where Playwright looks.
fn places_of_chrome() -> Vec<PathBuf> {
    match std::env::consts::OS {
        "windows" => (["LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"].into_iter().filter_map(std::env::var_os))
            .map(|folder| PathBuf::from(folder).join(r"Google\Chrome\Application\chrome.exe"))
            .collect(),
        "macos" => vec!["/Applications/Google Chrome.app/Contents/MacOS/Google Chrome".into()],
        _ => vec!["/opt/google/chrome/chrome".into()],
    }
}

fn needs_browser(server: &Server, launch: &Launch) -> Problem {
    let error = format!("{} needs a browser, and did not find one on this computer.", server.title());
    let problem = Problem::new(Kind::Outside, BROWSER_MISSING, error);
    match playwright_options(launch) {
        Some(_) => problem
            .hint("Kitbag can get one for it: choose “Get a browser” on this ability's page. It is about 200 MB.")
            .repair(Repair::GetBrowser),
        None => problem
            .hint("Install Google Chrome, then try again.")
            .repair(Repair::Download { program: "Chrome".into(), url: "https://www.google.com/chrome/".into() }),
    }
}

/// The arguments that go to Playwright's server itself, if that is what `launch` runs.
fn playwright_options(launch: &Launch) -> Option<&[String]> {
    static PLAYWRIGHT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"@playwright[/\\]mcp($|@|[/\\]cli\.js$)|[/\\]\.?bin[/\\]playwright-mcp$"));
    let place = launch.command.iter().chain(&launch.args).position(|word| PLAYWRIGHT.is_match(word))?;
    // Inside a container, a download would be gone by the next start.
    launch.args.get(place..).filter(|_| launch.command.as_deref() != Some("docker"))
}

/// The build to get, and the options with that as the only choice of browser.
fn choose_build(options: &[String]) -> (&'static str, Vec<String>) {
    let (mut build, mut kept, mut options) = ("chromium", Vec::new(), options.iter());
    while let Some(option) = options.next() {
        let (flag, value) = option.split_once('=').map_or((option.as_str(), None), |(flag, value)| (flag, Some(value)));
        if ["--browser", "--executable-path"].contains(&flag) {
            let value = value.or_else(|| options.next().map(String::as_str));
            build = OTHER_BUILDS.iter().find(|other| Some(**other) == value).unwrap_or(&build);
        } else {
            kept.push(option.clone());
        }
    }
    kept.extend(["--browser", build].map(String::from));
    (build, kept)
}

impl Kitbag {
    /// Has Playwright's server download the build that it was made for, and use it from now on. The download runs as
    /// the server would, so it is in the same sandbox and uses the same proxy or mirror. Dropping the future stops it.
    pub async fn get_browser(self: &Arc<Self>, id: &ServerId) -> Result<ServerView> {
        let server = self.servers().get(id)?.clone();
        let shown = server.definition.transport.masked();
        let other = || {
            Problem::invalid("Kitbag can get a browser only for Playwright's server.").hint("Install Google Chrome.")
        };
        let options = playwright_options(&shown).ok_or_else(other)?;
        let (build, new_options) = choose_build(options);

        let output = Output::default();
        let resolving = self.blocking({
            let server = server.clone();
            move |kitbag| kitbag.resolve(&server, None)
        });
        let Target::Local(mut launch) = resolving.await? else { return Err(other()) };
        self.ready_to_start(&server, &mut launch, None, &output).await?;
        launch.args.truncate(launch.args.len().saturating_sub(options.len()));
        launch.args.extend(["install-browser", "--no-shell", build].map(String::from));
        self.health.keep_output(&server, &output);
        if let Err(error) = run_to_end(&launch, &output, LONGEST_DOWNLOAD).await {
            let cause = self.explain(&server, &error, &output);
            let failed = Problem::new(Kind::Outside, BROWSER_MISSING, "The browser could not be downloaded.");
            let is_of_network = ["proxy", "tls", "unreachable"].contains(&&*cause.code);
            let problem = if is_of_network { cause } else { failed.hint("Check your connection, then try again.") };
            return Err(problem.repair(Repair::GetBrowser));
        }

        let args = [&shown.args[..shown.args.len() - options.len()], &new_options].concat();
        self.blocking(move |kitbag| {
            kitbag.note_success(&server.id);
            kitbag.change_server(&server.id, ServerForm { args: Some(args), ..ServerForm::default() })
        })
        .await
    }
}
