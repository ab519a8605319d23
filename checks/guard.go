package checks

import (
	"context"
	"slices"

	"doubt/checks/internal/guard"
	"doubt/checks/internal/oracle"
	"doubt/checks/internal/source"
	"doubt/internal/git"
	"doubt/internal/record"
)

func (a *audit) guardAuthor(ctx context.Context) error {
	findings, err := guard.Author(ctx, a.Repo, a.heeded())
	a.found(record.FromGuard, findings, func(record.Finding) bool { return err == nil })
	return err
}

// Guard runs the guard alone on the author's change, debris included. Any finding fails it.
func (l *Lab) Guard(ctx context.Context) (record.Run, error) {
	weakening, err := guard.Author(ctx, l.Repo, l.heeded())
	if err != nil {
		return record.Run{}, err
	}
	debris, err := guard.Debris(ctx, l.Repo, l.heeded())
	run := record.Run{Status: record.Passed, Findings: slices.Concat(weakening, debris)}
	if len(run.Findings) > 0 {
		run.Status = record.Failed
	}
	record.SortFindings(run.Findings)
	return run, err
}

// Debris returns the debug prints, commented-out code and stray files in the changes.
func (l *Lab) Debris(ctx context.Context, changes []git.Change) ([]record.Finding, error) {
	return guard.Debris(ctx, l.Repo, changes)
}

// Fence says what a builder may not touch.
type Fence struct {
	repo  *git.Repo
	rules guard.Rules
}

// Fence protects the tests of start and whatever runs them, the files that the further commands name included.
func (l *Lab) Fence(ctx context.Context, start git.Hash, allowTestEdits bool, commands ...string) (Fence, error) {
	tree, err := l.Repo.Tree(ctx, start)
	if err != nil {
		return Fence{}, err
	}
	named := slices.Clone(l.oracles)
	add := func(dir, command string) {
		var o oracle.Oracle
		o.Dir, o.Run = dir, command
		named = append(named, o)
	}
	for _, tool := range l.analyzers {
		add(tool.Dir, tool.Run)
	}
	for _, command := range commands {
		add("", command)
	}
	return Fence{repo: l.Repo, rules: guard.Rules{
		Start: tree, Named: oracle.NamedPaths(tree, named), Protect: l.Config.Fix.Protect, AllowTestEdits: allowTestEdits,
	}}, nil
}

// Breaches returns the ways in which a builder's changes tamper with the checks.
func (f Fence) Breaches(ctx context.Context, changes []git.Change) ([]record.Finding, error) {
	return guard.Builder(ctx, f.repo, changes, f.rules)
}

// IsTest reports whether a path holds tests or their data.
func IsTest(path string) bool { return source.IsTest(path) || source.IsTestData(path) }

// IsProduct reports whether a path is what the repository makes: no test, document, manifest or generated file.
func IsProduct(path string) bool {
	return !IsTest(path) && !source.IsDoc(path) && !source.IsManifest(path) && !source.IsGenerated(path, nil)
}

// Identifiers returns the names in a file's code that its language does not reserve.
func Identifiers(path string, content []byte) []string {
	language := source.LanguageOf(path)
	return slices.DeleteFunc(source.Identifiers(path, content), func(word string) bool { return source.IsKeyword(language, word) })
}
