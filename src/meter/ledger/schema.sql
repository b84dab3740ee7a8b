-- Format 1. Times are milliseconds since the Unix epoch. Nothing here is conversation text.

-- One model call. The columns from `without_` and `saved_` are estimates.
CREATE TABLE calls (
    id                INTEGER PRIMARY KEY,
    at                INTEGER NOT NULL,
    session           TEXT, -- The session's key. NULL once the session is deleted.
    model             TEXT NOT NULL,
    folds             INTEGER NOT NULL,
    reductions        INTEGER NOT NULL,
    recalls           INTEGER NOT NULL,
    output            REAL NOT NULL,
    -- Input tokens by kind, their cost in plain input tokens, and the whole call's in dollars.
    plain             REAL NOT NULL,
    read              REAL NOT NULL,
    written           REAL NOT NULL,
    weighted          REAL NOT NULL,
    dollars           REAL, -- NULL where the host has no price
    without_plain     REAL NOT NULL,
    without_read      REAL NOT NULL,
    without_written   REAL NOT NULL,
    without_weighted  REAL NOT NULL,
    without_dollars   REAL,
    saved_folds       REAL NOT NULL,
    saved_tool_output REAL NOT NULL,
    saved_workspace   REAL NOT NULL,
    saved_schemas     REAL NOT NULL,
    saved_overhead    REAL NOT NULL,
    saved_cut_anyway  REAL NOT NULL
) STRICT;
CREATE INDEX calls_by_session ON calls (session);

-- What a session's next turn goes on from, as JSON: its baseline, and its window's make-up.
CREATE TABLE accounts (
    session        TEXT PRIMARY KEY,
    last_active_at INTEGER NOT NULL,
    account        TEXT NOT NULL
) STRICT;
CREATE INDEX accounts_by_age ON accounts (last_active_at);
