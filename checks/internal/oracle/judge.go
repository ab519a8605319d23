package oracle

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unique"

	"doubt/checks/internal/oracle/results"
	"doubt/checks/internal/oracle/shell"
	"doubt/internal/record"
	"doubt/internal/run/sandbox"
	"doubt/internal/text"
)

const (
	maxOutput = 32 << 10
	// Once a run's failures have kept maxRunOutput between them, each further one keeps briefOutput.
	maxRunOutput, briefOutput = 4 << 20, 200
	// ExitStatus names the one result of a command that names none.
	ExitStatus = results.ExitStatus
)

// NamesTest reports whether an id is one test's, and not a suite's or a command's.
func NamesTest(id record.TestID) bool { return id.Name != "" && id.Name != ExitStatus }

// ending is how a test command ended.
type ending struct {
	sandbox.Result
	// script is the command as the repository gives it.
	script  string
	timeout time.Duration
	// partial is set where only some tests were asked for, and there may be none.
	partial bool
	// mayRetry is set where the runner may write a result for each attempt at a test.
	mayRetry bool
}

// judge checks the results against how the command ended, and adds a
// failure for anything that went wrong and that they do not show.
func judge(found []record.TestResult, named bool, end ending) record.TestRun {
	if end.mayRetry {
		found = lastAttempts(found, end.ExitCode == 0 && shell.HiddenStatus(end.script) == nil)
	}
	now := time.Now()
	for i, result := range found {
		found[i].ID.Suite, found[i].ID.Name = steadyName(result.ID.Suite, now), steadyName(result.ID.Name, now)
	}
	run := record.TestRun{Results: distinct(found), ExitCodes: map[string]int{"": end.ExitCode}}
	fail := func(fault record.Fault, why string) {
		run.Results = slices.DeleteFunc(run.Results, func(r record.TestResult) bool { return r.ID == record.TestID{} })
		run.Results = append(run.Results, results.Fault("", fault, results.Paragraphs(why, results.Plain(end.Output()))))
	}
	failures := run.Count(record.Fail)
	switch {
	case end.TimedOut:
		fail(record.FaultTimeout, fmt.Sprintf("The tests were stopped after %s (`oracle.timeout`).", end.timeout))
	case !named:
		run.ExitCodeOnly, run.Results = true, []record.TestResult{byExitStatus(end)}
	case end.Truncated:
		fail(record.FaultUnfinished, "The tests wrote more output than is kept, so results may be missing.")
	case failures > 0:
		if i := slices.IndexFunc(run.Results, func(r record.TestResult) bool { return r.ID == record.TestID{} && r.Output == "" }); i >= 0 {
			fail(run.Results[i].Fault, "The tests ended without writing their results.")
		}
	case run.Count(record.Pass) == 0 && !end.partial:
		fail(record.FaultNoTests, fmt.Sprintf("No test ran, and %d were skipped.", len(run.Results)))
	case end.ExitCode != 0:
		fail(record.FaultUnfinished, fmt.Sprintf("The command exited with status %d, though no test failed.", end.ExitCode))
	}
	kept := 0
	for i, result := range run.Results {
		// The copies let go of the command's whole output, which the parsers' strings are part of.
		id := &run.Results[i].ID
		id.Suite, id.Name = unique.Make(id.Suite).Value(), strings.Clone(id.Name)
		limit := maxOutput
		if kept > maxRunOutput {
			limit = briefOutput
		}
		run.Results[i].Output = strings.Clone(text.Clip(result.Output, limit))
		kept += len(run.Results[i].Output)
	}
	return run
}

func byExitStatus(end ending) record.TestResult {
	result := record.TestResult{ID: record.TestID{Name: ExitStatus}, Status: record.Fail}
	if end.ExitCode != 0 {
		result.Output = results.Paragraphs(results.Plain(end.Output()), fmt.Sprintf("The command exited with status %d.", end.ExitCode))
	} else if err := shell.HiddenStatus(end.script); err != nil {
		result.Output = "It names no tests, and " + err.Error()
	} else {
		result.Status = record.Pass
	}
	return result
}

// closerLook reads the output behind the exit status of a detected command, which nobody has vouched for.
func closerLook(status record.TestResult, end sandbox.Result) []record.TestResult {
	switch output := results.Plain(end.Output()); {
	case status.Status == record.Pass && results.CountsFailures(output):
		status.Status, status.Output = record.Fail, results.Paragraphs(text.Clip(output, maxOutput), "The command reports failed tests, though it exited with status 0.")
	case status.Status == record.Fail && results.ShowsBuildFailure(output):
		status = results.Fault("", record.FaultBuild, status.Output)
	}
	return []record.TestResult{status}
}

func missingFolder(dir string) record.TestRun {
	return record.TestRun{Results: []record.TestResult{results.Fault("", record.FaultNoTests, "The folder "+dir+" does not exist.")}}
}

// distinct gives each result its own id. Tests that share a name are numbered,
// so that none can stand in for another; the faults of one suite are joined.
func distinct(found []record.TestResult) []record.TestResult {
	kept := slices.Grow([]record.TestResult(nil), len(found))
	index, repeats := map[record.TestID]int{}, map[record.TestID]int{}
	for _, result := range found {
		id := result.ID
		i, seen := index[id]
		if seen && id.Name == "" {
			if result.Status == record.Fail && kept[i].Status != record.Fail {
				kept[i] = result
			} else if result.Output != kept[i].Output && len(kept[i].Output) < 2*maxOutput {
				kept[i].Output = results.Paragraphs(kept[i].Output, result.Output)
			}
			continue
		}
		for ; seen; _, seen = index[result.ID] {
			repeats[id]++
			result.ID.Name = results.Numbered(id.Name, repeats[id]+1)
		}
		index[result.ID] = len(kept)
		kept = append(kept, result)
	}
	return kept
}
