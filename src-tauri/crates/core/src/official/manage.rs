//! The tool that lists servers, and asks to add, remove, disable or enable one.

use std::sync::Arc;

use indexmap::IndexMap;
use kitbag_paste::Draft;
use serde::Deserialize;
use serde_json::json;

use super::Setback;
use crate::{
    Kitbag, Problem, Result,
    activity::Recording,
    approvals::{Operation, Question, ServerChange, Verdict},
    bots::Bot,
    gateway::Caller,
    project::Project,
    servers::{Scope, Server, ServerForm, variables_in},
    upstream::TestReport,
};

#[derive(Deserialize)]
#[serde(tag = "operation", rename_all = "snake_case")]
pub enum Request {
    List,
    Add(Box<Addition>),
    Remove(Target),
    Disable(Target),
    Enable(Target),
}

#[derive(Deserialize)]
pub struct Target {
    name: String,
    /// Left out, it is that of the entry in force.
    scope: Option<Scope>,
}

#[derive(Deserialize)]
pub struct Addition {
    name: Option<String>,
    scope: Option<Scope>,
    registry_name: Option<String>,
    command: Option<String>,
    args: Option<Vec<String>>,
    env: Option<IndexMap<String, String>>,
    url: Option<String>,
    headers: Option<IndexMap<String, String>>,
}

/// Models fill in every field that a schema names, with blanks for those that they do not mean.
fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

/// Reads an entry as a paste is read, which turns its placeholders into fields for the card.
fn pasted(entry: &serde_json::Value) -> Result<Draft> {
    let mut draft = kitbag_paste::parse(&entry.to_string())?.swap_remove(0);
    // A variable that this computer has is read, and the card says so.
    draft.inputs.retain(|input| !variables_in(&input.placeholder).any(|name| std::env::var_os(name).is_some()));
    Ok(draft)
}

impl Kitbag {
    pub(super) async fn manage_servers(
        self: &Arc<Self>,
        caller: &Caller,
        bot: &Bot,
        official: &Arc<Server>,
        request: Request,
        recording: &mut Recording,
    ) -> Result<String, Setback> {
        let mut ask = async |change: &ServerChange| {
            let question = Question::ServerChange { change: change.clone() };
            recording.wait_for_card(String::new());
            let verdict = self.put_to_person(caller, bot, official, question).await;
            recording.card_answered();
            verdict.map_err(Setback::Denied)
        };
        let project = caller.project_of(bot);
        let in_project = || project.clone().ok_or_else(|| Problem::invalid("You are not working in a project."));
        let (operation, Target { name, scope }) = match request {
            Request::List => return Ok(self.list_for(bot, project.as_ref())),
            Request::Add(addition) => {
                let file = (addition.scope == Some(Scope::Project)).then(in_project).transpose()?;
                let change = ServerChange::adding(self.draft_of(*addition).await?, file.as_ref(), &self.home);
                self.check_addition(&change, file.as_ref())?;
                let Verdict { values, .. } = ask(&change).await?;
                return Ok(caller
                    .keep_alive(self.add_for(bot, change.form(&values)), "Connecting the new server")
                    .await?);
            }
            Request::Remove(target) => (Operation::Remove, target),
            Request::Disable(target) => (Operation::Disable, target),
            Request::Enable(target) => (Operation::Enable, target),
        };
        let servers = self.servers_in(project.as_ref());
        let server = servers.named(project.as_ref().filter(|_| scope != Some(Scope::User)), &name).cloned();
        let server = server.ok_or_else(|| Problem::not_found(&format!("server as “{name}”")))?;
        server.check_editable()?;
        let undoes_switch = operation == Operation::Enable && servers.is_switched_off(project.as_ref(), &server);
        let is_switch = server.project.is_none() && scope.map_or(undoes_switch, |scope| scope == Scope::Project);
        let switch_in = is_switch.then(in_project).transpose()?;
        if is_switch && operation == Operation::Remove {
            return Err(Problem::invalid(format!("{name} is not this project's own."))
                .hint("Disable it for the project.")
                .into());
        }
        if operation == Operation::Enable && is_switch && !server.definition.enabled {
            return Err(Problem::invalid(format!("{name} is disabled in the user scope, so enable it there.")).into());
        }
        ask(&ServerChange::of_existing(operation, &server, switch_in.as_ref().or(server.project.as_ref()))).await?;
        Ok(self.blocking(move |kitbag| kitbag.apply_to(&server, operation, switch_in.as_ref())).await?)
    }

    /// Names and statuses only: how the person has set a server up is not the bot's business.
    fn list_for(&self, bot: &Bot, project: Option<&Project>) -> String {
        let (views, servers) = (self.list_servers_in(project), self.servers.current());
        let views = views.iter().map(|view| {
            let is_yours = servers.get(&view.id).is_ok_and(|server| bot.has_ticked(server));
            json!({ "name": view.name, "scope": view.scope, "status": view.status, "yours": is_yours })
        });
        json!({ "servers": views.collect::<Vec<_>>() }).to_string()
    }

    async fn draft_of(&self, addition: Addition) -> Result<Draft> {
        let Addition { name, registry_name, command, args, env, url, headers, .. } = addition;
        let draft = match (given(registry_name), given(command), given(url)) {
            (Some(registry_name), None, None) => self.plan_of(&registry_name).await?.1,
            (None, Some(command), None) => pasted(
                &json!({ "command": command, "args": args.unwrap_or_default(), "env": env.unwrap_or_default() }),
            )?,
            (None, None, Some(url)) => pasted(&json!({ "url": url, "headers": headers.unwrap_or_default() }))?,
            _ => return Err(Problem::invalid("To add a server, give one of registry_name, command and url.")),
        };
        Ok(match given(name) {
            Some(name) => Draft { title: name.clone(), name, ..draft },
            None => draft,
        })
    }

    /// Refuses what could never be written, before the person is troubled with it.
    fn check_addition(&self, change: &ServerChange, project: Option<&Project>) -> Result<()> {
        if self.servers_in(project).entry(project, &change.name).is_some() {
            let hint =
                "If it is the one, the person can tick it for you on your page in Kitbag. If not, give another name.";
            return Err(Problem { hints: vec![hint.to_owned()], ..Problem::name_taken("a server", &change.name) });
        }
        self.check_name_in(project, &change.name)?;
        if change.inputs.is_empty() { self.check_form(change.form(&[])) } else { Ok(()) }
    }

    async fn add_for(self: &Arc<Self>, bot: &Bot, form: ServerForm) -> Result<String> {
        let bot = bot.id.clone();
        let adding = self.blocking(move |kitbag| {
            let server = kitbag.add_server(form)?;
            kitbag.tick_server(&bot, &server.id, None).map(|()| server)
        });
        let server = adding.await?;
        match self.test_server(&server.id).await? {
            TestReport::Passed { tools, .. } => Ok(format!(
                "The person approved. {} is connected, and you now have its {} tools.",
                server.name,
                tools.len()
            )),
            TestReport::Failed { problem, .. } => {
                let error = format!("{} was added, but is not connected yet. {}", server.name, problem.error);
                Err(Problem { error, ..problem })
            }
        }
    }

    /// With `switch_in`, the user's entry stays as it is, and that project's file says whether to use it.
    fn apply_to(&self, shown: &Server, operation: Operation, switch_in: Option<&Project>) -> Result<String> {
        if !self.servers().get(&shown.id)?.is_same_as(shown) {
            return Err(Problem::invalid(format!(
                "{} was edited while the card waited, so nothing was changed.",
                shown.name
            )));
        }
        let switch = |enabled| match switch_in {
            Some(project) => self.switch_in_project(project, &shown.name, enabled),
            None => {
                self.change_server(&shown.id, ServerForm { enabled: Some(enabled), ..ServerForm::default() }).map(drop)
            }
        };
        let outcome = match operation {
            Operation::Remove => self.remove_server(&shown.id).map(|()| "removed"),
            Operation::Disable => switch(false).map(|()| "disabled"),
            Operation::Enable | Operation::Add => switch(true).map(|()| "enabled"),
        };
        Ok(format!("The person approved. {} is {}.", shown.name, outcome?))
    }
}
