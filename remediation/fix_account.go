package remediation

import (
	"slices"

	"doubt/internal/record"
	"doubt/internal/text"
)

func (g *fixGoal) account(result *record.Loop) {
	for _, f := range g.objected {
		result.Objections = append(result.Objections, findingLine(f))
	}
	for _, t := range g.now.open {
		if i := slices.IndexFunc(g.findings, record.HasID(t.key)); i >= 0 {
			result.Remaining = append(result.Remaining, g.findings[i])
		} else {
			result.Remaining = append(result.Remaining, t.finding())
		}
	}
	if len(g.steps) == 0 {
		return
	}
	result.Remaining = append(result.Remaining, g.forPeople...)
	result.DraftReasons = append(result.DraftReasons, g.objections()...)
	for _, before := range g.start.open {
		if !g.now.has(before.key) {
			result.Fixes = append(result.Fixes, g.evidence(before))
		}
	}
	for _, f := range g.audited { // a fix may clear a regression that was no target
		if f.Category != record.CategoryRegression || f.Source != record.FromOracle || !f.Standing() || slices.ContainsFunc(g.findings, record.HasID(f.ID)) {
			continue
		}
		if fix := g.evidence(g.targetFor(f)); fix.Proved {
			result.Fixes = append(result.Fixes, fix)
		}
	}
}

// evidence pairs a cleared target's output on the head with what the same check shows on the result.
func (g *fixGoal) evidence(before target) record.Fix {
	fix := record.Fix{Finding: before.key, Command: before.command, Before: before.output}
	switch {
	case before.unmeasured || g.disputed[before.key]:
		return record.Fix{Finding: before.key}
	case len(before.tests) == 0:
		fix.Proved, fix.After = true, "(It no longer reports this finding, or any new one.)"
	case g.finalRun != nil && len(g.finalRun.Uncleared(before.tests)) == 0:
		fix.Proved = true
		for _, id := range before.tests {
			fix.After += "pass: " + id.String() + "\n"
		}
		fix.After = text.Clip(fix.After, maxOutput) + "The whole run: " + g.finalRun.Summary().Line()
	}
	return fix
}

// finding describes a target that the loop met on its way.
func (t target) finding() record.Finding {
	f := record.Finding{
		ID: t.key, Severity: record.High, Source: record.FromOracle, Evidence: record.Reproduced, State: record.Open,
		Issue: t.title, Fix: t.advice, Tests: t.tests, Command: t.command, Output: t.output, File: t.places[0].File, Line: t.places[0].Line,
	}
	switch {
	case t.key == debrisKey:
		f.ID, f.Severity, f.Source, f.Evidence, f.Category = record.FindingID(debrisKey), record.Low, record.FromGuard, record.Asserted, debrisKey
	case len(t.tests) == 0:
		f.Source = record.FromAnalyzer
	}
	return f
}
