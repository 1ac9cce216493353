-- Events that no job's history counts. Their rows in events have job 0.
CREATE TABLE announcements (
    position  INTEGER PRIMARY KEY,
    -- A workflow job's id, or that of a job on YARN.
    job_id    TEXT    NOT NULL,
    user_name TEXT    NOT NULL,
    time_ms   INTEGER NOT NULL
);
CREATE INDEX announcements_by_job ON announcements (job_id);

-- The last event that each listener has taken.
CREATE TABLE cursors (
    listener TEXT PRIMARY KEY,
    position INTEGER NOT NULL
) WITHOUT ROWID;
