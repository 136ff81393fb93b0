//! What a provider says about its models. genai's own list reads only the first page.

use std::{collections::HashSet, time::Duration};

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use url::Url;

use crate::{Endpoint, Error, ErrorKind, Provider, failure::Failure};

const TIMEOUT: Duration = Duration::from_secs(20);
const LOAD_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_PAGES: usize = 50;
const MAX_PAGE_BYTES: usize = 16 << 20;

/// OpenAI's list does not say what a model is for. Its names do.
const NOT_FOR_CHAT: &[&str] = &[
    "audio",
    "babbage",
    "dall-e",
    "davinci",
    "embedding",
    "image",
    "instruct",
    "moderation",
    "realtime",
    "sora",
    "transcribe",
    "tts",
    "whisper",
];

/// The names of the models that can chat, in the provider's order. Some providers list them for any key.
pub async fn list_models(endpoint: &Endpoint) -> Result<Vec<String>, Error> {
    let provider = endpoint.provider;
    let first_page = endpoint.url(&[if provider == Provider::Ollama { "tags" } else { "models" }])?;
    let mut url = first_page.clone();
    let mut names = Vec::new();
    for _ in 0..MAX_PAGES {
        let page = fetch(endpoint, request(endpoint, Method::GET, url)?).await?;
        names.extend(entries(&page)?.iter().filter_map(|model| chat_model_name(provider, model)).map(str::to_owned));
        let Some((parameter, cursor)) = next_page(provider, &page) else { break };
        url = first_page.clone();
        url.query_pairs_mut().append_pair(parameter, cursor);
    }
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    Ok(names)
}

fn entries(page: &Value) -> Result<&[Value], Error> {
    match page.get("data").or_else(|| page.get("models")).unwrap_or(page) {
        Value::Array(models) => Ok(models),
        // Go writes an empty list as null, and Google leaves it out.
        Value::Null => Ok(&[]),
        Value::Object(members) if members.is_empty() => Ok(&[]),
        _ => Err(ErrorKind::WrongAddress.into()),
    }
}

fn chat_model_name(provider: Provider, model: &Value) -> Option<&str> {
    let may = |list: &str, ability: &str| model[list].as_array().is_none_or(|all| all.contains(&json!(ability)));
    let (id, name) = (model["id"].as_str(), model["name"].as_str());
    match provider {
        Provider::Anthropic | Provider::OpenaiCompatible => id,
        Provider::Openai => id.filter(|id| !NOT_FOR_CHAT.iter().any(|word| id.contains(word))),
        Provider::Gemini => {
            name?.strip_prefix("models/").filter(|_| may("supportedGenerationMethods", "generateContent"))
        }
        Provider::Ollama => name.filter(|_| may("capabilities", "completion")),
    }
}

fn next_page(provider: Provider, page: &Value) -> Option<(&'static str, &str)> {
    let (parameter, cursor) = match provider {
        Provider::Gemini => ("pageToken", &page["nextPageToken"]),
        Provider::Anthropic if page["has_more"] == true => ("after_id", &page["last_id"]),
        _ => return None,
    };
    Some((parameter, cursor.as_str().filter(|cursor| !cursor.is_empty())?))
}

/// How many tokens Ollama lets `model` read. It depends on the computer and on Ollama's settings, and is known only
/// once the model is loaded. A fault here is left for the request itself to report.
pub(crate) async fn ollama_context(endpoint: &Endpoint, model: &str) -> Option<usize> {
    let of_loaded_model = || async {
        let loaded = fetch(endpoint, request(endpoint, Method::GET, endpoint.url(&["ps"]).ok()?).ok()?).await.ok()?;
        let is_wanted = |name: &str| name == model || name.strip_suffix(":latest") == Some(model);
        let entry = entries(&loaded).ok()?.iter().find(|entry| entry["name"].as_str().is_some_and(is_wanted))?;
        usize::try_from(entry["context_length"].as_u64().filter(|&tokens| tokens > 0)?).ok()
    };
    if let Some(tokens) = of_loaded_model().await {
        return Some(tokens);
    }
    // With no prompt, this only loads the model.
    let load = request(endpoint, Method::POST, endpoint.url(&["generate"]).ok()?).ok()?;
    fetch(endpoint, load.json(&json!({"model": model, "stream": false})).timeout(LOAD_TIMEOUT)).await.ok()?;
    of_loaded_model().await
}

fn request(endpoint: &Endpoint, method: Method, url: Url) -> Result<RequestBuilder, Error> {
    let request = kitbag_net::client().request(method, url).timeout(TIMEOUT);
    Ok(endpoint.headers()?.into_iter().fold(request, |request, (name, value)| request.header(name, value)))
}

async fn fetch(endpoint: &Endpoint, request: RequestBuilder) -> Result<Value, Error> {
    let failed = |error| Failure::of_transport(&error).into_error(endpoint);
    let response = request.send().await.map_err(failed)?;
    let (status, headers) = (response.status(), response.headers().clone());
    let body = kitbag_net::read_body(response, MAX_PAGE_BYTES).await.map_err(failed)?.ok_or(ErrorKind::WrongAddress)?;
    if !status.is_success() {
        let mut failure = Failure::of_answer(status, &headers, &String::from_utf8_lossy(&body));
        // No model was asked for: the word that suggested one is in the route.
        if failure.kind == ErrorKind::UnknownModel {
            failure.kind = ErrorKind::WrongAddress;
        }
        return Err(failure.into_error(endpoint));
    }
    serde_json::from_slice(&body).map_err(|_| ErrorKind::WrongAddress.into())
}
