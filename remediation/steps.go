package remediation

import (
	"context"
	"fmt"
	"slices"

	"doubt/checks"
	"doubt/internal/git"
	"doubt/internal/record"
)

// step is a kept iteration, and one commit of the result.
type step struct {
	// n is its iteration, or 0 for a commit taken over from an earlier loop.
	n            int
	key          string
	before, tree git.Hash
	commit       git.Hash
	message      string
	files        []string
	drafts       []string
	// mechanical is as its builder was, and unmeasured as its target was.
	mechanical, unmeasured bool
}

func (l *loop) keep(ctx context.Context, c candidate, j judgment, n int, message string) error {
	drafts, err := l.draftReasons(ctx, c)
	if err != nil {
		return err
	}
	s := step{
		n: n, key: c.target.key, message: message, files: git.Paths(c.changes), drafts: append(drafts, j.drafts...),
		mechanical: c.builder.mechanical, unmeasured: c.target.unmeasured,
	}
	if err := l.advance(ctx, s, j.position); err != nil {
		return err
	}
	return l.remeasure(ctx)
}

// advance commits a step, and moves the loop to its position.
func (l *loop) advance(ctx context.Context, s step, to position) error {
	parent := l.Lab.Head
	if len(l.steps) > 0 {
		parent = l.steps[len(l.steps)-1].commit
	}
	var err error
	s.before, s.tree = l.now.tree, to.tree
	if s.commit, err = l.Lab.Repo.WriteCommit(ctx, s.tree, s.message, git.Signature{}, parent); err != nil {
		return err
	}
	l.steps, l.now = append(l.steps, s), to
	return nil
}

// draftReasons says why a sound step still needs a person.
func (l *loop) draftReasons(ctx context.Context, c candidate) ([]string, error) {
	var reasons []string
	if c.target.judgment {
		reasons = append(reasons, c.target.key+" is a matter of judgment")
	}
	if c.target.unmeasured {
		reasons = append(reasons, "no test shows that "+c.target.key+" is cleared")
	}
	if !l.Lab.HasOracle() && !c.builder.mechanical && !l.validated {
		reasons = append(reasons, "there are no tests to check the builder's edit")
	}
	for _, change := range c.changes {
		if risky := l.Lab.Config.Judgment.Paths; risky.Match(change.Path) || risky.Match(change.OldPath) {
			reasons = append(reasons, change.Path+" is under judgment.paths")
		}
	}
	undoes := c.builder.reverts
	if !c.builder.mechanical {
		var err error
		if undoes, err = l.mostlyPutsBack(ctx, c); err != nil {
			return nil, err
		}
	}
	if undoes {
		reasons = append(reasons, "the edit to "+c.changes[0].Path+" mostly puts back what the author changed, and the test may be the outdated one")
	}
	return reasons, nil
}

// mostlyPutsBack reports whether over half of a candidate's lines, tests aside, only bring the code nearer to the base.
func (l *loop) mostlyPutsBack(ctx context.Context, c candidate) (bool, error) {
	isTest := func(change git.Change) bool { return checks.IsTest(change.Path) }
	if c.target.key == debrisKey { // clearing litter nears the base too, so only the fix as a whole can tell
		var err error
		c.from = l.start.tree
		if c.changes, err = l.Lab.Repo.Diff(ctx, c.from, c.tree); err != nil {
			return false, err
		}
	}
	var distance [2]int
	for i, tree := range []git.Hash{c.from, c.tree} {
		changes, err := l.Lab.Repo.Diff(ctx, l.Lab.Base, tree)
		if err != nil {
			return false, err
		}
		distance[i] = size(slices.DeleteFunc(changes, isTest))
	}
	return 2*(distance[0]-distance[1]) > size(slices.DeleteFunc(slices.Clone(c.changes), isTest)), nil
}

// drop takes back the steps that a review has found wanting, and replays the later ones without them.
func (l *loop) drop(ctx context.Context, unwanted func(step) bool, verdict record.StepVerdict, reason string) error {
	first := slices.IndexFunc(l.steps, unwanted)
	if first < 0 {
		return nil
	}
	later := slices.Clone(l.steps[first:])
	l.steps = l.steps[:first]
	l.now = l.start // where the loop stays if it is cut short here
	now, err := l.assess(ctx, later[0].before)
	if err != nil {
		l.steps = nil
		return err
	}
	l.now = now
	for _, s := range later {
		if unwanted(s) {
			l.overturn(s, verdict, reason)
			continue
		}
		why, err := l.replay(ctx, s)
		if err != nil {
			return err
		}
		if why != "" {
			l.overturn(s, record.NoProgress, "it rested on an iteration that was taken back: "+why)
		}
	}
	return l.remeasure(ctx)
}

// overturn changes the record of an iteration that was kept at first.
func (l *loop) overturn(s step, verdict record.StepVerdict, reason string) {
	if s.n == 0 {
		return
	}
	it := &l.iterations[s.n-1]
	it.Verdict, it.Reason, it.Score = verdict, reason, l.now.score
	e := l.effortFor(s.key)
	if i := slices.IndexFunc(e.attempts, func(a attempt) bool { return a.n == s.n }); i >= 0 {
		e.attempts[i].failed = true
	} else {
		e.toolsTried = append(e.toolsTried, it.Builder)
	}
}

// replay applies a step to the kept tree and verifies it there. If it does not hold, it says why.
func (l *loop) replay(ctx context.Context, s step) (why string, err error) {
	repo := l.Lab.Repo
	patch, err := repo.Patch(ctx, s.before, s.tree)
	if err != nil {
		return "", err
	}
	c := candidate{from: l.now.tree, builder: builder{name: "a commit of the fix", mechanical: true, reverts: true}}
	if c.tree, err = repo.Apply(ctx, c.from, patch); err != nil {
		return "it no longer applies", ctx.Err()
	}
	if c.changes, err = repo.Diff(ctx, c.from, c.tree); err != nil {
		return "", err
	}
	c.changes = slices.DeleteFunc(c.changes, func(change git.Change) bool { return change.Added() && l.isFrozen(change.Path) })
	j := judgment{verdict: record.Kept}
	if err := l.checkFence(ctx, c, &j); err != nil {
		return "", err
	}
	if err := l.checkRegressions(ctx, c, &j); err != nil || j.verdict != record.Kept {
		return j.reason, err
	}
	s.files, s.drafts = git.Paths(c.changes), append(s.drafts, j.drafts...)
	return "", l.advance(ctx, s, j.position)
}

func (l *loop) isFrozen(path string) bool {
	return slices.ContainsFunc(l.frozen, func(f record.TestFile) bool { return f.Path == path })
}

// adopt replays the commits of an earlier loop, and stops at the first that does not hold.
func (l *loop) adopt(ctx context.Context, earlier *record.Loop) (why string, err error) {
	for _, commit := range earlier.Commits {
		parent, err := l.Lab.Repo.Commit(ctx, commit.ID+"^")
		if err != nil {
			return fmt.Sprintf("commit %s is gone", git.Hash(commit.ID).Short()), ctx.Err()
		}
		s := step{before: parent, tree: git.Hash(commit.Tree), message: commit.Message, key: commit.Target, drafts: commit.DraftReasons}
		if t, ok := l.now.find(s.key); ok {
			s.unmeasured = t.unmeasured
		}
		if why, err := l.replay(ctx, s); why != "" || err != nil {
			return why, err
		}
	}
	return "", l.remeasure(ctx)
}

func (l *loop) resume(ctx context.Context) error {
	if l.Resume == nil {
		return nil
	}
	l.iterations = slices.Clone(l.Resume.Iterations)
	if why, err := l.adopt(ctx, l.Resume); why == "" || err != nil {
		return err
	}
	return l.remeasure(ctx) // what did not hold is open again
}
