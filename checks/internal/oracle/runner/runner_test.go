package runner_test

import (
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"doubt/checks/internal/oracle/runner"
	"doubt/internal/record"
	"doubt/internal/run/git/gittest"
)

func TestSelect(t *testing.T) {
	repo := gittest.New(t)
	tree := repo.List(repo.Add("", "Start", gittest.Files{"package.json": `{"scripts": {
		"test": "eslint . && jest", "pretwo": "tsc", "two": "npm run node", "node": "TZ=UTC node --import tsx --test a/*.ts", "loop": "npm run loop"}}`}))
	files := fstest.MapFS{"go.mod": {Data: []byte("module m")}, "a/a.go": {}, "a.py": {}, "a.js": {}}
	for _, c := range []struct{ script, suite, name, want string }{
		{"CGO_ENABLED=0 go test -tags db -run Old ./...", "m/a", "TestA/b", `CGO_ENABLED=0 go test m/a -tags db -run '^(TestA)$'`},
		{"go test $(go list ./...)", "m/a", "TestA", "go test $(go list ./...)"},
		{"go test ./... | tee log", "m/a", "TestA", "go test ./... | tee log"},
		{"uv run pytest -m 'not slow' tests", "a.py", "T::t[it's]", `uv run pytest 'a.py::T::t[it'\''s]' -m 'not slow'`},
		{"coverage run -m pytest", "a.py", "", "coverage run -m pytest a.py"},
		{"npm test", "a.js", "g > $(x) #2", `npm run test -- --coverage=false '--testNamePattern=(^| )(g (> )?\$\(x\))$' 'a\.js'`},
		{"A=b npm run two", "a.js", "", ` export A=b && export PATH="$PWD/node_modules/.bin:$PATH" && npm run pretwo && TZ=UTC node --import tsx --test a.js`},
		{"npm run loop", "a.js", "b", "npm run loop"},
		{"cargo test --all-targets -- --nocapture", "a_b tests/a-b.rs", "c", "cargo test --test=a-b -- --nocapture --exact c"},
		{"./mvnw verify", "a.B$C", "d(int)[1]", `./mvnw verify '-Dtest=a.B$C#d' -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false`},
	} {
		command, _ := runner.For(tree, "", c.script, "").Select(files, []record.TestID{{Suite: c.suite, Name: c.name}})
		if command.Shown != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.script, command.Shown, c.want)
		}
	}
}

func TestARunnerStopsAtTheFirstFailureOnlyWhenAsked(t *testing.T) {
	repo := gittest.New(t)
	tree := repo.List(repo.Add("", "Start", gittest.Files{"README.md": "A shop.\n"}))
	for script, stop := range map[string]string{
		"go test ./...": "-failfast", "pytest": "--maxfail=1", "mocha": "DOUBT_BAIL=1", "cargo test": "cargo test -- ", "mvn test": "-Dsurefire.skipAfterFailureCount=1",
	} {
		for _, pace := range []runner.Pace{0, runner.Quick, runner.Bail} {
			if whole, _ := runner.For(tree, "", script, "").At(pace).Select(fstest.MapFS{}, nil); strings.Contains(whole.Script, stop) != (pace == runner.Bail) {
				t.Errorf("at pace %d, got %s", pace, whole.Script)
			}
		}
	}
}

func TestARunnerIsFoundAmongAScriptsSteps(t *testing.T) {
	const path, report = `export PATH="$PWD/node_modules/.bin:$PATH" && `, ` --reporter="$PWD"/./.doubt-report/node_modules/mocha.cjs`
	repo := gittest.New(t)
	tree := repo.List(repo.Add("", "Start", gittest.Files{"package.json": `{"scripts": {
		"test": "tsc && mocha spec && eslint . | cat", "hooked": "mocha", "posthooked": "size", "nested": "TZ=UTC npm run check:unit && tsd",
		"check:types": "tsc", "check:unit": "mocha", "check:format": "prettier -c .", "check:unit:watch": "mocha -w",
		"listed": "run-s -n check:unit check:types", "globbed": "npm-run-all 'check:*'", "lenient": "run-s -c check:*",
		"own": "mocha -R dot --reporter spec --bail a",
		"hasty": "vitest --bail 1 src", "either": "mocha || true", "moved": "cd a && mocha && tsd"}}`}))
	for script, want := range map[string]string{
		"npm test":         path + "tsc && mocha spec" + report + " && eslint . | cat",
		"npm run hooked":   path + "mocha" + report + " && npm run posthooked",
		"npm run nested":   path + " export TZ=UTC && mocha" + report + " && tsd",
		"yarn listed":      path + "mocha" + report + " && yarn run check:types",
		"npm run globbed":  path + "npm run check:types && mocha" + report + " && npm run check:format",
		"npm run hasty":    path + "vitest src --bail=0 --reporter=default --reporter=json --outputFile.json=./.doubt-report/node_modules/results.json",
		"npm run own":      path + "mocha a" + report,
		"npm run lenient":  "npm run lenient",
		"npm run either":   "npm run either",
		"npm run moved":    "npm run moved",
		"npm test -- --ci": "npm test -- --ci",
	} {
		if whole, _ := runner.For(tree, "", script, "").Select(fstest.MapFS{}, nil); whole.Script != want || whole.Shown != script {
			t.Errorf("%s\n got %+v\nwant %s", script, whole, want)
		}
	}
	one, _ := runner.For(tree, "", "npm test", "").Select(fstest.MapFS{"a.js": {}}, []record.TestID{{Suite: "a.js", Name: "b"}})
	if want := path + "tsc && mocha spec '--grep=(^| )(b)$'"; one.Shown != want {
		t.Errorf("a rerun is %s, want %s", one.Shown, want)
	}
}

func TestAQuickRunLeavesOutLintersAndCoverage(t *testing.T) {
	const path, report = `export PATH="$PWD/node_modules/.bin:$PATH" && `, ` --reporter="$PWD"/./.doubt-report/node_modules/mocha.cjs`
	repo := gittest.New(t)
	manifest := gittest.Files{"package.json": `{"scripts": {
		"lint": "eslint . && npx prettier -c src", "types": "eslint . && tsc", "unit": "mocha", "test": "pnpm lint && mocha --coverage",
		"prehooked": "npm run lint", "hooked": "mocha", "typed": "npm run types && mocha && standard | snazzy", "listed": "run-s lint unit",
		"covered": "c8 --reporter=lcov mocha", "loaded": "nyc mocha", "circle": "npm run circle", "endless": "npm run circle && mocha"}}`}
	tree := repo.List(repo.Add("", "Start", manifest))
	for script, want := range map[string]string{
		"pnpm test":       path + "mocha" + report,
		"npm run hooked":  path + "mocha" + report,
		"npm run typed":   path + "npm run types && mocha" + report,
		"npm run listed":  path + "mocha" + report,
		"npm run covered": path + "mocha" + report,
		"npm run loaded":  "npm run loaded --" + report,
		"npm run endless": "npm run endless --" + report,
	} {
		if whole, _ := runner.For(tree, "", script, "").At(runner.Quick).Select(fstest.MapFS{}, nil); whole.Script != want || whole.Shown != script {
			t.Errorf("%s\n got %+v\nwant %s", script, whole, want)
		}
	}
	if whole, _ := runner.For(tree, "", "pnpm test", "").At(0).Select(fstest.MapFS{}, nil); whole.Script != "pnpm run test"+report {
		t.Errorf("a usual run is %s", whole.Script)
	}
}

func TestTooManyTestsAreNotListedInACommand(t *testing.T) {
	repo := gittest.New(t)
	var tests []record.TestID
	for n := range 100 {
		tests = append(tests, record.TestID{Suite: "a.py", Name: "test_the_total_of_cart_" + strconv.Itoa(n)})
	}
	tree := repo.List(repo.Add("", "Start", gittest.Files{"a.py": ""}))
	if command, _ := runner.For(tree, "", "pytest", "").Select(fstest.MapFS{"a.py": {}}, tests); command.Shown != "pytest" {
		t.Errorf("got %s", command.Shown)
	}
}
