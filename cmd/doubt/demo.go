package main

import (
	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"doubt/app/demo"
)

func demoCommand(env *environment) *cobra.Command {
	var verbose bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a pull request get audited and fixed, with no account or key",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := env.settings()
			if err != nil {
				return err
			}
			log := serverLog(env.stderr, verbose)
			if !verbose {
				log = log.Level(zerolog.WarnLevel)
			}
			return demo.Run(cmd.Context(), settings, env.stdout, log)
		},
	}
	cmd.Flags().BoolVar(&verbose, "verbose", false, "show the server's log too")
	return cmd
}
