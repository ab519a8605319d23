package checks

import (
	"fmt"
	"slices"
	"strings"

	"doubt/checks/internal/oracle"
	"doubt/internal/record"
	"doubt/internal/text"
)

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
