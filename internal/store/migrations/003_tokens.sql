-- Credentials of the server's users. A token itself is never stored.
CREATE TABLE tokens (
    digest TEXT PRIMARY KEY,
    id     TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL
) WITHOUT ROWID;
