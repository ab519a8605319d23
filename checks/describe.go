package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"doubt/checks/internal/oracle"
	"doubt/checks/internal/prover"
	"doubt/internal/record"
	"doubt/internal/run/workspace"
	"doubt/internal/text"
)

func describe(t Triage, group []record.TestResult) string {
	lead := group[0]
	isLead := func(r record.TestResult) bool { return r.ID == lead.ID }
	if !slices.ContainsFunc(t.Run.Results, isLead) {
		return fmt.Sprintf("With this change, the run ends without a result for %s, which passed on the base.", record.ListTests(record.IDs(group)))
	}
	onBase := "and not on the base"
	if !slices.ContainsFunc(t.base.Results, isLead) && slices.ContainsFunc(t.base.Results, func(r record.TestResult) bool { return blocks(r, lead.ID) }) {
		onBase = "and could not be run on the base"
	}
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
		return fmt.Sprintf("%d tests fail with this change, %s: %s.", len(named), onBase, record.ListTests(named))
	}
	subject := lead.ID.String()
	if lead.ID.Suite == "" && !oracle.NamesTest(lead.ID) {
		subject = strings.TrimSuffix("The test command of "+lead.ID.Oracle, " of ")
	}
	return subject + " fails with this change, " + onBase + "."
}

// advice says how to fix failures that pass with some hunks reverted.
// It suggests updating the test only for a plain assertion that passed on the base.
func advice(t Triage, group []record.TestResult) string {
	const correct = "It passes with this hunk reverted. Correct the hunk"
	if !t.base.Clears(group[0].ID) || slices.ContainsFunc(group, func(r record.TestResult) bool { return brokeDown(r) || prover.CrashedInSource(r) }) {
		return correct + "."
	}
	return correct + ", or update the test if the new behaviour is meant."
}

// describeRed names the failing tests or, where a command failed and named none, gives what it printed.
func describeRed(run record.TestRun, failing []record.TestID) string {
	if slices.ContainsFunc(failing, oracle.NamesTest) {
		return record.ListTests(failing)
	}
	return fmt.Sprintf("`%s` says: %s", text.Line(run.Command, 120), workspace.Excerpt(Output(run.With(record.Fail))))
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
	parts := lo.Uniq(lo.Map(failures, func(failure record.TestResult, _ int) string { return strings.TrimRight(failure.Output, "\n") }))
	return text.Clip(text.Join("\n", parts...), maxOutput)
}
