package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"doubt/internal/git"
	"doubt/internal/learn"
	"doubt/internal/record"
	"doubt/internal/store"
)

const (
	// A run's step is stored at most once a beat. With no news for activityTerm, the run counts as interrupted.
	activityBeat = time.Second
	activityTerm = 30 * time.Second
	// loopsToTrace is how many of a change's newest runs may hold a fix that the author has since taken.
	loopsToTrace = 20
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

// lessons returns what pick takes from the lessons of the job's repository. They
// are hints, so a run goes on without them, and says so.
func (p *Pipeline) lessons(ctx context.Context, job Job, pick func(learn.Lessons) []string) []string {
	lessons, err := learn.Load(ctx, p.Store, job.Origin.Repository)
	if err != nil {
		job.Progress.Say(fmt.Sprintf("going on without lessons: %v", err))
		return nil
	}
	return pick(lessons)
}

func (p *Pipeline) auditorLessons(ctx context.Context, job Job, b bench) []string {
	if len(p.auditors) == 0 {
		return nil
	}
	return p.lessons(ctx, job, func(all learn.Lessons) []string { return all.ForAuditor(job.Origin.Change, git.Paths(b.Changes())) })
}

func (p *Pipeline) builderLessons(ctx context.Context, job Job, task learn.Task) []string {
	if task.Mode == "" {
		changes, _ := job.Repo.Diff(ctx, job.Base, job.Head) // the loop reports a failure
		task.Files = git.Paths(changes)
	}
	return p.lessons(ctx, job, func(all learn.Lessons) []string { return all.ForBuilder(task) })
}

// RecordApplied notes that a loop's fixes have reached the author's branch.
func (p *Pipeline) RecordApplied(ctx context.Context, run record.Run) error {
	var err error
	for _, fix := range run.Loop.Fixes {
		err = errors.Join(err, p.Store.Decide(ctx, store.Decision{Origin: run.Origin, Finding: fix.Finding, Act: store.Applied}))
	}
	return err
}

// traceFixes records the earlier loops whose result the job's change now holds.
// It goes by trees, which a merge, a squash and a batch of suggestions all keep.
func (p *Pipeline) traceFixes(ctx context.Context, job Job) error {
	runs, err := p.Store.ChangeOutlines(ctx, job.Origin, loopsToTrace)
	runs = slices.DeleteFunc(runs, func(run record.Run) bool {
		return run.Loop == nil || len(run.Loop.Commits) == 0 || len(run.Loop.Fixes) == 0 || run.Head == string(job.Head)
	})
	if len(runs) == 0 {
		return err
	}
	out, err := job.Repo.Run(ctx, git.Call{}, "log", "--no-show-signature", "--format=%T", string(job.Base)+".."+string(job.Head), "--")
	trees := strings.Fields(string(out))
	for _, run := range runs {
		// Newest first. A result that is there only before the loop's own start is an old state that it went back to.
		result, start := slices.Index(trees, run.Loop.Commits[len(run.Loop.Commits)-1].Tree), slices.Index(trees, run.Tree)
		if result >= 0 && (start < 0 || result < start) {
			err = errors.Join(err, p.RecordApplied(ctx, run))
		}
	}
	return err
}
