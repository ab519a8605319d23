package checks

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"doubt/internal/record"
	"doubt/internal/run/flaky"
	"doubt/internal/run/git"
)

// Judge compares the test results of two trees, and decides which failures a change caused.
// It gets results from the runner, and opens no workspace.
type Judge struct {
	change   *Change
	runner   *Runner
	cache    *memo[Triage]
	progress record.Progress
}

// Triage sorts the failures of a whole run by whose fault they are.
type Triage struct {
	Run record.TestRun
	// Blamed fail steadily here, and pass or are absent on the base.
	Blamed []record.TestResult
	// Shared fail on the base too, and Flaky passed when they were run again.
	Shared, Flaky []record.TestID
	// Broken fail on the base too, in a way that may keep other tests from running. No fix is proved while one of them fails.
	Broken []record.TestID
	// Dead holds a failure for each oracle that passes nothing on either side.
	Dead []record.TestResult

	// base holds at least the base's results for the failures, and gaps says what could not be compared.
	base record.TestRun
	gaps []string
}

// Triage tests a tree, and compares its failures with the base. A green tree costs one run.
func (j Judge) Triage(ctx context.Context, tree git.Hash) (Triage, error) {
	return j.cache.get(j.runner.testKey(tree, nil), func() (Triage, error) {
		run, err := j.runner.Test(ctx, tree)
		t := Triage{Run: run}
		failures := run.With(record.Fail)
		if err != nil || len(failures) == 0 {
			return t, err
		}
		j.progress.Say("running the failures again, and on the base")
		if failures, err = j.steadyFailures(ctx, &t); err != nil || len(failures) == 0 {
			return t, err
		}
		if err := j.compareWithBase(ctx, &t, failures); err != nil {
			return t, err
		}
		// Blame starts a loop, so it takes a third failure in a row.
		var flipped []record.TestID
		t.Blamed, flipped, err = j.confirm(ctx, t.Run, t.Blamed, j.runner.Retest)
		t.Flaky = append(t.Flaky, flipped...)
		return t, err
	})
}

// steadyFailures runs the failures of t.Run again, and returns those that are not flaky. It may put a better run in its place.
func (j Judge) steadyFailures(ctx context.Context, t *Triage) (failures []record.TestResult, err error) {
	run := t.Run
	if failures, t.Flaky, err = j.confirm(ctx, run, run.With(record.Fail), j.runner.Retest); err != nil {
		return nil, err
	}
	if renamed := j.runner.cache.names.Apply(run); !slices.Equal(record.IDs(renamed.Results), record.IDs(run.Results)) {
		// The second run showed which names differ each time, so only now can the failures be followed.
		run, t.Run = renamed, renamed
		if failures, t.Flaky, err = j.confirm(ctx, run, run.With(record.Fail), j.runner.Retest); err != nil {
			return nil, err
		}
	}
	isFlaky := record.SetOf(t.Flaky)
	if slices.ContainsFunc(run.Results, func(r record.TestResult) bool { return brokeDown(r) && isFlaky[r.ID] }) {
		// The first run broke down by chance, and says nothing of the tests that it did not reach.
		if run, err = j.runner.Retest(ctx, git.Hash(run.Tree)); err != nil {
			return nil, err
		}
		t.Run, failures = run, nil
		for _, failure := range run.With(record.Fail) {
			if !isFlaky[failure.ID] {
				failures = append(failures, failure)
			} else if brokeDown(failure) {
				t.gap("%s breaks down in some runs, so not all of its tests may have run", failure.ID)
			}
		}
	}
	return failures, nil
}

func (j Judge) compareWithBase(ctx context.Context, t *Triage, failures []record.TestResult) error {
	alive := passingOracles(t.Run)
	only := record.IDs(failures)
	if slices.ContainsFunc(failures, func(f record.TestResult) bool { return !alive[f.ID.Oracle] }) {
		only = nil // run everything, to learn whether anything passes on the base
	}
	var err error
	if t.base, err = j.runner.Test(ctx, j.change.baseTree, only...); err != nil {
		return err
	}
	edits, err := readTestEdits(ctx, j.change.repo, j.change.changes)
	if err != nil {
		return err
	}
	b := baseline{run: t.base, testsEdited: len(edits) > 0, stopsEarly: map[string]bool{}, removed: func(id record.TestID) bool {
		return slices.ContainsFunc(edits, func(e testEdit) bool { return ctx.Err() == nil && e.removes(id) })
	}}
	if size := lo.SumBy(edits, func(e testEdit) int { return len(e.before) }); size > 0 {
		b.maxLookups = max(1, maxSearchedBytes/size)
	}
	for _, o := range j.runner.oracles {
		b.stopsEarly[o.Name] = o.StopsAtFailure(j.change.headFiles)
	}
	b.sort(t, failures)
	return context.Cause(ctx)
}

func passingOracles(run record.TestRun) map[string]bool {
	names := map[string]bool{}
	for _, result := range run.Results {
		if result.Status == record.Pass {
			names[result.ID.Oracle] = true
		}
	}
	return names
}

// confirm runs the failures of a whole run again, and separates the steady ones from the flaky.
// A test that fails only among the others is steady, and is never run alone again.
func (j Judge) confirm(ctx context.Context, run record.TestRun, failures []record.TestResult, rerun flaky.Rerun) (steady []record.TestResult, flipped []record.TestID, err error) {
	built := slices.DeleteFunc(slices.Clone(failures), func(f record.TestResult) bool { return f.Fault == record.FaultBuild })
	flipped, orderDependent, err := flaky.Find(ctx, run, record.IDs(built), flaky.Reruns{InARow: 1, WholeTries: 2}, rerun)
	if err != nil {
		return nil, nil, err
	}
	for _, id := range orderDependent {
		j.runner.cache.orderDependent.Store(id, true)
	}
	isFlaky := record.SetOf(flipped)
	return slices.DeleteFunc(slices.Clone(failures), func(f record.TestResult) bool { return isFlaky[f.ID] }), flipped, nil
}
