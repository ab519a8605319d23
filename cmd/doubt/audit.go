package main

import (
	"context"

	"github.com/spf13/cobra"

	"doubt/internal/pipeline"
	"doubt/internal/record"
)

func (f *changeFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.base, "base", "", "compare with the merge base of this `REV` (default: the default branch)")
	f.addConfigTo(cmd)
}

func (f *changeFlags) addConfigTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.config, "config", "", "take the policy from this `FILE`")
}

func (f *changeFlags) addClaimsTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.claims, "claims", "", "read what the change claims to do from this JSON `FILE`")
}

// onChange makes a command's action from one that works on the local change.
func onChange(env *environment, flags *changeFlags, action func(ctx context.Context, l *local, job pipeline.Job, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		l, err := openLocal(cmd.Context(), env)
		if err != nil {
			return err
		}
		defer l.close()
		job, err := l.job(cmd.Context(), *flags)
		if err != nil {
			return err
		}
		return action(cmd.Context(), l, job, args)
	}
}

func auditCommand(env *environment) *cobra.Command {
	var flags changeFlags
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Audit the working tree against its merge base",
		Args:  cobra.NoArgs,
	}
	flags.addTo(cmd)
	flags.addClaimsTo(cmd)
	output := formatFlag(cmd, "sarif")
	full := cmd.Flags().Bool("full", false, "read the whole change again, whatever the skip rules and the last audit say")
	cmd.RunE = onChange(env, &flags, func(ctx context.Context, l *local, job pipeline.Job, _ []string) error {
		job.Requested, job.Full = *full, *full
		run, err := l.audit(ctx, job)
		if err != nil {
			return err
		}
		return l.report(output, run)
	})
	return cmd
}

// audit goes on from the branch's last audit, so that findings keep their ids.
func (l *local) audit(ctx context.Context, job pipeline.Job) (record.Run, error) {
	const lookBack = 20
	runs, err := l.Store.Runs(ctx, job.Origin, lookBack)
	if err != nil {
		return record.Run{}, err
	}
	for _, run := range runs {
		if run.Kind == record.KindAudit {
			job.Previous = &run
			break
		}
	}
	return l.Audit(ctx, job)
}

func guardCommand(env *environment) *cobra.Command {
	var flags changeFlags
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Say whether the change weakens the checks, or leaves debris",
		Args:  cobra.NoArgs,
	}
	flags.addTo(cmd)
	output := formatFlag(cmd)
	cmd.RunE = onChange(env, &flags, func(ctx context.Context, l *local, job pipeline.Job, _ []string) error {
		run, err := l.Guard(ctx, job)
		if err != nil {
			return err
		}
		return l.report(output, run)
	})
	return cmd
}
