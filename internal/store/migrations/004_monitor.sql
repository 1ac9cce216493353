CREATE TABLE alerts (
    -- The order of delivery. Never reused.
    serial      INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The rule, the run and the finding's key. Each severity of one fires once.
    identity    TEXT    NOT NULL,
    rank        INTEGER NOT NULL,
    rule        TEXT    NOT NULL,
    user_name   TEXT    NOT NULL,
    job         TEXT    NOT NULL,
    application TEXT    NOT NULL,
    time_ms     INTEGER NOT NULL,
    record      TEXT    NOT NULL,
    UNIQUE (identity, rank)
);
CREATE INDEX alerts_by_job ON alerts (job);
CREATE INDEX alerts_by_application ON alerts (application);

-- How far the monitor has read each source, and delivered to each receiver.
CREATE TABLE monitor_checkpoints (
    name   TEXT PRIMARY KEY,
    record TEXT NOT NULL
) WITHOUT ROWID;

-- The latest successful runs of each piece of work, which are its history for the rules.
CREATE TABLE monitor_samples (
    series   TEXT    NOT NULL,
    run      TEXT    NOT NULL,
    ended_ms INTEGER NOT NULL,
    record   TEXT    NOT NULL,
    PRIMARY KEY (series, run)
) WITHOUT ROWID;
