package remediation

import (
	"context"
	"fmt"
	"slices"

	"doubt/checks"
	"doubt/internal/record"
)

// review has the auditors read the result, which they see without a word from the builder.
func (g *fixGoal) review(ctx context.Context) error {
	if len(g.steps) == 0 || g.now.tree == g.reviewed {
		return nil
	}
	if len(g.Lab.Auditors) == 0 {
		if g.Lab.NoModel != "" && slices.ContainsFunc(g.steps, func(s step) bool { return !s.mechanical }) {
			g.draft("no auditor has read the fix: %s", g.Lab.NoModel)
		}
		return nil
	}
	if g.rounds >= g.maxRounds {
		return ending{record.Capped, fmt.Sprintf("fix.max_rounds (%d) is reached", g.maxRounds)}
	}
	g.rounds++
	g.Lab.Progress.Say(fmt.Sprintf("re-audit %d of at most %d", g.rounds, g.maxRounds))
	cleared := slices.DeleteFunc(slices.Clone(g.findings), func(f record.Finding) bool { return g.now.has(f.ID) })
	verdict, err := g.Lab.Recheck(ctx, g.now.tree, cleared)
	if err != nil {
		return fmt.Errorf("the re-audit failed: %w", err)
	}
	g.reviewed = g.now.tree
	g.noteObjections(verdict, cleared)
	for _, gap := range verdict.Unchecked {
		g.draft("the re-audit did not check %s", gap)
	}
	if err := g.act(ctx, verdict, cleared); err != nil {
		return err
	}
	if _, more := g.nextTarget(); more && g.rounds >= g.maxRounds {
		return ending{record.Capped, fmt.Sprintf("fix.max_rounds (%d) is reached, and the re-audit still objects", g.maxRounds)}
	}
	if _, more := g.nextTarget(); more {
		return nil
	}
	return g.review(ctx) // dropping a step leaves a tree that no auditor has seen
}

// confirm has nothing to add to the final run of the tests.
func (g *fixGoal) confirm(context.Context) (string, error) { return "", nil }

func (g *fixGoal) noteObjections(verdict checks.Review, cleared []record.Finding) {
	standing := slices.DeleteFunc(slices.Clone(cleared), func(f record.Finding) bool { return !slices.Contains(verdict.Remaining, f.ID) })
	for _, f := range append(standing, verdict.New...) {
		if f.Standing() && !slices.ContainsFunc(g.objected, record.HasID(f.ID)) {
			g.objected = append(g.objected, f)
		}
	}
}

// act takes back what the re-audit rejects, and makes targets of what it adds.
func (g *fixGoal) act(ctx context.Context, verdict checks.Review, cleared []record.Finding) error {
	g.forPeople = nil
	for _, f := range verdict.New {
		if f.Category == checks.SpecialCase && f.Standing() && slices.ContainsFunc(g.steps, wrote(f.File)) {
			// The rest of this verdict is about code that is gone.
			return g.drop(ctx, wrote(f.File), record.Tampered, "the re-audit found that it special-cases the test: "+findingLine(f))
		}
	}
	var rejected []string
	for _, f := range cleared {
		switch {
		case !slices.Contains(verdict.Remaining, f.ID):
		case g.targetFor(f).unmeasured:
			rejected = append(rejected, f.ID)
		case f.Source == record.FromAuditor:
			g.disputed[f.ID] = true // its test passes, but it stands in a place that the test does not reach
		}
	}
	if len(rejected) > 0 {
		isRejected := func(s step) bool { return s.unmeasured && slices.Contains(rejected, s.key) }
		return g.drop(ctx, isRejected, record.NoProgress, "the re-audit found that the target still stands")
	}
	for _, f := range verdict.New {
		g.raise(f)
	}
	return g.remeasure(ctx)
}

func wrote(file string) func(step) bool {
	return func(s step) bool { return !s.mechanical && slices.Contains(s.files, file) }
}

// raise takes on a problem that the fix itself has brought.
func (g *fixGoal) raise(f record.Finding) {
	switch {
	case !f.Standing() || !f.Severity.AtLeast(record.Medium) && !f.Judgment:
	case f.Judgment || g.Lab.HighStakes(f):
		f.Judgment = true
		g.forPeople = append(g.forPeople, f)
	case !slices.ContainsFunc(g.findings, record.HasID(f.ID)):
		g.findings, g.raised = append(g.findings, f), append(g.raised, f.ID)
	}
}

// objections are the reasons for a draft that the re-audits leave standing.
func (g *fixGoal) objections() []string {
	var reasons []string
	for _, f := range g.forPeople {
		reasons = append(reasons, "the re-audit leaves this to a person: "+findingLine(f))
	}
	for _, t := range g.now.open {
		if slices.Contains(g.raised, t.key) || g.disputed[t.key] {
			reasons = append(reasons, "the re-audit objects: "+findingLine(t.finding()))
		}
	}
	return reasons
}
