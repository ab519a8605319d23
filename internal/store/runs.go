package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"doubt/internal/record"
)

// ErrNotFound is returned for a run that the store does not have.
var ErrNotFound = errors.New("not in the store")

// SaveRun stores a run, or replaces the one with its ID. A run keeps the place
// in history that it got when it was first saved.
func (s *Store) SaveRun(ctx context.Context, run record.Run) error {
	if run.ID == "" {
		return errors.New("save a run: it has no id")
	}
	encoded, err := json.Marshal(run)
	if err == nil {
		_, err = s.db.ExecContext(ctx, `
			INSERT INTO runs (id, repository, change, position, record)
			VALUES ($1, $2, $3, (SELECT coalesce(max(position), 0) + 1 FROM runs WHERE repository = $2), $4)
			ON CONFLICT (id) DO UPDATE SET record = excluded.record`,
			run.ID, run.Origin.Repository, run.Origin.Change, string(encoded))
	}
	if err != nil {
		return fmt.Errorf("save run %s: %w", run.ID, err)
	}
	return nil
}

// Run returns the run with the id, or ErrNotFound.
func (s *Store) Run(ctx context.Context, id string) (record.Run, error) {
	runs, err := s.queryRuns(ctx, "WHERE id = $1", id)
	if err != nil {
		return record.Run{}, err
	}
	if len(runs) == 0 {
		return record.Run{}, fmt.Errorf("run %s: %w", id, ErrNotFound)
	}
	return runs[0], nil
}

// LastRun returns the newest run on a change, or nil if there is none.
func (s *Store) LastRun(ctx context.Context, origin record.Origin) (*record.Run, error) {
	runs, err := s.Runs(ctx, origin, 1)
	if len(runs) == 0 {
		return nil, err
	}
	return &runs[0], nil
}

// Runs returns at most limit runs on a change, newest first.
func (s *Store) Runs(ctx context.Context, origin record.Origin, limit int) ([]record.Run, error) {
	return s.queryRuns(ctx, "WHERE repository = $1 AND change = $2 ORDER BY position DESC LIMIT $3", origin.Repository, origin.Change, limit)
}

func (s *Store) queryRuns(ctx context.Context, clauses string, args ...any) ([]record.Run, error) {
	rows, err := s.db.QueryContext(ctx, "SELECT id, record FROM runs "+clauses, args...)
	if err != nil {
		return nil, fmt.Errorf("read runs: %w", err)
	}
	defer rows.Close()
	var runs []record.Run
	for rows.Next() {
		var id string
		var encoded []byte
		if err := rows.Scan(&id, &encoded); err != nil {
			return nil, fmt.Errorf("read runs: %w", err)
		}
		var run record.Run
		if err := json.Unmarshal(encoded, &run); err != nil {
			return nil, fmt.Errorf("read run %s: %w", id, err)
		}
		runs = append(runs, run)
	}
	if err := rows.Err(); err != nil {
		return nil, fmt.Errorf("read runs: %w", err)
	}
	return runs, nil
}

// SaveCommits keeps a git pack of a run's commits, so that a machine with
// another mirror can deliver them.
func (s *Store) SaveCommits(ctx context.Context, runID string, pack []byte) error {
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO commit_packs (run, pack) VALUES ($1, $2)
		ON CONFLICT (run) DO UPDATE SET pack = excluded.pack`, runID, pack)
	if err != nil {
		return fmt.Errorf("save the commits of run %s: %w", runID, err)
	}
	return nil
}

// Commits returns the pack that SaveCommits kept, or ErrNotFound.
func (s *Store) Commits(ctx context.Context, runID string) ([]byte, error) {
	var pack []byte
	err := s.db.QueryRowContext(ctx, "SELECT pack FROM commit_packs WHERE run = $1", runID).Scan(&pack)
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("the commits of run %s: %w", runID, err)
	}
	return pack, nil
}
