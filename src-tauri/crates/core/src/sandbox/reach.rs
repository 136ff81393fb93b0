//! What a server can reach, as a preview or a card tells it.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use indexmap::IndexMap;
use kitbag_os::{process, sandbox};
use kitbag_paste::Launch;
use regex::Regex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Access,
    plan::{Grant, Missing, Plan, holds_home, user_home},
};
use crate::{
    Kitbag, Problem, Result,
    home::Home,
    ids::ServerId,
    project::Project,
    secrets::credentials::pattern,
    servers::{Answer, expand_leniently},
};

#[derive(Clone, Serialize, ToSchema)]
pub struct Reach {
    pub confinement: Confinement,
    /// The person's files and folders that it gets. Empty unless it is sandboxed.
    pub places: Vec<ReachedPlace>,
    /// The folders that it is given and that are not there.
    pub absent: Vec<ReachedPlace>,
    pub network: bool,
    /// Whether it can open windows, and so see and use the others on the screen.
    pub display: bool,
    /// Why the sandbox would keep it from its job.
    #[schema(required)]
    pub needs_full_access: Option<FullAccessReason>,
}

#[derive(Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Confinement {
    Sandboxed,
    /// The person chose that.
    FullAccess,
    /// This system has no sandbox, so it has full access.
    Unavailable,
}

#[derive(Clone, Serialize, ToSchema)]
pub struct ReachedPlace {
    /// Null for a saved server's setting, as those are secret.
    #[schema(required)]
    pub path: Option<String>,
    /// The setting that names it.
    #[schema(required)]
    pub setting: Option<String>,
    pub can_change: bool,
    /// Whether it is, or holds, the home folder. The hidden folders there stay closed.
    pub holds_home: bool,
    /// Whether Kitbag would make it, empty, as the server starts.
    pub is_new: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FullAccessReason {
    Containers,
    ControlsApps,
    /// Without full access, the browser works out of sight.
    BrowserWindow,
}

/// A local server that is not saved yet.
#[derive(Deserialize, ToSchema)]
pub struct ReachForm {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: IndexMap<String, String>,
    #[serde(default)]
    pub access: Access,
    /// The folder that it is to run in.
    pub cwd: Option<String>,
    /// The inputs of a parsed paste, with what has been filled in so far.
    #[serde(default)]
    pub inputs: Vec<Answer>,
}

fn command_line(launch: &Launch) -> String {
    launch.command.iter().chain(&launch.args).map(String::as_str).collect::<Vec<_>>().join(" ")
}

pub(super) fn is_visible_browser(launch: &Launch) -> bool {
    static BROWSER: LazyLock<Regex> =
        LazyLock::new(|| pattern("playwright[-/]mcp|mcp-playwright|server-puppeteer|chrome-devtools-mcp"));
    BROWSER.is_match(&command_line(launch)) && !launch.args.iter().any(|arg| arg.starts_with("--headless"))
}

pub(super) fn full_access_reason(launch: &Launch) -> Option<FullAccessReason> {
    static CONTAINERS: LazyLock<Regex> =
        LazyLock::new(|| pattern("^([^ ]*/)?(docker|podman|nerdctl)( |$)|mcp-server-docker|docker-mcp"));
    static CONTROLS_APPS: LazyLock<Regex> = LazyLock::new(|| {
        pattern("(?i-u)safaridriver|osascript|applescript|apple-mcp|automator|computer-(use|control)|desktop-commander")
    });
    let line = command_line(launch);
    if CONTAINERS.is_match(&line) {
        Some(FullAccessReason::Containers)
    } else if CONTROLS_APPS.is_match(&line) {
        Some(FullAccessReason::ControlsApps)
    } else {
        (is_visible_browser(launch) && !sandbox::can_open_windows()).then_some(FullAccessReason::BrowserWindow)
    }
}

impl Reach {
    /// Nothing for an online service. `cwd` is the entry's own.
    pub(crate) fn of(
        home: &Home,
        launch: &Launch,
        cwd: Option<&str>,
        access: &Access,
        project: Option<&Project>,
    ) -> Option<Self> {
        let (command, project) = (launch.command.as_deref()?, project.map(Project::folder));
        let needs_full_access = full_access_reason(launch).filter(|_| sandbox::is_available());
        if access.full || !sandbox::is_available() {
            let confinement = if sandbox::is_available() { Confinement::FullAccess } else { Confinement::Unavailable };
            return Some(Self {
                confinement,
                places: Vec::new(),
                absent: Vec::new(),
                network: true,
                display: true,
                needs_full_access,
            });
        }
        let usual: PathBuf = project.map(Path::to_owned).or_else(user_home).unwrap_or_default();
        let started = process::Launch {
            program: expand_leniently(command),
            args: launch.args.iter().map(|arg| expand_leniently(arg)).collect(),
            env: launch.env.iter().map(|(name, value)| (name.clone(), expand_leniently(value))).collect(),
            cwd: Some(usual.join(cwd.map(expand_leniently).unwrap_or_default())),
            sandbox: None,
        };
        let plan = Plan::new(home, &started, access, project, cwd.is_some());
        Some(Self {
            confinement: Confinement::Sandboxed,
            places: places(&plan),
            absent: plan.absent.iter().map(place).collect(),
            network: access.network,
            display: is_visible_browser(launch) && sandbox::can_open_windows(),
            needs_full_access,
        })
    }
}

/// Leaves out what the system, Kitbag's own folders or another place already account for.
fn places(plan: &Plan) -> Vec<ReachedPlace> {
    let mut grants: Vec<&Grant> = plan.grants.iter().filter(|grant| !plan.is_kitbags(&grant.path)).collect();
    grants.sort_by_key(|grant| (!grant.writes, &grant.path));
    let mut told = sandbox::Policy { closed: plan.granted().closed, ..Default::default() };
    grants.retain(|grant| {
        let is_new = !if grant.writes { told.lets_write(&grant.path) } else { told.lets_read(&grant.path) };
        if grant.writes { &mut told.write } else { &mut told.read }.push(grant.path.clone());
        is_new
    });
    grants.into_iter().map(place).collect()
}

fn place(grant: &Grant) -> ReachedPlace {
    ReachedPlace {
        path: Some(grant.path.display().to_string()),
        setting: grant.setting.clone(),
        can_change: grant.writes,
        holds_home: holds_home(&grant.path),
        is_new: grant.missing != Missing::Leave && !grant.path.exists(),
    }
}

impl Kitbag {
    pub fn reach_of_draft(&self, ReachForm { command, args, env, access, cwd, inputs }: ReachForm) -> Result<Reach> {
        access.check().map_err(Problem::invalid)?;
        let mut launch = Launch { command: Some(command), args, env, ..Launch::default() };
        let answers = inputs.into_iter().map(|Answer { input, value }| {
            let is_due = input.required && value.trim().is_empty();
            (input, if is_due { "unanswered".to_owned() } else { value })
        });
        kitbag_paste::fill(&mut launch, &answers.collect::<Vec<_>>())?;
        Reach::of(&self.home, &launch, cwd.as_deref().filter(|cwd| !cwd.is_empty()), &access, None)
            .ok_or_else(not_local)
    }

    /// A user's server also gets the project of each bot that has one.
    pub fn reach_of_server(&self, id: &ServerId) -> Result<Reach> {
        let server = self.servers().get(id)?.clone();
        let (launch, transport) = (self.with_secrets(&server)?, &server.definition.transport);
        let reach = Reach::of(&self.home, &launch, transport.cwd(), &transport.access(), server.project.as_ref());
        let (mut reach, masks) = (reach.ok_or_else(not_local)?, self.vault.masks());
        for place in reach.places.iter_mut().chain(&mut reach.absent) {
            let path = place.path.take().filter(|_| place.setting.is_none());
            place.path = path.map(|path| masks.records.text(&path).into_owned());
        }
        Ok(reach)
    }
}

fn not_local() -> Problem {
    Problem::invalid("Only a server that runs on this computer has a sandbox.")
}
