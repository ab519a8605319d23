-- One schema serves SQLite and PostgreSQL. Times are Unix milliseconds.

-- +goose Up
CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    repository TEXT NOT NULL,
    change     TEXT NOT NULL,
    position   BIGINT NOT NULL, -- orders a repository's runs by when each was first saved
    head       TEXT NOT NULL,
    saved      BIGINT NOT NULL,
    outline    TEXT NOT NULL,   -- the record without diffs and output
    record     TEXT             -- null once it has expired
);
CREATE INDEX runs_by_change ON runs (repository, change, position);
CREATE INDEX runs_by_repository ON runs (repository, position);
CREATE INDEX runs_by_head ON runs (repository, head, position);
CREATE INDEX runs_to_expire ON runs (saved) WHERE record IS NOT NULL;

CREATE TABLE activities (
    run        TEXT PRIMARY KEY,
    repository TEXT NOT NULL,
    activity   TEXT NOT NULL,
    expires    BIGINT NOT NULL
);

CREATE TABLE repositories (
    repository   TEXT PRIMARY KEY,
    name         TEXT NOT NULL, -- empty once the App is removed from it
    installation BIGINT NOT NULL,
    seen         BIGINT NOT NULL
);

CREATE TABLE decisions (
    repository TEXT NOT NULL,
    change     TEXT NOT NULL,
    finding    TEXT NOT NULL,
    act        TEXT NOT NULL,
    person     TEXT NOT NULL,
    reason     TEXT NOT NULL,
    made       BIGINT NOT NULL,
    PRIMARY KEY (repository, change, finding, act)
);

CREATE TABLE forgotten_lessons (
    repository TEXT NOT NULL,
    lesson     TEXT NOT NULL,
    PRIMARY KEY (repository, lesson)
);

CREATE TABLE commit_packs (
    run  TEXT PRIMARY KEY,
    pack BYTEA NOT NULL
);

CREATE TABLE states (
    repository TEXT NOT NULL,
    change     TEXT NOT NULL,
    version    BIGINT NOT NULL,
    state      TEXT NOT NULL,
    PRIMARY KEY (repository, change)
);

CREATE TABLE leases (
    name    TEXT PRIMARY KEY,
    holder  TEXT NOT NULL,
    expires BIGINT NOT NULL
);

CREATE TABLE marks (
    name TEXT PRIMARY KEY,
    made BIGINT NOT NULL
);

CREATE TABLE spending (
    repository TEXT NOT NULL,
    day        TEXT NOT NULL,
    tokens     BIGINT NOT NULL,
    PRIMARY KEY (repository, day)
);
