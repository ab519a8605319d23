package config

import (
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Globs are patterns for slash-separated names, where ** crosses folders.
type Globs []string

// Match reports whether any pattern matches name.
func (g Globs) Match(name string) bool {
	return slices.ContainsFunc(g, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, name)
	})
}
