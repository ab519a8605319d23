package app

import (
	"context"
	"errors"
	"time"

	"doubt/app/internal/hub"
	"doubt/app/internal/worker"
)

const (
	upkeepEvery = 5 * time.Minute
	// redeliveryWindow is how long GitHub keeps a delivery.
	redeliveryWindow = 3 * 24 * time.Hour
	// listingLag allows for deliveries that are listed late, and for clocks that differ.
	listingLag = 5 * time.Minute
)

// keepAsking asks for missed webhooks at once, and then now and then. It tries sooner after a failure.
func (s *Server) keepAsking(ctx context.Context, app *hub.App) {
	since, retry := time.Now().Add(-redeliveryWindow), time.Second
	for wait := time.Duration(0); pause(ctx, wait); {
		began := time.Now()
		if err := s.askAgain(ctx, app, since); err == nil {
			since, wait, retry = began.Add(-listingLag), s.options.upkeepEvery, time.Second
		} else if ctx.Err() == nil {
			limit, _ := errors.AsType[hub.RateLimited](err)
			wait, retry = max(retry, limit.Wait), min(2*retry, s.options.upkeepEvery)
			s.options.Logger.Warn().Err(err).Dur("wait", wait).Msg("could not ask for missed webhooks")
		}
	}
}

// keepTidy clears old things away, at once and then now and then.
func (s *Server) keepTidy(ctx context.Context, w *worker.Worker) {
	for wait := time.Duration(0); pause(ctx, wait); wait = s.options.upkeepEvery {
		// Room comes first: with none, SQLite hands out no job that could make some.
		if err := errors.Join(w.Disk.MakeRoom(), s.store.Prune(ctx), w.Tidy(ctx), w.Disk.Sweep()); err != nil && ctx.Err() == nil {
			s.options.Logger.Warn().Err(err).Msg("upkeep failed")
		}
	}
}

// keepEvolving looks for prompts that are due to evolve, at once and then every hour, if the operator wants that.
func (s *Server) keepEvolving(ctx context.Context, w *worker.Worker) {
	for wait := time.Duration(0); s.options.Settings.Evolve != "" && pause(ctx, wait); wait = time.Hour {
		if err := w.Evolve(ctx); err != nil && ctx.Err() == nil {
			s.options.Logger.Warn().Err(err).Msg("could not tell which prompts are due to evolve")
		}
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

// askAgain has GitHub repeat the deliveries that failed, which it never does unasked.
// If two processes ask for the same one, the second is dropped on arrival.
func (s *Server) askAgain(ctx context.Context, app *hub.App, since time.Time) error {
	missed, err := app.Missed(ctx, since)
	for _, m := range missed {
		if err := app.Redeliver(ctx, m); err != nil && !hub.Refused(err) {
			return err
		}
		s.options.Logger.Info().Str("delivery", m.GUID).Msg("asked for a missed webhook")
	}
	return err
}
