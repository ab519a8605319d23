package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"doubt/app/internal/event"
	"doubt/config"
)

// DefaultsRepository is the name of the repository that holds an owner's defaults.
const DefaultsRepository = ".github"

// ErrTooLarge is returned for a file that the contents API does not give whole.
var ErrTooLarge = errors.New("the file is over 1 MB")

// Files reads the repository's default branch, for as long as ctx lasts.
func (r *Repo) Files(ctx context.Context) config.Files {
	return files(func(path string) ([]byte, error) { return r.read(ctx, r.Name, path) })
}

// OwnerFiles does the same for the owner's .github repository. If the App is
// not installed there, it is found only if it is public.
func (r *Repo) OwnerFiles(ctx context.Context) config.Files {
	reader := r.app.Repo(event.Repository{Installation: r.Installation, Owner: r.Owner, Name: DefaultsRepository})
	return files(func(path string) ([]byte, error) {
		content, err := reader.read(ctx, DefaultsRepository, path)
		if errors.Is(err, ErrNotInstalled) {
			reader = r
			return reader.read(ctx, DefaultsRepository, path)
		}
		return content, err
	})
}

// OwnerFilesMayBeShown reports whether the owner's defaults may be quoted in the repository:
// to anyone if they are public, and otherwise only for a writer, where the repository is private too.
func (r *Repo) OwnerFilesMayBeShown(ctx context.Context, writer bool) (bool, error) {
	defaults, _, err := r.api.Repositories.Get(ctx, r.Owner, DefaultsRepository)
	switch err = failed("read the owner's .github repository", err); {
	case err == nil && !defaults.GetPrivate():
		return true, nil
	case err != nil && !Refused(err):
		return false, err
	}
	own, _, err := r.api.Repositories.Get(ctx, r.Owner, r.Name)
	return writer && own.GetPrivate(), failed("read the repository", err)
}

type files func(path string) ([]byte, error)

func (f files) Read(path string) ([]byte, error) { return f(path) }

func (r *Repo) read(ctx context.Context, repository, path string) ([]byte, error) {
	file, _, _, err := r.api.Repositories.GetContents(ctx, r.Owner, repository, path, nil)
	err = failed(fmt.Sprintf("read %s in %s/%s", path, r.Owner, repository), err)
	switch {
	case status(err) == http.StatusNotFound, err == nil && file == nil: // the latter is a folder
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, err
	case file.GetEncoding() == "none":
		return nil, fmt.Errorf("%s/%s:%s: %w", r.Owner, repository, path, ErrTooLarge)
	}
	content, err := file.GetContent()
	return []byte(content), err
}
