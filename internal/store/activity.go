package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"doubt/internal/record"
)

// Activity is a run that some process is working on now.
type Activity struct {
	Run     string        `json:"run"`
	Kind    record.Kind   `json:"kind"`
	Origin  record.Origin `json:"origin"`
	Head    string        `json:"head"`
	Started time.Time     `json:"started"`
	// Step says in a few words what it is doing.
	Step string `json:"step"`
}

// Announce records an activity, which lapses unless it is announced again within term.
func (s *Store) Announce(ctx context.Context, a Activity, term time.Duration) error {
	encoded, err := json.Marshal(a)
	if err == nil {
		_, err = s.db.ExecContext(ctx, `
			INSERT INTO activities (run, repository, activity, expires) VALUES ($1, $2, $3, `+s.now+` + $4)
			ON CONFLICT (run) DO UPDATE SET activity = excluded.activity, expires = excluded.expires`,
			a.Run, a.Origin.Repository, string(encoded), term.Milliseconds())
	}
	if err != nil {
		return fmt.Errorf("record the progress of run %s: %w", a.Run, err)
	}
	return nil
}

// EndActivity undoes Announce.
func (s *Store) EndActivity(ctx context.Context, runID string) error {
	_, err := s.db.ExecContext(ctx, "DELETE FROM activities WHERE run = $1", runID)
	return err
}

// Activities returns what is being worked on in a repository.
func (s *Store) Activities(ctx context.Context, repository string) ([]Activity, error) {
	return s.queryActivities(ctx, "repository", repository)
}

// ActivityOf returns a run's activity, or nil if nobody is working on it.
func (s *Store) ActivityOf(ctx context.Context, runID string) (*Activity, error) {
	found, err := s.queryActivities(ctx, "run", runID)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

func (s *Store) queryActivities(ctx context.Context, column, value string) ([]Activity, error) {
	return collect(ctx, s, "what is running", func(rows *sql.Rows, a *Activity) error {
		var encoded []byte
		if err := rows.Scan(&encoded); err != nil {
			return err
		}
		return json.Unmarshal(encoded, a)
	}, "SELECT activity FROM activities WHERE "+column+" = $1 AND expires >= "+s.now+" ORDER BY run", value)
}
