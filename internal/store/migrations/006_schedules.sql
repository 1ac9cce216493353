-- Coordinators and bundles, which together are schedules.

CREATE TABLE schedules (
    serial      INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT    NOT NULL UNIQUE,
    kind        TEXT    NOT NULL,
    name        TEXT    NOT NULL,
    user_name   TEXT    NOT NULL,
    group_name  TEXT    NOT NULL,
    bundle_id   TEXT,
    status      TEXT    NOT NULL,
    created_ms  INTEGER NOT NULL,
    modified_ms INTEGER NOT NULL,
    -- NULL exactly while it is unfinished.
    ended_ms    INTEGER,
    version     INTEGER NOT NULL,
    record      TEXT    NOT NULL
);
CREATE INDEX schedules_by_bundle ON schedules (bundle_id) WHERE bundle_id IS NOT NULL;

CREATE TABLE schedule_inputs (
    schedule INTEGER PRIMARY KEY,
    -- Where its definition was read, less the scheme and authority.
    file     TEXT NOT NULL,
    record   TEXT NOT NULL
);

CREATE TABLE schedule_events (
    schedule INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    time_ms  INTEGER NOT NULL,
    line     TEXT    NOT NULL,
    PRIMARY KEY (schedule, seq)
) WITHOUT ROWID;

CREATE TABLE runs (
    schedule   INTEGER NOT NULL,
    number     INTEGER NOT NULL,
    nominal_ms INTEGER NOT NULL,
    status     TEXT    NOT NULL,
    -- NULL exactly while the run is unfinished.
    ended_ms   INTEGER,
    record     TEXT    NOT NULL,
    PRIMARY KEY (schedule, number)
) WITHOUT ROWID;
CREATE INDEX runs_by_end ON runs (schedule, ended_ms);

-- The SLAs that are yet to be met or missed.
CREATE TABLE promises (
    job    TEXT    NOT NULL,
    action TEXT    NOT NULL,
    due_ms INTEGER NOT NULL,
    record TEXT    NOT NULL,
    PRIMARY KEY (job, action)
) WITHOUT ROWID;
CREATE INDEX promises_by_due ON promises (due_ms);
