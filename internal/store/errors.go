package store

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Unavailable reports whether PostgreSQL took no connection, ended one or left a statement unanswered.
func Unavailable(err error) bool {
	if _, refused := errors.AsType[*pgconn.ConnectError](err); refused || pgconn.Timeout(err) {
		return true
	}
	// These are the classes of a broken connection, and of a server that is stopping or starting.
	answer, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (strings.HasPrefix(answer.Code, "08") || strings.HasPrefix(answer.Code, "57P"))
}
