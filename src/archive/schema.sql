-- Format 1. Times are milliseconds since the Unix epoch.

-- A session holds one open conversation at a time: /new and /reset end it and start another.
CREATE TABLE conversations (
    -- Never reused, so a stale id cannot reach another conversation's rows.
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id     TEXT NOT NULL,
    session_key    TEXT NOT NULL,
    last_active_at INTEGER NOT NULL,
    ended          INTEGER NOT NULL DEFAULT 0,
    -- Whether retention has taken every original since the last turn.
    expired        INTEGER NOT NULL DEFAULT 0,
    -- The highest R number that was handed out or seen in the history.
    last_result    INTEGER NOT NULL DEFAULT 0,
    -- The host's latest summary stands for the messages numbered below this.
    summarised_below INTEGER NOT NULL DEFAULT 0,
    -- What the provider's cache holds: the latest call's model and time.
    model          TEXT,
    last_call_at   INTEGER
) STRICT;
-- Ids start from the clock, so one from a deleted or damaged archive means nothing in the next.
INSERT INTO sqlite_sequence VALUES ('conversations', CAST(unixepoch('subsec') * 1e6 AS INTEGER));
CREATE UNIQUE INDEX open_conversations ON conversations (session_id) WHERE NOT ended;
CREATE INDEX conversations_by_key ON conversations (session_key);

-- The view that each request repeats until the next fold, as JSON.
CREATE TABLE folds (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    fold         TEXT NOT NULL
) STRICT;

-- T<number>: each message of the history, masked, as the host's JSON with its sender and
-- provenance. It keeps its number wherever it moves in the history.
CREATE TABLE messages (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    number       INTEGER NOT NULL,
    identity     BLOB NOT NULL,
    at           INTEGER NOT NULL,
    rewound      INTEGER NOT NULL DEFAULT 0,
    original     TEXT, -- NULL once expired
    PRIMARY KEY (conversation, number),
    UNIQUE (conversation, identity)
) STRICT;

-- R<number>: each tool result, masked, as it was before it was reduced.
CREATE TABLE results (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    number       INTEGER NOT NULL,
    call_id      TEXT NOT NULL,
    at           INTEGER NOT NULL,
    rewound      INTEGER NOT NULL DEFAULT 0,
    -- The reduced text. A fork shows that it inherited the result by having this in its history.
    shown        TEXT, -- NULL once expired
    original     TEXT, -- NULL once expired
    PRIMARY KEY (conversation, number)
) STRICT;
CREATE INDEX results_by_call ON results (call_id, number);
