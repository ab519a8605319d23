package runner

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"doubt/checks/internal/oracle/results"
	"doubt/checks/internal/oracle/shell"
	"doubt/checks/internal/source/folder"
	"doubt/internal/record"
)

// maven names a suite by its class.
type maven struct{}

const mavenReports = "**/target/{surefire,failsafe}-reports/TEST-*.xml"

var (
	javaName     = regexp.MustCompile(`^[\pL\d_$.]+`)
	mavenCrashed = regexp.MustCompile(`The forked VM terminated without properly saying goodbye|There was (an error|a timeout) in the fork`)
)

func (maven) name() string { return "maven" }

func (maven) narrow(_ fs.FS, args []shell.Word, tests []record.TestID) ([]shell.Word, bool) {
	if slices.ContainsFunc(tests, func(id record.TestID) bool {
		return javaName.FindString(id.Suite) != id.Suite || strings.HasSuffix(id.Suite, "IT")
	}) {
		return nil, false
	}
	selected := each(tests, func(id record.TestID) string {
		return strings.TrimSuffix(id.Suite+"#"+javaName.FindString(id.Name), "#")
	})
	return slices.Concat(withoutOptions(args, "-Dtest"), shell.Words(
		"-Dtest="+strings.Join(selected, ","), "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false",
	)), true
}

// reporting goes on after failed tests, so that the modules which depend on them are tested too.
func (maven) reporting(args []shell.Word, _ string) []shell.Word {
	return slices.Concat(args, shell.Words("-Dmaven.test.failure.ignore=true"))
}

func (maven) read(out Output) []record.TestResult {
	files, _ := glob(out.Files, out.dir, mavenReports) // with none, no test ran
	found := out.junit(files)
	printed := out.printed()
	if i := strings.Index(printed, "[ERROR] COMPILATION ERROR"); i >= 0 {
		return append(found, results.Fault("", record.FaultBuild, printed[i:]))
	}
	if mavenCrashed.MatchString(printed) {
		return append(found, out.unfinished("The tests' JVM ended early, so some of them may not have run.")...)
	}
	if strings.Contains(printed, "[ERROR] Failed to execute goal") {
		return append(found, out.unfinished("The build failed, so some tests may not have run.")...)
	}
	return found
}

func (maven) lacks(fs.FS, string) bool { return false }

func (maven) fileOf(v folder.View, id record.TestID) string {
	class, _, _ := strings.Cut(id.Suite, "$")
	for _, file := range v.Paths() {
		if strings.HasSuffix(strings.TrimSuffix("/"+file, path.Ext(file)), "/"+strings.ReplaceAll(class, ".", "/")) {
			return file
		}
	}
	return ""
}
