package store

import "context"

// Exec lets a test put the database in a state that no method would.
func (s *Store) Exec(ctx context.Context, statement string) error {
	_, err := s.db.ExecContext(ctx, statement)
	return err
}
