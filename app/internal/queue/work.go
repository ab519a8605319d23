package queue

import (
	"context"
	"fmt"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// stopTimeout is how long jobs get to hand their work back. After it they are left to rescue.
const stopTimeout = 20 * time.Second

// Work does jobs until ctx ends, and then hands back those that are running.
func (q *Queue) Work(ctx context.Context, handler Handler) error {
	q.handler = handler
	// The process shows that it is alive by a lease, from before its first job until after its last.
	steady := context.WithoutCancel(ctx)
	alive, release, err := q.options.Store.Hold(steady, presence(q.client.ID()), q.options.LeaseTerm)
	if err != nil {
		return err
	}
	defer func() { release() }()
	if err := q.client.Start(steady); err != nil {
		return fmt.Errorf("start the job queue: %w", err)
	}
	var adrift map[attempt]bool
	for ctx.Err() == nil {
		if alive.Err() != nil {
			release()
			if again, releaseAgain, err := q.options.Store.Hold(steady, presence(q.client.ID()), q.options.LeaseTerm); err == nil {
				alive, release = again, releaseAgain
			}
		}
		if adrift, err = q.rescue(ctx, adrift); err != nil && ctx.Err() == nil {
			q.options.Logger.Warn().Err(err).Msg("could not look for the jobs of dead workers")
		}
		if err := q.lendSpares(ctx); err != nil && ctx.Err() == nil {
			q.options.Logger.Warn().Err(err).Msg("could not look for installations that are crowded out")
		}
		select {
		case <-ctx.Done():
		case <-time.After(q.options.LeaseTerm / 4):
		}
	}
	stopping, cancel := context.WithTimeout(steady, stopTimeout)
	defer cancel()
	if err := q.client.StopAndCancel(stopping); err != nil {
		return fmt.Errorf("stop the job queue: %w", err)
	}
	return nil
}

func presence(worker string) string { return "worker/" + worker }

// attempt is one try of a job. A job that is put back keeps its number, so the time tells tries apart.
type attempt struct{ job, began int64 }

func attemptOf(job *rivertype.JobRow) attempt {
	if job.AttemptedAt == nil {
		return attempt{job: job.ID}
	}
	return attempt{job.ID, job.AttemptedAt.UnixMilli()}
}

// rescue puts back the jobs of processes that have died. It does the same for a job of
// this process whose start or end was lost while the database was away. Such a job is
// adrift, as each is for a moment, so it is put back only if it also was the last time.
func (q *Queue) rescue(ctx context.Context, wasAdrift map[attempt]bool) (adrift map[attempt]bool, err error) {
	running, err := q.client.JobList(ctx, river.NewJobListParams().States(rivertype.JobStateRunning).First(10_000))
	if err != nil {
		return nil, err
	}
	adrift, living, inHand := map[attempt]bool{}, map[string]bool{}, q.inHand.all()
	for _, job := range running.Jobs {
		if len(job.AttemptedBy) == 0 {
			continue
		}
		worker := job.AttemptedBy[len(job.AttemptedBy)-1]
		tended, known := living[worker]
		if worker == q.client.ID() {
			_, tended = inHand[job.ID]
			adrift[attemptOf(job)] = !tended
			tended = tended || !wasAdrift[attemptOf(job)]
		} else if !known {
			if tended, err = q.options.Store.Held(ctx, presence(worker)); err != nil {
				return nil, err
			}
			living[worker] = tended
		}
		if tended {
			continue
		}
		rescued, err := q.options.Store.Requeue(ctx, job.ID, job.Attempt)
		if err != nil {
			return nil, err
		}
		if rescued {
			q.options.Logger.Warn().Int64("job", job.ID).Str("lane", job.Queue).Msg("took back a job that nobody was doing")
		}
	}
	return adrift, nil
}
