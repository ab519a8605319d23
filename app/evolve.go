package app

import (
	"context"
	"time"

	"doubt/app/internal/worker"
)

const evolutionCheck = time.Hour

// keepEvolving looks for prompts that are due to evolve, at once and then every hour, if the operator wants that.
func (s *Server) keepEvolving(ctx context.Context, w *worker.Worker) {
	for s.options.Settings.Evolve != "" && ctx.Err() == nil {
		if err := w.Evolve(ctx); err != nil && ctx.Err() == nil {
			s.options.Logger.Warn().Err(err).Msg("could not tell which prompts are due to evolve")
		}
		select {
		case <-ctx.Done():
		case <-time.After(evolutionCheck):
		}
	}
}
