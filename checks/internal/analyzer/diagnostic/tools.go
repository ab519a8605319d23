package diagnostic

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var goPosition = regexp.MustCompile(`^(.*?):(\d+)(?::\d+)?$`)

// readVet reads `go vet -json`: by package and then by analyzer, a list of diagnostics or an error.
func readVet(document []byte) ([]Diagnostic, error) {
	var packages map[string]map[string]json.RawMessage
	if err := json.Unmarshal(document, &packages); err != nil {
		return nil, err
	}
	var found []Diagnostic
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		for _, rule := range slices.Sorted(maps.Keys(packages[name])) {
			var failed struct{ Error string }
			if json.Unmarshal(packages[name][rule], &failed) == nil && failed.Error != "" {
				return nil, fmt.Errorf("its check %s failed on %s: %s", rule, name, failed.Error)
			}
			var reports []struct {
				Posn, Message string
				Fixes         []struct{ Message string } `json:"suggested_fixes"`
			}
			if err := json.Unmarshal(packages[name][rule], &reports); err != nil {
				return nil, err
			}
			for _, report := range reports {
				if report.Posn == "" {
					return nil, errUnknown
				}
				d := Diagnostic{Rule: rule, Message: report.Message, Level: Error, Tool: "vet"}
				if place := goPosition.FindStringSubmatch(report.Posn); place != nil {
					d.File, d.Line = place[1], number(place[2])
				}
				if len(report.Fixes) > 0 {
					d.Advice = report.Fixes[0].Message
				}
				found = append(found, d)
			}
		}
	}
	return found, nil
}

// readESLint reads `eslint --format json`.
func readESLint(document []byte) ([]Diagnostic, error) {
	var files []struct {
		FilePath string
		Messages []struct {
			RuleID, Message         string
			Severity, Line, EndLine int
		}
	}
	if err := json.Unmarshal(document, &files); err != nil {
		return nil, err
	}
	var found []Diagnostic
	for _, file := range files {
		if file.FilePath == "" {
			return nil, errUnknown
		}
		for _, m := range file.Messages {
			d := Diagnostic{File: file.FilePath, Line: m.Line, EndLine: m.EndLine, Level: Warning, Rule: m.RuleID, Message: m.Message, Tool: "eslint"}
			if m.Severity == 2 {
				d.Level = Error
			}
			found = append(found, d)
		}
	}
	return found, nil
}

// readRuff reads `ruff check --output-format json`.
func readRuff(document []byte) ([]Diagnostic, error) {
	var reports []struct {
		Filename, Code, Message string
		Location                struct{ Row int }
		End                     struct{ Row int } `json:"end_location"`
		Fix                     struct{ Message string }
	}
	if err := json.Unmarshal(document, &reports); err != nil {
		return nil, err
	}
	var found []Diagnostic
	for _, r := range reports {
		found = append(found, Diagnostic{
			File: r.Filename, Line: r.Location.Row, EndLine: r.End.Row, Level: Error,
			Rule: r.Code, Message: r.Message, Advice: r.Fix.Message, Tool: "ruff",
		})
	}
	return found, nil
}

var rustError = regexp.MustCompile(`^(E\d{4})?$`)

// readCargo reads one line of `cargo --message-format json`.
func readCargo(document []byte) ([]Diagnostic, error) {
	var event struct {
		Message struct {
			Message, Level string
			Code           struct{ Code string }
			Spans          []struct {
				File    string `json:"file_name"`
				Line    int    `json:"line_start"`
				EndLine int    `json:"line_end"`
				Primary bool   `json:"is_primary"`
			}
			Children []struct{ Level, Message string }
		}
	}
	if err := json.Unmarshal(document, &event); err != nil {
		return nil, err
	}
	m := event.Message
	d := Diagnostic{Level: levelOf(m.Level), Rule: m.Code.Code, Message: m.Message, Tool: "cargo"}
	d.Build = d.Level == Error && rustError.MatchString(d.Rule)
	for _, child := range m.Children {
		switch {
		case strings.HasPrefix(child.Message, "`#[deny(") && strings.HasSuffix(child.Message, "on by default"):
			d.Tool = deniedByDefault
		case child.Level == "help" && d.Advice == "" && !strings.HasPrefix(child.Message, "for further information"):
			d.Advice = child.Message
		}
	}
	for _, span := range m.Spans {
		if span.Primary {
			d.File, d.Line, d.EndLine = span.File, span.Line, span.EndLine
			return []Diagnostic{d}, nil
		}
	}
	return nil, nil // a summary, or an event of the build
}

// deniedByDefault stands in Tool until settleDenials has seen it.
const deniedByDefault = "cargo, denied by default"

// settleDenials makes warnings of the Rust lints that are errors only because
// of a switch such as -D warnings. rustc says why once for each lint.
func settleDenials(found []Diagnostic) []Diagnostic {
	denied := map[string]bool{}
	for i, d := range found {
		if d.Tool == deniedByDefault {
			denied[d.Rule], found[i].Tool = true, "cargo"
		}
	}
	for i, d := range found {
		if d.Tool == "cargo" && d.Level == Error && !d.Build && !denied[d.Rule] {
			found[i].Level = Warning
		}
	}
	return found
}
