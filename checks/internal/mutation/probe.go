package mutation

import (
	"cmp"
	"context"

	"doubt/checks/internal/mutant"
	"doubt/internal/record"
)

// probe sets a survivor aside if a test runs the case in which it differs and checks the result, which is then the same either way.
func (s *search) probe(ctx context.Context, tester Tester, m *mutant.Mutant) (outcome, error) {
	survived := outcome{result: record.MutantSurvived}
	probe := cmp.Or(m.WrongResult, m.Difference)
	if probe == nil {
		return survived, nil
	}
	found, err := s.try(ctx, tester, probe)
	switch {
	case err != nil:
		return outcome{}, err
	case found.killer == nil, probe == m.Difference && s.IsLoose(*found.killer): // any test notices a crash
		return survived, nil
	}
	return outcome{result: record.MutantRedundant, killer: found.killer}, nil
}
