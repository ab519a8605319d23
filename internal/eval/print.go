package eval

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"doubt/internal/text"
)

// WriteText prints the report for a terminal.
func (r Report) WriteText(w io.Writer) error {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CASE\tSOURCE\tFOUND\tFALSE ALARMS\tFIX\tTOKENS\tTIME")
	for _, o := range r.Cases {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%.0fs\n", o.Case, o.Source, o.columns(), o.Tokens, o.Seconds)
	}
	f := r.Figures
	fmt.Fprintf(table, "\nRecall\t%s\nPrecision\t%s\nQuiet on clean changes\t%s\nProved fixes\t%s\n", f.Recall.share("bugs"), f.Precision.share("places"), f.Quiet.share("changes"), f.Proved.share("changes with a bug"))
	if f.Objections.Value != nil {
		fmt.Fprintf(table, "Auditor findings per fix\t%.2f\n", *f.Objections.Value)
	}
	fmt.Fprintf(table, "Tokens\t%d\nTime\t%.0fs\n\n", f.Tokens, f.Seconds)
	table.Flush()
	for _, note := range r.notes() {
		fmt.Fprintln(&out, text.Line(note, 500))
	}
	_, err := io.WriteString(w, text.Terminal(out.String()))
	return err
}

func (r Report) notes() []string {
	var notes []string
	if len(r.Models) == 0 {
		notes = append(notes, "No model is configured, so this scores the tests, the analyzers and the guard alone.")
	}
	for _, role := range slices.Sorted(maps.Keys(r.Models)) {
		notes = append(notes, fmt.Sprintf("The %s was %s, with prompt %s.", role, r.Models[role], r.Prompts[role]))
	}
	if r.Mining != nil {
		notes = append(notes, r.Mining.String())
	}
	unchecked := map[string]int{}
	for _, o := range r.Cases {
		if o.Error != "" {
			notes = append(notes, fmt.Sprintf("%s could not be run: %s", o.Case, o.Error))
			continue
		}
		for _, gap := range o.Unchecked {
			unchecked[gap]++
		}
	}
	for _, gap := range slices.Sorted(maps.Keys(unchecked)) {
		notes = append(notes, fmt.Sprintf("Not checked in %d of the cases: %s", unchecked[gap], gap))
	}
	if r.Stopped != "" {
		notes = append(notes, "It stopped early: "+r.Stopped+".")
	}
	if n := r.Figures.NotRun; n > 0 {
		notes = append(notes, fmt.Sprintf("The figures leave out the cases that were not run: %d.", n))
	}
	return notes
}

func (o Outcome) columns() string {
	if o.Error != "" {
		return "not run\t-\t-"
	}
	found, fix := "(clean)", "-"
	if o.Bugs > 0 {
		found = fmt.Sprintf("%d of %d", o.Found, o.Bugs)
	}
	if o.Fix != nil && o.Fix.Proved {
		fix = "proved"
	} else if o.Fix != nil {
		fix = "not proved"
	}
	return fmt.Sprintf("%s\t%d\t%s", found, o.Places-o.Right, fix)
}

func (r Ratio) share(unit string) string {
	if r.Value == nil {
		return "not measured"
	}
	return fmt.Sprintf("%.0f%% (%d of %d %s)", 100**r.Value, r.Count, r.Of, unit)
}

func (y Yield) String() string {
	counts := []string{fmt.Sprintf("Commits read: %d. Small fixes with a test: %d. Confirmed bugs: %d.", y.Commits, y.Tried, y.Bugs)}
	for _, why := range slices.Sorted(maps.Keys(y.Rejected)) {
		counts = append(counts, fmt.Sprintf("Left out since %s: %d.", why, y.Rejected[why]))
	}
	return strings.Join(counts, " ")
}
