//! Names a server's failure, and says what to do about it.

mod arguments;
mod port;
mod printed;
mod remote;
mod settings;

use std::io::ErrorKind;

use kitbag_mcp::client::{Error, Output, Target};

use self::{
    printed::Printed,
    remote::{from_fault, from_status},
};
use super::program_name;
use crate::{
    Kind, Kitbag, Problem,
    repairs::Repair,
    servers::{Server, Transport},
    signin,
};

pub const SEE_OUTPUT: &str = "What it printed may say why.";
const CHECK_ADDRESS: &str = "Compare the address with the one in its README. It often ends in /mcp.";
const LONGEST_TIMEOUT_SECS: u32 = 600;

fn failure(code: &'static str, error: String, hint: &str) -> Problem {
    Problem::new(Kind::Outside, code, error).hint(hint)
}

pub(super) fn seconds(count: u64) -> String {
    if count == 1 { "1 second".into() } else { format!("{count} seconds") }
}

impl Kitbag {
    /// Waits for a server's greeting, and looks further into a failure than [`Kitbag::explain`] can.
    pub(super) async fn greeted<T>(
        &self,
        server: &Server,
        target: &Target,
        output: &Output,
        opening: impl Future<Output = Result<T, Error>>,
    ) -> crate::Result<T> {
        let opened = tokio::select! {
            opened = opening => opened,
            () = port::given_up(output) => Err(Error::Timeout),
        };
        let error = match opened {
            Ok(opened) => return Ok(opened),
            Err(error) => error,
        };
        let problem = self.explain(server, &error, output);
        let closer_look = match (target, &error) {
            (Target::Remote(remote), _) if ["wrong_url", "not_mcp"].contains(&&*problem.code) => {
                Box::pin(remote::nearby_address(server, remote)).await
            }
            (Target::Local(_), Error::Timeout) => self.read_output(server, output, port::explain),
            (Target::Local(_), Error::Exited(Some(0))) if problem.code == "exited" => {
                self.read_output(server, output, printed::other_program)
            }
            _ => None,
        };
        Err(closer_look.unwrap_or(problem))
    }

    fn read_output(&self, server: &Server, output: &Output, read: fn(&Printed) -> Option<Problem>) -> Option<Problem> {
        let (launch, text) = (server.definition.transport.masked(), self.readable(&output.unmasked_text()));
        read(&Printed::new(server.title(), &launch, &text, &self.vault.masks().records))
    }

    pub(crate) fn explain(&self, server: &Server, error: &Error, output: &Output) -> Problem {
        let title = server.title();
        let detail = || self.readable(&error.to_string()).chars().take(500).collect::<String>();
        if matches!(error, Error::Exited(_))
            && let Some(problem) = self.blocked_by_sandbox(server, &self.readable(&output.unmasked_text()))
        {
            return problem;
        }
        match error {
            Error::Spawn(cause) if cause.kind() == ErrorKind::NotFound => {
                unsplit_command(server).unwrap_or_else(|| not_installed(server))
            }
            Error::Spawn(cause) => failure(
                "command_not_found",
                format!("{title} could not be started: {cause}."),
                "Check that its command names a program that you may run.",
            ),
            Error::Exited(code) => {
                let how = code.map(|code| format!(" (exit code {code})")).unwrap_or_default();
                let cause = self.read_output(server, output, printed::cause_of_exit);
                cause.or_else(|| self.runtimes.too_old_for(server)).unwrap_or_else(|| {
                    failure("exited", format!("{title} stopped before it answered{how}."), SEE_OUTPUT)
                })
            }
            Error::Timeout => too_slow(server),
            Error::TooLarge | Error::TooDeep | Error::TooManyItems => {
                failure("too_large", format!("{title} went past a limit. {}", detail()), "Ask it for less at a time.")
            }
            Error::NotMcp(_) => failure(
                "not_mcp",
                format!("{title} does not answer as an MCP server would. {}", detail()),
                if program_name(server).is_some() { SEE_OUTPUT } else { CHECK_ADDRESS },
            ),
            Error::Rpc(_) => failure("server_error", format!("{title} refused. {}", detail()), SEE_OUTPUT),
            Error::Disconnected | Error::SessionExpired => {
                failure("unreachable", format!("The connection to {title} ended before it answered."), "Try again.")
            }
            Error::Status { status, body } => from_status(server, *status, body),
            Error::Network { fault, .. } => from_fault(title, fault, Some(&detail())),
            // Nothing invited a sign-in, and the person has entered a header: that is what was turned down.
            Error::SignIn { cause, challenged: false }
                if matches!(**cause, kitbag_signin::Error::SignInNeeded)
                    && matches!(&server.definition.transport, Transport::Http { headers, .. } if !headers.is_empty()) =>
            {
                from_status(server, 401, "")
            }
            Error::SignIn { cause, .. } => signin::explain(title, cause),
        }
    }
}

fn not_installed(server: &Server) -> Problem {
    let (title, program) = (server.title(), program_name(server).unwrap_or_default());
    let (runtime, url) = match program {
        "node" | "npm" | "npx" => ("Node.js", "https://nodejs.org/en/download"),
        "uv" | "uvx" => ("uv", "https://docs.astral.sh/uv/getting-started/installation/"),
        "python" | "python3" | "pipx" => ("Python", "https://www.python.org/downloads/"),
        "docker" => ("Docker", "https://docs.docker.com/get-started/get-docker/"),
        "bun" | "bunx" => ("Bun", "https://bun.sh/"),
        "deno" => ("Deno", "https://deno.com/"),
        _ => {
            let error = format!("{title} runs the program “{program}”, which is not on this computer.");
            let hint = "Check its spelling. If its README has an install step, paste the whole README.";
            return failure("command_not_found", error, hint);
        }
    };
    let error = format!("{title} needs “{program}”, which is not on this computer.");
    failure("runtime_missing", error, &format!("Install {runtime}, then try again."))
        .repair(Repair::Download { program: runtime.into(), url: url.into() })
}

/// A whole command line where only the program belongs.
fn unsplit_command(server: &Server) -> Option<Problem> {
    let launch = server.definition.transport.masked();
    let mut words = launch.command.as_deref().filter(|line| !line.contains(['"', '\'']))?.split_whitespace();
    // A path may have spaces of its own.
    let command = words.next().filter(|first| !first.contains(['/', '\\']) && words.clone().next().is_some())?;
    let args = words.map(String::from).chain(launch.args.iter().cloned()).collect();
    let error = format!("{} has a whole command where only the name of a program belongs.", server.title());
    let problem = failure("command_not_found", error, &format!("The program is “{command}”. The rest are arguments."));
    Some(problem.repair(Repair::UseCommand { command: command.to_owned(), args }))
}

fn too_slow(server: &Server) -> Problem {
    let allowed = server.definition.timeout_secs;
    let error = format!("{} did not answer within {}.", server.title(), seconds(allowed.into()));
    if allowed >= LONGEST_TIMEOUT_SECS {
        return failure("timeout", error, SEE_OUTPUT);
    }
    let timeout_secs = (allowed * 3).clamp(60, LONGEST_TIMEOUT_SECS);
    failure("timeout", error, "If it is only slow, give it longer.").repair(Repair::WaitLonger { timeout_secs })
}

/// `words` are the refusal, and `names` the variables or headers that hold the key.
fn key_rejected(title: &str, words: &str, names: Vec<String>) -> Problem {
    let problem = if words.to_lowercase().contains("expired") {
        failure("key_rejected", format!("The key for {title} has expired."), "Get a new one where you got that one.")
    } else {
        let hint = "It may be mistyped, have expired, or lack a permission.";
        failure("key_rejected", format!("{title} did not accept the key."), hint)
    };
    if names.is_empty() { problem } else { problem.repair(Repair::EnterSettings { names }) }
}
