//! What a chat bot thinks with: a model API, or an agent CLI that the person has.

use std::{sync::Arc, time::Instant};

use kitbag_agents::Agent;
use kitbag_models::{Endpoint, Message, Prompt, Provider};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::{
    Kind, Kitbag, Problem, Result,
    ids::{self, BotId},
    secrets::{MASK, Secret, credentials::is_credential_name},
};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ModelProvider {
    Anthropic,
    Openai,
    Gemini,
    Ollama,
    OpenaiCompatible,
    ClaudeCode,
    Codex,
}

/// How a provider is reached.
enum Way {
    Api(Provider),
    Agent(Agent),
}

impl ModelProvider {
    fn way(self) -> Way {
        match self {
            Self::Anthropic => Way::Api(Provider::Anthropic),
            Self::Openai => Way::Api(Provider::Openai),
            Self::Gemini => Way::Api(Provider::Gemini),
            Self::Ollama => Way::Api(Provider::Ollama),
            Self::OpenaiCompatible => Way::Api(Provider::OpenaiCompatible),
            Self::ClaudeCode => Way::Agent(Agent::ClaudeCode),
            Self::Codex => Way::Agent(Agent::Codex),
        }
    }

    fn api(self) -> Option<Provider> {
        if let Way::Api(provider) = self.way() { Some(provider) } else { None }
    }

    /// The agent CLIs that are on this computer.
    pub fn installed_agents() -> Vec<Self> {
        let is_installed = |provider: &Self| matches!(provider.way(), Way::Agent(agent) if agent.is_installed());
        [Self::ClaudeCode, Self::Codex].into_iter().filter(is_installed).collect()
    }
}

#[derive(Deserialize, ToSchema)]
pub struct ModelForm {
    pub provider: ModelProvider,
    /// Replaces the provider's own address. `openai_compatible` needs one.
    pub base_url: Option<String>,
    /// An agent CLI chooses for itself if this is left out.
    pub name: Option<String>,
    /// `********`, or leaving it out, keeps the stored key for as long as the address keeps its origin.
    #[schema(value_type = Option<String>)]
    pub api_key: Option<SecretString>,
}

/// As it is stored and shown. Stored, `api_key` is the id of a secret; shown, it is the mask.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Model {
    pub provider: ModelProvider,
    #[schema(required)]
    pub base_url: Option<String>,
    pub name: String,
    #[schema(required)]
    pub api_key: Option<String>,
}

/// A model, ready to be asked.
pub(crate) enum Mind {
    Api { endpoint: Endpoint, model: String },
    Agent { agent: Agent, model: Option<String> },
}

impl Model {
    pub(super) fn masked(&self) -> Self {
        Self { api_key: self.api_key.as_ref().map(|_| MASK.to_owned()), ..self.clone() }
    }

    pub(super) fn check_name(&self) -> Result<()> {
        match self.name.is_empty() && self.provider.api().is_some() {
            true => Err(Problem::invalid("Choose a model for this bot.")),
            false => Ok(()),
        }
    }

    /// What its key is bound to, so that the key goes only to the origin that it was entered for.
    fn key_field(&self) -> String {
        let address = self.base_url.as_deref().or_else(|| self.provider.api()?.default_url());
        let origin = address.and_then(|address| Url::parse(address).ok()).map(|url| url.origin().ascii_serialization());
        format!("model {}", origin.unwrap_or_default())
    }
}

fn checked_address(address: &str) -> Result<String> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| Problem::invalid("The model's address must start with https:// or http://."))?;
    if url.authority().contains('@') || url.query_pairs().any(|(name, _)| is_credential_name(&name)) {
        return Err(Problem::invalid("The model's address holds a key.").hint("Take it out, and enter it as the key."));
    }
    Ok(address.to_owned())
}

impl ModelForm {
    /// The model to store, and its key if that is new.
    pub(super) fn apply(self, bot: &BotId, old: Option<&Model>) -> Result<(Model, Option<Secret>)> {
        let name = self.name.unwrap_or_default().trim().to_owned();
        if name.starts_with('-') || name.contains(char::is_control) {
            return Err(Problem::invalid("That is not the name of a model."));
        }
        let mut model = Model { provider: self.provider, base_url: None, name, api_key: None };
        let Some(provider) = self.provider.api() else { return Ok((model, None)) };
        model.base_url =
            self.base_url.as_deref().map(str::trim).filter(|url| !url.is_empty()).map(checked_address).transpose()?;
        if model.base_url.is_none() && provider.default_url().is_none() {
            return Err(Problem::invalid("This provider needs an address."));
        }
        let kept = old.filter(|old| old.key_field() == model.key_field()).and_then(|old| old.api_key.clone());
        let mut new_key = None;
        model.api_key = match self.api_key.as_ref().map(|key| key.expose_secret().trim()) {
            Some(MASK) if kept.is_none() => {
                return Err(Problem::invalid("The stored key is for another address.").hint("Enter the key again."));
            }
            None | Some(MASK) => kept,
            Some("") => None,
            Some(key) => {
                let (id, owner, field) = (ids::random_id(), bot.to_string(), model.key_field());
                new_key = Some(Secret { id: id.clone(), owner, field, is_credential: true, value: key.into() });
                Some(id)
            }
        };
        Ok((model, new_key))
    }
}

impl From<kitbag_models::Error> for Problem {
    fn from(error: kitbag_models::Error) -> Self {
        Self { hints: error.hints(), ..Self::new(Kind::Outside, error.code(), error.to_string()) }
    }
}

impl From<kitbag_agents::Error> for Problem {
    fn from(error: kitbag_agents::Error) -> Self {
        Self { hints: error.hints(), ..Self::new(Kind::Outside, error.code(), error.to_string()) }
    }
}

impl Kitbag {
    pub(crate) fn mind_of(&self, bot: &BotId, model: &Model) -> Result<Mind> {
        let provider = match model.provider.way() {
            Way::Api(provider) => provider,
            Way::Agent(agent) => {
                return Ok(Mind::Agent { agent, model: Some(model.name.clone()).filter(|name| !name.is_empty()) });
            }
        };
        let reveal = |id: &str| {
            let key = self.vault.reveal(bot.as_str(), &model.key_field(), id)?;
            key.ok_or_else(|| Problem::invalid("This bot's key cannot be read.").hint("Enter it again."))
        };
        let api_key = model.api_key.as_deref().map(reveal).transpose()?;
        let base_url = model.base_url.as_deref().and_then(|url| url.parse().ok());
        Ok(Mind::Api { endpoint: Endpoint { provider, base_url, api_key }, model: model.name.clone() })
    }

    /// A model as a form has it, saved or not. `bot` is the one whose stored key it may stand for.
    async fn endpoint_of(self: &Arc<Self>, bot: Option<BotId>, form: ModelForm) -> Result<(Endpoint, Model)> {
        let old = bot.as_ref().map(|bot| self.bots.get(bot)).transpose()?.and_then(|bot| bot.model.clone());
        let bot = bot.unwrap_or_else(BotId::generate);
        let (mut model, new_key) = form.apply(&bot, old.as_ref())?;
        model.api_key.take_if(|_| new_key.is_some());
        self.blocking(move |kitbag| match kitbag.mind_of(&bot, &model)? {
            Mind::Api { endpoint, .. } => {
                Ok((Endpoint { api_key: new_key.map(|key| key.value).or(endpoint.api_key), ..endpoint }, model))
            }
            Mind::Agent { agent, .. } => Err(Problem::invalid(format!("{} has no API to ask.", agent.title()))),
        })
        .await
    }

    pub async fn list_models(self: &Arc<Self>, bot: Option<BotId>, form: ModelForm) -> Result<Vec<String>> {
        Ok(kitbag_models::list_models(&self.endpoint_of(bot, form).await?.0).await?)
    }

    /// Asks the model for one word, and says how many milliseconds that took.
    pub async fn test_model(self: &Arc<Self>, bot: Option<BotId>, form: ModelForm) -> Result<u64> {
        let ((endpoint, model), started) = (self.endpoint_of(bot, form).await?, Instant::now());
        model.check_name()?;
        let messages = [Message::User { text: "Reply with the word OK.".to_owned() }];
        kitbag_models::reply(&endpoint, &model.name, &Prompt { system: "", messages: &messages, tools: &[] }, |_| {})
            .await?;
        Ok(started.elapsed().as_millis() as u64)
    }
}
