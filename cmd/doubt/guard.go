package main

import (
	"context"

	"github.com/spf13/cobra"

	"doubt/internal/pipeline"
)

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
