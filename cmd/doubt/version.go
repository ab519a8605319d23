package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release build.
var version string

func versionCommand(env *environment) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Name this build",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { fmt.Fprintln(env.stdout, versionLine()) },
	}
}

func versionLine() string {
	return fmt.Sprintf("doubt %s (%s, %s/%s)", buildName(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// buildName is the release's version with its commit, or else the version that Go derives from the checkout.
func buildName() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return cmp.Or(version, "unknown")
	}
	name := cmp.Or(version, info.Main.Version, "unknown")
	for _, setting := range info.Settings {
		if commit := setting.Value[:min(len(setting.Value), 7)]; setting.Key == "vcs.revision" && !strings.Contains(name, commit) {
			name += "+" + commit
		}
	}
	return name
}
