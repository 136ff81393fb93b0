//! Changes and removes servers.

use rusqlite::params;

use super::{
    Definition, Server, ServerForm, ServerView, Trust, contents,
    file::{self, Change, Document},
    sealing,
    snapshot::Entries,
};
use crate::{
    Kitbag, Problem, Result,
    ids::ServerId,
    project::{self, Project},
};

pub(super) fn check_name(name: &str) -> Result<()> {
    match name == crate::ids::OFFICIAL {
        true => Err(Problem::name_taken("a server", name)),
        false => contents::check_name(name).map_err(Problem::invalid),
    }
}

pub(super) fn check_free(name: &str, own: Option<&ServerId>, file: &Entries) -> Result<()> {
    let is_taken = file.by_name.get(name).is_some_and(|holder| Some(&holder.id) != own)
        || file.switched_off.contains(name)
        || file.skipped.iter().any(|skipped| skipped.name == name);
    if is_taken { Err(Problem::name_taken("a server", name)) } else { Ok(()) }
}

/// What is to become of a server.
pub(super) struct Revision {
    pub name: String,
    pub definition: Definition,
    /// The values that were typed into secret fields.
    pub declared: Vec<String>,
    /// Whether values that were typed into the file move to the keychain too.
    seals_all: bool,
}

impl Revision {
    pub(super) fn of(mut form: ServerForm, old: Option<&Server>) -> Result<Self> {
        let name = form.name.take().or_else(|| Some(old?.name.clone())).unwrap_or_default();
        old.map_or(Ok(()), Server::check_editable)?;
        check_name(&name)?;
        let (definition, declared) = form.apply(&name, old.map(|old| &old.definition))?;
        Ok(Self { name, definition, declared, seals_all: false })
    }
}

impl Kitbag {
    pub fn change_server(&self, id: &ServerId, form: ServerForm) -> Result<ServerView> {
        let old = self.servers().get(id)?.clone();
        self.revise(&old, Revision::of(form, Some(&old))?)
    }

    /// Moves the secrets that were typed into the file to the keychain.
    pub fn protect_server(&self, id: &ServerId) -> Result<ServerView> {
        let old = self.servers().get(id)?.clone();
        self.revise(&old, Revision { seals_all: true, ..Revision::of(ServerForm::default(), Some(&old))? })
    }

    pub fn remove_server(&self, id: &ServerId) -> Result<()> {
        let server = self.servers().get(id)?.clone();
        server.check_editable()?;
        self.edit_config(server.project.as_ref(), |document, _| {
            document.save(&[Change::Remove { name: &self.servers.current().get(id)?.name }])?;
            self.erase_server(id)
        })?;
        self.bundles.release(&server);
        Ok(())
    }

    /// Has a project do without the user's server of that name, or have it again.
    pub(crate) fn switch_in_project(&self, project: &Project, name: &str, is_on: bool) -> Result<()> {
        self.edit_config(Some(project), |document, file| match (file.switched_off.contains(name), is_on) {
            (true, true) => document.save(&[Change::Remove { name }]),
            (false, false) => check_free(name, None, file).and_then(|()| document.save(&[Change::SwitchOff { name }])),
            _ => Ok(()),
        })
    }

    fn erase_server(&self, id: &ServerId) -> Result<()> {
        self.vault.exchange(id.as_str(), |_| false, Vec::new())?;
        self.database.execute("DELETE FROM servers WHERE id = ?", [id])?;
        self.accounts.forget(id);
        self.catalogues.forget(id);
        self.pins.forget(id);
        self.health.forget(id);
        self.forget_sandbox(id);
        self.packages.erase(id);
        self.reload_bots()
    }

    fn revise(
        &self,
        old: &Server,
        Revision { name, mut definition, declared, seals_all }: Revision,
    ) -> Result<ServerView> {
        let (id, project, old_transport) = (&old.id, old.project.as_ref(), &old.definition.transport);
        let left_alone = (!seals_all).then_some(old_transport);
        let (sealed, secrets) = sealing::seal(&definition.transport, id, &declared, left_alone);
        definition.transport = sealed;
        // Neither encrypting a value nor changing what a server may reach is a reason to accept other tools from it.
        let keeps_pins = seals_all || secrets.is_empty() && old_transport.in_full() == definition.transport.in_full();
        // Before the file is locked, because the keychain may wait for the person.
        if !secrets.is_empty() {
            self.vault.unlock()?;
        }
        self.edit_config(project, |document, entries| {
            if !self.servers.current().get(id)?.is_same_as(old) {
                return Err(file::edited_meanwhile());
            }
            self.claim_name(project, &name, id, entries)?;

            // New secrets are stored before the file names them, and old ones erased after, so a crash loses neither.
            self.vault.exchange(id.as_str(), |_| true, secrets)?;
            let saved = document.save(&[Change::Put { old_name: &old.name, name: &name, definition: &definition }]);
            let in_force = if saved.is_ok() { &definition.transport } else { old_transport };
            let references = in_force.references();
            let is_kept = |secret: &str| references.contains(&secret) || crate::signin::owns(secret);
            self.vault.exchange(id.as_str(), is_kept, Vec::new())?;
            saved?;
            self.database.execute("UPDATE servers SET name = ? WHERE id = ?", params![name, id])?;
            if keeps_pins {
                self.move_pins(id, &definition.transport.fingerprint())?;
            }
            // What the person writes they trust, but an edit to a stranger's entry vouches for none of the rest.
            if project.is_some() && old.trust == Trust::Given {
                self.store_verdict(id, project, &definition, true)?;
            }
            if old_transport.address() != definition.transport.address() {
                self.erase_sign_in(id)?;
            }
            Ok(())
        })?;
        self.server(id)
    }

    pub(super) fn claim_name(
        &self,
        project: Option<&Project>,
        name: &str,
        id: &ServerId,
        file: &Entries,
    ) -> Result<()> {
        check_free(name, Some(id), file)?;
        // An entry that was taken out of the file by hand must not leave its ticks to a newcomer of the same name.
        let sql = "SELECT id FROM servers WHERE project = ? AND name = ? AND id <> ?";
        let departed: Vec<ServerId> =
            self.database.rows(sql, params![project::column(project), name, id], |row| row.get(0))?;
        departed.iter().try_for_each(|departed| self.erase_server(departed))
    }

    /// Runs `edit` on the file as it stands, unless it is broken, and then puts the file in force.
    pub(super) fn edit_config(
        &self,
        project: Option<&Project>,
        edit: impl FnOnce(&Document, &Entries) -> Result<()>,
    ) -> Result<()> {
        let _editing = self.servers.editing.lock();
        project.map_or(Ok(()), Project::prepare_for_writing)?;
        let document = self.read_config(project)?;
        // What failed last time may have been the disk, and not the file.
        if self.servers.is_stale(project)
            || self.servers.current().file(project).is_some_and(|file| file.problem.is_some())
        {
            self.reload_file(project);
        }
        let entries = self.servers.current().file(project).cloned().unwrap_or_default();
        entries.problem.clone().map_or(Ok(()), Err)?;
        let edited = edit(&document, &entries);
        self.reload_file(project);
        edited
    }
}
