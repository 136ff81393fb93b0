//! Starts a server only to learn what it offers: for Connect, and for a server that has no catalogue yet.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use kitbag_mcp::{
    Json,
    client::{Error, Output, Unprompted},
    vocabulary::List,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Capabilities, Catalogue, ToolView, answer_alone};
use crate::{
    Kitbag, Problem, Result, events::Event, ids::ServerId, project::Project, repairs::absent_browser, servers::Server,
};

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Starting,
    Greeting,
    Listing,
    Stopping,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum TestReport {
    Passed {
        ok: bool,
        #[schema(value_type = Object)]
        server_info: Json,
        tools: Vec<ToolView>,
        duration_ms: u64,
    },
    Failed {
        ok: bool,
        #[serde(flatten)]
        problem: Problem,
        /// The end of what the server printed, masked.
        stderr_tail: String,
        auth_required: bool,
        duration_ms: u64,
    },
}

impl Kitbag {
    /// Starts the server, lists its tools and stops it. Dropping the future stops it too.
    pub async fn test_server(self: &Arc<Self>, id: &ServerId) -> Result<TestReport> {
        let (server, output, started) = (self.servers().get(id)?.clone(), Output::default(), Instant::now());
        server.check_trusted()?;
        let report = |step| self.events.send(Event::ConnectProgress { server_id: id.clone(), step });
        let mut probed = self.probe(&server, None, &output, report).await;
        // It would list its tools without these, and let a bot down later.
        if probed.is_ok()
            && let Some(problem) = absent_browser(&server).or_else(|| self.absent_folder(&server))
        {
            self.note_failure(&server, &problem);
            probed = Err(problem);
        }
        let (masks, duration_ms) = (self.vault.masks(), started.elapsed().as_millis() as u64);
        Ok(match probed {
            Ok(catalogue) => {
                let mut server_info = catalogue.greeting.server_info.clone();
                masks.records.json(&mut server_info);
                let tools = catalogue.tools.values().map(|tool| tool.view(&masks.records)).collect();
                TestReport::Passed { ok: true, server_info, tools, duration_ms }
            }
            Err(problem) => TestReport::Failed {
                ok: false,
                stderr_tail: self.readable(&output.unmasked_text()),
                auth_required: problem.needs_sign_in(),
                problem,
                duration_ms,
            },
        })
    }

    /// Fetches a missing catalogue, once however many ask, and to the end even if they all leave. The future ends
    /// early when the fetch has taken `patience`, so a server that hangs delays only the first to ask.
    pub(crate) fn fetch_catalogue(
        self: &Arc<Self>,
        server: &Arc<Server>,
        project: Option<&Project>,
        patience: Duration,
    ) -> impl Future<Output = ()> + use<> {
        let key = (server.id.clone(), server.fingerprint.clone());
        let mut fetches = self.copies.fetches.lock();
        let (started, fetch) = fetches.entry(key.clone()).or_insert_with(|| {
            let (kitbag, server, project) =
                (self.clone(), server.clone(), project.map(|project| project.folder().to_owned()));
            let task = self.runtime.spawn(async move {
                let _ = kitbag.probe(&server, project, &Output::default(), |_| {}).await;
                kitbag.copies.fetches.lock().remove(&key);
            });
            (Instant::now(), task.map(drop).boxed().shared())
        });
        tokio::time::timeout(patience.saturating_sub(started.elapsed()), fetch.clone()).map(drop)
    }

    pub(super) async fn probe(
        self: &Arc<Self>,
        server: &Arc<Server>,
        project: Option<PathBuf>,
        output: &Output,
        report: impl Fn(Step),
    ) -> Result<Arc<Catalogue>> {
        if server.id.is_official() {
            return Ok(crate::official::catalogue());
        }
        report(Step::Starting);
        let probed = async {
            // Offered everything, a server lists all that it could offer any bot.
            let capabilities = Capabilities::all();
            let connecting =
                self.connect(server, project, capabilities.toward_servers(), output, || report(Step::Greeting));
            let (connection, mut unprompted) = connecting.await?;
            report(Step::Listing);
            let answering = async {
                while let Some(message) = unprompted.recv().await {
                    if let Unprompted::Question(question) = message {
                        connection.answer(question.id, answer_alone(&question.method));
                    }
                }
            };
            let listed = tokio::select! {
                listed = Catalogue::fetch(&connection, &List::ALL, None) => listed,
                () = tokio::time::sleep(server.timeout()) => Err(Error::Timeout),
                () = answering => Err(Error::Disconnected),
            };
            report(Step::Stopping);
            connection.close().await;
            let (catalogue, server) = (listed.map_err(|error| self.explain(server, &error, output))?, server.clone());
            let storing = self.blocking(move |kitbag| {
                let catalogue = kitbag.masked_catalogue(catalogue);
                if !kitbag.pins.cover(&server, &capabilities) {
                    kitbag.pin_all(&server, &capabilities, &catalogue, &[])?;
                }
                kitbag.store_catalogue(&server, None, &catalogue).map(|()| catalogue)
            });
            storing.await
        };
        let probed = probed.await;
        match &probed {
            Ok(_) => self.copies.forgive(&server.id),
            Err(problem) => self.note_failure(server, problem),
        }
        probed.inspect(|_| self.note_success(&server.id))
    }
}
