package mutation

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"doubt/checks/internal/mutant"
	"doubt/checks/internal/oracle"
	"doubt/internal/record"
)

// confirmLoaded lets a survivor stand only if the tests load its unit: one has killed there, or
// fails when it has an error. Otherwise none of that unit's mutants shows anything.
func (s *search) confirmLoaded(ctx context.Context, tester Tester, m *mutant.Mutant) (outcome, error) {
	var loaded, known bool
	request := oracle.Request{Only: s.Oracles(m.Path), Pace: s.pace}
	s.locked(func() {
		loaded, known = s.tests.loads[m.Unit()]
		if !known && len(s.tests.killers[m.Unit()]) > 0 {
			loaded, known = true, true
		}
		request.Timeout = 2 * s.clock.limit()
	})
	if !known {
		run, err := tester(ctx, Edit{m.Path, m.Unloadable()}, request)
		if err != nil {
			return outcome{}, err
		}
		s.locked(func() {
			loaded = len(lo.Without(failures(run), s.tests.flaky...)) > 0
			s.tests.loads[m.Unit()] = loaded
		})
	}
	if loaded {
		return outcome{result: record.MutantSurvived}, nil
	}
	s.locked(func() { s.plan.leaveOut(m.Unit()) })
	return outcome{}, nil
}

func (e *evidence) unloaded() []string {
	return slices.Sorted(slices.Values(lo.Keys(lo.PickByValues(e.loads, []bool{false}))))
}
