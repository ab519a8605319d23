package checks

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"doubt/checks/internal/mutation"
	"doubt/checks/internal/oracle"
	"doubt/checks/internal/source"
	"doubt/internal/record"
	"doubt/internal/run/workspace"
)

// maxWorkers bounds the copies of a checkout, and the memory of suites that run at once.
const maxWorkers = 8

// workersFor is how many workspaces a search gets. Each must be built, so past the second it needs two mutants to be worth that.
func workersFor(cores, mutants int, sideBySide bool) int {
	if !sideBySide {
		return 1
	}
	return max(1, min(cores, maxWorkers, mutants, max(2, mutants/2)))
}

// search runs a search in workspaces of the head, which stay open and warm from one mutant to the next.
func (r *Runner) search(ctx context.Context, search mutation.Search, workers int) (mutation.Result, error) {
	search.SetupMayBuild = slices.ContainsFunc(oracle.SetupSteps(r.change.headFiles, r.oracles), func(step workspace.Step) bool { return len(step.Inputs) == 0 })
	for range workersFor(cmp.Or(workers, runtime.GOMAXPROCS(0)), min(len(search.Mutants), search.Max), workspace.SideBySide(r.workspaces)) {
		w, err := r.open(ctx, r.change.headTree, r.workspaces.Open)
		if err != nil {
			return mutation.Result{}, err
		}
		defer w.Close()
		search.Testers = append(search.Testers, r.tester(w))
	}
	result, err := search.Run(ctx)
	if err == nil {
		_, err = r.cache.tests.get(r.testKey(r.change.headTree, nil), func() (record.TestRun, error) { return result.Head, nil })
	}
	return result, err
}

func (r *Runner) tester(w *Workspace) mutation.Tester {
	changed := touchedPaths(r.change.changes)
	return func(ctx context.Context, edit mutation.Edit, request oracle.Request) (record.TestRun, error) {
		if err := workspace.Replace(ctx, w, edit.Path, edit.Content, modifiedAt(edit.Path)); err != nil {
			return record.TestRun{}, err
		}
		request.Base, request.Changed = r.change.base, changed
		run, err := oracle.Run(ctx, w, r.oracles, request)
		run.Tree = string(r.change.headTree)
		return run, err
	}
}

var editsMade atomic.Int64

// modifiedAt is the time to give an edited file. Python keeps bytecode while the source's size and second
// are the same, so each edit gets a second of its own. Compilers compare exact times, and get the present.
func modifiedAt(name string) time.Time {
	if source.LanguageOf(name) != source.Python {
		return time.Time{}
	}
	return time.Now().Add(24*time.Hour + time.Duration(editsMade.Add(1))*time.Second)
}

// reaching returns the ids of the oracles that a change to the file calls for.
func (r *Runner) reaching(name string) []record.TestID {
	return lo.FilterMap(r.oracles, func(o oracle.Oracle, _ int) (record.TestID, bool) {
		return record.TestID{Oracle: o.Name}, o.Applies([]string{name})
	})
}
