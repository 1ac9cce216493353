-- What lists of jobs are answered from; see search.go. Triggers keep it, and only
-- a job's arrival, its removal and a change of its status, name or group touch it.

-- A tally counts the jobs of one block that agree in user, group and status. Each
-- job is in two: one for its name (named = 1) and one for all names (named = 0).
CREATE TABLE tallies (
    named      INTEGER NOT NULL,
    name       TEXT    NOT NULL,
    block      INTEGER NOT NULL,
    user_name  TEXT    NOT NULL,
    group_name TEXT    NOT NULL,
    status     TEXT    NOT NULL,
    jobs       INTEGER NOT NULL,
    -- Bounds, which only widen: its jobs were created from first_ms to last_ms,
    -- and none is modified after settled_ms.
    first_ms   INTEGER NOT NULL,
    last_ms    INTEGER NOT NULL,
    settled_ms INTEGER NOT NULL,
    PRIMARY KEY (named, name, block, user_name, group_name, status)
) WITHOUT ROWID;

-- Leads from either kind of tally to its jobs.
CREATE INDEX jobs_by_tally ON jobs (block, user_name, group_name, status, name, created_ms, ended_ms);

-- The names that jobs have, for a search by text.
CREATE TABLE names (name TEXT PRIMARY KEY) WITHOUT ROWID;

-- SQLite has no procedures. An insert into this view stands in for a call that
-- adds a job to its tallies (jobs = 1) or takes it out (jobs = -1).
CREATE VIEW tally (jobs, name, block, user_name, group_name, status, created_ms, ended_ms) AS SELECT 0, 0, 0, 0, 0, 0, 0, 0;
CREATE TRIGGER tally_job INSTEAD OF INSERT ON tally BEGIN
    INSERT INTO tallies
        SELECT named, name, new.block, new.user_name, new.group_name, new.status, new.jobs,
            new.created_ms, new.created_ms, max(new.created_ms, coalesce(new.ended_ms, 9223372036854775807))
        FROM (SELECT 0 AS named, '' AS name UNION ALL SELECT 1, new.name) WHERE true
        ON CONFLICT DO UPDATE SET jobs = jobs + excluded.jobs, first_ms = min(first_ms, excluded.first_ms),
            last_ms = max(last_ms, excluded.last_ms), settled_ms = max(settled_ms, excluded.settled_ms);
    INSERT INTO names VALUES (new.name) ON CONFLICT DO NOTHING;
    DELETE FROM tallies WHERE new.jobs < 0 AND jobs = 0
        AND (named, name, block, user_name, group_name, status) = (0, '', new.block, new.user_name, new.group_name, new.status);
    DELETE FROM tallies WHERE new.jobs < 0 AND jobs = 0
        AND (named, name, block, user_name, group_name, status) = (1, new.name, new.block, new.user_name, new.group_name, new.status);
    DELETE FROM names WHERE new.jobs < 0 AND name = new.name AND NOT EXISTS (SELECT 1 FROM tallies WHERE named = 1 AND name = new.name);
END;

CREATE TRIGGER tally_insert AFTER INSERT ON jobs BEGIN
    INSERT INTO tally VALUES (1, new.name, new.block, new.user_name, new.group_name, new.status, new.created_ms, new.ended_ms);
END;
CREATE TRIGGER tally_update AFTER UPDATE OF name, group_name, status, ended_ms ON jobs BEGIN
    INSERT INTO tally VALUES
        (1, new.name, new.block, new.user_name, new.group_name, new.status, new.created_ms, new.ended_ms),
        (-1, old.name, old.block, old.user_name, old.group_name, old.status, old.created_ms, old.ended_ms);
END;
CREATE TRIGGER tally_delete AFTER DELETE ON jobs BEGIN
    INSERT INTO tally VALUES (-1, old.name, old.block, old.user_name, old.group_name, old.status, old.created_ms, old.ended_ms);
END;
