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

	mirrorIdle     = 30 * 24 * time.Hour
	maxMirrorBytes = 20 << 30
)

// keepUp asks for missed webhooks and clears old things away, at once and then now and then.
func (s *Server) keepUp(ctx context.Context, w *worker.Worker) {
	since := time.Now().Add(-redeliveryWindow)
	for {
		began := time.Now()
		err := s.askAgain(ctx, w.App, since)
		if err == nil {
			since = began.Add(-upkeepEvery) // deliveries are listed late, and clocks differ
		}
		if err = errors.Join(err, s.store.Prune(ctx), w.Tidy(ctx), w.Mirrors.Sweep(mirrorIdle, maxMirrorBytes)); err != nil && ctx.Err() == nil {
			s.options.Logger.Warn().Err(err).Msg("upkeep failed")
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(upkeepEvery):
		}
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
