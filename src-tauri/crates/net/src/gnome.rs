//! GNOME's manual proxy settings, which a program started from the desktop does not find in its environment.

use std::{collections::HashMap, env, process::Command};

use hyper_util::client::proxy::matcher::Matcher;

use crate::proxy::escape;

const SCHEMA: &str = "org.gnome.system.proxy";
const PROXY_VARIABLES: [&str; 6] = ["ALL_PROXY", "all_proxy", "HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"];
const LOOPBACK: &str = "localhost,127.0.0.1,::1";

/// An address is empty where none is set.
pub(crate) struct DesktopProxy {
    http: String,
    https: String,
    ignored: String,
}

impl DesktopProxy {
    pub fn matcher(&self) -> Matcher {
        Matcher::builder().http(&self.http).https(&self.https).no(&self.ignored).build_lossy()
    }

    pub fn variables(&self) -> Vec<(String, String)> {
        let values = [("HTTP_PROXY", &self.http), ("HTTPS_PROXY", &self.https), ("NO_PROXY", &self.ignored)];
        let set = values.into_iter().filter(|(_, value)| !value.is_empty());
        set.map(|(name, value)| (name.to_owned(), value.clone())).collect()
    }
}

/// `None` unless a Linux desktop has a proxy set, and the environment has none.
pub(crate) fn read() -> Option<DesktopProxy> {
    let is_set = |name: &str| env::var_os(name).is_some_and(|value| !value.is_empty());
    if !cfg!(target_os = "linux") || !is_set("XDG_CURRENT_DESKTOP") || PROXY_VARIABLES.into_iter().any(is_set) {
        return None;
    }
    #[expect(clippy::disallowed_methods, reason = "it needs the session's own environment, and ends at once")]
    let output = Command::new("gsettings").args(["list-recursively", SCHEMA]).output().ok()?;
    parse(&String::from_utf8_lossy(&output.stdout))
}

/// Reads lines such as `org.gnome.system.proxy.http host 'proxy.example'`.
fn parse(listing: &str) -> Option<DesktopProxy> {
    let values: HashMap<_, _> = listing
        .lines()
        .filter_map(|line| {
            let (group, rest) = line.strip_prefix(SCHEMA)?.split_once(' ')?;
            let (key, value) = rest.split_once(' ')?;
            Some(((group, key), unquote(value)))
        })
        .collect();
    let get = |group, key| values.get(&(group, key)).copied().unwrap_or_default();
    if get("", "mode") != "manual" {
        return None;
    }

    let login = match get(".http", "use-authentication") {
        "true" => {
            let [user, password] = ["authentication-user", "authentication-password"].map(|key| get(".http", key));
            format!("{}:{}@", escape(user), escape(password))
        }
        _ => String::new(),
    };
    let address = |group, scheme, login: &str| match (get(group, "host"), get(group, "port")) {
        ("", _) | (_, "0") => None,
        (host, port) => Some(format!("{scheme}://{login}{host}:{port}")),
    };
    let (http, socks) = (address(".http", "http", &login), address(".socks", "socks5h", ""));
    let https = address(".https", "http", &login).or_else(|| http.clone()).or_else(|| socks.clone());
    let ignored: Vec<_> = get("", "ignore-hosts").split('\'').skip(1).step_by(2).chain([LOOPBACK]).collect();
    Some(DesktopProxy {
        http: http.or(socks).unwrap_or_default(),
        https: https.unwrap_or_default(),
        ignored: ignored.join(",").replace("*.", "."),
    })
}

fn unquote(value: &str) -> &str {
    ['\'', '"'].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proxy::choose;

    const MANUAL: &str = "\
org.gnome.system.proxy ignore-hosts ['10.0.0.0/8', '*.office.example']
org.gnome.system.proxy mode 'manual'
org.gnome.system.proxy.http authentication-password 'a b@%41'
org.gnome.system.proxy.http authentication-user 'me'
org.gnome.system.proxy.http host 'proxy.example'
org.gnome.system.proxy.http port 3128
org.gnome.system.proxy.http use-authentication true
org.gnome.system.proxy.https host ''
org.gnome.system.proxy.https port 0
";

    fn proxy_for(url: &str) -> Option<String> {
        choose(&parse(MANUAL)?.matcher(), &url.parse().unwrap()).map(String::from)
    }

    #[test]
    fn manual_proxy_is_used_with_its_login() {
        assert_eq!(proxy_for("https://mcp.example/").unwrap(), "http://me:a%20b%40%2541@proxy.example:3128/");
    }

    #[test]
    fn ignored_hosts_are_reached_directly() {
        assert_eq!(proxy_for("https://wiki.office.example/"), None);
        assert_eq!(proxy_for("http://10.1.2.3/"), None);
    }

    #[test]
    fn proxy_that_is_switched_off_is_not_used() {
        assert!(parse(&MANUAL.replace("'manual'", "'none'")).is_none());
    }
}
