package checks

import (
	"context"

	"doubt/checks/internal/instructions"
)

// Instructions returns the maintainers' rules for work on some paths, as a
// prompt shows them, or "". They come from the policy, never from the change.
func (l *Lab) Instructions(ctx context.Context, paths []string) (string, error) {
	book, err := instructions.Open(ctx, l.Repo, l.Policy, l.Config.Audit.Instructions)
	shown, _ := book.For(paths) // a file that is cut says so where it is cut
	return shown, err
}
