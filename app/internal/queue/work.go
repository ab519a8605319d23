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
	for ctx.Err() == nil {
		if alive.Err() != nil {
			release()
			if again, releaseAgain, err := q.options.Store.Hold(steady, presence(q.client.ID()), q.options.LeaseTerm); err == nil {
				alive, release = again, releaseAgain
			}
		}
		if err := q.rescue(ctx); err != nil && ctx.Err() == nil {
			q.options.Logger.Warn().Err(err).Msg("could not look for the jobs of dead workers")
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

// rescue puts back the jobs of processes that have died.
func (q *Queue) rescue(ctx context.Context) error {
	running, err := q.client.JobList(ctx, river.NewJobListParams().States(rivertype.JobStateRunning).First(10_000))
	if err != nil {
		return err
	}
	living := map[string]bool{q.client.ID(): true}
	for _, job := range running.Jobs {
		if len(job.AttemptedBy) == 0 {
			continue
		}
		worker := job.AttemptedBy[len(job.AttemptedBy)-1]
		if _, known := living[worker]; !known {
			if living[worker], err = q.options.Store.Held(ctx, presence(worker)); err != nil {
				return err
			}
		}
		if living[worker] {
			continue
		}
		rescued, err := q.options.Store.Requeue(ctx, job.ID, job.Attempt)
		if err != nil {
			return err
		}
		if rescued {
			q.options.Logger.Warn().Int64("job", job.ID).Str("lane", job.Queue).Msg("took back a job from a worker that died")
		}
	}
	return nil
}
