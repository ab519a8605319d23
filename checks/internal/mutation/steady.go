package mutation

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"doubt/checks/internal/mutant"
	"doubt/checks/internal/oracle"
	"doubt/internal/record"
	"doubt/internal/run/flaky"
	"doubt/internal/run/git"
)

// A test kills only if it fails twice on some mutant, and then passes on the head again, this many times.
const (
	headReruns = 2
	// varyingReruns is for a test that may depend on chance or time.
	varyingReruns = 8
	// A test must fail redReruns more times, or for all of redTime, before the suite is called red.
	redReruns = 10
	redTime   = 10 * time.Second
	// manyFailures don't come together by chance, so the mutant need not be run again.
	manyFailures = 3
)

// evidence is what is known of the tests.
type evidence struct {
	flaky []record.TestID
	// failedSteadily have failed twice on a mutant, or among many, and passedAgain have since passed on the head.
	failedSteadily, passedAgain map[record.TestID]bool
	// killers lists the tests that killed a mutant of each file.
	killers map[string][]record.TestID
	// loads says whether the tests fail when a mutant's unit has an error.
	loads map[string]bool
	// orderMatters is set once a test has failed on the head without the others. From then on all run together.
	orderMatters bool
}

func newEvidence() evidence {
	return evidence{
		failedSteadily: map[record.TestID]bool{}, passedAgain: map[record.TestID]bool{},
		killers: map[string][]record.TestID{}, loads: map[string]bool{},
	}
}

func (s *search) rerun(tester Tester, edit Edit, limit time.Duration) flaky.Rerun {
	return func(ctx context.Context, _ git.Hash, only ...record.TestID) (record.TestRun, error) {
		return tester(ctx, edit, oracle.Request{Only: only, Pace: s.pace, Timeout: limit})
	}
}

// testHead returns the head's steady failures. A suite that is red only for what
// a quick run leaves out, such as a package manager's variables, is run in full from then on.
func (s *search) testHead(ctx context.Context) ([]record.TestID, error) {
	failing, err := s.warmUp(ctx)
	if err != nil || len(failing) == 0 || s.head.HasFault(record.FaultTimeout) {
		return failing, err
	}
	if run, err := s.Testers[0](ctx, Edit{}, oracle.Request{}); err != nil || len(failures(run)) > 0 {
		return failing, err
	}
	s.pace = 0
	return s.warmUp(ctx)
}

// warmUp runs the tests in every workspace, and times the suite under load. It returns the steady failures.
func (s *search) warmUp(ctx context.Context) (failing []record.TestID, err error) {
	s.Progress.Say("running the tests")
	var runs []record.TestRun
	if err := s.onEach(ctx, func(ctx context.Context, tester Tester) error {
		run, err := tester(ctx, Edit{}, oracle.Request{Pace: s.pace})
		s.locked(func() { runs, s.clock.slowest = append(runs, run), max(s.clock.slowest, run.Duration) })
		return err
	}); err != nil {
		return nil, err
	}
	s.head = lo.MinBy(runs, func(a, b record.TestRun) bool { return len(failures(a)) < len(failures(b)) })
	s.clock.whole, failing = s.head.Duration, failures(s.head)
	s.tests.flaky = lo.Without(lo.Uniq(lo.FlatMap(runs, func(run record.TestRun, _ int) []record.TestID { return failures(run) })), failing...)
	if didNotBuild(s.head) || s.head.HasFault(record.FaultTimeout) || s.head.HasFault(record.FaultNoTests) && len(s.head.With(record.Pass)) == 0 {
		return failing, nil
	}
	for n, start := 0, time.Now(); n < redReruns && len(failing) > 0 && time.Since(start) < redTime; n++ {
		flipped, _, err := flaky.Find(ctx, s.head, failing, flaky.Reruns{InARow: 1, WholeTries: 2}, s.rerun(s.Testers[0], Edit{}, 0))
		if err != nil {
			return nil, err
		}
		s.tests.flaky, failing = append(s.tests.flaky, flipped...), lo.Without(failing, flipped...)
	}
	return failing, nil
}

// failures leaves out an oracle that has no tests, where another has.
func failures(run record.TestRun) []record.TestID {
	hasTests := len(run.With(record.Pass)) > 0
	return record.IDs(slices.DeleteFunc(run.With(record.Fail), func(r record.TestResult) bool { return hasTests && r.Fault == record.FaultNoTests }))
}

// judgeFailures says whether a run's failures kill the mutant. It gives no result where only flaky tests failed.
func (s *search) judgeFailures(ctx context.Context, tester Tester, m *mutant.Mutant, edit Edit, run record.TestRun) (outcome, error) {
	failed := record.IDs(slices.DeleteFunc(run.With(record.Fail), isOfWholeRun))
	var trusted []record.TestID
	var limit time.Duration
	s.locked(func() {
		failed, limit = lo.Without(failed, s.tests.flaky...), s.clock.limit()
		trusted = lo.Filter(failed, func(id record.TestID, _ int) bool { return s.tests.failedSteadily[id] })
	})
	if len(trusted) > 0 {
		return s.killedBy(m, trusted[0]), nil
	}
	if len(failed) == 0 {
		return outcome{}, nil
	}
	var flipped []record.TestID
	if len(lo.UniqBy(failed, topLevel)) < manyFailures {
		var err error
		if flipped, _, err = flaky.Find(ctx, run, failed, flaky.Reruns{InARow: 1, WholeTries: 1}, s.rerun(tester, edit, limit)); err != nil {
			return outcome{}, err
		}
	}
	if steady := lo.Without(failed, flipped...); len(steady) > 0 {
		s.locked(func() { s.tests.failedSteadily = lo.Assign(s.tests.failedSteadily, setOf(steady)) })
		return s.killedBy(m, steady[0]), nil
	}
	return s.judgeFlips(ctx, tester, m, flipped, limit)
}

// judgeFlips deals with tests that both failed and passed on a mutant. If one fails on the head too, it is flaky, and
// the mutant is tried without it. Otherwise it may be the mutant that varies, which then counts for nothing.
func (s *search) judgeFlips(ctx context.Context, tester Tester, m *mutant.Mutant, flipped []record.TestID, limit time.Duration) (outcome, error) {
	for range 2 * varyingReruns {
		run, err := s.rerun(tester, Edit{}, limit)(ctx, "", flipped...)
		if err != nil {
			return outcome{}, err
		}
		if failed := run.Uncleared(flipped); len(failed) > 0 {
			s.locked(func() { s.quarantine(failed) })
			return s.try(ctx, tester, m)
		}
	}
	return outcome{result: record.MutantUnbuilt}, nil
}

func (s *search) quarantine(tests []record.TestID) {
	s.tests.flaky = lo.Union(s.tests.flaky, tests)
	for _, id := range tests {
		s.plan.forget(id)
	}
}

func setOf(tests []record.TestID) map[record.TestID]bool {
	return lo.SliceToMap(tests, func(id record.TestID) (record.TestID, bool) { return id, true })
}

// topLevel is the test that holds a subtest or a case.
func topLevel(id record.TestID) record.TestID {
	if i := strings.IndexAny(id.Name, "/["); i > 0 {
		id.Name = id.Name[:i]
	}
	return id
}

func (s *search) killedBy(m *mutant.Mutant, test record.TestID) outcome {
	s.locked(func() { s.tests.killers[m.Path] = lo.Union(s.tests.killers[m.Path], []record.TestID{test}) })
	return outcome{result: record.MutantKilled, killer: &test}
}

// checkKillers runs the tests that killed on the head again, all in one go. It undoes
// the kills of any that fails there, and reports whether it did.
func (s *search) checkKillers(ctx context.Context) (undone bool, err error) {
	killers := lo.Uniq(lo.FilterMap(lo.Values(s.plan.outcomes), func(found outcome, _ int) (record.TestID, bool) {
		return lo.FromPtr(found.killer), found.killer != nil && !s.tests.passedAgain[*found.killer]
	}))
	if len(killers) == 0 {
		return false, nil
	}
	s.Progress.Say("checking that the tests which killed are not flaky")
	wanted := int32(lo.Ternary(len(s.tests.flaky) > 0 || slices.ContainsFunc(killers, s.MayVary), varyingReruns, headReruns))
	only, limit, failed := lo.Ternary(s.tests.orderMatters, nil, killers), s.clock.limit(), lo.Intersect(killers, s.tests.flaky)
	var started atomic.Int32
	if err := s.onEach(ctx, func(ctx context.Context, tester Tester) error {
		for n := started.Add(1); n <= headReruns || n <= wanted && time.Now().Before(s.deadline); n = started.Add(1) {
			run, err := s.rerun(tester, Edit{}, 2*limit)(ctx, "", only...)
			if err != nil {
				return err
			}
			s.locked(func() { failed = lo.Union(failed, failingIn(run, killers)) })
		}
		return nil
	}); err != nil {
		return false, err
	}
	s.tests.passedAgain = lo.Assign(s.tests.passedAgain, setOf(lo.Without(killers, failed...)))
	if s.tests.orderMatters {
		s.quarantine(failed)
	}
	for _, id := range failed { // it may only need the other tests, so it gets a chance among them
		s.plan.forget(id)
		s.tests.orderMatters = true
		delete(s.tests.failedSteadily, id)
	}
	return len(failed) > 0, nil
}

// failingIn returns those of the tests that fail in a run, alone or with their suite. A mutant may have named a case that the head lacks.
func failingIn(run record.TestRun, tests []record.TestID) []record.TestID {
	failures := run.With(record.Fail)
	return lo.Filter(tests, func(id record.TestID, _ int) bool {
		return slices.ContainsFunc(failures, func(r record.TestResult) bool { return r.ID.Covers(id) && !run.Clears(id) })
	})
}
