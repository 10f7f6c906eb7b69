-- This must run on SQLite and on PostgreSQL. Whatever a user or an agent wrote is kept as
-- bytes or under a hash, since PostgreSQL's text takes neither NUL nor broken UTF-8.

-- +goose Up
CREATE TABLE runs (
    uid           TEXT PRIMARY KEY,
    namespace     TEXT NOT NULL,
    name          TEXT NOT NULL,
    thread_key    TEXT NOT NULL,
    run_id_key    TEXT NOT NULL,
    ended         BIGINT NOT NULL, -- Unix nanoseconds, by the clock of NATS
    state         TEXT NOT NULL,
    message_count BIGINT NOT NULL,
    summary       BYTEA NOT NULL
);
CREATE INDEX runs_by_name ON runs (namespace, name, ended);
CREATE INDEX runs_by_run_id ON runs (namespace, run_id_key, ended);
CREATE INDEX runs_by_thread ON runs (namespace, thread_key, ended);
CREATE INDEX runs_by_state ON runs (state, ended);

-- A run's messages, its list of files and its patch, each in pieces.
CREATE TABLE pieces (
    run_uid TEXT NOT NULL,
    kind    TEXT NOT NULL,
    number  BIGINT NOT NULL,
    data    BYTEA NOT NULL,
    PRIMARY KEY (run_uid, kind, number)
);

CREATE TABLE threads (
    namespace  TEXT NOT NULL,
    thread_key TEXT NOT NULL,
    sandbox    TEXT NOT NULL,
    created    BIGINT NOT NULL,
    updated    BIGINT NOT NULL,
    id         BYTEA NOT NULL,
    title      BYTEA NOT NULL,
    PRIMARY KEY (namespace, thread_key)
);
CREATE INDEX threads_by_use ON threads (namespace, sandbox, updated, thread_key);

CREATE TABLE labels (
    namespace  TEXT NOT NULL,
    thread_key TEXT NOT NULL,
    name       TEXT NOT NULL,
    value      TEXT NOT NULL,
    updated    BIGINT NOT NULL,
    PRIMARY KEY (namespace, thread_key, name)
);
CREATE INDEX labels_by_value ON labels (namespace, name, value);

-- The namespace that the rows under its name belong to.
CREATE TABLE owners (
    namespace TEXT PRIMARY KEY,
    cluster   TEXT NOT NULL,
    uid       TEXT NOT NULL,
    line      TEXT NOT NULL
);

-- +goose Down
DROP TABLE owners;
DROP TABLE labels;
DROP TABLE threads;
DROP TABLE pieces;
DROP TABLE runs;
