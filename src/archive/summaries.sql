-- Format 2 adds what a model made of each turn, under the number of the turn's last message.
CREATE TABLE summaries (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    number       INTEGER NOT NULL,
    summary      TEXT, -- JSON, or NULL if it was rejected
    PRIMARY KEY (conversation, number)
) STRICT;
