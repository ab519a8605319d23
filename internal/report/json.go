package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"unicode"

	"doubt/internal/record"
)

// JSON writes the whole run. The lists of its contract are [] when empty, never null.
func JSON(w io.Writer, run record.Run) error {
	run.Version = cmp.Or(run.Version, record.Version)
	run.Unchecked, run.Claims = notNil(run.Unchecked), notNil(run.Claims)
	run.Findings = withPlaces(run.Findings)
	if run.Loop != nil {
		loop := *run.Loop
		loop.Quarantined, loop.Iterations = notNil(loop.Quarantined), notNil(loop.Iterations)
		loop.Remaining = withPlaces(loop.Remaining)
		run.Loop = &loop
	}
	return writeJSON(w, run)
}

func notNil[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// withPlaces returns a copy, so that the caller's run is left as it was.
func withPlaces(findings []record.Finding) []record.Finding {
	all := make([]record.Finding, len(findings))
	for i, f := range findings {
		f.Places = notNil(f.Places)
		all[i] = f
	}
	return all
}

// writeJSON also escapes the control characters that encoding/json lets
// through, since the output may go to a terminal. The values stay the same.
func writeJSON(w io.Writer, value any) error {
	var encoded, safe bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("writing the run as JSON: %w", err)
	}
	safe.Grow(encoded.Len())
	for _, r := range encoded.String() {
		if r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := safe.WriteTo(w)
	return err
}
