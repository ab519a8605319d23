package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"doubt/internal/git"
	"doubt/internal/pipeline"
	"doubt/internal/record"
)

func builderFlags(cmd *cobra.Command, req *pipeline.FixRequest) {
	cmd.Flags().StringVar(&req.Builder, "builder", "", "build with this shell `CMD`, unconfined, in place of the model; $DOUBT_TASK is a file with the task")
	cmd.Flags().BoolVar(&req.AllowTestEdits, "allow-test-edits", false, "let the builder change tests, which makes the result a draft")
}

func fixCommand(env *environment) *cobra.Command {
	var flags changeFlags
	req := pipeline.FixRequest{Requested: true}
	cmd := &cobra.Command{
		Use:   "fix [ID...]",
		Short: "Audit, then fix the serious findings on a new branch",
		Long:  "Audit, then fix the serious findings, or those named, on a new branch.\nYour working tree, index and current branch stay as they are.",
	}
	flags.addTo(cmd)
	flags.addClaimsTo(cmd)
	builderFlags(cmd, &req)
	output := formatFlag(cmd)
	severity := cmd.Flags().String("severity", "", "take on findings from this `LEVEL` up: high or medium (default: fix.severity)")
	cmd.RunE = onChange(env, &flags, func(ctx context.Context, l *local, job pipeline.Job, ids []string) error {
		req.IDs, req.Severity = ids, record.Severity(*severity)
		if req.Severity != "" && !req.Severity.AtLeast(record.Medium) {
			return fmt.Errorf("--severity must be high or medium, not %q", *severity)
		}
		ctx, stop := outliveTerminal(ctx)
		defer stop()
		audit, err := l.audit(ctx, job)
		if err != nil {
			return err
		}
		targets, err := l.Fixable(ctx, job, audit, req)
		if err != nil && audit.Status != record.Errored {
			return err
		}
		if len(targets) == 0 {
			return l.report(output, audit)
		}
		run, err := l.Fix(ctx, job, audit, req)
		return l.deliver(ctx, output, run, audit.Usage, "doubt/fix-"+job.Head.Short(), err)
	})
	return cmd
}

// outliveTerminal lets a loop deliver its commits when nobody is listening any more: a
// hang-up cancels it as Ctrl-C does, unless it is under nohup, and a closed pipe does not end it.
func outliveTerminal(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// deliver puts a loop's commits on a new branch, and reports. It does so even after Ctrl-C, or where the store has failed.
func (l *local) deliver(ctx context.Context, output *format, run record.Run, spentBefore []record.Usage, branch string, failure error) error {
	if run.Loop == nil {
		return failure
	}
	ctx = context.WithoutCancel(ctx)
	if commits := run.Loop.Commits; len(commits) > 0 {
		last := git.Hash(commits[len(commits)-1].ID)
		var err error
		if run.Loop.Branch, err = l.checkout.CreateBranch(ctx, branch, last); err != nil {
			err = fmt.Errorf("the result is commit %s, but no branch could be made for it: %w", last, err)
		}
		failure = errors.Join(failure, err, l.Store.SaveRun(ctx, run))
	}
	run.Usage = slices.Concat(spentBefore, run.Usage) // the audit is stored as a run of its own, but this command paid for both
	if status := l.report(output, run); failure == nil {
		return status
	}
	return failure
}
