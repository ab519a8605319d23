package runner

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"doubt/checks/internal/oracle/results"
	"doubt/checks/internal/oracle/shell"
	"doubt/checks/internal/source/folder"
	"doubt/internal/record"
)

// goTest names a suite by its package's import path.
type goTest struct{}

const goValueFlags = `-asmflags -bench -benchtime -buildmode -count -covermode -coverpkg -coverprofile -cpu -exec -fuzz -fuzztime
	-gcflags -ldflags -mod -modfile -o -outputdir -overlay -p -parallel -pgo -shuffle -skip -tags -timeout -toolexec -vet`

func (goTest) name() string { return "go" }

// narrow selects top-level tests, since a subtest may depend on those before it.
func (goTest) narrow(_ fs.FS, args []shell.Word, tests []record.TestID) ([]shell.Word, bool) {
	if slices.ContainsFunc(args, func(w shell.Word) bool { return w.Text == "-args" || strings.HasSuffix(w.Text, ".go") }) {
		return nil, false
	}
	var filter []shell.Word
	if allNamed(tests) {
		names := each(tests, func(id record.TestID) string { return regexp.QuoteMeta(topLevel(id)) })
		args, filter = withoutOptions(args, "-run", "--run"), shell.Words("-run", "^("+strings.Join(names, "|")+")$")
	}
	return slices.Concat(operands(each(tests, suiteOf)), withoutOperands(args, goValueFlags+" -run"), filter), true
}

func topLevel(id record.TestID) string {
	name, _, _ := strings.Cut(results.Unnumbered(id.Name), "/")
	return name
}

func (goTest) reporting(args []shell.Word, _ string) []shell.Word {
	return append(shell.Words("-json"), withoutFlags(args, "-json", "-failfast")...)
}

func (goTest) read(out Output) []record.TestResult {
	found, _ := results.GoJSON(out.Stdout, out.Stderr)
	return found
}

// packageDir returns the folder of a package of the module, and false for any other.
func packageDir(manifest, suite string) (string, bool) {
	module := modfile.ModulePath([]byte(manifest))
	rest, ok := strings.CutPrefix(suite+"/", module+"/")
	return path.Clean("./" + rest), ok && module != ""
}

func (goTest) lacks(files fs.FS, suite string) bool {
	manifest, _ := readFile(files, "go.mod") // without one, nothing is certain
	dir, ok := packageDir(string(manifest), suite)
	if !ok {
		return false
	}
	entries, _ := fs.ReadDir(files, dir) // an absent folder has no entries
	return !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return path.Ext(e.Name()) == ".go" })
}

func (goTest) fileOf(v folder.View, id record.TestID) string {
	dir, ok := packageDir(v.Read("go.mod"), id.Suite)
	for _, file := range v.Paths() {
		if ok && path.Dir(file) == dir && strings.HasSuffix(file, "_test.go") && strings.Contains(v.Read(file), "func "+topLevel(id)+"(") {
			return file
		}
	}
	return ""
}
