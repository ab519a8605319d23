package checks

import (
	"fmt"
	"slices"
	"strings"

	"doubt/checks/internal/oracle"
	"doubt/internal/record"
	"doubt/internal/text"
)

// maxSearchedBytes bounds the search of edited test files for the tests that have no result.
const maxSearchedBytes = 1 << 30

// baseline is the base's test run, which a tree's failures are compared with.
type baseline struct {
	run record.TestRun
	// removed reports whether the change took a test out, and testsEdited whether it touches tests at all.
	removed     func(record.TestID) bool
	testsEdited bool
	// maxLookups, where set, bounds the calls of removed.
	maxLookups int
	// stopsEarly names the oracles in which one failure may keep other tests from running.
	stopsEarly map[string]bool
}

// brokeDown reports whether a failure is of a build, a suite or the command, and not of a test that ran.
func brokeDown(r record.TestResult) bool {
	return r.Status == record.Fail && (r.Fault != "" || !oracle.NamesTest(r.ID))
}

// blocks reports whether a failure can be why a test has no result.
func blocks(failure record.TestResult, id record.TestID) bool {
	scope := record.TestID{Oracle: failure.ID.Oracle, Suite: failure.ID.Suite}
	return brokeDown(failure) && scope.Covers(id)
}

// blockers returns a function that finds a failure which blocks a test, in constant time. It is the first that does, or -1.
func blockers(failures []record.TestResult) func(record.TestID) int {
	first := map[record.TestID]int{}
	for i, failure := range slices.Backward(failures) {
		if brokeDown(failure) {
			first[failure.ID.WholeSuite()] = i
		}
	}
	return func(id record.TestID) int {
		found := -1
		for _, scope := range []record.TestID{id.WholeSuite(), {Oracle: id.Oracle}} {
			if i, ok := first[scope]; ok && (found < 0 || i < found) {
				found = i
			}
		}
		return found
	}
}

// sort files each steady failure of t.Run as dead, blamed, shared or broken.
func (b baseline) sort(t *Triage, failures []record.TestResult) {
	alive, aliveOnBase, onBase := passingOracles(t.Run), passingOracles(b.run), b.run.ByID()
	var old []record.TestResult
	for _, failure := range failures {
		name, before := failure.ID.Oracle, onBase[failure.ID]
		switch {
		case !alive[name] && !aliveOnBase[name]:
			if !slices.ContainsFunc(t.Dead, inOracle(name)) {
				t.Dead = append(t.Dead, failure)
			}
		case before.Status == record.Fail && (!brokeDown(failure) || before.Fault == failure.Fault):
			old = append(old, failure)
		default:
			t.Blamed = append(t.Blamed, failure)
		}
	}
	b.blameLost(t, old)
	for _, failure := range old {
		b.excuse(t, failure)
	}
}

func inOracle(name string) func(record.TestResult) bool {
	return func(r record.TestResult) bool { return r.ID.Oracle == name }
}

// excuse records a failure that the base has too, and notes which tests it may have kept from running.
func (b baseline) excuse(t *Triage, failure record.TestResult) {
	id := failure.ID
	switch {
	case !brokeDown(failure):
		t.Shared = append(t.Shared, id)
		if b.stopsEarly[id.Oracle] {
			if !slices.ContainsFunc(t.Broken, func(other record.TestID) bool { return other.Oracle == id.Oracle }) {
				t.gap("%s fails on the base too, and the test command stops at a failure, so later tests may not have run", id)
			}
			t.Broken = append(t.Broken, id)
		}
	case failure.Fault == record.FaultBuild && id.Suite != "":
		// None of it runs on either side, as if it were skipped, and it keeps no other suite from running.
		t.Shared = append(t.Shared, id)
		t.gap("%s does not build or load on the base either, so its tests did not run (%s)", id, firstError(failure.Output))
	case t.Run.ExitCodes[id.Oracle] != 0 && b.run.ExitCodes[id.Oracle] == 0 && !explainsExit(t, id.Oracle):
		// The results can't tell the two sides apart, but the command itself does.
		failure.Fault = ""
		failure.Output = fmt.Sprintf("The command exits with status %d, and with 0 on the base.\n\n%s", t.Run.ExitCodes[id.Oracle], failure.Output)
		t.Blamed = append(t.Blamed, failure)
	default:
		t.Broken = append(t.Broken, id)
		cause, _, _ := strings.Cut(strings.TrimSpace(failure.Output), "\n")
		t.gap("%s breaks down on the base too, so only the tests that it reported were compared (%s)", id, text.Line(cause, 300))
	}
}

// explainsExit reports whether something besides a fault is known to have failed an oracle's command.
func explainsExit(t *Triage, name string) bool {
	return slices.ContainsFunc(t.Blamed, inOracle(name)) ||
		slices.ContainsFunc(t.Run.Results, func(r record.TestResult) bool { return r.Status == record.Fail && r.ID.Oracle == name && !brokeDown(r) })
}

// blameLost blames the tests that pass on the base and now have no result. The exit
// status can't show them, since the old failures fail the command anyway.
func (b baseline) blameLost(t *Triage, old []record.TestResult) {
	var unsure []record.TestID
	blamed, lost := t.Blamed, b.lost(t.Run)
	// How far a slow run gets varies, so only a large shortfall is the change's doing.
	farShort := 4*len(lost) >= b.run.Count(record.Pass)
	oldBlocker, blamedBlocker, hasOld, lookups := blockers(old), blockers(blamed), record.Enclosing(record.IDs(old)), 0
	for _, id := range lost {
		if !hasOld[record.TestID{Oracle: id.Oracle}] || blamedBlocker(id) >= 0 {
			continue
		}
		lookups++
		i, mayBeRemoved := oldBlocker(id), b.maxLookups > 0 && lookups > b.maxLookups
		if !mayBeRemoved && b.removed(id) {
			continue
		}
		if mayBeRemoved || i < 0 && b.testsEdited || i >= 0 && old[i].Fault == record.FaultTimeout && !farShort {
			unsure = append(unsure, id)
			continue
		}
		result := record.TestResult{ID: id, Status: record.Fail, Fault: record.FaultUnfinished, Output: "The run gave no result for it."}
		if i >= 0 {
			result.Output, result.Places = old[i].Output, old[i].Places
		}
		t.Blamed = append(t.Blamed, result)
	}
	if len(unsure) > 0 {
		t.gap("%s passed on the base, and gave no result with this change", record.ListTests(unsure))
	}
}

// lost returns the tests that pass on the base and have no result in run. Where a suite has as
// many results as before, they only changed their names.
func (b baseline) lost(run record.TestRun) []record.TestID {
	short := map[record.TestID]int{}
	count := func(results []record.TestResult, step int) {
		for _, r := range results {
			if r.ID.Name != "" {
				short[record.TestID{Oracle: r.ID.Oracle, Suite: r.ID.Suite}] += step
			}
		}
	}
	count(b.run.Results, 1)
	count(run.Results, -1)
	now, blocker := run.Statuses(), blockers(run.Results)
	return slices.DeleteFunc(record.IDs(b.run.With(record.Pass)), func(id record.TestID) bool {
		if now[id] != "" {
			return true
		}
		// New tests can keep the count equal even though the run ended early.
		addedBeforeFault := b.testsEdited && blocker(id) >= 0
		return short[record.TestID{Oracle: id.Oracle, Suite: id.Suite}] <= 0 && !addedBeforeFault
	})
}

func (t *Triage) gap(format string, args ...any) {
	t.gaps = append(t.gaps, fmt.Sprintf(format, args...))
}
