package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"doubt/config"
	"doubt/internal/eval"
	"doubt/internal/git"
	"doubt/internal/pipeline"
	"doubt/internal/prompt"
	"doubt/internal/record"
	"doubt/internal/text"
)

// bundledKey stands for the bundled cases' repository, for their caches and tokens.
const bundledKey = "doubt:bundled"

// caseFlags say which repository cases are drawn from, and how.
type caseFlags struct {
	changeFlags
	eval.Mining
	repository *string
}

func (f *caseFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.base, "rev", "", "mine the history of this `REV`, and take the policy from it (default: the default branch)")
	f.addConfigTo(cmd)
	cmd.Flags().IntVar(&f.Bugs, "bugs", eval.DefaultBugs, "take at most `N` bug fixes from the history, or cases from stored runs")
	cmd.Flags().BoolVar(&f.ShowTests, "show-tests", false, "leave each mined fix's tests in its case")
}

// withSubject calls do for the repository that the user is in.
func (f *caseFlags) withSubject(ctx context.Context, env *environment, do func(*progress, eval.Subject) error) error {
	if f.Bugs < 1 {
		return errors.New("--bugs must be at least 1")
	}
	l, err := openLocal(ctx, env)
	if err != nil {
		return err
	}
	defer l.close()
	s := eval.Subject{Pipeline: l.Pipeline, Name: *f.repository, Repo: l.checkout.Repo, Progress: l.progress.say}
	if s.Key, err = repositoryKey(ctx, env, l.Store, s.Name); err != nil {
		return err
	}
	if f.base == "" {
		if f.base, err = l.checkout.DefaultBranch(ctx); err != nil {
			return fmt.Errorf("name the history to use with --rev: %w", err)
		}
	}
	if s.Tip, err = s.Repo.Commit(ctx, f.base); err != nil {
		return fmt.Errorf("--rev: %w", err)
	}
	layers, err := l.policy(ctx, f.config, s.Tip, s.Tip, s.Tip)
	if err == nil {
		s.Config, err = config.Parse(layers...)
	}
	if err != nil {
		return err
	}
	return do(l.progress, s)
}

// withBundled calls do for a scratch repository, which needs none of the user's.
func (f *caseFlags) withBundled(ctx context.Context, env *environment, do func(*progress, eval.Subject) error) error {
	settings, err := env.settings()
	if err != nil {
		return err
	}
	runs, err := openStore(ctx, env)
	if err != nil {
		return err
	}
	defer runs.Close()
	dir, err := os.MkdirTemp("", "doubt-cases-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	p := newProgress(env)
	defer p.clear()
	s := eval.Subject{Key: bundledKey, Config: config.Default(), Progress: p.say}
	if s.Pipeline, err = pipeline.New(pipeline.Options{Settings: settings, Store: runs, Local: true, Notice: p.notice}); err != nil {
		return err
	}
	if s.Repo, err = git.InitBare(ctx, dir); err != nil {
		return err
	}
	defer s.Repo.Close()
	return do(p, s)
}

type evaluation struct {
	caseFlags
	eval.Options
	env     *environment
	output  *format
	version string
}

func evalCommand(env *environment) *cobra.Command {
	e := evaluation{env: env}
	cmd := &cobra.Command{
		Use:   "eval [bundled|mined|stored]",
		Short: "Score the model and prompts on changes whose bugs are known",
		Long: "Score the model and prompts on changes whose bugs are known. With no model, it scores the other checks.\n\n" +
			"  bundled  a small model-written set (the default)\n  mined    this repository's bug fixes, reversed\n  stored   this repository's past runs",
		ValidArgs: []string{"bundled", "mined", "stored"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
	}
	e.addTo(cmd)
	e.output, e.repository = formatFlag(cmd), repositoryFlag(cmd)
	cmd.Flags().BoolVar(&e.AuditOnly, "audit-only", false, "try no fixes")
	cmd.Flags().Int64Var(&e.Tokens, "tokens", 10_000_000, "spend at most `N` tokens in all")
	cmd.Flags().StringVar(&e.version, "prompt", "", "score this offered `VERSION`, or built-in, in place of the prompt in use")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, source, with := cmd.Context(), append(args, "bundled")[0], e.withSubject
		if e.Tokens < 1 {
			return errors.New("--tokens must be at least 1")
		}
		if source == "bundled" {
			with = e.withBundled
			for _, name := range []string{"rev", "config", "bugs", "show-tests"} {
				if cmd.Flags().Changed(name) {
					return fmt.Errorf("--%s does not apply to the bundled cases; did you mean doubt eval mined?", name)
				}
			}
		}
		return with(ctx, env, func(p *progress, s eval.Subject) error { return e.run(ctx, p, s, source) })
	}
	return cmd
}

func (e *evaluation) run(ctx context.Context, p *progress, s eval.Subject, source string) (err error) {
	if e.Prompts, err = e.choosePrompts(ctx, s); err != nil {
		return err
	}
	cases, yield, err := e.gather(ctx, s, source)
	if err != nil {
		return err
	}
	report := s.Evaluate(ctx, cases, e.Options)
	report.Mining = yield
	p.clear()
	if e.output.name == "json" {
		err = text.WriteJSON(e.env.stdout, report)
	} else {
		err = report.WriteText(e.env.stdout)
	}
	if err == nil && report.Figures.NotRun > 0 {
		return exitTrouble
	}
	return err
}

func (e *evaluation) gather(ctx context.Context, s eval.Subject, source string) ([]eval.Case, *eval.Yield, error) {
	switch source {
	case "mined":
		cases, yield, err := s.Mine(ctx, e.Mining)
		if err == nil && len(cases) == 0 {
			err = fmt.Errorf("the history gives no case. %s", yield)
		}
		return cases, &yield, err
	case "stored":
		cases, err := s.Recall(ctx, e.Bugs)
		if err == nil && len(cases) == 0 {
			err = errors.New("no stored run gives a case: that takes a finding that was reproduced, fixed or dismissed, or a quiet change that was merged")
		}
		return cases, nil, err
	}
	cases, err := eval.Bundled(ctx, s.Repo)
	return cases, nil, err
}

// choosePrompts returns the repository's prompts, or the built-in ones outside any, with --prompt applied.
func (e *evaluation) choosePrompts(ctx context.Context, s eval.Subject) (map[record.Role]prompt.Sections, error) {
	key, err := repositoryKey(ctx, e.env, s.Pipeline.Store, *e.repository)
	if err != nil && (*e.repository != "" || e.version != "" && e.version != "built-in") {
		return nil, err
	}
	if err != nil || e.version == "built-in" {
		return pipeline.BuiltInPrompts(), nil //nolint:nilerr // the bundled cases need no repository
	}
	prompts, err := s.Pipeline.PromptsInUse(ctx, key)
	if err != nil || e.version == "" {
		return prompts, err
	}
	offered, err := findPrompt(ctx, archive{s.Pipeline.Store, key}, e.version)
	if err == nil {
		prompts[offered.Role] = pipeline.BuiltInPrompts()[offered.Role].With(offered.Sections)
	}
	return prompts, err
}
