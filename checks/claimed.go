package checks

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"doubt/checks/internal/bisect"
	"doubt/checks/internal/source"
	"doubt/internal/record"
	"doubt/internal/run/git"
)

// The tests of a fix often hang without it, as when a failure leaves a server open. There they
// get unfixedFactor times as long as the head's took, and unfixedMargin to build.
const (
	unfixedFactor = 10
	unfixedMargin = 2 * time.Minute
)

// testClaims runs the tests that come with a claimed bug fix against the code
// without the fix. Failing there validates the claim; passing proves nothing.
func (a *audit) testClaims(ctx context.Context) error {
	fixes := a.claims.BugFixes()
	if len(fixes) == 0 || a.run.Tests == nil {
		return nil
	}
	place, withoutFix, err := a.lab.withoutFix(ctx)
	if err != nil || withoutFix == "" {
		return err
	}
	a.lab.Progress.Say("running the new tests without the fix")
	head, err := a.lab.Runner.Test(ctx, a.lab.headTree)
	if err != nil {
		return err
	}
	tests := a.testsInChangedFiles(ctx, head)
	if len(tests) == 0 || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	test := retestWithin(a.lab.Runner, unfixedFactor*head.Duration+unfixedMargin)
	run, err := test(ctx, withoutFix, suitesOf(tests)...)
	if err != nil {
		return err
	}
	asked := record.SetOf(tests)
	failures := slices.DeleteFunc(run.With(record.Fail), func(f record.TestResult) bool { return f.Fault != "" || !asked[f.ID] })
	if failures, _, err = a.lab.Judge.confirm(ctx, run, failures, test); err != nil {
		return err
	}
	if a.fixIsTested = len(failures) > 0; a.fixIsTested {
		a.validate(fixes, record.IDs(failures))
		return noteIdleTests(ctx, a, tests, run)
	}
	if run.HasFault(record.FaultTimeout) {
		a.unchecked("whether the new tests fail without the fix: they did not end there")
		return nil
	}
	return a.reportIdleTests(ctx, tests, run, place)
}

// withoutFix returns where the change adds test lines, and the head with its
// source changes reverted. The tree is empty unless the change has both.
func (c *Change) withoutFix(ctx context.Context) (record.Place, git.Hash, error) {
	code := slices.DeleteFunc(slices.Clone(c.changes), func(f git.Change) bool { return source.IsManifest(f.Path) || source.IsDoc(f.Path) })
	pieces, err := bisect.Pieces(ctx, c.repo, code)
	if err != nil || len(pieces) == 0 {
		return record.Place{}, "", err
	}
	tree, err := bisect.Revert(ctx, c.repo, c.headTree, pieces)
	if err != nil {
		return record.Place{}, "", err
	}
	rest, err := c.repo.Diff(ctx, c.baseTree, tree)
	for _, change := range rest {
		i := slices.IndexFunc(change.Hunks, func(h git.Hunk) bool { return h.NewLines > 0 })
		if i >= 0 && !source.IsManifest(change.Path) && !source.IsDoc(change.Path) {
			return record.Place{File: change.Path, Line: change.Hunks[i].NewStart}, tree, nil
		}
	}
	return record.Place{}, "", err
}

// testsInChangedFiles returns the passing tests, leaving out those known to lie in a file that did not change.
func (a *audit) testsInChangedFiles(ctx context.Context, head record.TestRun) []record.TestID {
	changed := git.Paths(a.lab.changes)
	dataChanged, isChanged := slices.ContainsFunc(changed, source.IsTestData), lo.Keyify(changed)
	return slices.DeleteFunc(record.IDs(head.With(record.Pass)), func(id record.TestID) bool {
		if dataChanged || ctx.Err() != nil {
			return false
		}
		file := a.lab.Runner.FileOf(a.lab.headFiles, id)
		return file != "" && !lo.HasKey(isChanged, file)
	})
}

func suitesOf(tests []record.TestID) []record.TestID {
	return lo.UniqMap(tests, func(id record.TestID, _ int) record.TestID { return id.WholeSuite() })
}

// validate marks a claimed fix as validated by the tests. With several claims, a test counts only for those that share a word with its name.
func (a *audit) validate(fixes []string, tests []record.TestID) {
	for i := range a.run.Claims {
		claim := &a.run.Claims[i]
		if !slices.Contains(fixes, claim.Text) || claim.Verdict == record.Contradicted {
			continue
		}
		shown := slices.DeleteFunc(slices.Clone(tests), func(id record.TestID) bool { return len(fixes) > 1 && !sharesWord(id.Name, claim.Text) })
		if len(shown) > 0 {
			claim.Verdict, claim.Tests = record.Validated, shown
		}
	}
}

var word = regexp.MustCompile(`[A-Za-z][a-z]{2,}`)

func sharesWord(testName, claim string) bool {
	common := []string{"test", "the", "and", "for", "with", "when", "not", "fix", "should"}
	said := word.FindAllString(claim, -1)
	return slices.ContainsFunc(word.FindAllString(testName, -1), func(w string) bool {
		return !slices.Contains(common, strings.ToLower(w)) && slices.ContainsFunc(said, func(s string) bool { return strings.EqualFold(s, w) })
	})
}

// newAmong returns those of the tests that the base lacks.
func newAmong(ctx context.Context, l *Lab, tests []record.TestID) ([]record.TestID, error) {
	base, err := l.Runner.Test(ctx, l.baseTree, suitesOf(tests)...)
	if err != nil {
		return nil, err
	}
	onBase := base.ByID()
	return slices.DeleteFunc(tests, func(id record.TestID) bool { return onBase[id].Status != "" }), nil
}

// noteIdleTests names the new tests that pass without the fix, where others show it. They may guard
// what already worked, so only a search for what the tests miss spends a run on them.
func noteIdleTests(ctx context.Context, a *audit, tests []record.TestID, withoutFix record.TestRun) error {
	passes := withoutFix.Cleared()
	passing := slices.DeleteFunc(tests, func(id record.TestID) bool { return !passes(id) })
	if a.run.Mutants == nil || len(passing) == 0 {
		return nil
	}
	added, err := newAmong(ctx, a.lab, passing)
	if len(added) > 0 {
		a.run.Notes = append(a.run.Notes, "New, but passing on the base too, and so showing nothing about the fix: "+record.ListTests(added)+".")
	}
	return err
}

// reportIdleTests makes a finding where every new test passes without the fix.
func (a *audit) reportIdleTests(ctx context.Context, tests []record.TestID, withoutFix record.TestRun, place record.Place) error {
	if len(withoutFix.Uncleared(tests)) > 0 || withoutFix.ExitCodeOnly {
		return nil // they don't build without it, which shows nothing either way
	}
	added, err := newAmong(ctx, a.lab, tests)
	if len(added) == 0 {
		return err
	}
	a.run.Findings = append(a.run.Findings, record.Finding{
		ID: record.FindingID(string(record.FromOracle), record.CategoryIdleTest), File: place.File, Line: place.Line,
		Severity: record.Medium, Source: record.FromOracle, Evidence: record.Reproduced, State: record.Open, Category: record.CategoryIdleTest,
		Issue:   fmt.Sprintf("This change claims to fix a bug, but its new tests prove nothing: %s still pass with its source changes reverted.", record.ListTests(added)),
		Fix:     "Add a test that fails without the fix.",
		Command: withoutFix.Command, Output: "With the source changes reverted: " + withoutFix.Summary().Line(),
	})
	return nil
}
