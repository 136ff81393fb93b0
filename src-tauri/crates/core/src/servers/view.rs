//! A server as the API shows it: with its live status, and without its secrets.

use std::collections::HashSet;

use kitbag_paste::Launch;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Access, Server, Skipped, Trust};
use crate::{Kitbag, Problem, Result, ids::ServerId, project::Project, signin::SignInStatus};

#[derive(Serialize, ToSchema)]
#[schema(as = Server)]
pub struct ServerView {
    pub id: ServerId,
    pub name: String,
    pub title: String,
    pub description: String,
    #[serde(flatten)]
    pub launch: Launch,
    pub enabled: bool,
    pub timeout_secs: u32,
    pub shared: bool,
    pub access: Access,
    /// The folder that it runs in, if its entry names one.
    #[schema(required)]
    pub cwd: Option<String>,
    pub scope: Scope,
    /// With the scope `project`: its folder.
    #[schema(required)]
    pub project: Option<String>,
    /// The file that defines it.
    pub source: String,
    pub status: ServerStatus,
    /// Why it last failed, if it has not worked since.
    #[schema(required)]
    pub problem: Option<Problem>,
    #[schema(required)]
    pub tool_count: Option<usize>,
    /// How many of its tools no bot gets, because they are new or have changed since they were pinned.
    pub held_tool_count: usize,
    /// Whether values that were typed into the file are still there as plain text.
    pub has_plain_secrets: bool,
    pub oauth: SignInStatus,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Official,
    User,
    Project,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ServerStatus {
    Untested,
    /// Its tools are known, and it starts on the first call.
    Ready,
    Connected,
    NeedsSignIn,
    /// A project's entry that the person has not approved.
    NeedsTrust,
    Disabled,
    Error,
}

/// What is wrong with the files, if anything.
pub struct ConfigStatus {
    pub problem: Option<Problem>,
    pub skipped: Vec<Skipped>,
}

impl Kitbag {
    /// The official and user servers and those of every known project, by name.
    pub fn list_servers(&self) -> Vec<ServerView> {
        let (servers, running) = (self.servers(), self.copies.running());
        let mut views: Vec<_> = servers.all().map(|server| self.view(server, &running)).collect();
        views.sort_by(|a, b| a.name.cmp(&b.name));
        views
    }

    /// The servers as a bot in `project` would find them, and the project's that are not yet trusted, by name.
    pub fn list_servers_in(&self, project: Option<&Project>) -> Vec<ServerView> {
        let (servers, running) = (self.servers_in(project), self.copies.running());
        let view = |server: &Server| match self.view(server, &running) {
            view if servers.is_switched_off(project, server) => {
                let source = self.config_file(project).display().to_string();
                ServerView { enabled: false, status: ServerStatus::Disabled, source, ..view }
            }
            view => view,
        };
        let mut views: Vec<_> = servers
            .seen_from(project)
            .into_iter()
            .chain(servers.untrusted(project).filter(|server| server.trust == Trust::Refused))
            .map(|server| view(server))
            .collect();
        views.sort_by(|a, b| a.name.cmp(&b.name));
        views
    }

    /// Of the files that count in one project or, with `None`, of all the known ones.
    pub fn config_status(&self, only: Option<Option<&Project>>) -> ConfigStatus {
        let servers = only.map_or_else(|| self.servers(), |project| self.servers_in(project));
        let files =
            servers.files.iter().filter(|(own, _)| own.is_none() || only.is_none_or(|project| project == own.as_ref()));
        let mut status = ConfigStatus { problem: None, skipped: Vec::new() };
        for (project, file) in files {
            status.skipped.extend(file.skipped.iter().cloned());
            status.problem = status.problem.or_else(|| {
                let problem = file.problem.clone()?;
                Some(if project.is_some() {
                    problem.hint(format!("The file is {}.", file.path.display()))
                } else {
                    problem
                })
            });
        }
        let winners = only.map(|project| servers.seen_from(project)).unwrap_or_default();
        let overriding =
            winners.iter().filter(|server| server.project.is_some() && servers.entry(None, &server.name).is_some());
        status.skipped.extend(overriding.map(|server| Skipped {
            name: server.name.clone(),
            source: self.config_file(None).display().to_string(),
            reason: "This project has its own entry of that name.".to_owned(),
        }));
        status
    }

    pub fn server(&self, id: &ServerId) -> Result<ServerView> {
        Ok(self.view(self.servers().get(id)?, &self.copies.running()))
    }

    pub(crate) fn status_of(&self, server: &Server, running: &HashSet<ServerId>) -> (ServerStatus, Option<Problem>) {
        let problem = self.health.problem(server);
        let status = match &problem {
            _ if !server.definition.enabled => ServerStatus::Disabled,
            _ if server.trust != Trust::Given => ServerStatus::NeedsTrust,
            Some(problem) if problem.needs_sign_in() => ServerStatus::NeedsSignIn,
            Some(_) => ServerStatus::Error,
            None if running.contains(&server.id) || server.id.is_official() => ServerStatus::Connected,
            None if self.catalogues.get(server, None).is_some() => ServerStatus::Ready,
            None => ServerStatus::Untested,
        };
        (status, problem)
    }

    fn view(&self, server: &Server, running: &HashSet<ServerId>) -> ServerView {
        let (definition, (status, problem)) = (&server.definition, self.status_of(server, running));
        let tool_count = self.catalogues.get(server, None).map(|catalogue| catalogue.tools.len());
        let source = match server.scope() {
            Scope::Official => "built in".to_owned(),
            _ => self.config_file(server.project.as_ref()).display().to_string(),
        };
        ServerView {
            id: server.id.clone(),
            name: server.name.clone(),
            title: server.title().to_owned(),
            description: definition.description.clone(),
            launch: definition.transport.masked(),
            enabled: definition.enabled,
            timeout_secs: definition.timeout_secs,
            shared: definition.shared,
            access: definition.transport.access(),
            cwd: definition.transport.cwd().map(String::from),
            scope: server.scope(),
            project: server.project.as_ref().map(|project| project.as_str().to_owned()),
            source,
            status,
            problem,
            tool_count,
            held_tool_count: self.held_tools(server).len(),
            has_plain_secrets: definition.transport.has_plain_secrets(),
            oauth: self.accounts.status(server),
        }
    }
}
