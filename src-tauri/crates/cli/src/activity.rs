//! `kitbag activity`.

use std::{
    io::{ErrorKind, IsTerminal, Write, stdout},
    path::Path,
    pin::pin,
};

use clap::Args;
use futures_util::TryStreamExt;
use kitbag_core::{Problem, Result};
use kitbag_mcp::Json;
use serde_json::Value;

use crate::{
    cards,
    client::{Client, encoded, items, text, value_of},
    names,
    report::Report,
    terminal::{local_time, summary, table, with_progress},
};

#[derive(Args)]
pub struct Activity {
    /// Words that must all occur in the bot's or tool's name, the arguments or the result
    words: Vec<String>,
    /// Only this bot's calls
    #[arg(long)]
    bot: Option<String>,
    /// Only calls to the server of this name
    #[arg(long)]
    server: Option<String>,
    /// Only calls that stand so
    #[arg(long, value_parser = ["ok", "error", "denied", "cancelled", "running", "interrupted"])]
    status: Option<String>,
    /// How many calls to show, at most 1,000
    #[arg(long, short = 'n', default_value_t = 20)]
    limit: u32,
    /// Go on from an earlier page
    #[arg(long)]
    cursor: Option<String>,
    /// Show each call's arguments and result in full
    #[arg(long)]
    full: bool,
    /// Write out every such call. In a terminal, save them as a file in your Downloads folder
    #[arg(long, value_name = "FORMAT", value_parser = ["csv", "json"], conflicts_with_all = ["limit", "cursor", "full"])]
    export: Option<String>,
}

impl Activity {
    pub async fn run(self, client: &Client) -> Result<Report> {
        let bot = if let Some(bot) = &self.bot { Some(text(&names::bot(client, bot).await?["id"])) } else { None };
        let query = [
            ("search", Some(self.words.join(" "))),
            ("bot_id", bot),
            ("server", self.server),
            ("status", self.status),
            ("limit", Some(self.limit.to_string())),
            ("cursor", self.cursor),
            ("format", self.export.clone()),
        ];
        if self.export.is_some() {
            let pairs = query.iter().filter_map(|(name, value)| Some(format!("{name}={}", encoded(value.as_ref()?))));
            let path = format!("/api/activity/export?{}", pairs.collect::<Vec<_>>().join("&"));
            // An export holds what bots and servers wrote, and a terminal would obey the escapes in that.
            return if stdout().is_terminal() { save(client, &path).await } else { write_out(client, &path).await };
        }
        let json: Json = client.search("/api/activity", &query).await?;
        let page = value_of(&json);
        let calls = items(&page["items"]);
        let mut lines = table(calls.iter().map(|call| row(call, self.full)));
        if self.full {
            lines = lines.into_iter().zip(calls).map(|(line, call)| in_full(line, call)).collect();
        }
        lines.extend(more(&page));
        Ok(Report::new(json, lines).or("There are no such calls."))
    }
}

async fn save(client: &Client, path: &str) -> Result<Report> {
    let saved: Value = with_progress("Saving", client.post(path, &serde_json::json!({}))).await?;
    Ok(Report::new(Json::of(&saved), [format!("Saved as {}", text(&saved["file"]))]))
}

async fn write_out(client: &Client, path: &str) -> Result<Report> {
    let mut pieces = pin!(client.pieces(path).await?);
    while let Some(piece) = pieces.try_next().await? {
        match stdout().write_all(piece.as_ref()) {
            // A reader that has left, as `head` does, is no error.
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => break,
            written => written.map_err(|cause| Problem::file("write", Path::new("the export"), cause))?,
        }
    }
    Ok(Report::default())
}

pub fn more(page: &Value) -> Option<String> {
    page["next_cursor"]
        .as_str()
        .map(|cursor| format!("For more, add --cursor {}", shlex::try_quote(cursor).unwrap_or_default()))
}

fn row(call: &Value, is_full: bool) -> [String; 7] {
    let status = ["waiting", "missed"].into_iter().find(|flag| call[*flag] == true);
    [
        text(&call["id"]),
        local_time(&call["started_at"]),
        text(&call["bot_name"]),
        format!("{}: {}", text(&call["server"]), text(&call["tool"])),
        status.map_or_else(|| text(&call["status"]), String::from),
        call["duration_ms"].as_u64().map(|duration| format!("{duration} ms")).unwrap_or_default(),
        if is_full { String::new() } else { summary(&cards::arguments(call).join(", ")) },
    ]
}

fn in_full(heading: String, call: &Value) -> String {
    let result = text(&call["result"]);
    let lines =
        [heading].into_iter().chain(cards::arguments(call)).chain(result.lines().map(|line| format!("> {line}")));
    lines.collect::<Vec<_>>().join("\n  ")
}
