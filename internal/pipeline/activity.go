package pipeline

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"doubt/internal/record"
	"doubt/internal/store"
)

const (
	// A run's step is stored at most once a beat. With no news for activityTerm, the run counts as interrupted.
	activityBeat = time.Second
	activityTerm = 30 * time.Second
)

// announce shows the run as under way, with the job's steps, until end is called.
// It only feeds the pages, so a failure to store it does not stop the run.
func (p *Pipeline) announce(ctx context.Context, job *Job, run record.Run) (end func()) {
	ctx = context.WithoutCancel(ctx)
	var step atomic.Pointer[string]
	step.Store(new("starting"))
	say := job.Progress
	job.Progress = func(now string) {
		step.Store(&now)
		say.Say(now)
	}
	activity := store.Activity{Run: run.ID, Kind: run.Kind, Origin: run.Origin, Head: run.Head, Started: run.Started}
	var stored time.Time
	beat := func() {
		if now := *step.Load(); now != activity.Step || time.Since(stored) > activityTerm/3 {
			activity.Step, stored = now, time.Now()
			_ = p.Store.Announce(ctx, activity, activityTerm)
		}
	}
	if p.Local {
		_ = p.Store.SaveRepository(ctx, store.Repository{Key: run.Origin.Repository, Name: run.Origin.Repository})
	}
	beat()
	ended := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for tick := time.Tick(activityBeat); ; {
			select {
			case <-ended:
				return
			case <-tick:
				beat()
			}
		}
	})
	return func() {
		close(ended)
		beating.Wait()
		_ = p.Store.EndActivity(ctx, run.ID)
		if p.Local && p.Settings.KeepOutput > 0 { // a server has its upkeep
			_ = p.Store.ExpireLocal(ctx, p.Settings.KeepOutput)
		}
	}
}

// begin stores a loop's run before its first iteration, which may be minutes away.
func (p *Pipeline) begin(ctx context.Context, run record.Run) {
	var blank record.Loop
	if run.Loop != nil {
		blank.Mode, blank.Goal = run.Loop.Mode, run.Loop.Goal
	}
	run.Loop = &blank
	_ = p.Store.SaveRun(ctx, run) // a store that stays down fails the last save, which is reported
}
