//! The HTTP API, as the commands use it.

use std::net::TcpStream;

use futures_util::{Stream, StreamExt};
use kitbag_core::{Kind, Problem, Result, home::Home};
use kitbag_mcp::{Json, MAX_DEPTH};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::owner::{Starter, unreachable};

pub struct Client {
    origin: String,
    token: SecretString,
}

impl Client {
    /// Starts Kitbag if it is not running.
    pub fn connect(home: &Home) -> Result<Self> {
        Self::of(home, &Starter::new(home)?.find_or_start()?)
    }

    pub fn of(home: &Home, owner: &TcpStream) -> Result<Self> {
        Ok(Self {
            origin: kitbag_api::origin(owner.peer_addr().map_err(unreachable)?.port()),
            token: home.api_token()?,
        })
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        kitbag_net::client().request(method, format!("{}{path}", self.origin)).bearer_auth(self.token.expose_secret())
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        answer(self.request(Method::GET, path)).await
    }

    /// Leaves out what is `None` in `query`.
    pub async fn search<T: DeserializeOwned>(&self, path: &str, query: &impl Serialize) -> Result<T> {
        answer(self.request(Method::GET, path).query(query)).await
    }

    /// The body of a long answer, as it arrives.
    pub async fn pieces(&self, path: &str) -> Result<impl Stream<Item = Result<impl AsRef<[u8]> + use<>>> + use<>> {
        let response = send(self.request(Method::GET, path)).await?;
        Ok(response.bytes_stream().map(|piece| piece.map_err(broken)))
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        answer(self.request(Method::POST, path).json(body)).await
    }

    pub async fn put<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        answer(self.request(Method::PUT, path).json(body)).await
    }

    pub async fn delete(&self, path: &str) -> Result<Value> {
        answer(self.request(Method::DELETE, path)).await
    }

    /// Yields whenever something has changed.
    pub async fn changes(&self) -> Result<impl Stream<Item = ()> + use<>> {
        Ok(self.events().await?.response.bytes_stream().take_while(|chunk| std::future::ready(chunk.is_ok())).map(drop))
    }

    /// Every event from now on.
    pub async fn events(&self) -> Result<Events> {
        Ok(Events { response: send(self.request(Method::GET, "/api/events")).await?, unread: Vec::new() })
    }
}

pub struct Events {
    response: Response,
    unread: Vec<u8>,
}

impl Events {
    /// Waits for an event of this type. Fails when Kitbag quits.
    pub async fn next(&mut self, kind: &str) -> Result<Value> {
        loop {
            let event = self.any().await?;
            if event["type"] == kind {
                return Ok(event);
            }
        }
    }

    /// The same, for an event of any type.
    pub async fn any(&mut self) -> Result<Value> {
        loop {
            while let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                let line: Vec<u8> = self.unread.drain(..=end).collect();
                if let Some(event) = line.strip_prefix(b"data:").and_then(|data| serde_json::from_slice(data).ok()) {
                    return Ok(event);
                }
            }
            self.unread.extend(self.response.chunk().await.ok().flatten().ok_or_else(|| unreachable("it has quit"))?);
        }
    }
}

async fn answer<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    let json: Json = send(request).await?.json().await.map_err(broken)?;
    json.decode().map_or_else(|| serde_json::from_value(value_of(&json)).map_err(unreachable), Ok)
}

async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await.map_err(broken)?;
    match response.status() {
        status if status.is_success() => Ok(response),
        status => Err(Problem { kind: kind_of(status), ..response.json().await.map_err(broken)? }),
    }
}

fn broken(_: reqwest::Error) -> Problem {
    unreachable("the connection to it broke")
}

pub fn kind_of(status: StatusCode) -> Kind {
    match status {
        StatusCode::BAD_REQUEST => Kind::Invalid,
        StatusCode::NOT_FOUND => Kind::NotFound,
        StatusCode::CONFLICT => Kind::Conflict,
        StatusCode::PAYLOAD_TOO_LARGE => Kind::TooLarge,
        StatusCode::BAD_GATEWAY => Kind::Outside,
        _ => Kind::Internal,
    }
}

/// Bots and servers send JSON that a `Value` cannot hold: half a surrogate pair, `1e999`, deep nesting. Such a part
/// becomes text, so that one odd call does not spoil a whole list.
pub fn value_of(json: &Json) -> Value {
    fn within(json: &Json, depth: usize) -> Value {
        let inner = |part: &Json| within(part, depth + 1);
        let parts = || match json.object() {
            Some(members) => Some(members.iter().map(|(name, part)| (name, inner(part))).collect()),
            None => Some(json.items()?.iter().map(inner).collect()),
        };
        let opened = json.decode().or_else(|| (depth < MAX_DEPTH).then(parts)?);
        opened.unwrap_or_else(|| json.text().unwrap_or(json.as_str().into()).into())
    }
    within(json, 0)
}

/// A string of an answer, or nothing for any other value.
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Text as one part of an address.
pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

/// Kitbag finds the project from this.
pub fn working_folder() -> Option<String> {
    std::env::current_dir().ok()?.into_os_string().into_string().ok()
}

/// A route, as asked from the working folder.
pub fn in_project(path: &str) -> String {
    working_folder().map_or_else(|| path.to_owned(), |folder| format!("{path}?folder={}", encoded(&folder)))
}
