//! Turns a command that would wait on a network port into one that talks on its input and output, as Kitbag does.

use crate::{
    Launch, address,
    program::{self, Origin},
    words::{self, listed},
};

const STDIO: &str = "stdio";
const TRANSPORT_OPTIONS: &str = "-t --transport --transport-type";

fn is_over_http(transport: &str) -> bool {
    listed("http sse streamable streamablehttp httpstream", &words::split(transport).concat())
}

/// Nothing unless `launch` chooses one of MCP's ways over HTTP. A port alone may be that of a database.
pub fn over_stdio(launch: &Launch) -> Option<Launch> {
    let subject = program::subject(launch.command.as_ref()?, &launch.args);
    // A bridge's transport is that of the server behind it.
    let is_bridge = words::has(subject.bare_name(), "proxy gateway supergateway bridge remote")
        || subject.args.iter().any(|arg| address::is_url(arg) && address::is_endpoint(arg));
    if is_bridge || subject.origin == Origin::Image {
        return None;
    }
    let mut turned = launch.clone();
    for (name, value) in &mut turned.env {
        if words::has(name, "transport") && is_over_http(value) {
            STDIO.clone_into(value);
        }
    }
    let own_args = choosing_stdio(subject.args);
    if own_args == subject.args && turned.env == launch.env {
        return None;
    }
    turned.args.truncate(launch.args.len() - subject.args.len());
    turned.args.extend(without_port(&own_args));
    Some(turned)
}

fn choosing_stdio(args: &[String]) -> Vec<String> {
    let is_switch = |arg: &str| arg.starts_with("--") && is_over_http(arg);
    let is_port = |arg: &str| regex!(r"^([\w.]*:)?[0-9]+$").is_match(arg);
    let befores = std::iter::once("").chain(args.iter().map(String::as_str));
    let turn = |(before, arg): (&str, &String)| match arg.split_once('=') {
        Some((flag, value)) if listed(TRANSPORT_OPTIONS, flag) && is_over_http(value) => {
            Some(format!("{flag}={STDIO}"))
        }
        None if is_switch(arg) || is_switch(before) && is_port(arg) => None,
        None if is_over_http(arg)
            && (before.is_empty() || listed("serve start run", before) || listed(TRANSPORT_OPTIONS, before)) =>
        {
            Some(STDIO.to_owned())
        }
        _ => Some(arg.clone()),
    };
    befores.zip(args).filter_map(turn).collect()
}

/// Without the options that say where to listen.
pub fn without_port(args: &[String]) -> Vec<String> {
    let (mut kept, mut args) = (Vec::new(), args.iter());
    while let Some(arg) = args.next() {
        match arg.split_once('=') {
            Some(("--port" | "--host", _)) => {}
            None if listed("--port --host", arg) => drop(args.next()),
            _ => kept.push(arg.clone()),
        }
    }
    kept
}
