//! Adds servers.

use indexmap::IndexMap;
use rusqlite::params;

use super::{
    ServerForm, ServerView,
    contents::{MAX_SERVERS, too_many},
    edit::{Revision, check_free, check_name},
    file::Change,
    sealing,
};
use crate::{
    Kitbag, Problem, Result,
    ids::ServerId,
    project::{self, Project},
};

impl Kitbag {
    pub fn add_server(&self, form: ServerForm) -> Result<ServerView> {
        let added = self.add_servers(self.project_of(&form)?.as_ref(), vec![form])?;
        self.server(&added[0])
    }

    /// Adds all of them or none, in one write of the file. The ids are in the order of the forms.
    pub(crate) fn add_servers(&self, project: Option<&Project>, forms: Vec<ServerForm>) -> Result<Vec<ServerId>> {
        let (mut new, mut secrets) = (IndexMap::new(), Vec::new());
        for form in forms {
            let (id, Revision { name, mut definition, declared, .. }) =
                (ServerId::generate(), Revision::of(form, None)?);
            let (sealed, own_secrets) = sealing::seal(&definition.transport, &id, &declared, None);
            definition.transport = sealed;
            secrets.extend(own_secrets);
            if new.insert(name.clone(), (id, definition)).is_some() {
                return Err(Problem::name_taken("a server", &name));
            }
        }
        let ids: Vec<ServerId> = new.values().map(|(id, _)| id.clone()).collect();
        let Some(first) = ids.first() else { return Ok(ids) };
        // Before the file is locked, because the keychain may wait for the person.
        if !secrets.is_empty() {
            self.vault.unlock()?;
        }
        self.edit_config(project, |document, entries| {
            if entries.count() + new.len() > MAX_SERVERS {
                return Err(too_many());
            }
            new.iter().try_for_each(|(name, (id, _))| self.claim_name(project, name, id, entries))?;

            // Secrets and ids are stored before the file names them, so a crash leaves no entry without its own.
            self.vault.exchange(first.as_str(), |_| true, secrets)?;
            self.database.transaction(|connection| {
                let mut insert =
                    connection.prepare_cached("INSERT INTO servers (id, name, project) VALUES (?, ?, ?)")?;
                for (name, (id, _)) in &new {
                    insert.execute(params![id, name, project::column(project)])?;
                }
                Ok(())
            })?;
            let changes: Vec<_> = new.iter().map(|(name, (_, definition))| Change::Add { name, definition }).collect();
            if let Err(problem) = document.save(&changes) {
                ids.iter().try_for_each(|id| self.vault.exchange(id.as_str(), |_| false, Vec::new()))?;
                return Err(problem);
            }
            // What the person writes into a project's file they trust.
            let mut to_trust = new.values().filter(|_| project.is_some());
            to_trust.try_for_each(|(id, definition)| self.store_verdict(id, project, definition, true))
        })?;
        Ok(ids)
    }

    fn project_of(&self, form: &ServerForm) -> Result<Option<Project>> {
        let none = || {
            Problem::invalid("That folder is in no project.")
                .hint("Your home folder, and those above it, are never one.")
        };
        form.folder.as_deref().map(|folder| self.project_around(Some(folder)).ok_or_else(none)).transpose()
    }

    /// Whether a new server in the user's file could have this name.
    pub(crate) fn check_name(&self, name: &str) -> Result<()> {
        self.check_name_in(None, name)
    }

    pub(crate) fn check_name_in(&self, project: Option<&Project>, name: &str) -> Result<()> {
        check_name(name)?;
        self.servers_in(project).file(project).map_or(Ok(()), |file| check_free(name, None, file))
    }

    /// Whether [`Kitbag::add_server`] would take this form.
    pub(crate) fn check_form(&self, form: ServerForm) -> Result<()> {
        self.check_name_in(self.project_of(&form)?.as_ref(), &Revision::of(form, None)?.name)
    }
}
