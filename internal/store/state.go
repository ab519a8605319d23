package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"doubt/internal/record"
)

// ErrStale is returned for a state that someone else saved since it was loaded.
var ErrStale = errors.New("the state changed since it was read")

// State is what a caller remembers about one change. Value is stored as JSON.
type State[T any] struct {
	Value T

	store   *Store
	origin  record.Origin
	version int64
}

// LoadState reads the state of a change. One that was never saved has the zero Value.
func LoadState[T any](ctx context.Context, s *Store, origin record.Origin) (*State[T], error) {
	state := &State[T]{store: s, origin: origin}
	var encoded []byte
	err := s.db.QueryRowContext(ctx, "SELECT version, state FROM states WHERE repository = $1 AND change = $2",
		origin.Repository, origin.Change).Scan(&state.version, &encoded)
	if errors.Is(err, sql.ErrNoRows) {
		return state, nil
	}
	if err == nil {
		err = json.Unmarshal(encoded, &state.Value)
	}
	if err != nil {
		return nil, fmt.Errorf("read the state of %s %s: %w", origin.Repository, origin.Change, err)
	}
	return state, nil
}

// Save stores Value, or returns ErrStale. So a process that lost its lease
// without noticing can't undo the work of the one that took over.
func (st *State[T]) Save(ctx context.Context) error {
	encoded, err := json.Marshal(st.Value)
	if err != nil {
		return err
	}
	saved, err := changedRow(st.store.db.ExecContext(ctx, `
		INSERT INTO states (repository, change, version, state) VALUES ($1, $2, $3, $4)
		ON CONFLICT (repository, change) DO UPDATE SET version = excluded.version, state = excluded.state
		WHERE states.version = excluded.version - 1`,
		st.origin.Repository, st.origin.Change, st.version+1, string(encoded)))
	if err == nil && !saved {
		err = ErrStale
	}
	if err != nil {
		return fmt.Errorf("save the state of %s %s: %w", st.origin.Repository, st.origin.Change, err)
	}
	st.version++
	return nil
}
