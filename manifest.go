// Package doubt holds the files at the repository's root that the program embeds.
package doubt

import _ "embed" // for AppManifest

// AppManifest is app.yml: the permissions and events of the GitHub App.
//
//go:embed app.yml
var AppManifest []byte
