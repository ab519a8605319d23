package pipeline

import (
	"context"

	"doubt/checks"
	"doubt/internal/learn"
	"doubt/internal/record"
	"doubt/remediation"
)

// Mode asks for a validation loop.
type Mode = remediation.Mode

// Loop runs a validation loop on the job's head, and stores the run, which has
// no findings. Of req it takes the builder, AllowTestEdits, Resume and
// OnIteration. An unknown mode is an error.
func (p *Pipeline) Loop(ctx context.Context, job Job, mode Mode, req FixRequest) (record.Run, error) {
	if err := remediation.CheckMode(mode.Name, job.Config); err != nil {
		return record.Run{}, err
	}
	run := stamp(record.Run{Loop: &record.Loop{Mode: mode.Name, Goal: mode.Goal}}, record.KindLoop, job)
	return p.loop(ctx, job, run, req,
		func(options *checks.Options) { options.Everything = true },
		func(options remediation.Options) record.Loop {
			options.Lessons = p.builderLessons(ctx, job, learn.Task{Mode: mode.Name})
			return remediation.Validate(ctx, options, mode)
		})
}
