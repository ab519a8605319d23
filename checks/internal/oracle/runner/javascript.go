package runner

import (
	"embed"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"doubt/checks/internal/oracle/results"
	"doubt/checks/internal/oracle/shell"
	"doubt/internal/record"
)

// The JavaScript runners name a suite by its file, and a test by its titles from the outermost group inwards.
type (
	jest   struct{ byFile }
	vitest struct{ byFile }
	mocha  struct{ byFile }
)

const jsonReport = "/results.json"

func (jest) name() string   { return "jest" }
func (vitest) name() string { return "vitest" }
func (mocha) name() string  { return "mocha" }

var bailValue = regexp.MustCompile(`^(\d+|true|false)$`)

func isBail(word shell.Word) bool {
	name, _, _ := strings.Cut(word.Text, "=")
	return name == "--bail" || name == "-b"
}

// withoutBail drops the option to stop at a failure, with which an old failure would hide every new one after it.
func withoutBail(args []shell.Word) []shell.Word {
	var kept []shell.Word
	for i, arg := range args {
		if isValue := i > 0 && isBail(args[i-1]) && bailValue.MatchString(arg.Text); !isValue && !isBail(arg) {
			kept = append(kept, arg)
		}
	}
	return kept
}

// titleFilter matches the tests' full titles, whether the runner joins their parts with a space or with " > ".
func titleFilter(option string, tests []record.TestID) []shell.Word {
	if !allNamed(tests) {
		return nil
	}
	titles := each(tests, func(id record.TestID) string {
		return strings.ReplaceAll(regexp.QuoteMeta(id.Name), results.Nesting, " (> )?")
	})
	return shell.Words(option + "=(^| )(" + strings.Join(titles, "|") + ")$")
}

func (jest) narrow(_ fs.FS, args []shell.Word, tests []record.TestID) ([]shell.Word, bool) {
	files := each(tests, func(id record.TestID) string { return regexp.QuoteMeta(id.Suite) })
	return slices.Concat(args, shell.Words("--coverage=false"), titleFilter("--testNamePattern", tests), operands(files)), true
}

func (jest) reporting(args []shell.Word, dir string) []shell.Word {
	return slices.Concat(withoutBail(args), shell.Words("--bail=0", "--ci", "--json", "--outputFile="+dir+jsonReport))
}

func (jest) read(out Output) []record.TestResult { return out.json(results.Jest) }

func (vitest) narrow(_ fs.FS, args []shell.Word, tests []record.TestID) ([]shell.Word, bool) {
	return slices.Concat(args, titleFilter("--testNamePattern", tests), operands(each(tests, suiteOf))), true
}

func (vitest) reporting(args []shell.Word, dir string) []shell.Word {
	return slices.Concat(withoutBail(args), shell.Words("--bail=0", "--reporter=default", "--reporter=json", "--outputFile.json="+dir+jsonReport))
}

func (vitest) read(out Output) []record.TestResult { return out.json(results.Jest) }

// narrow leaves mocha's files as they are, since one may set up hooks for the others.
func (mocha) narrow(_ fs.FS, args []shell.Word, tests []record.TestID) ([]shell.Word, bool) {
	return slices.Concat(args, titleFilter("--grep", tests)), allNamed(tests)
}

// reporting replaces the command's own reporter, since mocha 6 refuses a second.
func (mocha) reporting(args []shell.Word, dir string) []shell.Word {
	option := `--reporter="$PWD"/` + dir + "/" + mochaReporter // mocha before 4 finds no relative path
	return slices.Concat(withoutOptions(withoutBail(args), "--reporter", "-R"), []shell.Word{{Source: option, Text: option, Dynamic: true}})
}

func (mocha) read(out Output) []record.TestResult { return out.json(results.Events) }

var loadFailure = regexp.MustCompile(`SyntaxError|Cannot find (module|package)|ERR_MODULE_NOT_FOUND|error TS\d+|Exception during run`)

// json reads the report of a JavaScript runner.
func (o Output) json(parse func([]byte) ([]record.TestResult, error)) []record.TestResult {
	if !o.has(reportsDir + jsonReport) {
		return o.withoutReport(loadFailure)
	}
	found := o.parse(reportsDir+jsonReport, parse)
	for i := range found {
		found[i].ID.Suite = o.local(found[i].ID.Suite)
	}
	return found
}

// nodeTest is node --test.
type nodeTest struct{ byFile }

const nodeValueOptions = `-C -r --conditions --env-file --experimental-loader --import --loader --require --test-concurrency
	--test-name-pattern --test-skip-pattern --test-timeout --tsconfig`

var subtestCall = regexp.MustCompile(`\b(t|ctx|context)\.test\(`)

func (nodeTest) name() string { return "node" }

// narrow filters by name only where there are no subtests: a filter skips them, and their parent then passes.
func (nodeTest) narrow(files fs.FS, args []shell.Word, tests []record.TestID) ([]shell.Word, bool) {
	suites := each(tests, suiteOf)
	args = withoutOperands(withoutOptions(args, "--test-reporter", "--test-reporter-destination"), nodeValueOptions)
	if allNamed(tests) && !slices.ContainsFunc(suites, func(suite string) bool {
		content, err := readFile(files, suite)
		return err != nil || subtestCall.Match(content)
	}) {
		titles := each(tests, func(id record.TestID) string {
			parts := strings.Split(id.Name, results.Nesting)
			return regexp.QuoteMeta(parts[len(parts)-1])
		})
		args = append(args, shell.Words("--test-name-pattern=^("+strings.Join(titles, "|")+")$")...)
	}
	return slices.Concat(args, operands(suites)), true
}

func (nodeTest) reporting(args []shell.Word, dir string) []shell.Word {
	reporter := shell.Words("--test-reporter="+dir+"/"+nodeReporter, "--test-reporter-destination="+dir+jsonReport)
	return slices.Concat(reporter, withoutOptions(args, "--test-reporter", "--test-reporter-destination"))
}

func (nodeTest) read(out Output) []record.TestResult { return out.json(results.Events) }

// Neither runner's own reports give both a test's file and its groups, so Doubt brings reporters.
const (
	mochaReporter = "mocha.cjs"
	nodeReporter  = "node.mjs"
)

//go:embed reporters
var reporters embed.FS
