//! Makes, changes, shows and deletes bots.

use kitbag_apps::App;
use kitbag_mcp::Json;
use rusqlite::params;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use super::{ApprovalMode, Bot, Model, ModelForm};
use crate::{
    Kitbag, Problem, Result,
    ids::{self, BotId, ServerId},
    project::Project,
    servers::Snapshot,
};

const MAX_NAME_CHARS: usize = 100;

/// A new bot, or a change to one. In a change, a field that is left out stays as it is.
#[derive(Default, Deserialize, ToSchema)]
pub struct BotForm {
    pub name: Option<String>,
    pub approval_mode: Option<ApprovalMode>,
    /// A folder. The bot gets that project's trusted servers, and its local servers run there.
    #[serde(default, deserialize_with = "given")]
    #[schema(value_type = Option<String>)]
    pub project: Option<Option<String>>,
    /// Ticks every server, later ones included.
    pub all_servers: Option<bool>,
    /// Offers it a tool that searches its tools, in place of the whole list.
    pub tool_search: Option<bool>,
    /// Makes it a chat bot.
    #[serde(default, deserialize_with = "given")]
    #[schema(value_type = Option<ModelForm>)]
    pub model: Option<Option<ModelForm>>,
}

/// Tells `null` from a field that is left out.
pub(crate) fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

#[derive(Serialize, ToSchema)]
#[schema(as = Bot)]
pub struct BotView {
    pub id: BotId,
    pub name: String,
    pub approval_mode: ApprovalMode,
    #[schema(required)]
    pub project: Option<String>,
    pub all_servers: bool,
    pub tool_search: bool,
    #[schema(required)]
    pub model: Option<Model>,
    /// The app that it stands for, if it has been linked to one.
    #[schema(required)]
    pub app: Option<App>,
    pub server_ids: Vec<ServerId>,
    pub has_token: bool,
    /// Whether it holds a connection open now.
    pub connected: bool,
    #[schema(required)]
    pub last_seen_at: Option<i64>,
}

impl Bot {
    fn view(&self, servers: &Snapshot) -> BotView {
        BotView {
            id: self.id.clone(),
            name: self.name.to_string(),
            approval_mode: self.approval_mode,
            project: self.project.as_ref().map(|project| project.as_str().to_owned()),
            all_servers: self.all_servers,
            tool_search: self.tool_search,
            model: self.model.as_ref().map(Model::masked),
            app: self.app,
            server_ids: servers
                .seen_from(None)
                .into_iter()
                .filter(|server| self.has_ticked(server))
                .map(|server| server.id.clone())
                .collect(),
            has_token: self.token_digest.is_some(),
            connected: self.presence.is_connected(),
            last_seen_at: self.presence.last_seen_at(),
        }
    }
}

impl Kitbag {
    pub fn list_bots(&self) -> Vec<BotView> {
        let servers = self.servers();
        self.bots.current().all().map(|bot| bot.view(&servers)).collect()
    }

    pub fn bot(&self, id: &BotId) -> Result<BotView> {
        let bot = self.bots.get(id)?;
        Ok(bot.view(&self.servers_in(bot.project.as_ref())))
    }

    /// Changes the bot with `id`, or makes a new one.
    pub fn save_bot(&self, id: Option<&BotId>, mut form: BotForm) -> Result<BotView> {
        let _one_at_a_time = self.bots.saving.lock();
        let old = id.map(|id| self.bots.get(id)).transpose()?;
        let (id, old_model) =
            (id.cloned().unwrap_or_else(BotId::generate), old.as_ref().and_then(|old| old.model.as_ref()));
        let (model, new_key) = match form.model.take() {
            Some(form) => form.map(|form| form.apply(&id, old_model)).transpose()?.unzip(),
            None => (old_model.cloned(), None),
        };
        model.as_ref().map_or(Ok(()), Model::check_name)?;
        // A new key is stored before the row names it, and the old one erased after, so a crash loses neither.
        self.vault.exchange(id.as_str(), |_| true, new_key.flatten().into_iter().collect())?;
        let saved = self.write_bot(&id, old.is_none(), form, model.as_ref());
        let in_force =
            if saved.is_ok() { model.as_ref() } else { old_model }.and_then(|model| model.api_key.as_deref());
        self.vault.exchange(id.as_str(), |secret| Some(secret) == in_force, Vec::new())?;
        saved.and_then(|()| self.bot(&id))
    }

    fn write_bot(&self, id: &BotId, is_new: bool, form: BotForm, model: Option<&Model>) -> Result<()> {
        self.edit_bots(|connection, bots| {
            let old = (!is_new).then(|| bots.get(id)).transpose()?;
            let name = form.name.as_deref().or(old.map(|old| &*old.name)).unwrap_or_default().trim();
            if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
                return Err(Problem::invalid(format!("A bot needs a name of 1 to {MAX_NAME_CHARS} characters.")));
            }
            if bots.named(name).is_some_and(|holder| holder.id != *id) {
                return Err(Problem::name_taken("a bot", name));
            }
            let project = match &form.project {
                Some(folder) => folder
                    .as_deref()
                    .filter(|folder| !folder.is_empty())
                    .map(|folder| Project::at(folder, &self.home))
                    .transpose()?,
                None => old.and_then(|old| old.project.clone()),
            };
            let mode = form.approval_mode.or(old.map(|old| old.approval_mode)).unwrap_or_default();
            let all_servers = form.all_servers.unwrap_or(old.is_some_and(|old| old.all_servers));
            let tool_search = form.tool_search.unwrap_or(old.is_some_and(|old| old.tool_search));
            connection.execute(
                "INSERT INTO bots (id, name, approval_mode, project, all_servers, tool_search, model)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (id) DO UPDATE
                 SET name = ?2, approval_mode = ?3, project = ?4, all_servers = ?5, tool_search = ?6, model = ?7",
                params![
                    id,
                    name,
                    mode,
                    project.as_ref().map(Project::as_str),
                    all_servers,
                    tool_search,
                    model.map(|model| Json::of(model).as_str().to_owned())
                ],
            )?;
            if is_new && model.is_some() {
                super::ticks::tick(connection, id, &ServerId::official())?;
            }
            Ok(())
        })
    }

    pub fn remove_bot(&self, id: &BotId) -> Result<()> {
        self.unlink_before_deleting(id)?;
        self.edit_bots(|connection, bots| {
            Ok(connection.execute("DELETE FROM bots WHERE id = ?", [&bots.get(id)?.id])?)
        })?;
        self.erase_catalogues_of(id)?;
        self.chats.stop_all_of(id);
        self.gateway.end_sessions(|session| session.bot() == id);
        self.vault.exchange(id.as_str(), |_| false, Vec::new())
    }

    /// A new token for the gateway, in place of the last. Only its digest is kept.
    pub fn renew_bot_token(&self, id: &BotId) -> Result<String> {
        let token = format!("kb_{}", ids::random_token());
        self.edit_bots(|connection, bots| {
            let row = params![ids::digest(&token), bots.get(id)?.id];
            Ok(connection.execute("UPDATE bots SET token_digest = ? WHERE id = ?", row)?)
        })?;
        self.gateway.end_sessions(|session| session.bot() == id && session.uses_bot_token());
        Ok(token)
    }
}
