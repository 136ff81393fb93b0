//! Keeps the parsed copy of each `mcp.json` fresh, and gives each entry its lasting id.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use rusqlite::params;

use super::{
    Definition, Server, Snapshot, Trust,
    contents::Contents,
    file::Document,
    snapshot::{Entries, Stamp},
    trust,
    watch::SETTLE,
};
use crate::{
    Kitbag, Result,
    events::Event,
    ids::ServerId,
    project::{self, Project},
    secrets::Known,
};

/// What the database knows of an entry.
struct Row {
    id: ServerId,
    last_good: Option<Vec<u8>>,
    /// Unlike `last_good`, it is kept while the entry is missing.
    program: Option<String>,
    /// What the person last gave a verdict on, and whether it was a yes.
    verdict: Option<(String, bool)>,
}

impl Row {
    fn new() -> Self {
        Self { id: ServerId::generate(), last_good: None, program: None, verdict: None }
    }

    fn server(&self, project: Option<&Project>, name: &str, definition: Definition) -> Arc<Server> {
        let fingerprint = definition.transport.fingerprint();
        let trust = match (project.map(|project| trust::subject_of(project, &definition)), &self.verdict) {
            (None, _) => Trust::Given,
            (Some(subject), Some((judged, true))) if *judged == subject => Trust::Given,
            (Some(subject), Some((judged, false))) if *judged == subject => Trust::Refused,
            _ => Trust::Unasked,
        };
        Arc::new(Server {
            id: self.id.clone(),
            name: name.to_owned(),
            project: project.cloned(),
            trust,
            definition,
            fingerprint,
        })
    }
}

impl Kitbag {
    /// Reads the user's file, and those of the projects that have servers or bots.
    pub(crate) fn load_servers(self: &Arc<Self>) -> Result<()> {
        self.servers.watch.start(Arc::downgrade(self));
        let sql = "SELECT project FROM servers UNION SELECT IFNULL(project, '') FROM bots";
        let folders: Vec<String> = self.database.rows(sql, [], |row| row.get(0))?;
        let _editing = self.servers.editing.lock();
        let projects = folders.iter().map(|folder| Project::stored(folder));
        projects
            .filter(|project| project.as_ref().is_none_or(|project| project.folder().is_dir()))
            .for_each(|project| self.reload_file(project.as_ref()));
        Ok(())
    }

    /// The project that a program's working folder is in.
    pub fn project_around(&self, folder: Option<&str>) -> Option<Project> {
        Project::around(folder?.as_ref(), &self.home)
    }

    pub(crate) fn config_file(&self, project: Option<&Project>) -> PathBuf {
        project.map_or_else(|| self.home.config_file(), Project::config_file)
    }

    pub(super) fn read_config(&self, project: Option<&Project>) -> Result<Document> {
        project.map_or(Ok(()), Project::check_file_is_its_own)?;
        Document::read(&self.config_file(project))
    }

    /// The servers as all the known files have them now.
    pub(crate) fn servers(&self) -> Arc<Snapshot> {
        self.servers.current().files.keys().for_each(|project| self.refresh(project.as_ref()));
        self.servers.current()
    }

    /// The same, looking only at the files that count in `project`.
    pub(crate) fn servers_in(&self, project: Option<&Project>) -> Arc<Snapshot> {
        self.refresh(None);
        project.inspect(|project| self.refresh(Some(project)));
        self.servers.current()
    }

    fn refresh(&self, project: Option<&Project>) {
        if self.servers.is_stale(project) {
            let _editing = self.servers.editing.lock();
            if self.servers.is_stale(project) {
                self.reload_file(project);
            }
        }
    }

    /// Puts a file in force or, if it is broken, keeps its last good version. The caller holds `editing`.
    pub(super) fn reload_file(&self, project: Option<&Project>) {
        let (path, current) = (self.config_file(project), self.servers.current());
        self.servers.watch.add(&path);
        let (mut stamp, mut document) = (Stamp::of(&path), self.read_config(project));
        // An editor empties the file, or moves it away, for an instant, which must not stop every server.
        if document.as_ref().is_ok_and(|file| file.body().is_empty())
            && current.file(project).is_some_and(|file| file.count() > 0)
        {
            std::thread::sleep(SETTLE);
            (stamp, document) = (Stamp::of(&path), self.read_config(project));
        }
        project.filter(|_| path.exists()).inspect(|project| project.keep_out_of_git());
        let contents = document.as_ref().map_err(Clone::clone).and_then(|file| file.contents(project.is_some()));
        let read = contents.and_then(|contents| self.identify(project, contents));
        let entries = read.unwrap_or_else(|problem| {
            let last_good = current.file(project).cloned().unwrap_or_else(|| self.stored_entries(project));
            Entries { problem: Some(problem), ..last_good }
        });
        // Not those of an untrusted entry, or a cloned repository could blank out any word in every result.
        let trusted = entries.by_name.values().filter(|server| server.trust == Trust::Given);
        let mut typed: Vec<_> = trusted.flat_map(|server| server.definition.transport.plain_secrets()).collect();
        // What could not be read as an entry can still be read by a bot with a file tool.
        let has_unread = project.is_none() && (entries.problem.is_some() || !entries.skipped.is_empty());
        typed.extend(
            document.iter().filter(|_| has_unread).flat_map(|file| file.body().lines()).flat_map(Known::credentials_in),
        );
        self.vault.mask_also(&path.to_string_lossy(), typed);

        let mut files = current.files.clone();
        files.insert(project.cloned(), Arc::new(Entries { path, stamp, ..entries }));
        *self.servers.snapshot.write() = Arc::new(Snapshot::new(files));
        self.apply_change(Event::ServersChanged);
        self.events.send(Event::StatusChanged);
    }

    fn rows(&self, project: Option<&Project>) -> Result<HashMap<String, Row>> {
        let sql = "SELECT name, id, last_good, program, judged, is_trusted FROM servers WHERE project = ?";
        self.database.rows(sql, [project::column(project)], |row| {
            let (name, id, last_good, program, judged, is_trusted): (_, _, _, _, Option<_>, _) = row.try_into()?;
            Ok((name, Row { id, last_good, program, verdict: judged.zip(is_trusted) }))
        })
    }

    /// The last good version of a file that is already broken at the start.
    fn stored_entries(&self, project: Option<&Project>) -> Entries {
        let stored = self.rows(project).unwrap_or_default().into_iter().filter_map(|(name, row)| {
            let definition =
                Definition::read(&serde_json::from_slice(&self.vault.cover.take_off(row.last_good.as_deref()?)?).ok()?)
                    .ok()?;
            Some((name.clone(), row.server(project, &name, definition)))
        });
        let switched_off = self.database.setting(&switches_key(project)).ok().flatten().unwrap_or_default();
        Entries { by_name: stored.collect(), switched_off, ..Entries::default() }
    }

    /// Gives each entry the id that its name has had before, or a new one.
    fn identify(
        &self,
        project: Option<&Project>,
        Contents { entries, switched_off, skipped }: Contents,
    ) -> Result<Entries> {
        let mut rows = self.rows(project)?;
        let known: Vec<_> = entries.iter().map(|(name, _)| rows.remove(name)).collect();
        let (mut identified, mut changed) = (Entries { switched_off, skipped, ..Entries::default() }, Vec::new());
        let mut replaced = Vec::new();
        for ((name, definition), known) in entries.into_iter().zip(known) {
            let last_good = self.vault.cover.put_on(&definition.write().to_string());
            let is_unchanged = known.as_ref().is_some_and(|row| row.last_good == last_good && row.program.is_some());
            let row = known.or_else(|| self.renamed_from(&definition, &mut rows)).unwrap_or_else(Row::new);
            let server = row.server(project, &name, definition);
            if !is_unchanged {
                let program = server.definition.transport.program_digest();
                replaced.extend(row.program.as_ref().filter(|old| **old != program).map(|_| row.id.clone()));
                changed.push((name.clone(), Row { last_good, program: Some(program), ..row }));
            }
            identified.by_name.insert(name, server);
        }
        let gone = rows.into_iter().filter(|(_, row)| row.last_good.is_some());
        changed.extend(gone.map(|(name, row)| (name, Row { last_good: None, ..row })));
        // First, so that neither a crash nor a call finds the new program with the old one's approvals.
        self.withdraw_approvals_of(&replaced)?;
        self.database.transaction(|connection| {
            let sql = "INSERT INTO servers (id, project, name, last_good, program) VALUES (?1, ?2, ?3, ?4, ?5)
                       ON CONFLICT (id) DO UPDATE SET name = ?3, last_good = ?4, program = ?5";
            for (name, Row { id, last_good, program, .. }) in &changed {
                let row = params![id, project::column(project), name, last_good, program];
                connection.prepare_cached(sql)?.execute(row)?;
            }
            Ok(())
        })?;
        let key = switches_key(project);
        if self.database.setting(&key)?.unwrap_or_else(std::collections::BTreeSet::new) != identified.switched_off {
            self.database.set_setting(&key, &identified.switched_off)?;
        }
        Ok(identified)
    }

    /// An entry under a new name that holds the secrets of one that has gone is that same server, renamed.
    fn renamed_from(&self, definition: &Definition, gone: &mut HashMap<String, Row>) -> Option<Row> {
        let owner = self.vault.owner_of(definition.transport.references().first()?)?;
        gone.extract_if(|_, row| row.id == owner).next().map(|(_, row)| row)
    }
}

fn switches_key(project: Option<&Project>) -> String {
    format!("switched_off {}", project::column(project))
}
