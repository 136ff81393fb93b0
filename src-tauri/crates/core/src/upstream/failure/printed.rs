//! Reads a local server's last words. The patterns follow what npm, uv, Docker and published servers print.

use std::sync::LazyLock;

use kitbag_net::Fault;
use kitbag_paste::Launch;
use regex::Regex;

use super::{arguments, failure, remote::from_fault, settings};
use crate::{
    Problem,
    secrets::{Mask, credentials::pattern},
};

/// What came earlier did not stop it, and may be a warning that only looks like the cause.
const LAST_LINES: usize = 40;

pub(super) struct Printed<'a> {
    pub title: &'a str,
    /// With its secrets masked, as `lines` are.
    pub launch: &'a Launch,
    /// The last first, and without stack traces.
    pub lines: Vec<&'a str>,
    /// How a part of the command looks in `lines`, where it is masked if a setting happens to hold it too.
    pub mask: &'a Mask,
}

impl<'a> Printed<'a> {
    pub fn new(title: &'a str, launch: &'a Launch, text: &'a str, mask: &'a Mask) -> Self {
        let lines = text.lines().rev().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("at "));
        Self { title, launch, lines: lines.take(LAST_LINES).collect(), mask }
    }

    pub fn line(&self, with: &Regex) -> Option<&'a str> {
        self.lines.iter().copied().find(|line| with.is_match(line))
    }
}

/// The surest signs come first: a download that a proxy stopped also says that the package was not found.
pub(super) fn cause_of_exit(printed: &Printed) -> Option<Problem> {
    let readers = [
        docker,
        download,
        arguments::older_sdk,
        arguments::missing_package,
        no_program,
        arguments::wrong_option,
        arguments::missing_path,
        settings::missing_variables,
        settings::rejected_key,
        settings::missing_argument,
        settings::unnamed_key,
        remote_address,
        service,
    ];
    readers.iter().find_map(|read| read(printed))
}

/// For one that has ended with success, as `git --version` or `npm install` does.
pub(super) fn other_program(printed: &Printed) -> Option<Problem> {
    // mcp-server-git, for one, ends with success after an error.
    printed.lines.first().filter(|line| !line.to_lowercase().contains("error"))?;
    let error = format!("{} printed something and finished, so it does not seem to be an MCP server.", printed.title);
    Some(failure("not_mcp", error, "Look in its README for the setup text, which usually starts with “mcpServers”."))
}

fn docker(printed: &Printed) -> Option<Problem> {
    static STOPPED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            "Cannot connect to (the Docker daemon|Podman)|failed to connect to the docker API",
            "|error during connect.*(?i:docker)|Docker Desktop is (manually paused|unable to start)"
        ))
    });
    printed.line(&STOPPED)?;
    let error = format!("{} needs Docker, which is not running.", printed.title);
    Some(failure(
        "docker_stopped",
        error,
        "Open Docker Desktop, wait until it says that it is running, then try again.",
    ))
}

fn download(printed: &Printed) -> Option<Problem> {
    static DOWNLOAD: LazyLock<Regex> =
        LazyLock::new(|| pattern("^npm (error|ERR!)|Failed to (fetch|download)|Unable to find image"));
    printed.line(&DOWNLOAD)?;
    network(printed, "download")
}

/// Many servers carry on when their usage reports cannot be sent, so this is the least sure sign.
fn service(printed: &Printed) -> Option<Problem> {
    network(printed, "service")
}

fn network(printed: &Printed, needed: &str) -> Option<Problem> {
    static PROXY: LazyLock<Regex> = LazyLock::new(|| {
        pattern("code E407|Proxy Authentication Required|tunnel error|ProxyError|proxyconnect|Proxy response \\(")
    });
    static CERTIFICATE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            "SELF_SIGNED_CERT|UNABLE_TO_(GET_ISSUER_CERT|VERIFY_LEAF)|CERT_HAS_EXPIRED|ERR_TLS_CERT|",
            "CERTIFICATE_VERIFY_FAILED|invalid peer certificate|x509: certificate"
        ))
    });
    static OFFLINE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            "ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ENETUNREACH|ENOTCACHED|Connection refused|dns error|",
            "Name or service not known|failure in name resolution|Network is unreachable|no such host"
        ))
    });
    let fault = [(&PROXY, Fault::Proxy), (&CERTIFICATE, Fault::Tls), (&OFFLINE, Fault::Unreachable)]
        .into_iter()
        .find_map(|(sign, fault)| printed.line(sign).map(|_| fault))?;
    Some(from_fault(&format!("the {needed} that {} needs", printed.title), &fault, None))
}

fn no_program(printed: &Printed) -> Option<Problem> {
    static LIBRARY: LazyLock<Regex> =
        LazyLock::new(|| pattern("could not determine executable to run|does not provide any executables"));
    printed.line(&LIBRARY)?;
    let error = format!("The package that {} names is not a server: it has nothing to run.", printed.title);
    Some(failure("not_mcp", error, "Compare its name with the one in its README."))
}

/// `mcp-remote` is a local program that stands in for an online service.
fn remote_address(printed: &Printed) -> Option<Problem> {
    static NOT_THERE: LazyLock<Regex> = LazyLock::new(|| pattern(r"Non-200 status code \(40[45]\)"));
    printed.line(&NOT_THERE)?;
    let error = format!("There is no MCP server at the address in {}'s command.", printed.title);
    Some(failure(
        "wrong_url",
        error,
        "Paste the address by itself as a new ability, and Kitbag looks for the right one.",
    ))
}
