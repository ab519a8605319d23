package queue

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"doubt/app/internal/event"
)

const (
	// intakeTimeout is within the 10 s that GitHub waits for an answer.
	intakeTimeout = 8 * time.Second
	// gather is the pause between two writes, in which a burst's next group grows.
	gather = time.Millisecond
)

// intake commits events in groups: those that arrive during one write to disk share the next.
type intake struct {
	writing sync.Mutex
	wrote   time.Time

	mu   sync.Mutex
	next *group
}

type group struct {
	events []event.Event
	done   chan struct{}
	err    error
}

// Accept returns once the event is durably stored. An event whose key was
// accepted before is not handled again.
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
		time.Sleep(time.Until(in.wrote.Add(gather)))
		in.mu.Lock()
		in.next = nil
		in.mu.Unlock()
		g.err = q.store(ctx, g.events)
		in.wrote = time.Now()
		in.writing.Unlock()
		close(g.done)
	}
	<-g.done
	return g.err
}

// burstJob holds a group of events in one row, which is quicker to write than a job for each.
type burstJob struct {
	Events []event.Event `json:"events"`
}

func (burstJob) Kind() string { return "burst" }

func (q *Queue) store(ctx context.Context, events []event.Event) error {
	if len(events) == 1 {
		return q.spread(ctx, events)
	}
	_, err := q.client.InsertManyFast(ctx, []river.InsertManyParams{{Args: burstJob{events}, InsertOpts: &river.InsertOpts{Queue: string(Commands)}}})
	return err
}

// spread makes a job of each event that has not had one.
func (q *Queue) spread(ctx context.Context, events []event.Event) error {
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
