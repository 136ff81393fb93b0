//! Failures of an online service, and of the network on the way to it.

use std::time::Duration;

use futures_util::future::join_all;
use kitbag_mcp::client::{Connection, Error, Output, Remote, Target};
use kitbag_net::Fault;
use kitbag_paste::Launch;
use url::Url;

use super::{CHECK_ADDRESS, failure, key_rejected};
use crate::{
    Problem,
    repairs::Repair,
    secrets::{MASK, credentials::is_credential_name},
    servers::Server,
    upstream::Capabilities,
};

const NEARBY_PATIENCE: Duration = Duration::from_secs(5);

pub(super) fn from_status(server: &Server, status: u16, body: &str) -> Problem {
    let title = server.title();
    match status {
        401 | 403 => key_rejected(title, body, key_headers(&server.definition.transport.masked())),
        407 => from_fault(title, &Fault::Proxy, Some("HTTP 407")),
        300..=399 | 404 | 405 | 410 => {
            failure("wrong_url", format!("There is no MCP server at {title}'s address (HTTP {status})."), CHECK_ADDRESS)
        }
        429 | 500.. => {
            failure("unreachable", format!("{title} is busy or out of order (HTTP {status})."), "Try again in a while.")
        }
        _ => failure("not_mcp", format!("{title} turned the request down (HTTP {status})."), CHECK_ADDRESS),
    }
}

/// The headers that hold the key, or the usual one if no key has been given. None if the key is in the address.
fn key_headers(launch: &Launch) -> Vec<String> {
    let names: Vec<_> = launch.headers.keys().filter(|name| is_credential_name(name)).cloned().collect();
    let is_in_address = launch.url.as_ref().is_some_and(|url| url.contains(MASK));
    if names.is_empty() && !is_in_address { vec!["Authorization".to_owned()] } else { names }
}

pub(super) fn from_fault(target: &str, fault: &Fault, detail: Option<&str>) -> Problem {
    let detail = detail.map(|detail| format!(" ({detail})")).unwrap_or_default();
    match fault {
        Fault::Proxy => failure(
            "proxy",
            format!("Your network's proxy did not let Kitbag through to {target}{detail}."),
            "Check this computer's proxy settings, or ask whoever looks after your network.",
        ),
        Fault::Tls => failure(
            "tls",
            format!("The connection to {target} could not be made secure{detail}."),
            "If your organisation has its own certificate, add it to this computer's trusted ones.",
        )
        .hint("Check that this computer's date is right."),
        Fault::Timeout | Fault::Unreachable | Fault::Broken => failure(
            "unreachable",
            format!("Kitbag could not reach {target}{detail}."),
            "Check the address and your connection. If it runs on this computer, start it first.",
        ),
    }
}

/// Greets the usual addresses on the same origin, which is the only one that the server's headers may go to.
pub(super) async fn nearby_address(server: &Server, remote: &Remote) -> Option<Problem> {
    let shown = neighbours(&server.definition.transport.masked().url?)?;
    let mut tried = vec![remote.url.clone()];
    let candidates = neighbours(remote.url.as_str())?.into_iter().zip(shown).filter_map(|(real, shown)| {
        let url = Url::parse(&real).ok().filter(|url| url.origin() == remote.url.origin() && !tried.contains(url))?;
        tried.push(url.clone());
        Some((Target::Remote(Remote { url, headers: remote.headers.clone(), account: None }), shown))
    });
    let (targets, shown): (Vec<_>, Vec<_>) = candidates.unzip();
    let answers = join_all(targets.iter().map(greet)).await;
    let wants_sign_in = |answer: &Result<(), Error>| matches!(answer, Err(Error::Status { status: 401, .. }));
    let best = answers.iter().position(Result::is_ok).or_else(|| answers.iter().position(wants_sign_in))?;
    let url = shown.into_iter().nth(best)?;
    let error = format!("There is no MCP server at {}'s address, but one answered close by.", server.title());
    Some(failure("wrong_url", error, &format!("It is at {url}")).repair(Repair::UseAddress { url }))
}

async fn greet(target: &Target) -> Result<(), Error> {
    let (capabilities, output) = (Capabilities::all(), Output::default());
    let (connection, _) =
        Connection::open(target, capabilities.toward_servers(), None, &output, NEARBY_PATIENCE).await?;
    connection.close().await;
    Ok(())
}

/// Works on the text, so that masks and variables in it stay as they are written. The likeliest comes first.
fn neighbours(url: &str) -> Option<[String; 5]> {
    let (address, query) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
    let host = address.find("://")? + "://".len();
    let (origin, path) = address.split_at(address[host..].find('/').map_or(address.len(), |end| host + end));
    let path = path.trim_end_matches('/');
    let base = ["/mcp", "/sse"].iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path);
    let paths = [(base, "/mcp"), (base, "/mcp/"), ("", "/mcp"), (base, "/sse"), ("", "/sse")];
    Some(paths.map(|(base, ending)| format!("{origin}{base}{ending}{query}")))
}
