package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// explainMisuse makes a bad flag or argument, of cmd or any command under it, say how that command is called.
func explainMisuse(cmd *cobra.Command) {
	if !cmd.HasParent() {
		cmd.SetFlagErrorFunc(withUsage) // the others inherit it, unless they have their own
	}
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error { return withUsage(cmd, check(cmd, args)) }
	}
	for _, sub := range cmd.Commands() {
		explainMisuse(sub)
	}
}

func withUsage(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	usage := cmd.UseLine()
	if cmd.HasSubCommands() {
		usage = cmd.CommandPath() + " COMMAND"
	}
	return fmt.Errorf("%w\nUsage: %s. `%s --help` has more", err, usage, cmd.CommandPath())
}

// refuseBlankFlags keeps a script's unset variable, as in --oracle "$CHECK", from passing for the default.
func refuseBlankFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if strings.TrimSpace(flag.Value.String()) == "" {
			err = fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	return err
}
