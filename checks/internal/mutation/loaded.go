package mutation

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"doubt/checks/internal/mutant"
	"doubt/checks/internal/oracle"
	"doubt/internal/record"
)

// confirmLoaded lets a survivor stand only if the tests load its file: one has killed there, or
// fails when the file can't be parsed. Otherwise none of that file's mutants shows anything.
func (s *search) confirmLoaded(ctx context.Context, tester Tester, m *mutant.Mutant) (outcome, error) {
	var loaded, known bool
	request := oracle.Request{Only: s.Oracles(m.Path), Pace: s.pace}
	s.locked(func() {
		loaded, known = s.tests.loads[m.Path]
		if !known && len(s.tests.killers[m.Path]) > 0 {
			loaded, known = true, true
		}
		request.Timeout = 2 * s.clock.limit()
	})
	if !known {
		run, err := tester(ctx, Edit{m.Path, m.Unparsable()}, request)
		if err != nil {
			return outcome{}, err
		}
		s.locked(func() {
			loaded = len(lo.Without(record.IDs(run.With(record.Fail)), s.tests.flaky...)) > 0
			s.tests.loads[m.Path] = loaded
		})
	}
	if loaded {
		return outcome{result: record.MutantSurvived}, nil
	}
	s.locked(func() { s.plan.leaveOut(m.Path) })
	return outcome{}, nil
}

func (e *evidence) unloaded() []string {
	return slices.Sorted(slices.Values(lo.Keys(lo.PickByValues(e.loads, []bool{false}))))
}
