package runner

import (
	"slices"
	"strings"

	"doubt/checks/internal/oracle/shell"
)

// Pace says what a run may leave out to be quick. The zero value leaves out nothing.
type Pace int

// The paces.
const (
	Quick Pace = iota + 1 // it runs the tests, and neither vets the code nor measures coverage
	Bail                  // it also stops at the first failure, where the runner still reports that
)

// At returns the runner at a pace.
func (r Runner) At(pace Pace) Runner {
	if r.pace = pace; pace == 0 || r.tool == nil {
		return r
	}
	call, _ := shell.LastCall(strings.TrimSpace(r.script)) // the tool was found in it
	if found := unlinted(r.view, call); found.tool != nil {
		r.invocation = found
	}
	return r
}

// paced is the script that runs the tool with the arguments, and asks for a report.
func (r Runner) paced(args []shell.Word) string {
	args = r.tool.reporting(args, r.reportDir())
	if r.pace == 0 {
		return r.with(args)
	}
	var prelude string
	switch r.tool.(type) {
	case goTest:
		args = slices.Concat(shell.Words("-vet=off"), withoutFlags(withoutOptions(args, "-vet", "-coverprofile", "-covermode", "-coverpkg"), "-cover"))
	case jest:
		args = append(args, shell.Words("--coverage=false")...)
	case maven: // its JVM ends before the optimising compiler pays off
		prelude = `export MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS-}"` + "\n"
		args = append(args, shell.Words("-Djacoco.skip=true", "-Dcheckstyle.skip=true", "-Dspotless.check.skip=true", "-Dpmd.skip=true", "-Dspotbugs.skip=true")...)
	case pytest:
		if r.call.Before == "" { // nothing copies the sources first, so their times tell stale bytecode
			prelude = "export PYTHONDONTWRITEBYTECODE=\n"
		}
	}
	if r.pace < Bail {
		return prelude + r.with(args)
	}
	switch r.tool.(type) { // not jest, which writes no report once it bails
	case goTest:
		args = append(shell.Words("-failfast"), args...)
	case pytest:
		args = append(args, shell.Words("--maxfail=1")...)
	case mocha:
		prelude = "export DOUBT_BAIL=1\n"
	case cargo:
		args = withoutFlags(args, "--no-fail-fast")
	case maven:
		args = append(args, shell.Words("-Dsurefire.skipAfterFailureCount=1")...)
	}
	return prelude + r.with(args)
}
