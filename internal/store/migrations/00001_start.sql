-- One schema serves SQLite and PostgreSQL. Times are Unix milliseconds.

-- +goose Up
CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    repository TEXT NOT NULL,
    change     TEXT NOT NULL,
    position   BIGINT NOT NULL, -- orders a repository's runs by when each was first saved
    record     TEXT NOT NULL
);
CREATE INDEX runs_by_change ON runs (repository, change, position);
CREATE INDEX runs_by_repository ON runs (repository, position);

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
