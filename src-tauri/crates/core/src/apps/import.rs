//! Brings an app's own servers into Kitbag and, on request, takes them out of the app.

use std::{collections::HashMap, path::PathBuf};

use kitbag_apps::{App, Config, Entry, Server as Theirs};
use kitbag_paste::{Launch, LaunchField};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{AppView, LinkState, Site};
use crate::{
    Kitbag, Problem, Result,
    events::Event,
    ids::ServerId,
    servers::{MAX_SERVERS, Revealed, ServerForm, too_many},
};

/// Leaves room in a name for an app's and a number.
const LONGEST_STEM: usize = 28;

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct ImportForm {
    /// The app's settings file, if it is not in the usual place.
    #[schema(value_type = Option<String>)]
    pub file: Option<PathBuf>,
    /// Changes nothing, and only tells what would happen.
    pub preview: bool,
    /// The app's names for the servers to import. Left out, all of them.
    pub names: Option<Vec<String>>,
    /// Ticks them for the app's bot. The app must be linked.
    pub tick: bool,
    /// Ticks them, and takes them out of the app's file.
    pub take_out: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Import {
    pub app: AppView,
    pub servers: Vec<ImportedServer>,
    /// Once servers are taken out: the copy of the app's file as it was.
    #[schema(required)]
    pub backup: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ImportedServer {
    /// Its name in the app.
    pub name: String,
    #[serde(flatten)]
    pub outcome: ImportOutcome,
    /// Why it cannot be taken out of the app. For one that is skipped, why it is.
    #[schema(required)]
    pub stays_because: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum ImportOutcome {
    New {
        kitbag_name: String,
        /// With its secrets masked.
        launch: Box<Launch>,
        enabled: bool,
        /// The values that are not in the app's file. It is switched off until the person has entered them.
        needs: Vec<String>,
    },
    /// Kitbag has the same server, with the same secrets.
    Merged {
        kitbag_name: String,
    },
    Skipped,
}

/// The arguments that make a difference.
fn telling_args(launch: &Launch) -> &[String] {
    match launch.args.split_first() {
        Some((first, rest)) if launch.command.as_deref() == Some("npx") && (first == "-y" || first == "--yes") => rest,
        _ => &launch.args,
    }
}

/// Whether Kitbag's server is the app's, taking no account of the values that the app's file lacks.
fn is_same(ours: &Revealed, theirs: &Theirs) -> bool {
    let has_whole_target =
        !theirs.lacks.iter().any(|lack| matches!(lack.field, Some(LaunchField::Arg { .. } | LaunchField::Url)));
    let has_same_target =
        || ours.launch.url == theirs.launch.url && telling_args(&ours.launch) == telling_args(&theirs.launch);
    // Nearly every pair is told apart here, without the copies below.
    if ours.launch.command != theirs.launch.command || has_whole_target && !has_same_target() {
        return false;
    }
    let mut both = [(ours.launch.clone(), ours.cwd.clone()), (theirs.launch.clone(), theirs.cwd.clone())];
    for (launch, cwd) in &mut both {
        for lack in &theirs.lacks {
            match &lack.field {
                Some(field) => launch.value_mut(field).into_iter().for_each(String::clear),
                None => (launch.env, launch.headers, *cwd) = Default::default(),
            }
        }
        launch.args = telling_args(launch).to_vec();
    }
    both[0] == both[1]
}

fn form_of(theirs: &Theirs, title: &str, name: &str) -> ServerForm {
    let Launch { transport, command, args, env, url, headers } = theirs.launch.clone();
    ServerForm {
        name: Some(name.to_owned()),
        title: (!kitbag_paste::is_valid_name(title)).then(|| title.to_owned()),
        description: theirs.description.clone(),
        transport: Some(transport),
        command,
        args: Some(args),
        env: Some(env),
        cwd: theirs.cwd.clone(),
        url,
        headers: Some(headers),
        enabled: Some(theirs.enabled && theirs.lacks.is_empty()),
        timeout_secs: theirs.timeout_secs,
        ..ServerForm::default()
    }
}

/// One import, from the first entry to the last.
struct Importer<'a> {
    kitbag: &'a Kitbag,
    site: &'a Site,
    form: &'a ImportForm,
    /// Kitbag's servers, and then those in `new`, whose ids mean nothing until they are saved.
    known: Vec<Revealed>,
    new: Vec<ServerForm>,
    /// The servers to tick, by their place in `known`, each with the tools that the app has switched off.
    ticks: HashMap<usize, Vec<String>>,
}

impl Importer<'_> {
    fn plan(&mut self, Entry { name, server }: Entry) -> ImportedServer {
        let skipped = |reason| ImportedServer {
            name: name.clone(),
            outcome: ImportOutcome::Skipped,
            stays_because: Some(reason),
        };
        let theirs = match server {
            Ok(theirs) => theirs,
            Err(reason) => return skipped(reason),
        };
        let (at, outcome) = match self.known.iter().position(|ours| is_same(ours, &theirs)) {
            Some(at) => (at, ImportOutcome::Merged { kitbag_name: self.known[at].name.clone() }),
            None => {
                let kitbag_name = self.free_name(&name);
                let form = || form_of(&theirs, &name, &kitbag_name);
                let launch = match form().masked() {
                    Ok(launch) => Box::new(launch),
                    Err(problem) => return skipped(problem.error),
                };
                let enabled = theirs.enabled && theirs.lacks.is_empty();
                self.new.push(form());
                let (id, own, cwd) = (ServerId::generate(), theirs.launch.clone(), theirs.cwd.clone());
                self.known.push(Revealed { id, name: kitbag_name.clone(), enabled, launch: own, cwd });
                let needs = theirs.lacks.iter().map(|lack| lack.label.clone()).collect();
                (self.known.len() - 1, ImportOutcome::New { kitbag_name, launch, enabled, needs })
            }
        };
        // A move must not give the bot anything that the app kept from it.
        if (self.form.tick || self.form.take_out) && theirs.enabled && !theirs.lists_allowed_tools {
            self.ticks.entry(at).or_default().extend(theirs.switched_off_tools.iter().cloned());
        }
        ImportedServer { stays_because: self.reason_to_stay(&theirs, &self.known[at]), name, outcome }
    }

    fn reason_to_stay(&self, theirs: &Theirs, ours: &Revealed) -> Option<String> {
        let app = self.site.app.title();
        if theirs.lists_allowed_tools {
            Some(format!(
                "{app} allows only some of its tools. Tick those in Kitbag, then remove it from {app} yourself."
            ))
        } else {
            (theirs.enabled && !ours.enabled)
                .then(|| "It can be taken out once it is switched on in Kitbag.".to_owned())
        }
    }

    fn save(mut self) -> Result<()> {
        self.known.truncate(self.known.len() - self.new.len());
        let added = self.kitbag.add_servers(None, self.new)?;
        if self.ticks.is_empty() {
            return Ok(());
        }
        let ids: Vec<ServerId> = self.known.into_iter().map(|ours| ours.id).chain(added).collect();
        let bot = self.kitbag.bots.get(&self.site.bot)?;
        let tick = |(at, switched_off): (usize, Vec<String>)| {
            (ids[at].clone(), Some([bot.unticked_tools_of(&ids[at]), switched_off].concat()))
        };
        self.kitbag.tick_servers(&self.site.bot, &self.ticks.into_iter().map(tick).collect::<Vec<_>>())
    }

    /// The app's name for it or, if another server has that, the same with the app's own.
    fn free_name(&self, stated: &str) -> String {
        let own = kitbag_paste::slug(stated);
        let with_app = format!("{}-{}", &own[..own.len().min(LONGEST_STEM)], self.site.app);
        let numbered = (2..=MAX_SERVERS).map(|number| format!("{with_app}-{number}"));
        let is_free =
            |name: &String| self.kitbag.check_name(name).is_ok() && self.known.iter().all(|ours| ours.name != *name);
        [own, with_app.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }
}

fn names_leaving(servers: &[ImportedServer]) -> Vec<&str> {
    servers.iter().filter(|server| server.stays_because.is_none()).map(|server| server.name.as_str()).collect()
}

fn mark_unremovable(servers: &mut [ImportedServer], config: &Config, app: App) {
    let stuck: Vec<String> = config.unremovable(&names_leaving(servers)).into_iter().map(String::from).collect();
    for server in servers.iter_mut().filter(|server| stuck.contains(&server.name)) {
        server.stays_because = Some(format!("Kitbag cannot take it out safely. Remove it in {}.", app.title()));
    }
}

impl Kitbag {
    /// Starts none of the servers. Importing a second time changes nothing.
    pub fn import_app(&self, app: App, form: &ImportForm) -> Result<Import> {
        self.finish_deletions();
        let _one_at_a_time = self.linking.lock();
        let site = self.site(app, form.file.clone())?;
        let mut config = site.config()?;
        let mut entries = config.entries()?;
        if (form.tick || form.take_out) && site.state(&entries) != LinkState::Linked {
            return Err(Problem::invalid(format!(
                "{} is not linked, so it could not use its servers through Kitbag.",
                app.title()
            ))
            .hint("Link it first."));
        }
        let is_chosen = |entry: &Entry| form.names.as_ref().is_none_or(|names| names.contains(&entry.name));
        entries.retain(|entry| entry.bridged_bot().is_none() && is_chosen(entry));
        if entries.len() > MAX_SERVERS {
            return Err(too_many());
        }

        let known = self.revealed_servers()?;
        let mut importer = Importer { kitbag: self, site: &site, form, known, new: Vec::new(), ticks: HashMap::new() };
        let mut servers: Vec<_> = entries.into_iter().map(|entry| importer.plan(entry)).collect();
        mark_unremovable(&mut servers, &config, app);
        if !form.preview {
            importer.save()?;
        }
        let (leaving, mut backup) = (names_leaving(&servers), None);
        if form.take_out && !form.preview && !leaving.is_empty() {
            config.remove(&leaving)?;
            backup = config.back_up()?.map(|backup| backup.display().to_string());
            config.save()?;
            self.events.send(Event::BotsChanged);
        }
        Ok(Import { app: self.app_view(&site), servers, backup })
    }
}
