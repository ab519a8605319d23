// Package worker does what webhooks ask for.
//
// Handle decides, quickly, what a pull request needs, and writes that into its
// state as the one piece of work that is wanted. Work does it, and stops as
// soon as the state wants something else. Either may be cut off at any point
// and repeated on another machine, so each write to GitHub is recorded first,
// and looked for before it is made again.
package worker

import (
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"doubt/app/internal/disk"
	"doubt/app/internal/hub"
	"doubt/app/internal/metrics"
	"doubt/app/internal/mirror"
	"doubt/app/internal/queue"
	"doubt/internal/pipeline"
	"doubt/internal/store"
)

const (
	// Work that keeps failing says so on the pull request. An event often can't, and is cheap to repeat.
	workTries  = 3
	eventTries = 15
	// maxCrashes ends work that takes its process down.
	maxCrashes = 5
	// maxOutage is how long a job waits for GitHub, the database or a suspended installation.
	maxOutage = 24 * time.Hour
	// maxDiskWait is how long a job waits for room, or for a machine that has some.
	maxDiskWait = 15 * time.Minute
	// busyPause is how long a job steps aside for another on its pull request.
	busyPause = 250 * time.Millisecond
)

// Worker is the queue's handler. It is safe for concurrent use.
type Worker struct {
	App      *hub.App
	Store    *store.Store
	Queue    *queue.Queue
	Pipeline *pipeline.Pipeline
	Mirrors  mirror.Cache
	Disk     disk.Keeper
	Metrics  *metrics.Metrics
	Logger   zerolog.Logger
	// LeaseTerm is how long a dead process can hold up a pull request.
	LeaseTerm time.Duration
}

// postponement says how long to wait out an error that is no fault of the job.
func postponement(err error, try queue.Try) (time.Duration, bool) {
	if limit, ok := errors.AsType[hub.RateLimited](err); ok {
		return limit.Wait, true
	}
	switch {
	case errors.Is(err, store.ErrHeld), errors.Is(err, store.ErrStale), errors.Is(err, store.ErrLeaseLost):
		return busyPause, true
	case errors.Is(err, hub.ErrNotInstalled), try.Age > maxOutage:
		return 0, false
	case errors.Is(err, hub.ErrSuspended), hub.Unavailable(err), errors.Is(err, mirror.ErrUnreachable), store.Unavailable(err),
		errors.Is(err, disk.ErrFull) && try.Age < maxDiskWait:
		return min(max(try.Age/4, busyPause), 5*time.Minute), true
	case errors.Is(err, errLagging):
		return time.Second, true
	}
	return 0, false
}

// settle turns a job's error into the queue's next step. When no more tries
// are worth making, giveUp says so on the pull request.
func settle(ctx context.Context, err error, try queue.Try, tries int, giveUp func(cause error) error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	log := zerolog.Ctx(ctx)
	if wait, ok := postponement(err, try); ok {
		if !errors.Is(err, store.ErrHeld) {
			log.Info().Err(err).Dur("wait", wait).Msg("will try again")
		}
		return queue.Later(wait)
	}
	if try.Failures+1 < tries && !errors.Is(err, hub.ErrNotInstalled) && !errors.Is(err, errCrashes) {
		log.Warn().Err(err).Msg("a job failed, and will be tried again")
		return err
	}
	log.Error().Err(err).Msg("gave up on a job")
	switch failed := giveUp(err); {
	case failed == nil, hub.Refused(failed), errors.Is(failed, hub.ErrNotInstalled), try.Age > maxOutage:
		return queue.Drop(err)
	default:
		return failed
	}
}
