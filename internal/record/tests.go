package record

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
)

// TestID names a test. With no Name it stands for a whole suite (a package
// that does not build), and with no Suite either, for an oracle's whole run.
type TestID struct {
	// Oracle tells a repository's oracles apart. It is empty where there is one.
	Oracle string `json:"oracle,omitempty"`
	// Suite is the package, file or class.
	Suite string `json:"suite,omitempty"`
	Name  string `json:"name,omitempty"`
}

func (id TestID) String() string {
	parts := lo.Compact([]string{id.Oracle, id.Suite, id.Name})
	if len(parts) == 0 {
		return "the test command"
	}
	return strings.Join(parts, " ")
}

// Covers reports whether other is id, or lies in the suite or oracle that id stands for.
func (id TestID) Covers(other TestID) bool {
	if id.Name != "" {
		return id == other
	}
	return id.Oracle == other.Oracle && (id.Suite == "" || id.Suite == other.Suite)
}

// ListTests names the first few tests, and counts the rest.
func ListTests(ids []TestID) string {
	const shown = 3
	var names []string
	for _, id := range ids[:min(shown, len(ids))] {
		names = append(names, id.String())
	}
	if len(ids) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(ids)-shown)
	}
	return strings.Join(names, ", ")
}

// TestStatus is the result of one test.
type TestStatus string

// The test statuses.
const (
	Pass TestStatus = "pass"
	Fail TestStatus = "fail"
	Skip TestStatus = "skip"
)

// Fault says how a failure differs from a test that ran and failed.
type Fault string

// The faults.
const (
	FaultBuild      Fault = "build"      // the code did not compile, import or load
	FaultUnfinished Fault = "unfinished" // the run ended early, or its exit status contradicts its results
	FaultTimeout    Fault = "timeout"    // the run was stopped at its time limit
	FaultNoTests    Fault = "no-tests"   // the command ran no test
)

// TestResult is one named result. Everything that goes wrong in a run is recorded as a
// failed result, so callers need to look nowhere else.
type TestResult struct {
	ID     TestID     `json:"id"`
	Status TestStatus `json:"status"`
	Fault  Fault      `json:"fault,omitempty"`
	// Output is kept for failures only.
	Output string `json:"output,omitempty"`
	// Places are the repository's lines that a failure names, the likeliest cause first.
	Places []Place `json:"places,omitempty"`
}

// IDs returns the id of each result.
func IDs(results []TestResult) []TestID {
	return lo.Map(results, func(result TestResult, _ int) TestID { return result.ID })
}

// PlacesOf returns the lines that the results name.
func PlacesOf(results []TestResult) []Place {
	var places []Place
	for _, result := range results {
		places = append(places, result.Places...)
	}
	return places
}

// TestRun is one run of the oracle, whole or in part, on one tree.
type TestRun struct {
	Tree string
	// Command repeats the run from the repository's root.
	Command string
	Results []TestResult
	// ExitCodeOnly is set where a command gave no named results.
	ExitCodeOnly bool
	// ExitCodes holds the exit status of each oracle's command, by the oracle's name.
	ExitCodes map[string]int
	Duration  time.Duration
}

// With returns the results that have the status.
func (r TestRun) With(status TestStatus) []TestResult {
	results := slices.Grow([]TestResult(nil), r.Count(status))
	for _, result := range r.Results {
		if result.Status == status {
			results = append(results, result)
		}
	}
	return results
}

// Count returns how many results have the status.
func (r TestRun) Count(status TestStatus) int {
	return lo.CountBy(r.Results, func(result TestResult) bool { return result.Status == status })
}

// HasFault reports whether any result has the fault.
func (r TestRun) HasFault(fault Fault) bool {
	return slices.ContainsFunc(r.Results, func(result TestResult) bool { return result.Fault == fault })
}

// Statuses is ByID with the statuses alone, in half the memory.
func (r TestRun) Statuses() map[TestID]TestStatus {
	return lo.SliceToMap(r.Results, func(result TestResult) (TestID, TestStatus) { return result.ID, result.Status })
}

// ByID indexes the results.
func (r TestRun) ByID() map[TestID]TestResult {
	return lo.KeyBy(r.Results, func(result TestResult) TestID { return result.ID })
}

// Clears reports whether the run shows id passing. A test that is absent or
// skipped is not cleared; a suite is, once it has no fault of its own and one
// of its tests ran, or it has none and the run itself is sound.
func (r TestRun) Clears(id TestID) bool {
	sound := true
	for _, result := range r.Results {
		switch {
		case result.ID == id:
			return result.Status == Pass
		case result.Status == Fail && result.ID.Covers(id):
			sound = false
		}
	}
	if id.Name != "" {
		return false
	}
	return sound || slices.ContainsFunc(r.Results, func(result TestResult) bool { return id.Covers(result.ID) })
}

// Uncleared returns those of the tests that the run does not show passing.
func (r TestRun) Uncleared(tests []TestID) []TestID {
	return slices.DeleteFunc(slices.Clone(tests), r.Cleared())
}

// Summary condenses the run for a report.
func (r TestRun) Summary() TestSummary {
	return TestSummary{
		Command: r.Command, Tree: r.Tree, ExitCodeOnly: r.ExitCodeOnly, Seconds: r.Duration.Seconds(),
		Passed: r.Count(Pass), Failed: r.Count(Fail), Skipped: r.Count(Skip),
	}
}

// TestSummary is what a report quotes of a run.
type TestSummary struct {
	Command      string  `json:"command"`
	Tree         string  `json:"tree"`
	Passed       int     `json:"passed"`
	Failed       int     `json:"failed"`
	Skipped      int     `json:"skipped"`
	ExitCodeOnly bool    `json:"exit_code_only,omitempty"`
	Seconds      float64 `json:"seconds"`
}

// Line is the run's summary line.
func (s TestSummary) Line() string {
	line := fmt.Sprintf("%d passed, %d failed, %d skipped in %.1fs", s.Passed, s.Failed, s.Skipped, s.Seconds)
	if s.ExitCodeOnly {
		line += " (by exit status only: the command named no tests)"
	}
	return line
}
