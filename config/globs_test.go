package config

import (
	"strings"
	"testing"
)

func TestGlobsMatchPathsAsGitignoreDoes(t *testing.T) {
	for patterns, want := range map[string]struct{ in, out string }{
		"*.md":                {"a.md docs/b.md", "a.mdx"},
		"vendor":              {"vendor vendor/a a/vendor/b/c", "vendored/a"},
		"vendor/":             {"vendor/a a/vendor/b", "vendor"},
		"/vendor ./gen":       {"vendor/a gen/a", "a/vendor/b a/gen/b"},
		"api/*.go":            {"api/a.go", "api/v1/a.go x/api/a.go"},
		"api/**":              {"api/a api/v1/a", "apis/a"},
		"*.{js,ts}":           {"a.js b/c.ts", "a.go"},
		"app/[id]/page.tsx":   {"app/[id]/page.tsx", "app/x/page.tsx"},
		"** !docs docs/a.yml": {"a.go docs/a.yml", "docs/b.yml"},
		"":                    {"", "a"},
	} {
		checkMatches(t, patterns, Globs(strings.Fields(patterns)).Match, want.in, want.out)
	}
}

func TestGlobsMatchWholeBranchNames(t *testing.T) {
	for patterns, want := range map[string]struct{ in, out string }{
		"main":            {"main refs/heads/main", "old/main main/next"},
		"release/*":       {"release/1", "release/1/a"},
		"release/":        {"release/1 release/1/a", "releases/1"},
		"** !wip/**":      {"main a/b", "wip/a"},
		"refs/heads/main": {"main", "dev"},
	} {
		checkMatches(t, patterns, Globs(strings.Fields(patterns)).MatchBranch, want.in, want.out)
	}
}

func checkMatches(t *testing.T, patterns string, match func(string) bool, in, out string) {
	t.Helper()
	for name := range strings.FieldsSeq(in) {
		equal(t, patterns+" on "+name, match(name), true)
	}
	for name := range strings.FieldsSeq(out) {
		equal(t, patterns+" on "+name, match(name), false)
	}
}
