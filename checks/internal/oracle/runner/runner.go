// Package runner knows the test runners: how to have each name its results, and how to run single tests.
package runner

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"doubt/checks/internal/oracle/shell"
	"doubt/checks/internal/source/folder"
	"doubt/internal/record"
	"doubt/internal/run/git"
)

const (
	// ScratchDir is Doubt's own folder in the workspace. It lasts for one run.
	ScratchDir = ".doubt-report"
	// reportsDir has a name that linters and formatters pass over, since a test script may run those on everything.
	reportsDir = ScratchDir + "/node_modules"
)

// maxSelection is the longest command that selects tests. Reports show it, for a person to repeat.
const maxSelection = 2 << 10

// Runner is a test command, with what is known of the program that it ends in.
type Runner struct {
	dir, script, report string
	// invocation has no tool for a command that is run and read as it is.
	invocation
	view    folder.View
	wrapped wrapped
	pace    Pace
}

// tool is one test runner. Its paths are relative to the oracle's folder.
type tool interface {
	name() string
	// narrow returns arguments that run at least the tests, or false where it knows none.
	narrow(files fs.FS, args []shell.Word, tests []record.TestID) ([]shell.Word, bool)
	// reporting returns arguments that make the tool name its results, in files under dir if need be.
	reporting(args []shell.Word, dir string) []shell.Word
	// read returns the results of a run with the arguments from reporting.
	read(out Output) []record.TestResult
	// lacks reports whether a suite is certainly absent.
	lacks(files fs.FS, suite string) bool
	// fileOf returns the file that holds a test, or "".
	fileOf(tree folder.View, id record.TestID) string
}

// Output is what a command left behind.
type Output struct {
	Stdout, Stderr string
	// Files is the workspace, and Mount its path as the command saw it.
	Files fs.FS
	Mount string
	dir   string
}

// Command is one way to run the tests.
type Command struct {
	// Shown is the command for a person to repeat. Script also asks for a report.
	Shown, Script string
}

// For recognises a command that runs in dir. Report is its glob of JUnit files, if any.
func For(tree *git.Tree, dir, script, report string) Runner {
	r := Runner{dir: dir, script: script, report: report, view: folder.Of(tree, dir)}
	if call, ok := shell.LastCall(strings.TrimSpace(script)); ok && report == "" {
		r.invocation = recognise(r.view, call)
	}
	if r.tool == nil && report == "" {
		r.wrapped = wrappedIn(r.view)
	}
	return r
}

// Name is the runner's name, or else that of the script's first program.
func (r Runner) Name() string {
	if r.tool != nil {
		return r.tool.name()
	}
	if calls := shell.Calls(r.script); len(calls) > 0 {
		return path.Base(calls[0][0].Text)
	}
	return "sh"
}

// Select returns a command that runs at least the tests, or all with none
// given, and those of the tests whose suites the workspace may have.
func (r Runner) Select(workspace fs.FS, tests []record.TestID) (Command, []record.TestID) {
	if r.tool == nil {
		return Command{Shown: r.script, Script: r.wrapped.reporting(r.script, r.reportDir())}, tests
	}
	whole := Command{Shown: r.script, Script: r.paced(r.args)}
	for _, step := range r.after {
		whole.Script += " && " + step
	}
	files, err := fs.Sub(workspace, cmp.Or(r.dir, "."))
	if err != nil || slices.ContainsFunc(tests, func(id record.TestID) bool { return id.Suite == "" }) {
		return whole, tests
	}
	lacking := map[string]bool{}
	for _, suite := range each(tests, suiteOf) {
		lacking[suite] = r.tool.lacks(files, suite)
	}
	tests = slices.DeleteFunc(slices.Clone(tests), func(id record.TestID) bool { return lacking[id.Suite] })
	if len(tests) == 0 || slices.ContainsFunc(r.args, func(w shell.Word) bool { return w.Dynamic }) {
		return whole, tests
	}
	args, ok := r.tool.narrow(files, r.args, tests)
	if !ok || len(r.with(args)) > maxSelection {
		return whole, tests
	}
	return Command{Shown: r.with(args), Script: r.paced(args)}, tests
}

func (r Runner) with(args []shell.Word) string {
	return shell.Call{Before: r.call.Before, Words: slices.Concat(r.call.Words, args)}.String()
}

// reportDir is reportsDir as seen from the oracle's folder.
func (r Runner) reportDir() string {
	if r.dir == "" {
		return "./" + reportsDir
	}
	return strings.Repeat("../", strings.Count(r.dir, "/")+1) + reportsDir
}

// Prepare removes earlier reports, so that none that was committed or left over can answer for this run.
func (r Runner) Prepare(workspace *os.Root) error {
	stale, err := r.reports(workspace.FS())
	if err != nil {
		return err
	}
	for _, file := range append(stale, ScratchDir) {
		if err := workspace.RemoveAll(file); err != nil {
			return err
		}
	}
	if err := workspace.MkdirAll(reportsDir, 0o777); err != nil {
		return err
	}
	var name string
	switch r.tool.(type) {
	case mocha:
		name = mochaReporter
	case nodeTest:
		name = nodeReporter
	case jasmine:
		name = jasmineReporter
	default:
		if name = unittestReporter; !r.wrapped.python {
			return nil // a build may check every file, as for a licence header
		}
	}
	content, err := reporters.ReadFile("reporters/" + name)
	if err != nil {
		return err
	}
	return workspace.WriteFile(reportsDir+"/"+name, content, 0o666)
}

// Read returns a run's results, or false where it has only its exit status.
func (r Runner) Read(out Output) ([]record.TestResult, bool) {
	out.dir = r.dir
	switch {
	case r.report != "":
		return r.readReports(out), true
	case r.tool != nil:
		return r.tool.read(out), true
	}
	return r.wrapped.read(out)
}

// FileOf returns the file that holds a test, or "" where that is not known.
func (r Runner) FileOf(tree *git.Tree, id record.TestID) string {
	file := id.Suite
	if r.tool != nil {
		file = r.tool.fileOf(folder.Of(tree, r.dir), id)
	}
	if file = path.Join(r.dir, file); !tree.Has(file) {
		return ""
	}
	return file
}

func (r Runner) readReports(out Output) []record.TestResult {
	files, err := r.reports(out.Files)
	if err != nil || len(files) == 0 {
		return out.unfinished(fmt.Sprintf("The command wrote no report that matches %s (`oracle.report`).", r.report))
	}
	return out.junit(files)
}
