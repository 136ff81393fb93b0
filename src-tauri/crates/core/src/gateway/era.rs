//! What differs between the two eras, toward bots: how a request says who is asking, and how a result is dressed.

use http::HeaderMap;
use kitbag_mcp::{
    ErrorCode, Json, Object, Outcome, ProtocolVersion, Request, Response, RpcError, headers,
    vocabulary::{LogLevel, kitbag_info, meta},
};
use serde_json::json;

use super::{Capabilities, Session};
use crate::Kitbag;

/// A request that is well formed for its era, with that era's own fields taken out.
pub struct Admitted {
    pub(super) request: Request,
    pub(super) progress_token: Option<Json>,
    /// A legacy request has these from its session.
    pub(super) modern: Option<(Capabilities, Option<LogLevel>)>,
}

impl Admitted {
    pub fn is_modern(&self) -> bool {
        self.modern.is_some()
    }

    /// Whether a good answer to it starts a session.
    pub fn is_opening(&self) -> bool {
        !self.is_modern() && self.request.method == "initialize"
    }
}

fn known(version: &str) -> Option<&'static ProtocolVersion> {
    ProtocolVersion::KNOWN_VERSIONS.iter().find(|known| known.as_str() == version)
}

fn is_legacy(version: &str) -> bool {
    known(version).is_some_and(ProtocolVersion::has_initialize)
}

/// The version to answer `initialize` with.
pub(super) fn agree_on(requested: Option<&str>) -> &str {
    requested.filter(|version| is_legacy(version)).unwrap_or("2025-11-25")
}

pub(super) fn supported_versions() -> Json {
    Json::array(ProtocolVersion::KNOWN_VERSIONS.iter().rev().map(Json::of))
}

fn mismatch(header: &str) -> RpcError {
    RpcError::new(ErrorCode::HEADER_MISMATCH, &format!("The {header} header does not match the request's body."))
}

impl Kitbag {
    /// `http` holds the headers, if the request came with any.
    pub fn admit(&self, session: &Session, request: Request, http: Option<&HeaderMap>) -> Result<Admitted, Response> {
        let id = request.id.clone();
        self.check_era(session, request, http).map_err(|error| Response { id, outcome: Err(error) })
    }

    fn check_era(
        &self,
        session: &Session,
        mut request: Request,
        http: Option<&HeaderMap>,
    ) -> Result<Admitted, RpcError> {
        let mut extra = request.params.remove("_meta").and_then(|extra| extra.object()).unwrap_or_default();
        let [progress_token, version, capabilities, log_level, _] =
            [meta::PROGRESS_TOKEN, meta::VERSION, meta::CLIENT_CAPABILITIES, meta::LOG_LEVEL, meta::CLIENT_INFO]
                .map(|key| extra.remove(key));
        if !extra.is_empty() {
            request.params.set("_meta", extra);
        }
        let in_body = version.as_ref().and_then(Json::text);
        let in_header = http.and_then(|http| http.get(headers::VERSION)?.to_str().ok());
        let is_plain_opening = request.method == "initialize" && in_body.is_none();
        if is_plain_opening || [in_body.as_deref(), in_header].into_iter().flatten().all(is_legacy) {
            return Ok(Admitted { request, progress_token, modern: None });
        }

        let Some((version, capabilities)) = in_body.zip(capabilities.and_then(|declared| declared.object())) else {
            let (version, capabilities) = (meta::VERSION, meta::CLIENT_CAPABILITIES);
            return Err(RpcError::invalid_params(&format!("The request's _meta needs {version} and {capabilities}.")));
        };
        if http.is_some() && in_header != Some(&version) {
            return Err(mismatch("MCP-Protocol-Version"));
        }
        if known(&version).is_none() {
            let error = RpcError::new(ErrorCode::UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version");
            return Err(error.with_data(json!({ "supported": supported_versions(), "requested": version })));
        }
        if let Some(http) = http {
            let name = request.params.text("name").filter(|_| request.method == "tools/call");
            let route = name.and_then(|name| self.offer(&session.scope_now()).ok()?.route(&name).cloned());
            let mirrors = route.and_then(|route| route.tool.mirrors.clone()).unwrap_or_default();
            headers::find_mismatch(http, &request, &mirrors).map_or(Ok(()), |header| Err(mismatch(header.as_str())))?;
        }
        let log_level = log_level.as_ref().map(log_level_of).transpose()?;
        Ok(Admitted { request, progress_token, modern: Some((Capabilities::of(capabilities), log_level)) })
    }
}

pub(super) fn log_level_of(level: &Json) -> Result<LogLevel, RpcError> {
    level.decode().ok_or_else(|| RpcError::invalid_params("That is not a log level."))
}

/// Makes an outcome from a server of either era, or from Kitbag, one of the bot's era.
pub(super) fn dress(outcome: Outcome, method: &str, is_modern: bool) -> Outcome {
    let mut result = outcome.map_err(|error| match is_modern && error.is(ErrorCode::RESOURCE_NOT_FOUND) {
        true => RpcError(error.0.with("code", Json::of(&ErrorCode::INVALID_PARAMS))),
        false => error,
    })?;
    let mut extra = result.object("_meta").unwrap_or_default();
    if is_modern {
        if result.get("resultType").is_none() {
            result.set("resultType", "complete");
        }
        let is_cacheable = method.ends_with("/list") || matches!(method, "server/discover" | "resources/read");
        if is_cacheable && result.text("resultType").as_deref() == Some("complete") {
            // A tick can change at any moment, and what one bot sees is never for another.
            result.set("ttlMs", json!(0));
            result.set("cacheScope", "private");
        }
        result.set("_meta", extra.with(meta::SERVER_INFO, kitbag_info()));
        return Ok(result);
    }
    result.remove("resultType");
    match extra.remove(meta::SERVER_INFO) {
        Some(_) if extra.is_empty() => drop(result.remove("_meta")),
        Some(_) => result.set("_meta", extra),
        None => {}
    }
    // A legacy client throws away the whole result over structured content that is not an object.
    if result.get("structuredContent").is_some_and(|content| !content.as_str().starts_with('{')) {
        let content = result.remove("structuredContent").unwrap_or(Json::NULL);
        if result.get("content").and_then(Json::items).is_none_or(|blocks| blocks.is_empty()) {
            result.set("content", super::call::text_content(content.as_str()));
        }
    }
    Ok(result)
}

/// A tool's definition as a legacy client accepts it. One that it rejects would cost it the whole list.
pub(super) fn legacy_tool(mut definition: Object) -> Object {
    let describes_object = |schema: &Object| schema.text("type").as_deref() == Some("object");
    let input = definition.object("inputSchema").unwrap_or_default();
    if !describes_object(&input) {
        definition.set("inputSchema", input.with("type", "object"));
    }
    if !definition.object("outputSchema").is_some_and(|output| describes_object(&output)) {
        definition.remove("outputSchema");
    }
    definition
}
