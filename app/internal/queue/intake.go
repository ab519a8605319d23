package queue

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"doubt/app/internal/event"
)

// intakeTimeout is within the 10 s that GitHub waits for an answer.
const intakeTimeout = 8 * time.Second

// intake commits events in groups: those that arrive during one write to disk share the next.
type intake struct {
	writing sync.Mutex

	mu   sync.Mutex
	next *group
}

type group struct {
	events []event.Event
	done   chan struct{}
	err    error
}

// Accept returns once the event is durably stored as a job. An event whose key
// was accepted before is not stored again.
func (q *Queue) Accept(ctx context.Context, e event.Event) error {
	in := &q.intake
	in.mu.Lock()
	first := in.next == nil
	if first {
		in.next = &group{done: make(chan struct{})}
	}
	g := in.next
	g.events = append(g.events, e)
	in.mu.Unlock()

	if first {
		// The group does not depend on whether its first sender hangs up.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), intakeTimeout)
		defer cancel()
		in.writing.Lock()
		in.mu.Lock()
		in.next = nil
		in.mu.Unlock()
		g.err = q.insert(ctx, g.events)
		in.writing.Unlock()
		close(g.done)
	}
	<-g.done
	return g.err
}

func (q *Queue) insert(ctx context.Context, events []event.Event) error {
	marks := make([]string, len(events))
	for i, e := range events {
		marks[i] = "event/" + e.Repository.Key() + "/" + e.Key
	}
	return q.options.Store.MarkAnd(ctx, marks, func(tx *sql.Tx, fresh []int) error {
		jobs := make([]river.InsertManyParams, len(fresh))
		for i, index := range fresh {
			jobs[i] = river.InsertManyParams{Args: eventJob{events[index]}, InsertOpts: &river.InsertOpts{Queue: string(Commands)}}
		}
		_, err := q.client.InsertManyFastTx(ctx, tx, jobs)
		return err
	})
}
