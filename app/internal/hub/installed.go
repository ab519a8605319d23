package hub

import (
	"context"
	"errors"
	"net/http"

	"doubt/app/internal/event"
)

// Installation returns the installation that reaches a repository now, or
// ErrNotInstalled. It is not the one given after a transfer or a new install.
func (a *App) Installation(ctx context.Context, repo event.Repository) (int64, error) {
	a.forgetToken(repo)
	if _, err := a.token(ctx, repo); !errors.Is(err, ErrNotInstalled) {
		return repo.Installation, err
	}
	found, _, err := a.api.Apps.FindRepositoryInstallation(ctx, repo.Owner, repo.Name)
	if err = failed("find the installation", err); status(err) == http.StatusNotFound {
		return 0, ErrNotInstalled
	} else if err != nil {
		return 0, err
	}
	// The token is for the id, so this fails if the name is another repository's by now.
	repo.Installation = found.GetID()
	_, err = a.token(ctx, repo)
	return repo.Installation, err
}

// Page returns the address of one of the server's pages, or "" if it has none.
func (a *App) Page(path string) string {
	if a.Pages == "" {
		return ""
	}
	return a.Pages + path
}
