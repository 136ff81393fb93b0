//! One call's entry in the record, from its start to its end.

use std::{sync::Arc, time::Instant};

use kitbag_mcp::{Json, Object, Outcome};
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Activity, Call, Field};
use crate::{
    Result,
    bots::Bot,
    database::stored_by_name,
    ids::{BotId, ServerId},
    secrets::Mask,
};

const RESULT_CHARS: usize = 4000;
/// Arguments past this size have their long texts cut like a result.
const ARGUMENT_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CallStatus {
    Ok,
    Error,
    Denied,
    Cancelled,
    Running,
    /// Kitbag stopped while the call ran, so it may or may not have taken effect.
    Interrupted,
}
stored_by_name!(CallStatus);

/// The tool that was called, as far as it is known.
pub struct Subject {
    pub server_id: Option<ServerId>,
    pub server: String,
    pub tool: String,
    pub name: String,
}

#[derive(Clone)]
pub(super) struct Entry {
    started_at: i64,
    bot_id: BotId,
    bot_name: Arc<str>,
    subject: Arc<Subject>,
    arguments: Json,
    status: CallStatus,
    card: Option<String>,
    duration_ms: Option<i64>,
    outcome: Option<Outcome>,
}

impl Entry {
    fn result(&self, mask: &Mask) -> Option<String> {
        let chars = RESULT_CHARS + mask.longest();
        let text = summary(self.outcome.as_ref()?, chars);
        let masked = mask.text(&text);
        // Masking shortens a text, which could bring half a secret at its far end within the cut.
        let unsure = if masked.len() < text.len() && text.chars().count() >= chars { mask.longest() } else { 0 };
        Some(cut(&masked[..masked.floor_char_boundary(masked.len().saturating_sub(unsure))]))
    }

    fn view(&self, id: i64, mask: &Mask) -> Call {
        let (arguments, is_running) =
            (recorded_arguments(self.arguments.clone(), mask), self.status == CallStatus::Running);
        Call {
            id: id.to_string(),
            started_at: self.started_at,
            bot_id: self.bot_id.clone(),
            bot_name: self.bot_name.to_string(),
            server: self.subject.server.clone(),
            tool: self.subject.tool.clone(),
            name: self.subject.name.clone(),
            status: self.status,
            waiting: self.card.is_some() && is_running,
            missed: self.card.is_some() && !is_running,
            duration_ms: self.duration_ms,
            fields: Field::all_of(&arguments),
            arguments,
            result: self.result(mask),
        }
    }

    pub fn write(&self, id: i64, connection: &Connection, mask: &Mask) -> Result<()> {
        let Subject { server_id, server, tool, name } = &*self.subject;
        let sql = "INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        connection.prepare_cached(sql)?.execute(params![
            id,
            self.started_at,
            self.bot_id,
            self.bot_name,
            server_id,
            server,
            tool,
            name,
            self.status,
            self.card,
            self.duration_ms,
            recorded_arguments(self.arguments.clone(), mask).as_str(),
            self.result(mask),
        ])?;
        Ok(())
    }
}

fn cut(text: &str) -> String {
    text.chars().take(RESULT_CHARS).collect()
}

fn recorded_arguments(mut arguments: Json, mask: &Mask) -> Json {
    mask.json(&mut arguments);
    if arguments.as_str().len() > ARGUMENT_BYTES {
        let shortened = arguments.rewrite_scalars(|text| (text.len() > RESULT_CHARS).then(|| cut(text) + "…"));
        arguments = shortened.unwrap_or(arguments);
    }
    match arguments.as_str().len() > ARGUMENT_BYTES {
        true => Object::new().with("…", cut(arguments.as_str()).as_str()).into(),
        false => arguments,
    }
}

/// An outcome as text, with at least its first `chars` characters. It is masked before it is cut to size, so that no
/// half of a secret is left at the cut.
fn summary(outcome: &Outcome, chars: usize) -> String {
    let start_of = |json: &Json| json.as_str().chars().take(chars).collect::<String>();
    let result = match outcome {
        Ok(result) => result,
        Err(error) => return error.message(),
    };
    let (mut parts, mut length) = (Vec::new(), 0);
    for block in result.get("content").and_then(Json::items).iter().flatten().filter_map(Json::object) {
        let part = block.get("text").and_then(|text| text.text_start(chars)).unwrap_or_else(|| {
            let place = block.object("resource").unwrap_or_else(|| block.clone());
            let labels = [block.text("type"), place.text("uri").or(place.text("mimeType"))];
            format!("[{}]", labels.into_iter().flatten().collect::<Vec<_>>().join(": "))
        });
        length += part.chars().count();
        parts.push(part);
        if length >= chars {
            break;
        }
    }
    match result.get("structuredContent").filter(|_| parts.is_empty()) {
        Some(structured) => start_of(structured),
        None => parts.join("\n"),
    }
}

/// A call in progress. If it is dropped unfinished, its caller has gone, and it is recorded as cancelled.
pub struct Recording {
    activity: Arc<Activity>,
    id: i64,
    entry: Entry,
    started: Instant,
    watcher: Option<Watcher>,
}

/// Is shown a call as the record has it, whenever that changes.
pub type Watcher = Box<dyn Fn(Call, Option<&Outcome>) + Send + Sync>;

impl Activity {
    pub(crate) fn begin(
        self: &Arc<Self>,
        bot: &Bot,
        subject: Arc<Subject>,
        arguments: Json,
        watcher: Option<Watcher>,
    ) -> Recording {
        let entry = Entry {
            started_at: crate::now(),
            bot_id: bot.id.clone(),
            bot_name: bot.name.clone(),
            subject,
            arguments,
            status: CallStatus::Running,
            card: None,
            duration_ms: None,
            outcome: None,
        };
        let id = self.enqueue(None, entry.clone());
        let recording = Recording { id, activity: self.clone(), entry, started: Instant::now(), watcher };
        recording.show();
        recording
    }
}

impl Recording {
    fn show(&self) {
        if let Some(watcher) = &self.watcher {
            watcher(self.entry.view(self.id, &self.activity.vault.masks().records), self.entry.outcome.as_ref());
        }
    }

    fn update(&self) {
        self.show();
        self.activity.enqueue(Some(self.id), self.entry.clone());
    }

    /// `digest` is that of the arguments, or empty if the call could not be allowed ahead of time.
    pub fn wait_for_card(&mut self, digest: String) {
        self.entry.card = Some(digest);
        self.update();
    }

    /// The person's time is not the call's, so the clock starts again.
    pub fn card_answered(&mut self) {
        (self.entry.card, self.started) = (None, Instant::now());
        self.update();
    }

    /// Returns once the entry would survive a crash.
    pub async fn make_durable(&self) -> Result<()> {
        let activity = self.activity.clone();
        crate::blocking(move || activity.flush()).await
    }

    pub fn finish(mut self, status: CallStatus, outcome: &Outcome) {
        (self.entry.status, self.entry.outcome) = (status, Some(outcome.clone()));
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if self.entry.status == CallStatus::Running {
            self.entry.status = CallStatus::Cancelled;
        }
        self.entry.duration_ms = Some(self.started.elapsed().as_millis() as i64);
        self.entry.card.take_if(|digest| digest.is_empty());
        self.show();
        let outcome = self.entry.outcome.take();
        self.activity.enqueue(Some(self.id), Entry { outcome, ..self.entry.clone() });
    }
}
