//! Puts another version of a bundle in the place of an installed one.

use kitbag_bundle::{Bundle, SettingKind, Value};
use serde::Serialize;
use utoipa::ToSchema;

use super::{BundleForm, shelf::Label, unpack};
use crate::{
    Kitbag, Problem, Result,
    ids::ServerId,
    secrets::MASK,
    servers::{Server, ServerView},
};

/// An installed server whose bundle has the same name and author. Both are only the bundles' own claims.
#[derive(Serialize, ToSchema)]
pub struct Predecessor {
    pub server: ServerView,
    pub version: String,
    /// The keys of the settings whose stored secret is kept if they are left out, or given as `********`.
    pub kept_settings: Vec<String>,
}

/// The secret settings that are only ever the whole of a variable, which `server` already has.
fn kept_settings(bundle: &Bundle, server: &Server) -> Result<Vec<String>> {
    let (new, old) = (bundle.preview()?, server.definition.transport.masked());
    let is_kept = |placeholder: &String| {
        let mut variables = new.env.iter().filter(|(_, value)| value.contains(placeholder)).peekable();
        variables.peek().is_some()
            && variables.all(|(name, value)| value == placeholder && old.env.get(name).is_some_and(|old| old == MASK))
            && !new.args.iter().any(|arg| arg.contains(placeholder))
    };
    let secrets = bundle.settings().iter().filter(|setting| setting.sensitive && setting.kind == SettingKind::String);
    Ok(secrets.filter(|setting| is_kept(&setting.placeholder)).map(|setting| setting.key.clone()).collect())
}

impl Kitbag {
    pub(super) fn predecessor_of(&self, bundle: &Bundle) -> Result<Option<Predecessor>> {
        let servers = self.servers();
        let found = servers.all().find_map(|server| Some((server, self.label_if_same(server, bundle)?)));
        let Some((server, Label { version, .. })) = found else { return Ok(None) };
        Ok(Some(Predecessor {
            server: self.server(&server.id)?,
            version,
            kept_settings: kept_settings(bundle, server)?,
        }))
    }

    fn label_if_same(&self, server: &Server, bundle: &Bundle) -> Option<Label> {
        let (label, about) = (self.bundles.shelf.label_of(&self.bundles.id_of(server)?)?, bundle.about());
        (label.name == about.name && label.author == about.author).then_some(label)
    }

    /// The server keeps its id, and so its ticks, and the files that it has saved beside its code.
    pub(super) fn replace_bundle(
        &self,
        replaced: &ServerId,
        id: &str,
        bundle: &mut Bundle,
        mut form: BundleForm,
    ) -> Result<ServerView> {
        let (earlier, shelf) = (self.servers().get(replaced)?.clone(), &self.bundles.shelf);
        let earlier_id = self.bundles.id_of(&earlier).filter(|_| self.label_if_same(&earlier, bundle).is_some());
        let earlier_id = earlier_id.ok_or_else(|| {
            Problem::invalid("A bundle can replace only a server that was installed from a version of it.")
        })?;
        let is_update = earlier_id != id;
        // That server's saved files would be overwritten with this one's.
        if is_update && shelf.is_in_use(id) {
            return Err(Problem::invalid("Another server already runs this upload.").hint("Choose its file again."));
        }
        for key in kept_settings(bundle, &earlier)? {
            form.values.entry(key).or_insert_with(|| Value::Text(MASK.to_owned()));
        }
        let server = self.bundles.server_form(id, bundle, form)?;
        let save = || {
            if is_update {
                shelf.carry(&earlier_id, id)?;
            }
            self.change_server(replaced, server)
        };
        let saved = shelf.stock(id, || unpack(bundle), save)?;
        self.bundles.release(&earlier);
        Ok(saved)
    }
}
