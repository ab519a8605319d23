package store

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river/riverdriver"
)

// QueueDriver connects a River client to the store.
func (s *Store) QueueDriver() riverdriver.Driver[*sql.Tx] { return s.queue }

// MarkAnd makes the named marks and calls then in one transaction, with the
// indexes of those that are new. A job that it inserts is so stored exactly once.
func (s *Store) MarkAnd(ctx context.Context, names []string, then func(tx *sql.Tx, fresh []int) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	var fresh []int
	for i, name := range names {
		first, err := changedRow(tx.ExecContext(ctx, s.markStatement(), name))
		if err != nil {
			return err
		}
		if first {
			fresh = append(fresh, i)
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	if err := then(tx, fresh); err != nil {
		return err
	}
	return tx.Commit()
}

// Requeue makes a job available again whose worker died in the given attempt.
// River's own rescue goes by a job's age alone, which is hours for a loop.
func (s *Store) Requeue(ctx context.Context, jobID int64, attempt int) (bool, error) {
	return changedRow(s.db.ExecContext(ctx,
		"UPDATE river_job SET state = 'available' WHERE id = $1 AND attempt = $2 AND state = 'running'", jobID, attempt))
}
