package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"doubt/checks/internal/oracle/detect/recipe"
	"doubt/checks/internal/oracle/detect/tox"
	"doubt/checks/internal/oracle/shell"
	"doubt/checks/internal/source/folder"
)

// toxWay installs and runs what one tox environment would. Tox itself would install a copy of the
// project, which needs the network on each tree, and would hide the runner's results.
func toxWay(d Detector, f folder.View, way Project) (Project, bool) {
	config, source := toxConfig(f)
	name, python := d.toxEnvironment(config)
	env := config.Environment(name)
	var commands []recipe.Command
	for _, line := range env.Commands {
		call, _ := shell.LastCall(strings.TrimLeft(line, "-! "))
		words := shell.Texts(call.Words)
		if i := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, ".venv/bin/") }); i >= 0 {
			words = slices.Concat([]string{strings.TrimSuffix(path.Base(words[i]), ".py")}, words[i+1:])
		}
		if len(words) > 0 && slices.Contains([]string{"poetry", "pdm", "pipenv"}, words[0]) {
			return way, false // that tool's own way does the same
		}
		if (recipe.IsTest(words) || len(words) == 2 && words[1] == "test") && !strings.Contains(strings.Join(words, ""), "{") {
			script, partial := pythonCommand(f.At(path.Join(f.Dir, env.Dir)), words, shell.Join(words...))
			way.partial = partial && (way.partial || len(commands) == 0)
			commands = append(commands, recipe.Command{Dir: strings.TrimPrefix(path.Join("/", f.Dir, env.Dir), "/"), Script: script})
		}
	}
	if len(commands) == 0 {
		return way, false
	}
	// Tox installs the project after its deps, and so lets it change their versions.
	way.Setup = shell.Chain(newVenv, pipInstall(toxDependencies(env)), pipInstall(editable(f, env.Extras)))
	way.Way, way.Source, way.Run, way.Env = "tox", source, inOrder(f.Dir, commands[:1]), map[string]string{}
	way.partial = way.partial || len(commands) > 1 && strings.HasPrefix(way.Run, pytest) && leavesOutTests(f, strings.Fields(way.Run)[3:])
	for name, value := range env.Env {
		if keptVariable.MatchString(name) && !strings.HasPrefix(name, "COVERAGE") && name != "PATH" && name != "PYTHONWARNINGS" {
			way.Env[name] = value
		}
	}
	way.versions = map[string]string{"python": python}
	return way, true
}

// toxDependencies returns pip's arguments for what an environment installs besides the project.
func toxDependencies(env tox.Environment) []string {
	var args []string
	for _, line := range env.Deps {
		switch {
		case strings.Contains(line, "{"), localPath.MatchString(line):
		case strings.HasPrefix(line, "-"):
			args = append(args, strings.Fields(line)...)
		default:
			args = append(args, line)
		}
	}
	for _, group := range env.Groups {
		args = append(args, "--group", group)
	}
	return args
}

var keptVariable = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func toxConfig(f folder.View) (tox.Config, string) {
	switch {
	case strings.Contains(f.Read("tox.ini"), "[testenv"):
		return tox.INI(f.Read("tox.ini")), "tox.ini"
	case strings.Contains(f.Read("setup.cfg"), "[tox:tox]"):
		return tox.INI(f.Read("setup.cfg")), "setup.cfg"
	case f.Has("tox.toml"):
		return tox.TOML(f.Read("tox.toml"), false), "tox.toml"
	}
	return tox.TOML(f.Read("pyproject.toml"), true), "pyproject.toml"
}

var (
	pythonFactor = regexp.MustCompile(`(?:^|-)(?:py|python)?(3)\.?(\d+)(?:-|$)`)
	// unreleased is a dependency that comes from an archive or a repository, and not from the index.
	unreleased = regexp.MustCompile(`^(-e +|[\w.\[\],-]+ *@ *)?(\w+\+)?(https?|ssh|git)://`)
	// unusualFactor needs a server, an unreleased version or another interpreter.
	unusualFactor = regexp.MustCompile(`(?i)main|master|dev|latest|tip|pre\b|pypy|\dt\b|py2|postgres|pg|mysql|maria|oracle|redis|mongo|min|old|lowest|qa\b|check|cover|clean|report|mypy`)
)

// toxEnvironment picks the last of the environments that suit this machine best, since lists run from old to new.
func (d Detector) toxEnvironment(config tox.Config) (name, python string) {
	name, best := "py", 3*missing
	for _, candidate := range config.Names() {
		version, drawbacks := "", missing
		if m := pythonFactor.FindStringSubmatch(candidate); m != nil {
			version = m[1] + "." + m[2]
			drawbacks = d.fit("python", version)
		} else if !strings.HasPrefix(candidate, "py") && !strings.Contains(candidate, "test") && !strings.HasPrefix(candidate, "dj") {
			continue
		}
		if unusualFactor.MatchString(candidate) || recipe.IsLinter(candidate) {
			drawbacks += 2*missing + 1
		}
		if slices.ContainsFunc(config.Environment(candidate).Deps, unreleased.MatchString) {
			drawbacks++
		}
		if drawbacks <= best {
			name, python, best = candidate, version, drawbacks
		}
	}
	return name, python
}
