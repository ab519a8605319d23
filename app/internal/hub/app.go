// Package hub is Doubt's side of GitHub's REST API. It has no call that
// merges, approves or force-pushes.
package hub

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v62/github"
	"github.com/palantir/go-githubapp/githubapp"

	"doubt/app/internal/event"
	"doubt/config"
)

const (
	userAgent = "doubt"
	// requestTimeout covers a request with its retries. GitHub itself gives up after 10 s.
	requestTimeout = time.Minute
	// tokenMargin is the least life left in a token that is handed out, so that a slow fetch can finish.
	tokenMargin = 10 * time.Minute
)

// App acts as the GitHub App itself. It is safe for concurrent use.
type App struct {
	ID int64
	// Pages is the server's public address, if it serves pages. It is set before the App is used.
	Pages string

	api    *github.Client
	webURL string
	quota  func(installation int64, remaining int)

	mu     sync.Mutex
	login  string
	tokens map[event.Repository]*github.InstallationToken
}

// NewApp returns a client for the credentials. It tells quota how many
// requests an installation has left, whenever GitHub says.
func NewApp(credentials config.GitHub, quota func(installation int64, remaining int)) (*App, error) {
	api, err := githubapp.NewClientCreator(credentials.APIURL, "", credentials.AppID, []byte(credentials.PrivateKey),
		githubapp.WithClientUserAgent(userAgent), githubapp.WithClientTimeout(requestTimeout),
		githubapp.WithTransport(&transport{}),
	).NewAppClient()
	if err != nil {
		return nil, fmt.Errorf("the App's credentials: %w", err)
	}
	return &App{
		ID: credentials.AppID, api: api, webURL: strings.TrimSuffix(credentials.WebURL, "/"), quota: quota,
		tokens: map[event.Repository]*github.InstallationToken{},
	}, nil
}

// Login is the name under which the App writes, such as "doubt[bot]".
func (a *App) Login(ctx context.Context) (string, error) {
	a.mu.Lock()
	login := a.login
	a.mu.Unlock()
	if login != "" {
		return login, nil
	}
	app, _, err := a.api.Apps.Get(ctx, "")
	if err != nil {
		return "", failed("read the App's name", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.login = app.GetSlug() + "[bot]"
	return a.login, nil
}

// token returns a token that reaches only the repository, which is named by its id or else its name.
func (a *App) token(ctx context.Context, repo event.Repository) (string, error) {
	a.mu.Lock()
	for key, token := range a.tokens {
		if time.Until(token.GetExpiresAt().Time) < tokenMargin {
			delete(a.tokens, key)
		}
	}
	token := a.tokens[repo]
	a.mu.Unlock()
	if token != nil {
		return token.GetToken(), nil
	}

	narrow := &github.InstallationTokenOptions{RepositoryIDs: []int64{repo.ID}}
	if repo.ID == 0 {
		narrow = &github.InstallationTokenOptions{Repositories: []string{repo.Name}}
	}
	token, _, err := a.api.Apps.CreateInstallationToken(ctx, repo.Installation, narrow)
	err = failed("get a token", err)
	switch status(err) {
	case http.StatusForbidden:
		return "", ErrSuspended
	case http.StatusNotFound, http.StatusUnprocessableEntity:
		return "", ErrNotInstalled
	}
	if err != nil {
		return "", err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tokens[repo] = token
	return token.GetToken(), nil
}

func (a *App) forgetToken(repo event.Repository) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.tokens, repo)
}

// Repo acts on one repository.
type Repo struct {
	event.Repository
	app *App
	api *github.Client
}

// Repo returns a client whose token reaches only the repository.
func (a *App) Repo(repo event.Repository) *Repo {
	api := github.NewClient(&http.Client{Timeout: requestTimeout, Transport: &transport{app: a, repo: repo}})
	api.BaseURL, api.UserAgent = a.api.BaseURL, userAgent
	return &Repo{Repository: repo, app: a, api: api}
}

// Remote returns the repository's git URL and a token for it. With renew, the
// token is a new one: git does not say plainly when one is refused.
func (r *Repo) Remote(ctx context.Context, renew bool) (address, token string, err error) {
	if renew {
		r.app.forgetToken(r.Repository)
	}
	token, err = r.app.token(ctx, r.Repository)
	return r.app.webURL + "/" + url.PathEscape(r.Owner) + "/" + url.PathEscape(r.Name) + ".git", token, err
}

// everyPage collects a paged list.
func everyPage[T any](page func(github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	var all []T
	for options := (github.ListOptions{PerPage: 100}); ; {
		items, response, err := page(options)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if options.Page = response.NextPage; options.Page == 0 {
			return all, nil
		}
	}
}
