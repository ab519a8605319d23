package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"doubt/checks/internal/bisect"
	"doubt/checks/internal/oracle"
	"doubt/internal/git"
	"doubt/internal/record"
	"doubt/internal/text"
)

// Limits on narrowing one audit's failures. Past them, findings stand where the failure points.
const (
	maxNarrowingRuns = 120
	maxNarrowingTime = 15 * time.Minute
	// maxBlindSearches stops the search once that many failures had no guilty hunk.
	maxBlindSearches = 3
	maxOutput        = 16 << 10
)

// narrower reverts pieces of the change, and reruns the failing tests alone.
type narrower struct {
	lab      *Lab
	pieces   []bisect.Piece
	tests    []record.TestID
	runs     int
	deadline time.Time
	err      error
}

// regressions turns the blamed failures of the head into findings: one for all
// build failures, and one for each set of hunks that breaks tests.
func (l *Lab) regressions(ctx context.Context, t Triage) ([]record.Finding, error) {
	if len(t.Blamed) == 0 {
		return nil, nil
	}
	pieces, err := bisect.Pieces(ctx, l.Repo, l.changes)
	n := &narrower{lab: l, pieces: pieces, tests: record.IDs(t.Blamed), deadline: time.Now().Add(maxNarrowingTime), err: err}
	var findings []record.Finding
	blind := 0
	for open := upstreamFirst(t.Blamed); len(open) > 0; {
		group := kin(open)
		var guilty []bisect.Piece
		if blind < maxBlindSearches {
			l.Progress.Say("narrowing " + group[0].ID.String() + " to its hunks")
			guilty = n.search(ctx, group)
		}
		var revert string
		if guilty == nil {
			blind++
		} else {
			group, revert = n.explain(ctx, guilty, group[0], open)
		}
		open = slices.DeleteFunc(open, func(f record.TestResult) bool { return slices.Contains(record.IDs(group), f.ID) })
		finding := l.regression(group, guilty)
		finding.Revert, finding.Command = revert, l.commandFor(n, t.Run)
		findings = append(findings, finding)
	}
	return findings, n.err
}

// upstreamFirst puts build failures first, and the faults that only follow from a failing test last.
func upstreamFirst(failures []record.TestResult) []record.TestResult {
	rank := func(f record.TestResult) int {
		switch {
		case f.Fault == record.FaultBuild:
			return 0
		case f.ID.Name != "":
			return 1
		}
		return 2
	}
	sorted := slices.Clone(failures)
	slices.SortStableFunc(sorted, func(a, b record.TestResult) int { return rank(a) - rank(b) })
	return sorted
}

// kin returns the first failure with those that are plainly the same one: the
// other build failures, or its subtests and the early end of its suite.
func kin(open []record.TestResult) []record.TestResult {
	lead := open[0]
	root := func(id record.TestID) record.TestID {
		id.Name, _, _ = strings.Cut(id.Name, "/")
		return id
	}
	return slices.DeleteFunc(slices.Clone(open), func(f record.TestResult) bool {
		if lead.Fault == record.FaultBuild {
			return f.Fault != record.FaultBuild
		}
		return !root(f.ID).Covers(root(lead.ID))
	})
}

func (n *narrower) search(ctx context.Context, group []record.TestResult) []bisect.Piece {
	goal := group[:1]
	if group[0].Fault == record.FaultBuild {
		goal = group
	}
	return bisect.Guilty(n.pieces, record.PlacesOf(group), func(reverted []bisect.Piece) bool {
		if n.runs++; n.err != nil || n.runs > maxNarrowingRuns || time.Now().After(n.deadline) {
			return false
		}
		run := n.without(ctx, reverted)
		return n.err == nil && len(run.Uncleared(record.IDs(goal))) == 0
	})
}

func (n *narrower) without(ctx context.Context, reverted []bisect.Piece) (run record.TestRun) {
	tree, err := bisect.Revert(ctx, n.lab.Repo, n.lab.headTree, reverted)
	if err == nil {
		run, err = n.lab.Test(ctx, tree, n.tests...)
	}
	if err != nil {
		n.err = err
	}
	return run
}

// explain returns every open failure that reverting the guilty pieces clears, and that revert as a patch.
func (n *narrower) explain(ctx context.Context, guilty []bisect.Piece, lead record.TestResult, open []record.TestResult) ([]record.TestResult, string) {
	run := n.without(ctx, guilty)
	group := slices.DeleteFunc(slices.Clone(open), func(f record.TestResult) bool { return f.ID != lead.ID && !run.Clears(f.ID) })
	if n.err != nil {
		return group, ""
	}
	var patch string
	patch, n.err = n.lab.Repo.Patch(ctx, n.lab.headTree, git.Hash(run.Tree))
	return group, patch
}

// commandFor prefers the command that ran the failing tests alone.
func (l *Lab) commandFor(n *narrower, whole record.TestRun) string {
	if alone, ok := l.Results.tests.peek(l.testKey(l.baseTree, n.tests)); ok && alone.Command != "" {
		return alone.Command
	}
	return whole.Command
}

func (l *Lab) regression(group []record.TestResult, guilty []bisect.Piece) record.Finding {
	lead := group[0]
	f := record.Finding{
		ID:       record.FindingID(string(record.FromOracle), lead.ID.String()),
		Severity: record.High, Source: record.FromOracle, Evidence: record.Reproduced, State: record.Open,
		Category: record.CategoryRegression, Issue: describe(group), Tests: record.IDs(group), Output: Output(group),
		Fix: "Change the code so that it passes. No revert of this change's hunks was found that does.",
	}
	named := slices.DeleteFunc(record.PlacesOf(group), func(p record.Place) bool { return !l.head.Has(p.File) })
	places := bisect.Places(guilty, named)
	if len(places) > 0 {
		f.Fix = "It passes with this hunk reverted. Correct the hunk, or update the test if the new behaviour is meant."
	}
	if lead.Fault == record.FaultBuild {
		f.ID, f.Category, f.Fix = buildFindingID, record.CategoryBuild, "Correct the error that the build reports."
		if len(named) > 0 && slices.Contains(git.Paths(l.changes), named[0].File) {
			places = named[:1]
		}
	}
	if len(places) == 0 {
		places = append(named, l.firstChange())[:1]
	}
	f.File, f.Line, f.EndLine, f.Places = places[0].File, max(1, places[0].Line), places[0].EndLine, places[1:]
	return f
}

var buildFindingID = record.FindingID(string(record.FromOracle), record.CategoryBuild)

// firstChange is where a failure that points nowhere is annotated.
func (l *Lab) firstChange() record.Place {
	for _, change := range l.changes {
		if !change.Deleted() && len(change.Hunks) > 0 {
			return record.Place{File: change.Path, Line: change.Hunks[0].NewStart}
		}
	}
	if len(l.changes) > 0 {
		return record.Place{File: l.changes[0].Path}
	}
	return record.Place{}
}

func describe(group []record.TestResult) string {
	lead := group[0]
	switch lead.Fault {
	case record.FaultBuild:
		return "The build fails: " + firstError(lead.Output)
	case record.FaultTimeout:
		return fmt.Sprintf("With this change, %s runs past its time limit.", lead.ID)
	case record.FaultNoTests:
		return fmt.Sprintf("With this change, %s runs no tests.", lead.ID)
	case record.FaultUnfinished:
		return fmt.Sprintf("With this change, %s ends before it has finished.", lead.ID)
	}
	named := slices.DeleteFunc(record.IDs(group), func(id record.TestID) bool { return id != lead.ID && id.Name == "" })
	if len(named) > 1 {
		return fmt.Sprintf("%d tests fail with this change, and not on the base: %s.", len(named), record.ListTests(named))
	}
	subject := lead.ID.String()
	if lead.ID == (record.TestID{Oracle: lead.ID.Oracle, Name: oracle.ExitStatus}) {
		subject = strings.TrimSuffix("The test command of "+lead.ID.Oracle, " of ")
	}
	return subject + " fails with this change, and not on the base."
}

// firstError picks the line of a build's output that says most.
func firstError(output string) string {
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		return strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#")
	})
	if len(lines) == 0 {
		return "it printed nothing"
	}
	i := slices.IndexFunc(lines, func(line string) bool {
		return strings.Contains(line, "Error: ") || strings.HasPrefix(line, "error") || strings.Contains(line, ".go:")
	})
	return text.Line(strings.TrimSpace(lines[max(0, i)]), 300)
}

// Output joins what the failures printed, within a size that a report can hold.
func Output(failures []record.TestResult) string {
	var parts []string
	for _, failure := range failures {
		if output := strings.TrimRight(failure.Output, "\n"); output != "" && !slices.Contains(parts, output) {
			parts = append(parts, output)
		}
	}
	return text.Clip(strings.Join(parts, "\n"), maxOutput)
}
