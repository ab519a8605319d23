// Package config holds the two kinds of settings: a repository's
// .github/doubt.yml, and the operator's environment.
package config

import (
	"time"

	"doubt/internal/record"
)

// File is a repository's policy, with defaults filled in.
type File struct {
	Audit Audit
	// Oracles and Analyzers are detected when nil, and turned off when empty.
	Oracles   []Oracle
	Analyzers []Analyzer
	Fix       Fix
	Judgment  Judgment
	Budget    Budget
	Commands  Commands
	// Loops are by mode, or by a name of the repository's own.
	Loops map[string]Loop
}

// Audit says when to audit, and how.
type Audit struct {
	Auditors      int
	Quorum        int
	FailOn        FailOn
	OnPush        bool
	OnDraft       bool
	Branches      Globs
	Outsiders     Outsiders
	IgnorePaths   Globs
	IgnoreAuthors []string
	Skip          []SkipKind
	Instructions  []Instruction
}

// FailOn is the lowest severity that fails the check.
type FailOn string

// The values of audit.fail_on.
const (
	FailOnHigh   FailOn = "high"
	FailOnMedium FailOn = "medium"
	FailNever    FailOn = "never"
)

// Outsiders says what a non-writer's fork gets before a writer approves it.
type Outsiders string

// The values of audit.outsiders.
const (
	OutsidersAsk  Outsiders = "ask"
	OutsidersRead Outsiders = "read"
)

// SkipKind is a kind of change that needs no model.
type SkipKind string

// The values of audit.skip.
const (
	SkipDocs     SkipKind = "docs"
	SkipComments SkipKind = "comments"
	SkipTypos    SkipKind = "typos"
	SkipConfig   SkipKind = "config"
)

// Instruction is text for the auditors of changes to Paths, or of every change.
type Instruction struct {
	Paths Globs
	Text  string
}

// Oracle is a test command. With no Run, the command is detected in Dir.
type Oracle struct {
	Dir      string
	Paths    Globs
	Setup    string
	Run      string
	Report   string
	Services []Service
	Env      map[string]string
	// Timeout is DefaultOracleTimeout when zero.
	Timeout time.Duration
}

// DefaultOracleTimeout limits a command that has no timeout of its own.
const DefaultOracleTimeout = 30 * time.Minute

// Service runs beside the tests, which start once Ready succeeds.
type Service struct {
	Run   string
	Ready string
}

// Analyzer is a command that reports findings, and may fix them.
type Analyzer struct {
	Name string
	Dir  string
	Run  string
	// Severity overrides the tool's own levels when set.
	Severity record.Severity
	Fix      string
}

// Fix governs the loop.
type Fix struct {
	Auto          bool
	Severity      record.Severity
	Deliver       Delivery
	MaxIterations int
	MaxRounds     Rounds
	MaxRuns       int
	Protect       Globs
}

// Delivery is how a fix reaches the author.
type Delivery string

// The values of fix.deliver.
const (
	DeliverPullRequest Delivery = "pull-request"
	DeliverCommit      Delivery = "commit"
	DeliverSuggest     Delivery = "suggest"
)

// Rounds caps re-audits, by the highest severity being fixed.
type Rounds struct {
	High   int
	Medium int
}

// Judgment names code that is always a person's decision.
type Judgment struct {
	Paths Globs
}

// Budget limits one run.
type Budget struct {
	Tokens int64
	Time   time.Duration
}

// Commands says who, besides writers, may give commands.
type Commands struct {
	TrustedBots []string
}

// Default is the policy of a repository that has no file.
func Default() File {
	return File{
		Audit: Audit{
			Auditors: 1, Quorum: 2, FailOn: FailOnHigh, OnPush: true,
			Branches: Globs{"**"}, Outsiders: OutsidersAsk,
			IgnoreAuthors: []string{"dependabot[bot]", "renovate[bot]"},
			Skip:          []SkipKind{SkipDocs, SkipComments, SkipTypos, SkipConfig},
		},
		Fix: Fix{
			Auto: true, Severity: record.High, Deliver: DeliverPullRequest,
			MaxIterations: 10, MaxRounds: Rounds{High: 5, Medium: 3}, MaxRuns: 3,
		},
		Budget: Budget{Tokens: 2_000_000, Time: 2 * time.Hour},
	}
}
