package record

// Outcome says how a loop ended.
type Outcome string

// The outcomes. A loop that is still going has none.
const (
	Converged  Outcome = "converged"
	Capped     Outcome = "capped"
	Stalled    Outcome = "stalled"
	GaveUp     Outcome = "gave-up"
	Cancelled  Outcome = "cancelled"
	Refused    Outcome = "refused"
	LoopFailed Outcome = "error"
)

// StepVerdict is what code decided about one builder attempt.
type StepVerdict string

// The verdicts on an iteration. All but Kept mean that it was reverted.
const (
	Kept       StepVerdict = "kept"
	Regressed  StepVerdict = "regressed"
	Tampered   StepVerdict = "tampered"
	OutOfScope StepVerdict = "out-of-scope"
	NoProgress StepVerdict = "no-progress"
)

// Loop is the record of one loop.
type Loop struct {
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason"`
	// Draft marks commits that no machine has proved; DraftReasons says why.
	Draft bool `json:"draft"`
	// Branch is set by whoever puts Commits on a branch.
	Branch      string      `json:"branch"`
	Score       float64     `json:"score"`
	Quarantined []string    `json:"quarantined"`
	Iterations  []Iteration `json:"iterations"`

	// Mode and Goal are set for a validation loop, and Start is its score before the first iteration.
	Mode  string  `json:"mode,omitempty"`
	Goal  string  `json:"goal,omitempty"`
	Start float64 `json:"start_score"`
	// Target is the score that a validation loop aims for.
	Target float64 `json:"target,omitempty"`
	// Issues are what the validator still objects to.
	Issues []string `json:"issues,omitempty"`

	DraftReasons  []string `json:"draft_reasons,omitempty"`
	MaxIterations int      `json:"max_iterations"`
	Rounds        int      `json:"rounds"`
	// Commits are the result, oldest first, on top of the run's Head. A loop that
	// did not converge may still have some.
	Commits []Commit `json:"commits,omitempty"`
	// Patch is the difference that Commits make.
	Patch string `json:"patch,omitempty"`
	// Fixes are the findings that Commits clear.
	Fixes []Fix `json:"fixes,omitempty"`
	// Remaining are the findings that the loop took on, or met, and did not clear.
	Remaining []Finding `json:"remaining,omitempty"`
	// Objections are what the re-audits found against the fix, mended since or not.
	Objections []string `json:"objections,omitempty"`
	// FinalRun is the full, uncached run in a fresh checkout of the last commit.
	FinalRun *TestSummary `json:"final_run,omitempty"`
	Stuck    *Stuck       `json:"stuck,omitempty"`
}

// Proves reports whether one of the loop's fixes may be called fixed: a check shows it, and the loop is no draft.
func (l Loop) Proves(fix Fix) bool { return fix.Proved && !l.Draft }

// Iteration is one builder attempt.
type Iteration struct {
	N       int         `json:"n"`
	Verdict StepVerdict `json:"verdict"`
	// Score is that of the tree which the loop holds after the verdict.
	Score float64 `json:"score"`
	// Target is the failure that it worked on, and Builder who made the attempt.
	Target  string `json:"target,omitempty"`
	Builder string `json:"builder,omitempty"`
	// Summary is the builder's account; Reason is Doubt's, for the verdict.
	Summary string   `json:"summary,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Files   []string `json:"files,omitempty"`
	Diff    string   `json:"diff,omitempty"`
	Output  string   `json:"output,omitempty"`
	Seconds float64  `json:"seconds,omitempty"`
	// Key names the target on every tree: in a fix, it is the finding's id.
	Key string `json:"key,omitempty"`
	// Lines counts what Diff adds and removes, before it was shortened.
	Lines int `json:"lines,omitempty"`
	// Issues are what the validator objects to after the verdict.
	Issues []string `json:"issues,omitempty"`
	// FalseClaim is set when the builder said that it was done, and the validator disagreed.
	FalseClaim bool `json:"false_claim,omitempty"`
}

// Commit is a kept iteration, as an object in the local repository or mirror.
type Commit struct {
	ID      string `json:"id"`
	Tree    string `json:"tree"`
	Message string `json:"message"`
	// Target is the finding or goal that it is for, and DraftReasons say why it needs a person.
	Target       string   `json:"target,omitempty"`
	DraftReasons []string `json:"draft_reasons,omitempty"`
}

// Fix shows that a finding is cleared by a loop's commits.
type Fix struct {
	Finding string `json:"finding"`
	// Proved is false where only a re-audit says so.
	Proved bool `json:"proved"`
	// Command printed Before on the audited head, and After on the result.
	Command string `json:"command,omitempty"`
	Before  string `json:"before,omitempty"`
	After   string `json:"after,omitempty"`
}

// Stuck explains a loop that stalled.
type Stuck struct {
	Passing int    `json:"passing"`
	Failure string `json:"failure"`
	Output  string `json:"output,omitempty"`
	// Hypotheses and MoreBudget come from the re-plan.
	Hypotheses []string `json:"hypotheses,omitempty"`
	MoreBudget string   `json:"more_budget,omitempty"`
}
