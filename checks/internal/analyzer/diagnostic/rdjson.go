package diagnostic

import (
	"cmp"
	"encoding/json"
	"strings"
)

// rdDiagnostic is reviewdog's Diagnostic. A result sets Source and Severity for all of its own.
type rdDiagnostic struct {
	Message  string
	Location struct {
		Path  string
		Range struct{ Start, End struct{ Line int } }
	}
	Severity rdSeverity
	Source   struct{ Name string }
	Code     struct{ Value string }
}

// rdSeverity is written as a name or as a number, like any enum of Protocol Buffers.
type rdSeverity Level

func (s *rdSeverity) UnmarshalJSON(value []byte) error {
	numbered := map[string]Level{"1": Error, "2": Warning, "3": Note}
	*s = rdSeverity(cmp.Or(numbered[string(value)], levelOf(strings.Trim(string(value), `"`))))
	return nil
}

func readRDJSON(document []byte) ([]Diagnostic, error) {
	var result struct {
		rdDiagnostic
		Diagnostics []rdDiagnostic
	}
	err := json.Unmarshal(document, &result)
	var found []Diagnostic
	for _, d := range result.Diagnostics {
		d.Severity, d.Source = cmp.Or(d.Severity, result.Severity), cmp.Or(d.Source, result.Source)
		found = append(found, d.diagnostic())
	}
	return found, err
}

func readRDJSONLine(document []byte) ([]Diagnostic, error) {
	var d rdDiagnostic
	if err := json.Unmarshal(document, &d); err != nil {
		return nil, err
	}
	return []Diagnostic{d.diagnostic()}, nil
}

func (d rdDiagnostic) diagnostic() Diagnostic {
	return Diagnostic{
		File: d.Location.Path, Line: d.Location.Range.Start.Line, EndLine: d.Location.Range.End.Line,
		Level: Level(d.Severity), Rule: d.Code.Value, Message: d.Message, Tool: strings.ToLower(d.Source.Name),
	}
}
