// Package analyzer runs linters and other commands that report findings.
package analyzer

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"doubt/checks/internal/source"
	"doubt/config"
	"doubt/internal/git"
)

// Analyzer is a command that reports findings, and may fix them.
type Analyzer struct {
	config.Analyzer
	// Detected is set when the command is Doubt's guess.
	Detected bool
	// extensions are those of the files that a detected analyzer reads.
	extensions []string
	// nodeProgram is the program that the project itself must have installed, if any.
	nodeProgram string
}

// Resolve returns the configured analyzers or, where the list is nil, those that the tree is set up for.
func Resolve(tree *git.Tree, configured []config.Analyzer) []Analyzer {
	if configured == nil {
		return detect(tree)
	}
	analyzers := make([]Analyzer, len(configured))
	for i, a := range configured {
		a.Name = cmp.Or(a.Name, a.Run)
		analyzers[i] = Analyzer{Analyzer: a}
	}
	return analyzers
}

// Applies reports whether a change to the paths could change what the analyzer finds.
func (a Analyzer) Applies(changed []string) bool {
	return len(changed) == 0 || slices.ContainsFunc(changed, func(file string) bool {
		if source.IsManifest(file) {
			return within(a.Dir, file) || within(parent(file), a.Dir)
		}
		return within(a.Dir, file) && (!a.Detected || slices.Contains(a.extensions, path.Ext(file)))
	})
}

// within reports whether name is dir or lies in it. The root is "".
func within(dir, name string) bool {
	return dir == "" || dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

func parent(name string) string {
	dir, _ := path.Split(name)
	return strings.TrimSuffix(dir, "/")
}

// upward returns dir and each folder above it, ending with the root.
func upward(dir string) []string {
	dirs := []string{dir}
	for dir != "" {
		dir = parent(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}
