// Package queue runs the App's jobs on River, in three lanes, so that long
// loops can't hold up audits, nor audits the answers to commands.
package queue

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/rs/zerolog"

	"doubt/app/internal/event"
	"doubt/internal/store"
)

// Lane is one of the queues.
type Lane string

// The lanes.
const (
	Commands Lane = "commands" // every webhook; nothing here runs code or calls a model
	Audits   Lane = "audits"
	Loops    Lane = "loops"
)

const (
	// commandWorkers mostly wait for GitHub.
	commandWorkers = 8
	// maxTries is only a backstop. A Handler gives up long before, so that it can say why.
	maxTries   = 100
	maxBackoff = 5 * time.Minute
)

// Task names work on a pull request or a merge queue entry. What to do is in
// the store, under Key: a task that is no longer wanted there does nothing.
type Task struct {
	Repository event.Repository `json:"repository"`
	Pull       int              `json:"pull,omitempty"`
	Entry      *event.Entry     `json:"entry,omitempty"`
	Key        string           `json:"key"`
	Delivery   string           `json:"delivery"`
}

// Try says how a job has fared so far.
type Try struct {
	// Failures counts earlier tries that returned an error, and Crashes those whose process died.
	Failures, Crashes int
	Age               time.Duration
}

// Handler does the work. A job is repeated until it returns nil or Drop.
type Handler interface {
	Handle(context.Context, event.Event, Try) error
	Work(context.Context, Task, Try) error
}

// Later puts a job back without counting a failure, and frees its worker.
func Later(wait time.Duration) error { return river.JobSnooze(wait) }

// Drop ends a job for good.
func Drop(cause error) error { return river.JobCancel(cause) }

// Options configure a Queue.
type Options struct {
	Store  *store.Store
	Logger zerolog.Logger
	// Workers is how many audits run at once, and how many loops, besides those on spare workers.
	Workers int
	// LeaseTerm is how long a process may be silent before its jobs go to another.
	LeaseTerm time.Duration
}

// Queue stores jobs and, while Work runs, does them.
type Queue struct {
	options Options
	client  *river.Client[*sql.Tx]
	handler Handler
	intake  intake
	inHand  hand
}

type eventJob struct{ event.Event }

func (eventJob) Kind() string { return "event" }

type taskJob struct{ Task }

func (taskJob) Kind() string { return "task" }

// New returns a queue that takes jobs.
func New(options Options) (*Queue, error) {
	q := &Queue{options: options}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[eventJob]) error {
		defer q.inHand.take(job.JobRow)()
		return handBack(ctx, q.handler.Handle(ctx, job.Args.Event, tryOf(job.JobRow)))
	}))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[taskJob]) error {
		defer q.inHand.take(job.JobRow)()
		if err := q.rejoin(ctx, job.JobRow); err != nil {
			return handBack(ctx, err)
		}
		return handBack(ctx, q.handler.Work(ctx, job.Args.Task, tryOf(job.JobRow)))
	}))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[burstJob]) error {
		defer q.inHand.take(job.JobRow)()
		return handBack(ctx, q.spread(ctx, job.Args.Events))
	}))
	queues := map[string]river.QueueConfig{string(Commands): {MaxWorkers: commandWorkers}}
	for _, lane := range runLanes {
		queues[string(lane)], queues[lane.spare()] = river.QueueConfig{MaxWorkers: options.Workers}, river.QueueConfig{MaxWorkers: 1}
	}
	var err error
	q.client, err = river.NewClient(options.Store.QueueDriver(), &river.Config{
		ID:                rand.Text(),
		Workers:           workers,
		Queues:            queues,
		FetchCooldown:     5 * time.Millisecond,
		FetchPollInterval: 500 * time.Millisecond,
		// A run has a time budget of its own, and rescue finds a dead worker's jobs.
		JobTimeout:           -1,
		RescueStuckJobsAfter: 48 * time.Hour,
		MaxAttempts:          maxTries,
		RetryPolicy:          backoff{},
		Logger:               slog.New(zerolog.NewSlogHandler(options.Logger.Level(max(zerolog.WarnLevel, options.Logger.GetLevel())))),
	})
	if err != nil {
		return nil, fmt.Errorf("set up the job queue: %w", err)
	}
	return q, nil
}

func tryOf(job *rivertype.JobRow) Try {
	return Try{Failures: len(job.Errors), Crashes: max(job.Attempt-1-len(job.Errors), 0), Age: time.Since(job.CreatedAt)}
}

// handBack makes a job that a shutdown cut short available to the next worker at once.
func handBack(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return Later(0)
	}
	return err
}

type backoff struct{}

func (backoff) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(min(time.Second/2<<min(len(job.Errors), 10), maxBackoff))
}

// Add stores a task. The more jobs its installation already has in the lane,
// the lower its priority, so that a busy one can't starve the others.
func (q *Queue) Add(ctx context.Context, lane Lane, task Task) error {
	const lowestPriority = 4
	tag := "installation-" + strconv.FormatInt(task.Repository.Installation, 10)
	waiting, err := q.client.JobList(ctx, river.NewJobListParams().Queues(string(lane)).TagsAll(tag).
		States(rivertype.JobStateAvailable, rivertype.JobStateRunning).First(lowestPriority*q.options.Workers))
	if err == nil {
		_, err = q.client.Insert(ctx, taskJob{task}, &river.InsertOpts{
			Queue: string(lane), Tags: []string{tag}, Priority: min(1+len(waiting.Jobs)/q.options.Workers, lowestPriority),
		})
	}
	if err != nil {
		return fmt.Errorf("queue a job: %w", err)
	}
	return nil
}

// Age returns how long the oldest job that is due has waited in a lane.
func (q *Queue) Age(ctx context.Context, lane Lane) (time.Duration, error) {
	oldest, err := q.client.JobList(ctx, river.NewJobListParams().Queues(string(lane), lane.spare()).States(rivertype.JobStateAvailable).
		OrderBy(river.JobListOrderByScheduledAt, river.SortOrderAsc).First(1))
	if err != nil || len(oldest.Jobs) == 0 {
		return 0, err
	}
	return max(time.Since(oldest.Jobs[0].ScheduledAt), 0), nil
}

// Unfinished counts the jobs in a lane that wait or run, up to 10,000.
func (q *Queue) Unfinished(ctx context.Context, lane Lane) (int, error) {
	list, err := q.client.JobList(ctx, river.NewJobListParams().Queues(string(lane), lane.spare()).First(10_000).
		States(rivertype.JobStateAvailable, rivertype.JobStateRunning, rivertype.JobStateRetryable, rivertype.JobStateScheduled))
	if err != nil {
		return 0, err
	}
	return len(list.Jobs), nil
}
