package checks

import (
	"context"

	"doubt/internal/git"
	"doubt/internal/sandbox"
)

// Command runs a shell command of the config's or the user's on a tree, in the sandbox, at most once.
func (l *Lab) Command(ctx context.Context, tree git.Hash, script string) (sandbox.Result, error) {
	return l.Results.commands.get(string(tree)+" "+script, func() (sandbox.Result, error) {
		w, err := l.Open(ctx, tree)
		if err != nil {
			return sandbox.Result{}, err
		}
		defer w.Close()
		return w.Run(ctx, sandbox.Command{Script: script})
	})
}
