//! The search index. It knows a call by its bot, server and status, and by each run of one to three characters in its
//! text, so it serves any language and any mix of filters. It keeps no positions, and so only names candidates.

use kitbag_mcp::Json;
use rusqlite::{Connection, Row, params};

/// Each span of this many ids has terms of its own, and is asked by itself. Nothing else bounds how long the index
/// looks for a match.
pub(super) const SPAN: i64 = 1 << 16;
const LONGEST_RUN: usize = 3;
/// More would narrow a search no further, and each takes time.
const MAX_RUNS_OF_A_WORD: usize = 32;
/// The index would split a term at punctuation, so it is given private-use characters from here on instead.
const PUNCTUATION_START: u32 = 0xE000;

/// Every call up to this id is in the index, and none after it.
pub(super) fn last_id(connection: &Connection) -> rusqlite::Result<i64> {
    let sql = "SELECT IFNULL((SELECT rowid FROM call_terms ORDER BY rowid DESC LIMIT 1), 0)";
    connection.prepare_cached(sql)?.query_row([], |row| row.get(0))
}

/// Adds the next calls, up to one that still runs or until their terms fill `bytes`.
pub(super) fn extend(connection: &Connection, mut bytes: usize) -> rusqlite::Result<()> {
    let mut add = connection.prepare_cached("INSERT INTO call_terms (rowid, terms) VALUES (?, ?)")?;
    let mut unindexed = connection.prepare_cached("SELECT * FROM calls WHERE id > ? ORDER BY id")?;
    let mut rows = unindexed.query([last_id(connection)?])?;
    while bytes > 0
        && let Some(row) = rows.next()?
        && row.get_ref("status")?.as_str()? != "running"
    {
        let terms = Terms::of_call(row)?;
        add.execute(params![row.get::<_, i64>("id")?, terms.text])?;
        bytes = bytes.saturating_sub(terms.text.len());
    }
    Ok(())
}

/// Text in the form in which it is compared. Greek has a second small sigma, for the end of a word.
pub(super) fn folded(text: &str) -> String {
    text.to_lowercase().replace('ς', "σ")
}

/// What a search looks through.
pub(super) fn text_of(call: &Row) -> rusqlite::Result<String> {
    let mut text = String::new();
    let mut add = |part: &str| text.extend([part, " "]);
    for column in ["bot_name", "name", "tool", "result"] {
        add(call.get_ref(column)?.as_str_or_null()?.unwrap_or_default());
    }
    let arguments = call.get_ref("arguments")?.as_str()?;
    // The person looks for what the screen shows, and not for JSON's escapes.
    match arguments.contains('\\').then(|| Json::parse(arguments)) {
        Some(Ok(escaped)) => drop(escaped.rewrite_scalars(|scalar| {
            add(scalar);
            None
        })),
        _ => add(arguments),
    }
    Ok(folded(&text))
}

/// Terms with spaces between them. As a query, they find the calls that have them all.
pub(super) struct Terms {
    pub text: String,
    prefix: String,
}

impl Terms {
    pub fn for_span_of(id: i64) -> Self {
        Self { text: String::new(), prefix: format!("{}x", id / SPAN) }
    }

    fn of_call(call: &Row) -> rusqlite::Result<Self> {
        let mut terms = Self::for_span_of(call.get("id")?);
        for column in ["bot_id", "server", "status"] {
            terms.add_value(column, call.get_ref(column)?.as_str()?);
        }
        for word in text_of(call)?.split_whitespace() {
            let letters: Vec<char> = word.chars().collect();
            (1..=LONGEST_RUN).flat_map(|length| letters.windows(length)).for_each(|run| terms.add(run.iter().copied()));
        }
        Ok(terms)
    }

    /// Longer than any run, so that it is never taken for one.
    pub fn add_value(&mut self, column: &str, value: &str) {
        self.add(column.chars().chain(value.chars()));
    }

    /// What a call must have in order to hold this folded word.
    pub fn add_sought(&mut self, word: &str) {
        let letters: Vec<char> = word.chars().collect();
        let runs = letters.windows(letters.len().clamp(1, LONGEST_RUN));
        runs.take(MAX_RUNS_OF_A_WORD).for_each(|run| self.add(run.iter().copied()));
    }

    fn add(&mut self, term: impl Iterator<Item = char>) {
        self.text.push_str(&self.prefix);
        self.text.extend(term.filter_map(|letter| match letter.is_ascii() && !letter.is_ascii_alphanumeric() {
            true => char::from_u32(PUNCTUATION_START + u32::from(letter)),
            false => Some(letter),
        }));
        self.text.push(' ');
    }
}
