//! Requests to a provider, bounded in time and size.

use std::time::Duration;

use http::{Response, StatusCode, header::ACCEPT};
use kitbag_net::Fault;
use reqwest::RequestBuilder;
use serde_json::Value;
use url::Url;

use crate::Error;

pub(crate) const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 1 << 20;

/// Sends `request` and reads the reply. A status that means "not now" is an error, whatever its body says.
pub(crate) async fn send(request: RequestBuilder) -> Result<Response<Vec<u8>>, Error> {
    let response = request.timeout(TIMEOUT).send().await.map_err(explain)?;
    let status = response.status();
    if status.is_server_error() || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS) {
        return Err(Error::Provider(format!(
            "The sign-in service is having trouble (error {}). Try again in a little while.",
            status.as_u16()
        )));
    }
    let mut reply = Response::new(Vec::new());
    *reply.status_mut() = status;
    *reply.headers_mut() = response.headers().clone();
    let body = kitbag_net::read_body(response, MAX_REPLY_BYTES).await.map_err(explain)?;
    *reply.body_mut() = body.ok_or_else(|| Error::unsafe_provider("the service sent an answer of more than 1 MiB"))?;
    Ok(reply)
}

/// As [`send`], with the body as JSON, or as null if it is something else.
pub(crate) async fn send_for_json(request: RequestBuilder) -> Result<(StatusCode, Value), Error> {
    let reply = send(request.header(ACCEPT, "application/json")).await?;
    Ok((reply.status(), serde_json::from_slice(reply.body()).unwrap_or_default()))
}

/// A member of a JSON reply, if it is text and not empty.
pub(crate) fn text(reply: &Value, key: &str) -> Option<String> {
    reply[key].as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// Checks an address that `server` or its provider named. Only a server on this computer may point at this computer.
pub(crate) fn trusted_url(server: &Url, address: &str) -> Result<Url, Error> {
    let is_trusted = |url: &Url| match (url.scheme(), kitbag_net::is_loopback(url)) {
        ("http" | "https", true) => kitbag_net::is_loopback(server),
        (scheme, _) => scheme == "https",
    };
    Url::parse(address)
        .ok()
        .filter(is_trusted)
        .ok_or_else(|| Error::unsafe_provider("the service named an address that is not secure"))
}

pub(crate) fn explain(error: reqwest::Error) -> Error {
    let host = error.url().and_then(Url::host_str).unwrap_or("the sign-in service");
    Error::Provider(match kitbag_net::classify(&error) {
        Fault::Proxy => format!("Your proxy did not let Kitbag reach {host}. Check this computer's proxy settings."),
        Fault::Tls => {
            format!("This computer does not trust the connection to {host}. Check its date and certificates.")
        }
        Fault::Timeout => format!("Kitbag got no answer from {host} in time. Try again in a little while."),
        Fault::Unreachable | Fault::Broken => {
            format!("Kitbag could not reach {host}. Check your internet connection and try again.")
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_https_and_a_local_servers_own_computer_are_trusted() {
        let (local, remote) = ("http://127.0.0.1:1/mcp", "https://mcp.example/mcp");
        for (server, address, trusted) in [
            (remote, "https://login.example/authorize", true),
            (local, "https://login.example/authorize", true),
            (local, "http://localhost:2/authorize", true),
            (remote, "http://localhost:2/authorize", false),
            (remote, "https://127.0.0.1/authorize", false),
            (local, "http://login.example/authorize", false),
            (local, "javascript://localhost/%0Aalert(1)", false),
            (local, "file:///authorize", false),
            (local, "/authorize", false),
        ] {
            assert_eq!(trusted_url(&server.parse().unwrap(), address).is_ok(), trusted, "{server} names {address}");
        }
    }
}
