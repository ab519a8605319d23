package setup

import (
	"fmt"

	"go.yaml.in/yaml/v4"

	"doubt"
)

// The server's paths that GitHub is told about.
const (
	// HookPath receives webhooks.
	HookPath = "/api/github/hook"
	// SignInPath is where GitHub sends a person back after signing in.
	SignInPath = "/auth/callback"

	returnPath = "/setup/return"

	maxNameLength = 34 // GitHub's limit.
)

// Manifest is an App as GitHub's manifest flow takes it.
type Manifest struct {
	Name         string      `json:"name,omitempty"`
	Description  string      `json:"description,omitempty"`
	URL          string      `json:"url"`
	Public       bool        `json:"public"`
	Hook         Hook        `json:"hook_attributes"`
	RedirectURL  string      `json:"redirect_url"`
	CallbackURLs []string    `json:"callback_urls"`
	Events       []string    `json:"default_events" yaml:"default_events"`
	Permissions  Permissions `json:"default_permissions" yaml:"default_permissions"`
}

// Hook says where webhooks go.
type Hook struct {
	URL    string `json:"url"`
	Active bool   `json:"active"`
}

// ReadManifest returns app.yml, which has none of a server's addresses.
func ReadManifest() (Manifest, error) {
	var manifest Manifest
	if err := yaml.Unmarshal(doubt.AppManifest, &manifest); err != nil {
		return Manifest{}, fmt.Errorf("reading app.yml: %w", err)
	}
	return manifest, nil
}

// at fills in the addresses. GitHub calls the public one; the person's browser comes back to the one it used.
func (m Manifest) at(publicURL, browserURL string) Manifest {
	m.URL = publicURL
	m.Hook = Hook{URL: publicURL + HookPath, Active: true}
	m.CallbackURLs = []string{publicURL + SignInPath}
	m.RedirectURL = browserURL + returnPath
	return m
}
