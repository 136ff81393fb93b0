-- The search index now finds a bot's or a server's calls too, so writing a call has no other index to keep.
DROP INDEX calls_by_bot;
DROP INDEX calls_by_server;
DROP TABLE call_text;

-- These two are filled together when Kitbag is quiet, in order of id, so that they cost a call nothing.
CREATE VIRTUAL TABLE call_terms USING fts5 (terms, content = '', contentless_delete = 1, tokenize = 'ascii', detail = none);
CREATE TABLE call_counts (
    -- The start of a quarter of an hour.
    slot INTEGER NOT NULL,
    bot_id TEXT NOT NULL,
    status TEXT NOT NULL,
    calls INTEGER NOT NULL,
    PRIMARY KEY (slot, bot_id, status)
) STRICT, WITHOUT ROWID;
