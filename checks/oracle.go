package checks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"doubt/checks/internal/oracle"
	"doubt/internal/record"
	"doubt/internal/run/flaky"
	"doubt/internal/run/git"
)

// HasOracle reports whether there are tests to run. Call Prepare first.
func (r *Runner) HasOracle() bool { return len(r.oracles) > 0 }

// Test returns the oracle's results on a tree: all of them, or at least those
// named. A tree that was tested before is not run again.
func (r *Runner) Test(ctx context.Context, tree git.Hash, only ...record.TestID) (record.TestRun, error) {
	// The set-up settles which commands run, and so comes before the cache is asked.
	if err := r.Prepare(ctx); err != nil {
		return record.TestRun{Tree: string(tree)}, err
	}
	if whole, ok := r.cache.tests.peek(r.testKey(tree, nil)); ok {
		return oracle.AnswerExitStatus(r.cache.names.Apply(whole), only), nil
	}
	only = r.selection(only)
	run, err := r.cache.tests.get(r.testKey(tree, only), func() (record.TestRun, error) {
		return r.runOracle(ctx, tree, oracle.Request{Only: only}, r.workspaces.Open)
	})
	return r.cache.names.Apply(run), err
}

// Retest runs tests again, whatever is known of the tree.
func (r *Runner) Retest(ctx context.Context, tree git.Hash, only ...record.TestID) (record.TestRun, error) {
	return retestWithin(r, 0)(ctx, tree, only...)
}

// retestWithin is Retest with a shorter limit than the oracle's own, unless that is zero.
func retestWithin(r *Runner, limit time.Duration) flaky.Rerun {
	return func(ctx context.Context, tree git.Hash, only ...record.TestID) (record.TestRun, error) {
		run, err := r.runOracle(ctx, tree, oracle.Request{Only: r.selection(only), Timeout: limit}, r.workspaces.Open)
		names := &r.cache.names
		if first, ok := r.cache.tests.peek(r.testKey(tree, nil)); ok {
			names.Learn(names.Apply(first), names.Apply(run))
		}
		return names.Apply(run), err
	}
}

// FinalRun runs every test in a fresh checkout of tree.
func (r *Runner) FinalRun(ctx context.Context, tree git.Hash) (record.TestRun, error) {
	run, err := r.runOracle(ctx, tree, oracle.Request{}, r.workspaces.Fresh)
	return r.cache.names.Apply(run), err
}

// selection returns nil, for all tests, if one of the chosen tests fails only among the others.
func (r *Runner) selection(only []record.TestID) []record.TestID {
	for _, id := range only {
		if _, ok := r.cache.orderDependent.Load(id); ok {
			return nil
		}
	}
	return only
}

func (r *Runner) testKey(tree git.Hash, only []record.TestID) string {
	var commands []string
	for _, o := range r.oracles {
		commands = append(commands, o.Name, o.Run)
	}
	selection := sha256.New() // a key is kept, and may name 50,000 tests
	for _, id := range only {
		fmt.Fprintf(selection, "%q %q %q", id.Oracle, id.Suite, id.Name)
	}
	return fmt.Sprintf("%s %q %x", tree, commands, selection.Sum(nil))
}

func (r *Runner) runOracle(ctx context.Context, tree git.Hash, request oracle.Request, open opener) (record.TestRun, error) {
	state, err := r.state(ctx, tree)
	if err != nil || !r.HasOracle() {
		return record.TestRun{Tree: string(tree)}, err
	}
	// Commands that select tests by changed file must choose, on every tree, at least what they chose on the head.
	changes := r.change.changes
	if tree != r.change.headTree && tree != r.change.baseTree {
		since, err := r.change.repo.Diff(ctx, r.change.headTree, tree)
		if err != nil {
			return record.TestRun{}, err
		}
		changes = slices.Concat(changes, since)
	}
	w, err := open(ctx, state)
	if err != nil {
		return record.TestRun{}, err
	}
	defer w.Close()
	request.Base, request.Changed = r.change.base, touchedPaths(changes)
	run, err := oracle.Run(ctx, w, r.oracles, request)
	run.Tree = string(tree)
	return run, err
}

// FileOf returns the file of tree that holds a test, or "" where that is not known.
func (r *Runner) FileOf(tree *git.Tree, id record.TestID) string {
	return oracle.FileOf(tree, r.oracles, id)
}

func (r *Runner) oracleNamed(name string) oracle.Oracle {
	i := slices.IndexFunc(r.oracles, func(o oracle.Oracle) bool { return o.Name == name })
	return r.oracles[max(0, i)]
}

// DropDeadOracles leaves out the oracles that pass nothing on either side, and can so prove nothing.
func (r *Runner) DropDeadOracles(dead []record.TestResult) {
	r.oracles = slices.DeleteFunc(slices.Clone(r.oracles), func(o oracle.Oracle) bool { return slices.ContainsFunc(dead, inOracle(o.Name)) })
}
