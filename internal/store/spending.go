package store

import (
	"context"
	"fmt"
	"time"
)

// Spend adds to the tokens that a repository used on the UTC day of at.
func (s *Store) Spend(ctx context.Context, repository string, at time.Time, tokens int64) error {
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO spending (repository, day, tokens) VALUES ($1, $2, $3)
		ON CONFLICT (repository, day) DO UPDATE SET tokens = spending.tokens + excluded.tokens`,
		repository, day(at), tokens)
	if err != nil {
		return fmt.Errorf("record the tokens used: %w", err)
	}
	return nil
}

// Spent returns the tokens that a repository used on the UTC day of at.
func (s *Store) Spent(ctx context.Context, repository string, at time.Time) (int64, error) {
	var tokens int64
	err := s.db.QueryRowContext(ctx, "SELECT coalesce(max(tokens), 0) FROM spending WHERE repository = $1 AND day = $2",
		repository, day(at)).Scan(&tokens)
	if err != nil {
		return 0, fmt.Errorf("read the tokens used: %w", err)
	}
	return tokens, nil
}

func day(at time.Time) string { return at.UTC().Format(time.DateOnly) }
