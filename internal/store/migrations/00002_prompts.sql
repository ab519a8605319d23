-- +goose Up
CREATE TABLE prompts (
    repository TEXT NOT NULL,
    role       TEXT NOT NULL,
    version    TEXT NOT NULL,
    sections   TEXT NOT NULL,
    evidence   TEXT NOT NULL,
    made       BIGINT NOT NULL,
    adopted    BIGINT NOT NULL, -- 0, or its place in the order of adoption: the highest is in use
    PRIMARY KEY (repository, role, version)
);

CREATE TABLE evolutions (
    repository TEXT NOT NULL,
    role       TEXT NOT NULL,
    state      TEXT NOT NULL, -- empty once it has ended
    saved      BIGINT NOT NULL,
    PRIMARY KEY (repository, role)
);
