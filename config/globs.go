package config

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Globs are patterns for slash-separated names, where ** crosses folders. A
// leading ! excludes, and the last pattern that matches decides.
type Globs []string

// Match reports whether the patterns take in a path from the repository's root.
// They read as in .gitignore: one with no slash but a final one matches at any
// depth, any other starts at the root, and a folder takes in all that it holds.
func (g Globs) Match(name string) bool {
	return g.decide(func(pattern string) bool {
		pattern, folderOnly := strings.CutSuffix(pattern, "/")
		switch {
		case pattern == "." || pattern == "" && folderOnly:
			return true
		case strings.Contains(pattern, "/"):
			pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
		default:
			pattern = "**/" + pattern
		}
		return !folderOnly && doublestar.MatchUnvalidated(pattern, name) ||
			doublestar.MatchUnvalidated(pattern+"/**/*", name)
	})
}

// MatchBranch reports whether the patterns take in a branch. Each must match
// the whole name, so "main" matches neither "old/main" nor "main/next".
func (g Globs) MatchBranch(name string) bool {
	const prefix = "refs/heads/"
	return g.decide(func(pattern string) bool {
		if strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		return doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, prefix), strings.TrimPrefix(name, prefix))
	})
}

func (g Globs) decide(matches func(pattern string) bool) bool {
	for _, pattern := range slices.Backward(g) {
		if pattern, excludes := strings.CutPrefix(pattern, "!"); matches(pattern) {
			return !excludes
		}
	}
	return false
}
