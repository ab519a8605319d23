package app

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"doubt/internal/llm/model"
	"doubt/internal/llm/model/modeltest"
	"doubt/internal/record"
	"doubt/internal/testsupport/standin"
	"doubt/internal/testsupport/testenv"
)

const (
	ages     = "exports.adult = (age) => age >= 18;\nexports.senior = (age) => age >= 65;\n"
	ageTests = "const assert = require(\"node:assert\");\nconst { test } = require(\"node:test\");\nconst ages = require(\"./ages.js\");\n\n" +
		"test(\"old\", () => assert.ok(ages.adult(70) && ages.senior(70)));\n"
)

func agesProject(t *testing.T, policy string) standin.Files {
	t.Helper()
	testenv.Need(t, "node")
	return standin.Files{"ages.js": "exports.adult = exports.senior = () => true;\n", "ages.test.js": ageTests, ".github/doubt.yml": "oracle: node --test\n" + policy}
}

func (w *world) searches() []record.Run {
	return slices.DeleteFunc(loadHistory(w).Runs, func(run record.Run) bool { return run.Kind != record.KindMutate })
}

func TestSurvivorsAreNoticesOnAConcludedCheck(t *testing.T) {
	w := newWorld(t, agesProject(t, "mutation: {notices: 1}\n"))
	w.proposeFiles(standin.Files{"ages.js": ages})
	w.settle()
	head := w.pull.State().HeadSHA
	check := w.check(head, "success", "No findings")
	if len(w.repo.Checks(head)) != 1 || len(check.Annotations) != 1 || check.Annotations[0].Level != "notice" || check.Annotations[0].StartLine != 1 {
		t.Fatalf("the checks are %+v", w.repo.Checks(head))
	}
	w.has(check.Annotations[0].Message, "No test fails if `>=` becomes `>` here.", "+exports.adult = (age) => age > 18;")
	w.has(w.report(), "caught 0 of 2 mutants, and would miss a break in 2 places")

	w.say(writer, "/doubt dismiss "+findingIDs(check)[0]+" any age will do")
	moved := w.push(standin.Files{"ages.js": "// Ages.\n" + ages})
	if notices := w.check(moved, "success").Annotations; len(notices) != 1 || notices[0].StartLine != 3 {
		t.Errorf("after the dismissal and a push, the notices are %+v", notices)
	}
	w.has(w.report(), "a break in 1 place")
	if searches := w.searches(); len(searches) != 2 || searches[1].Mutants.Reused != 2 || searches[1].Tests != nil {
		t.Errorf("the second search should run nothing: %+v", searches)
	}
	w.has(w.say(writer, "/doubt test"), "no model")
}

func TestASearchThatEndsInAnErrorLeavesTheCheckAsItWas(t *testing.T) {
	testenv.Need(t, "pytest")
	w := newWorld(t, standin.Files{
		"ages.py": "def adult(age):\n    return True\n",
		// Only a search leaves bytecode in its workspace, so these tests pass in the audit alone.
		"test_ages.py":      "import os\n\nimport ages\n\nassert not os.path.exists('__pycache__')\n\n\ndef test_adult():\n    assert ages.adult(30)\n",
		".github/doubt.yml": "oracle: {run: python3 -m pytest, env: {PYTEST_DISABLE_PLUGIN_AUTOLOAD: \"1\"}}\n",
	})
	w.proposeFiles(standin.Files{"ages.py": "def adult(age):\n    return age >= 18\n"})
	w.settle()
	if searches := w.searches(); len(searches) != 1 || searches[0].Status != record.Errored {
		t.Fatalf("the searches are %+v", searches)
	}
	if head := w.pull.State().HeadSHA; len(w.check(head, "success").Annotations) > 0 || len(w.repo.Checks(head)) != 1 {
		t.Errorf("the checks are %+v", w.repo.Checks(head))
	}
	w.has(w.report(), "**Untested changes:** Could not check")
}

func TestAPushCancelsTheSearchThatTheCheckDidNotWaitFor(t *testing.T) {
	w := newWorld(t, agesProject(t, ""))
	var endless strings.Builder // each function has a mutant that hangs
	for n := range 20 {
		fmt.Fprintf(&endless, "function count%d(n) {\n  while (n) n--;\n}\ncount%[1]d(0), count%[1]d(1);\n", n)
	}
	w.proposeFiles(standin.Files{"ages.js": endless.String() + ages})
	slow := w.pull.State().HeadSHA
	w.github.Await("the comment", func() bool { return len(w.comments("report")) > 0 })
	w.check(slow, "success")
	w.push(standin.Files{"ages.js": "exports.adult = exports.senior = () => true; // For now.\n"})
	if slices.ContainsFunc(w.searches(), func(run record.Run) bool { return run.Head == string(slow) }) || strings.Contains(w.report(), "Untested changes") {
		t.Errorf("the first search went on: %+v\n%s", w.searches(), w.report())
	}
}

func TestTheMissingTestsAreDeliveredLikeAFix(t *testing.T) {
	const edges = ageTests + "\ntest(\"edges\", () => assert.ok(ages.adult(18) && ages.senior(65)));\n"
	var called atomic.Bool
	reached := make(chan struct{})
	w, pages := newSite(t, agesProject(t, "mutation: {enabled: false}\n"), building(func(req model.Request) (model.Reply, error) {
		if !called.Swap(true) {
			close(reached)
			<-t.Context().Done()
		}
		if len(req.Messages) > 1 {
			return modeltest.Call("submit", "{}")(req)
		}
		return modeltest.Call("write", map[string]string{"path": "ages.test.js", "content": edges})(req)
	}))
	w.proposeFiles(standin.Files{"ages.js": ages})
	w.settle()
	if len(w.searches()) > 0 {
		t.Error("mutation is turned off, and ran")
	}
	// The server is restarted as the first test is written, which cancels nothing.
	w.pull.Comment(writer, "/doubt test")
	<-reached
	w.stop()
	w.start(w.server.options)
	w.settle()
	pages.repository("/runs")
	pages.Want(".runs .outcome", "innerText", "converged | passed")
	written := pages.Each(".runs tr:first-child .name a", "href")
	tests := w.followUp()
	if tests.Draft || tests.Title != "Tests for 2 untested changes from Doubt" || w.repo.File(tests.HeadSHA, "ages.test.js") != edges || w.repo.File(tests.HeadSHA, "ages.js") != ages {
		t.Errorf("the follow-up is %+v", tests)
	}
	w.has(w.report(), "a proved test for 2 findings", "fails on the mutant")
	w.say(writer, "/doubt apply")
	if w.check(tests.HeadSHA, "success"); w.pull.State().HeadSHA != tests.HeadSHA {
		t.Errorf("the tests were not applied:\n%s", w.report())
	}
	pages.visit(written)
	pages.wantFindings("low | applied | low | applied")
}
