//! The bot behind one request, and the way to reach it while that request runs.

use std::{pin::pin, sync::Arc, time::Duration};

use kitbag_mcp::{
    Json, Notification, Object, Outbox,
    vocabulary::{LogLevel, meta},
};
use parking_lot::Mutex;
use tokio::{sync::mpsc, time::sleep};

use super::{Capabilities, Session, parked::Round};
use crate::{bots::Bot, ids::ConversationId, project::Project};

/// Many clients give up on a call that has been silent for a minute, and some much sooner.
const HEARTBEAT: Duration = Duration::from_secs(5);
/// Progress must rise with every report. Kitbag's own steps are so small that the server's figures can stay as sent.
const STEP: f64 = 1e-6;

pub struct Caller {
    pub(super) session: Arc<Session>,
    pub(super) capabilities: Capabilities,
    pub(super) log_level: Option<LogLevel>,
    /// Where questions for a modern bot go. A legacy one gets them on the stream.
    pub(super) rounds: Option<mpsc::UnboundedSender<Round>>,
    channel: Mutex<Channel>,
}

/// A modern bot that comes back with answers does so on a new one.
pub(super) struct Channel {
    stream: Outbox,
    progress_token: Option<Json>,
    progress: Option<f64>,
    /// Whether `progress` is a figure of Kitbag's, which the server does not know that it has to pass.
    is_own_figure: bool,
}

impl Channel {
    pub fn new(stream: Outbox, progress_token: Option<Json>) -> Self {
        Self { stream, progress_token, progress: None, is_own_figure: false }
    }

    fn step(&mut self) -> Json {
        self.is_own_figure = true;
        Json::of(self.progress.insert(self.progress.map_or(0.0, |last| last + STEP)))
    }

    fn report(&self, progress: Object) {
        if let Some(token) = &self.progress_token {
            let progress = progress.with(meta::PROGRESS_TOKEN, token.clone());
            self.stream.offer(Notification::new("notifications/progress", progress).to_line());
        }
    }
}

impl Caller {
    pub(super) fn legacy(session: &Arc<Session>, channel: Channel) -> Self {
        let state = session.state.lock();
        let (capabilities, log_level) = (state.capabilities.clone(), state.log_level.or(Some(LogLevel::Info)));
        Self { session: session.clone(), capabilities, log_level, rounds: None, channel: Mutex::new(channel) }
    }

    pub(super) fn modern(
        session: &Arc<Session>,
        (capabilities, log_level): (Capabilities, Option<LogLevel>),
        rounds: mpsc::UnboundedSender<Round>,
        channel: Channel,
    ) -> Self {
        Self { session: session.clone(), capabilities, log_level, rounds: Some(rounds), channel: Mutex::new(channel) }
    }

    pub(crate) fn conversation(&self) -> Option<&ConversationId> {
        self.session.scope.conversation.as_ref()
    }

    pub(crate) fn project_of(&self, bot: &Bot) -> Option<Project> {
        self.session.scope_now().project_of(bot)
    }

    pub(super) fn is_modern(&self) -> bool {
        self.rounds.is_some()
    }

    pub(super) fn stream(&self) -> Outbox {
        self.channel.lock().stream.clone()
    }

    pub(super) fn move_to(&self, channel: Channel) {
        *self.channel.lock() = channel;
    }

    /// Passes on a server's notice about this request.
    pub(super) fn tell(&self, Notification { method, mut params }: Notification) {
        let mut channel = self.channel.lock();
        if method != "notifications/progress" {
            if wants_log(self.log_level, &params) {
                channel.stream.offer(Notification { method, params }.to_line());
            }
            return;
        }
        let reported = params.get("progress").and_then(Json::decode::<f64>);
        if channel.is_own_figure && reported <= channel.progress {
            params.set("progress", channel.step());
        } else {
            (channel.progress, channel.is_own_figure) = (reported, false);
        }
        channel.report(params);
    }

    /// Waits for the person, for as long as the bot does.
    pub(crate) async fn wait_for_person<T>(&self, answer: impl Future<Output = T>, message: &str) -> Option<T> {
        self.heartbeat(message);
        self.session.leaving.run_until_cancelled(self.keep_alive(answer, message)).await
    }

    fn heartbeat(&self, message: &str) {
        let mut channel = self.channel.lock();
        let progress = channel.step();
        channel.report(Object::new().with("progress", progress).with("message", message));
    }

    /// Waits for `work`, and meanwhile shows the bot that its request is alive.
    pub(crate) async fn keep_alive<T>(&self, work: impl Future<Output = T>, message: &str) -> T {
        let mut work = pin!(work);
        loop {
            tokio::select! {
                biased;
                value = &mut work => return value,
                () = async { sleep(HEARTBEAT).await } => self.heartbeat(message),
            }
        }
    }
}

pub(super) fn wants_log(wanted: Option<LogLevel>, line: &Object) -> bool {
    wanted
        .is_some_and(|wanted| line.get("level").and_then(Json::decode::<LogLevel>).is_none_or(|level| level >= wanted))
}
