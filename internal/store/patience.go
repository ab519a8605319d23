package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// answerTimeout is how long PostgreSQL gets for a statement. A connection can fall
	// silent, as in a failover, and a job that waited on it would keep its leases for good.
	answerTimeout = 30 * time.Second
	// bulkTimeout replaces it where the work grows with the database.
	bulkTimeout = time.Hour
)

type (
	bulkKey   struct{}
	cancelKey struct{}
)

// inBulk gives the statements made with the context bulkTimeout.
func inBulk(ctx context.Context) context.Context { return context.WithValue(ctx, bulkKey{}, true) }

// patience bounds each statement that has no deadline of its own. A tracer is the one hook that pgx calls for all of them.
type patience time.Duration

func (p patience) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	if _, bounded := ctx.Deadline(); bounded {
		return ctx
	}
	limit := time.Duration(p)
	if ctx.Value(bulkKey{}) != nil {
		limit = bulkTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	return context.WithValue(ctx, cancelKey{}, cancel)
}

func (patience) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	if cancel, ok := ctx.Value(cancelKey{}).(context.CancelFunc); ok {
		cancel()
	}
}

// suspect pings a connection that has been idle, which the driver would do with no time limit.
// One that does not answer is closed by then, so the driver's own ping fails at once, and it takes another.
func (p patience) suspect(ctx context.Context, idle stdlib.ShouldPingParams) bool {
	if idle.IdleDuration < time.Second {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(p)/10)
	defer cancel()
	return idle.Conn.PgConn().Ping(ctx) != nil
}

// open returns a pool that waits no longer than p for a connection or an answer.
func (p patience) open(settings pgx.ConnConfig) *sql.DB {
	settings.Tracer, settings.ConnectTimeout = p, cmp.Or(settings.ConnectTimeout, time.Duration(p))
	settings.DialFunc = dialLine(settings.DialFunc)
	return stdlib.OpenDB(settings, stdlib.OptionShouldPing(p.suspect))
}
