//! Starting programs: servers, which never outlive Kitbag, and Kitbag itself, which outlives its caller.

mod detached;
mod environment;
#[cfg(target_os = "linux")]
mod session;
#[cfg_attr(unix, path = "process/tree_unix.rs")]
#[cfg_attr(windows, path = "process/tree_windows.rs")]
mod tree;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

pub use detached::start_detached;
use environment::Environment;
pub use tree::ProcessTree;

/// How long a server gets at each step of being stopped.
const GRACE: Duration = Duration::from_secs(1);

/// What to run. It has no `Debug`, because its arguments and environment hold secrets.
#[derive(Clone, Default)]
pub struct Launch {
    pub program: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: Option<PathBuf>,
    /// With none, it can do whatever the person can.
    pub sandbox: Option<crate::sandbox::Policy>,
}

impl Launch {
    /// The value that the program will find in a variable.
    pub fn variable(&self, name: &str) -> Option<std::ffi::OsString> {
        let environment = Environment::for_server(&self.env);
        environment.variables().rfind(|(own, _)| *own == name).map(|(_, value)| value.to_owned())
    }

    /// Where `program` is on this launch's `PATH`.
    pub fn find(&self, program: &str) -> Option<PathBuf> {
        locate(program, &Environment::for_server(&self.env), self.cwd.as_deref().unwrap_or(Path::new("."))).ok()
    }
}

/// A running server. The caller must keep reading both outputs, or the server will block.
pub struct Spawned {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
    pub tree: ProcessTree,
}

/// Starts a server, with no shell and a minimal environment. Must be called inside a tokio runtime.
///
/// The error's kind is `NotFound` when the program is missing, and `NotADirectory` when `cwd` is.
pub fn spawn(launch: &Launch) -> io::Result<Spawned> {
    let folder = launch.cwd.as_deref().unwrap_or(Path::new("."));
    if !folder.is_dir() {
        return Err(io::Error::new(io::ErrorKind::NotADirectory, format!("{} is not a folder", folder.display())));
    }
    let folder = std::path::absolute(folder)?;
    let environment = Environment::for_server(&launch.env);

    let program = locate(&launch.program, &environment, &folder)?;
    let mut command = match &launch.sandbox {
        Some(policy) => crate::sandbox::command(&program, policy)?,
        None => Command::new(program),
    };
    command.args(&launch.args).env_clear().envs(environment.variables()).current_dir(folder);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());

    let mut tree = ProcessTree::start(command)?;
    let (Some(stdin), Some(stdout), Some(stderr)) = tree.take_pipes() else {
        return Err(io::Error::other("the program started without its pipes"));
    };
    // A large result then takes a quarter of the reads. Larger pipes would soon use up the user's quota of 64 MiB.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(&stdout, 256 << 10);
    Ok(Spawned { stdin, stdout, stderr, tree })
}

/// Looks on the child's own `PATH`, with the endings of `PATHEXT` on Windows (`npx.cmd`).
fn locate(program: &str, environment: &Environment, folder: &Path) -> io::Result<PathBuf> {
    which::which_in(program, environment.path(), folder).map_err(|_| {
        let is_path = program.contains(std::path::is_separator);
        if is_path && folder.join(program).exists() {
            io::Error::new(io::ErrorKind::PermissionDenied, "it is not a program that can be run")
        } else {
            io::Error::new(io::ErrorKind::NotFound, "there is no such program")
        }
    })
}
