//! The record as a file. It is made a piece at a time, so its size costs no memory and holds up nothing else.

use std::{
    io::Write,
    mem::{replace, take},
    path::PathBuf,
    sync::{Arc, LazyLock},
};

use chrono::{DateTime, Local};
use futures_util::{Stream, stream};
use kitbag_mcp::Json;
use regex::Regex;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Activity, Call, CallFilter};
use crate::{Result, blocking, downloads};

const PIECE_BYTES: usize = 256 << 10;
/// Without the byte order mark, Excel would not read the file as UTF-8.
const CSV_HEAD: &str = "\u{feff}id,time,bot,server,tool,status,duration_ms,arguments,result\r\n";
/// Excel spills what is past 32,767 UTF-16 units into other cells, and a character can take two.
const CELL_CHARS: usize = 16_000;

/// Text that a spreadsheet would run, or would turn into a number or a date. Where the decimal mark
/// is a comma, a spreadsheet splits at semicolons, loses track of the quotes, and so starts cells in mid-text too.
static NOT_PLAIN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r#"(?<before>(?:^|[;\t\r\n])[\s"\x00]*)(?<active>[=+\-@＝＋－＠])|^(?<number>\s*\d[\d\s.,:/%eE+\-]*$)"#;
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    Csv,
    Json,
}

impl ExportFormat {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Json => "json",
        }
    }
}

fn csv_text(text: &str) -> String {
    let cut = text.char_indices().nth(CELL_CHARS).map(|(end, _)| format!("{}…", &text[..end]));
    let marked = NOT_PLAIN_TEXT.replace_all(cut.as_deref().unwrap_or(text), "${before}'${active}${number}");
    format!("\"{}\"", marked.replace('"', "\"\""))
}

fn csv_line(call: &Call) -> String {
    let time = DateTime::from_timestamp_millis(call.started_at).unwrap_or_default().with_timezone(&Local);
    let cells = [
        call.id.clone(),
        time.format("%F %T").to_string(),
        csv_text(&call.bot_name),
        csv_text(&call.server),
        csv_text(&call.tool),
        Json::of(&call.status).as_str().to_owned(),
        call.duration_ms.map(|duration| duration.to_string()).unwrap_or_default(),
        csv_text(call.arguments.as_str()),
        csv_text(call.result.as_deref().unwrap_or_default()),
    ];
    cells.join(",") + "\r\n"
}

/// The pieces of one export. Calls that are made meanwhile are not in it.
struct Export {
    activity: Arc<Activity>,
    filter: CallFilter,
    format: ExportFormat,
    /// What goes before the next piece.
    head: &'static str,
    has_calls: bool,
    /// The id to go on from, until the end.
    rest: Option<i64>,
}

impl Export {
    fn next_piece(&mut self) -> Result<Option<String>> {
        let Some(before) = self.rest else { return Ok(None) };
        let mut piece = String::from(take(&mut self.head));
        self.rest = self.activity.walk(&self.filter, before, &mut |row| {
            let call = Call::read(row)?;
            let separator = if replace(&mut self.has_calls, true) { ",\n" } else { "\n" };
            match self.format {
                ExportFormat::Csv => piece.push_str(&csv_line(&call)),
                ExportFormat::Json => piece.extend([separator, Json::of(&call).as_str()]),
            }
            Ok(piece.len() < PIECE_BYTES)
        })?;
        if self.rest.is_none() && matches!(self.format, ExportFormat::Json) {
            piece.push_str("\n]\n");
        }
        Ok(Some(piece))
    }
}

impl Activity {
    fn start_export(self: &Arc<Self>, filter: CallFilter, format: ExportFormat) -> Export {
        let head = match format {
            ExportFormat::Csv => CSV_HEAD,
            ExportFormat::Json => "[",
        };
        Export { activity: self.clone(), filter, format, head, has_calls: false, rest: Some(i64::MAX) }
    }

    /// The wanted calls, newest first. Each piece is read only when it is asked for.
    pub fn export(
        self: &Arc<Self>,
        filter: CallFilter,
        format: ExportFormat,
    ) -> impl Stream<Item = Result<String>> + use<> {
        stream::try_unfold(self.start_export(filter, format), |mut export| {
            blocking(move || Ok(export.next_piece()?.map(|piece| (piece, export))))
        })
    }

    /// Saves [`Activity::export`] as a new file among the person's downloads.
    pub fn save_export(self: &Arc<Self>, filter: CallFilter, format: ExportFormat) -> Result<PathBuf> {
        let mut export = self.start_export(filter, format);
        downloads::save("kitbag-activity", format.extension(), |file| {
            while let Some(piece) = export.next_piece().map_err(|problem| std::io::Error::other(problem.error))? {
                file.write_all(piece.as_bytes())?;
            }
            Ok(())
        })
    }
}
