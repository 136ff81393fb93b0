//! A server that runs on this computer, spoken to over its standard input and output.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use kitbag_os::process::{self, Launch, Spawned};
use tokio::{
    io::AsyncReadExt,
    process::{ChildStderr, ChildStdout},
    time::timeout,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{Error, Output, switchboard::Switchboard};
use crate::{LineError, Lines, Outbox};

/// How long the last words of a server that has exited may take to arrive.
const LAST_WORDS: Duration = Duration::from_millis(250);

/// Starts the server, which runs until it exits or `stop` is cancelled. Returns its input.
pub(super) fn start(
    launch: &Launch,
    board: Arc<Switchboard>,
    output: Output,
    stop: CancellationToken,
    tasks: &TaskTracker,
) -> Result<Outbox, Error> {
    let Spawned { stdin, stdout, stderr, mut tree } =
        process::spawn(launch).map_err(|error| Error::Spawn(Arc::new(error)))?;
    output.clear();
    let input = Outbox::default();
    let writer = tokio::spawn({
        let input = input.clone();
        async move { input.drain_into(stdin).await }
    });
    let mut printing = tokio::spawn(keep_output(stderr, output.clone()));
    let mut reading = tokio::spawn(read_messages(stdout, board.clone(), output));
    let queue = input.clone();
    tasks.spawn(async move {
        let ended = tokio::select! {
            () = stop.cancelled() => Error::Disconnected,
            status = tree.wait() => {
                let _ = timeout(LAST_WORDS, &mut reading).await;
                Error::Exited(status.ok().and_then(|status| status.code()))
            }
            reason = &mut reading => match reason {
                Ok(LineError::TooLong) => Error::TooLarge,
                _ => Error::Exited(timeout(LAST_WORDS, tree.wait()).await.ok().and_then(|status| status.ok()?.code())),
            },
        };
        if matches!(ended, Error::Exited(_)) {
            let _ = timeout(LAST_WORDS, &mut printing).await;
        }
        board.close(ended);
        queue.close();
        writer.abort();
        tree.stop().await;
        reading.abort();
        printing.abort();
    });
    Ok(input)
}

async fn read_messages(stdout: ChildStdout, board: Arc<Switchboard>, output: Output) -> LineError {
    let mut lines = Lines::new(stdout);
    loop {
        // The next read would most likely find nothing, so the reply that was just delivered goes out first.
        if lines.is_drained() {
            tokio::task::yield_now().await;
        }
        let line = match lines.next().await {
            Ok(line) => line,
            Err(error) => return error,
        };
        if line.trim_ascii().is_empty() || board.deliver(line.clone(), None).await {
            continue;
        }
        let chatter = match message_after_banner(&line) {
            Some(start) if board.deliver(line.slice(start..), None).await => &line[..start],
            _ => &line[..],
        };
        output.append(chatter);
        output.append(b"\n");
        tokio::task::coop::consume_budget().await;
    }
}

/// A banner with no line feed at its end shares a line with the next message.
fn message_after_banner(line: &Bytes) -> Option<usize> {
    memchr::memmem::find(line, b"{\"").filter(|start| *start > 0)
}

async fn keep_output(mut stderr: ChildStderr, output: Output) {
    let mut buffer = vec![0; 4096];
    while let Ok(length @ 1..) = stderr.read(&mut buffer).await {
        output.append(&buffer[..length]);
    }
}
