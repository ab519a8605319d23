package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"doubt/checks/internal/oracle/shell"
	"doubt/checks/internal/source/folder"
)

var (
	pythonManifests = []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"}
	testGroups      = []string{"test", "tests", "testing", "dev"}
	installable     = regexp.MustCompile(`(?m)^\[(project|build-system|tool\.poetry)\]`)
)

func pythonProject(f folder.View) Project {
	project := Project{SetupDir: f.Dir, Setup: pipSetup(f), Run: "python3 -m pytest", covers: func(dir string) bool {
		return !f.At(dir).Has("pyproject.toml", "setup.py")
	}}
	manifest := f.Read("pyproject.toml")
	if root, ok := f.Nearest("uv.lock"); ok {
		project.Setup, project.Run = "uv sync --frozen", "uv run --no-sync python -m pytest"
		if root.Dir != f.Dir || strings.Contains(manifest, "[tool.uv.workspace]") {
			project.Setup += " --inexact --all-packages"
		}
		for _, extra := range groupsIn(manifest, "project.optional-dependencies") {
			project.Setup += " --extra " + extra
		}
		for _, group := range groupsIn(manifest, "dependency-groups") {
			project.Setup += " --group " + group
		}
		project.Setup += " && uv pip install pytest"
	}
	// An editable install follows edits to Python, but not to what it compiled.
	if len(f.Find("*.c", "*.cpp", "*.pyx", "*.rs")) == 0 {
		project.Inputs = f.Root().Find("pyproject.toml", "setup.py", "setup.cfg", "uv.lock", ".python-version", "*requirements*.txt", "constraints*.txt")
		project.Inputs = append(project.Inputs, f.At(path.Join(f.Dir, "requirements")).Find("*.txt")...)
	}
	if !slices.ContainsFunc(f.Find("test_*.py", "*_test.py"), func(test string) bool {
		for dir := folder.Parent(test); dir != f.Dir; dir = folder.Parent(dir) {
			if !project.covers(dir) {
				return false
			}
		}
		return true
	}) {
		project.Run = ""
	}
	return project
}

func pipSetup(f folder.View) string {
	const pip = ".venv/bin/python -m pip install"
	steps, args := []string{"python3 -m venv .venv"}, []string{pip}
	for _, name := range append([]string{"base"}, testGroups...) {
		for _, file := range []string{"requirements-" + name + ".txt", "requirements_" + name + ".txt", name + "-requirements.txt", "requirements/" + name + ".txt"} {
			if f.Has(file) {
				args = append(args, "-r", file)
			}
		}
	}
	for _, file := range []string{"requirements.txt", "tests/requirements.txt"} {
		if f.Has(file) {
			args = append(args, "-r", file)
		}
	}
	manifest := f.Read("pyproject.toml")
	if groups := groupsIn(manifest, "dependency-groups"); len(groups) > 0 {
		steps, args = append(steps, pip+" 'pip>=25.1'"), append(args, "--group", groups[0])
	}
	if f.Has("setup.py") || installable.MatchString(manifest) {
		extras := slices.Concat(groupsIn(manifest, "project.optional-dependencies"), groupsIn(f.Read("setup.cfg"), "options.extras_require"))
		if strings.Contains(f.Read("setup.py"), "extras_require") {
			extras = testGroups[:3] // pip passes over those that don't exist
		}
		args = append(args, "-e", shell.Quote(strings.TrimSuffix(".["+strings.Join(extras, ",")+"]", "[]")))
	}
	// On a line of its own, pytest can't break a file of hashed requirements.
	if len(args) > 1 {
		steps = append(steps, strings.Join(args, " "))
	}
	return strings.Join(append(steps, pip+" pytest"), " && ")
}

// groupsIn returns the first key of a section that names test dependencies, if there is one.
func groupsIn(manifest, section string) []string {
	_, body, _ := strings.Cut(manifest, "["+section+"]")
	body, _, _ = strings.Cut(body, "\n[")
	for _, name := range testGroups {
		if regexp.MustCompile(`(?m)^"?` + name + `"? *=`).MatchString(body) {
			return []string{name}
		}
	}
	return nil
}
