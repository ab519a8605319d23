package main

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"doubt/internal/pipeline"
)

var notInBranchName = regexp.MustCompile(`[^\w-]+`)

func loopCommand(env *environment) *cobra.Command {
	flags := changeFlags{base: "HEAD"}
	req := pipeline.FixRequest{Requested: true}
	var mode pipeline.Mode
	cmd := &cobra.Command{
		Use:   "loop MODE [GOAL]",
		Short: "Work toward a goal that a machine can check, on a new branch",
		Long: `Work toward a goal that a machine can check, on a new branch.

MODE is token-migration, contrast-fix, component-build, plan-iteration, custom,
or a loop named under "loops" in the config.`,
		Args: cobra.MinimumNArgs(1),
	}
	flags.addConfigTo(cmd)
	builderFlags(cmd, &req)
	output := formatFlag(cmd)
	cmd.Flags().StringVar(&mode.Oracle, "oracle", "", "validate a custom loop with this shell `CMD`, by its exit status or a line \"score: N\"")
	cmd.Flags().BoolVar(&mode.Draft, "draft", false, "make one attempt at a goal that no machine can check")
	limit := cmd.Flags().Int("max", 0, "stop after `N` iterations; 0 only scores (default: the mode's)")
	target := cmd.Flags().Float64("target", 0, "stop at the score `N`, from 0 to 100 (default: the mode's)")
	cmd.RunE = onChange(env, &flags, func(ctx context.Context, l *local, job pipeline.Job, args []string) error {
		if *limit < 0 {
			return errors.New("--max can't be negative")
		}
		if inRange := *target >= 0 && *target <= 100; !inRange {
			return errors.New("--target must be from 0 to 100")
		}
		if cmd.Flags().Changed("max") {
			mode.Max = limit
		}
		if cmd.Flags().Changed("target") {
			mode.Target = target
		}
		mode.Name, mode.Goal = args[0], strings.TrimSpace(strings.Join(args[1:], " "))
		ctx, stop := outliveTerminal(ctx)
		defer stop()
		run, err := l.Loop(ctx, job, mode, req)
		return l.deliver(ctx, output, run, nil, "doubt/"+notInBranchName.ReplaceAllString(mode.Name, "-")+"-"+job.Head.Short(), err)
	})
	return cmd
}
