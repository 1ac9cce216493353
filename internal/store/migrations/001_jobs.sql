-- A row has a column for what is searched, and the rest of its record as JSON.

CREATE TABLE definitions (
    digest TEXT PRIMARY KEY,
    xml    BLOB NOT NULL
);

CREATE TABLE jobs (
    serial      INTEGER PRIMARY KEY,
    id          TEXT    NOT NULL UNIQUE,
    name        TEXT    NOT NULL,
    user_name   TEXT    NOT NULL,
    group_name  TEXT    NOT NULL,
    parent_id   TEXT,
    external_id TEXT,
    status      TEXT    NOT NULL,
    created_ms  INTEGER NOT NULL,
    ended_ms    INTEGER,
    -- Every change names the version it expects, and adds one.
    version     INTEGER NOT NULL,
    record      TEXT    NOT NULL
);
CREATE INDEX jobs_by_status ON jobs (status);
CREATE INDEX jobs_by_name ON jobs (name);
CREATE INDEX jobs_by_user ON jobs (user_name);
CREATE INDEX jobs_by_parent ON jobs (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX jobs_by_external_id ON jobs (external_id) WHERE external_id IS NOT NULL;

-- Apart from jobs, so that a step does not rewrite the job's properties.
CREATE TABLE inputs (
    job    INTEGER PRIMARY KEY,
    digest TEXT NOT NULL,
    record TEXT NOT NULL
);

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
    -- The order of events across jobs.
    position INTEGER PRIMARY KEY,
    job      INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    line     TEXT    NOT NULL
);
CREATE UNIQUE INDEX events_by_job ON events (job, seq);
