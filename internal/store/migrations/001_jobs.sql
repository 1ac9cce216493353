-- A row has a column for what is searched, and the rest of its record as JSON.

CREATE TABLE definitions (
    id     INTEGER PRIMARY KEY,
    -- Where it was read, less the scheme and authority.
    file   TEXT NOT NULL,
    digest TEXT NOT NULL,
    xml    BLOB NOT NULL,
    UNIQUE (file, digest)
);

CREATE TABLE jobs (
    -- Never reused, so what remains of a removed job cannot pass for another's.
    serial      INTEGER PRIMARY KEY AUTOINCREMENT,
    -- A run of consecutive jobs, by which they are tallied.
    block       INTEGER GENERATED ALWAYS AS (serial / 16384) STORED,
    id          TEXT    NOT NULL UNIQUE,
    name        TEXT    NOT NULL,
    user_name   TEXT    NOT NULL,
    -- With no space around its commas.
    group_name  TEXT    NOT NULL,
    parent_id   TEXT,
    external_id TEXT,
    status      TEXT    NOT NULL,
    created_ms  INTEGER NOT NULL,
    -- In no index, since every step changes it.
    modified_ms INTEGER NOT NULL,
    -- NULL exactly while the job is unfinished.
    ended_ms    INTEGER,
    -- Every change names the version it expects, and adds one.
    version     INTEGER NOT NULL,
    record      TEXT    NOT NULL
);
CREATE INDEX jobs_by_end ON jobs (ended_ms);
CREATE INDEX jobs_by_parent ON jobs (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX jobs_by_external_id ON jobs (external_id) WHERE external_id IS NOT NULL;

-- Apart from jobs, so that a step does not rewrite the job's properties.
CREATE TABLE inputs (
    job        INTEGER PRIMARY KEY,
    definition INTEGER NOT NULL,
    record     TEXT    NOT NULL
);
CREATE INDEX inputs_by_definition ON inputs (definition);

CREATE TABLE actions (
    job    INTEGER NOT NULL,
    name   TEXT    NOT NULL,
    record TEXT    NOT NULL,
    PRIMARY KEY (job, name)
) WITHOUT ROWID;

CREATE TABLE attempts (
    job    INTEGER NOT NULL,
    action TEXT    NOT NULL,
    number INTEGER NOT NULL,
    record TEXT    NOT NULL,
    PRIMARY KEY (job, action, number)
) WITHOUT ROWID;

CREATE TABLE events (
    -- The order of events across jobs. Never reused.
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    job      INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    line     TEXT    NOT NULL
);
CREATE UNIQUE INDEX events_by_job ON events (job, seq);

-- Jobs that are gone, but whose files and other rows may not be yet.
CREATE TABLE remains (
    job INTEGER PRIMARY KEY,
    id  TEXT NOT NULL
);
CREATE TRIGGER leave_remains AFTER DELETE ON jobs BEGIN
    INSERT INTO remains (job, id) VALUES (old.serial, old.id);
END;
