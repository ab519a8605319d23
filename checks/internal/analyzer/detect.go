package analyzer

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"doubt/checks/internal/source"
	"doubt/config"
	"doubt/internal/git"
)

// tool is an analyzer that can be detected.
type tool struct {
	name string
	// markers are the files whose folders may be set up for it.
	markers []string
	// commands returns an empty run for a folder that is not.
	commands func(folder) (run, fix string)
	// recursive tools cover the projects below their folder too.
	recursive   bool
	extensions  string
	nodeProgram string
}

const (
	goFiles     = ".go .s"
	scriptFiles = ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro .json"
	golangci    = "golangci-lint"
)

var (
	golangciConfigs = strings.Fields(`.golangci.yml .golangci.yaml .golangci.toml .golangci.json`)
	eslintConfigs   = strings.Fields(`eslint.config.js eslint.config.mjs eslint.config.cjs eslint.config.ts eslint.config.mts
		eslint.config.cts .eslintrc .eslintrc.js .eslintrc.cjs .eslintrc.json .eslintrc.yml .eslintrc.yaml`)
	golangciVersion2 = regexp.MustCompile(`(?m)(^|[{,\s]")version"?\s*[:=]\s*["']?2`)
	// asides hold samples, fixtures and other people's code.
	asides = strings.Fields(`vendor node_modules third_party third-party testdata fixture fixtures example examples
		sample samples template templates test tests __tests__`)
)

var tools = []tool{
	{name: "go vet", markers: []string{"go.mod"}, commands: vetCommands, extensions: goFiles},
	{name: golangci, markers: []string{"go.mod"}, commands: golangciCommands, extensions: goFiles},
	{name: "ruff", markers: []string{"ruff.toml", ".ruff.toml", "pyproject.toml"}, commands: ruffCommands, recursive: true, extensions: ".py .pyi .ipynb"},
	{name: "eslint", markers: append([]string{"package.json"}, eslintConfigs...), commands: eslintCommands, recursive: true, extensions: scriptFiles, nodeProgram: "eslint"},
	{name: "tsc", markers: []string{"tsconfig.json"}, commands: tscCommands, recursive: true, extensions: scriptFiles, nodeProgram: "tsc"},
	{name: "clippy", markers: []string{"Cargo.toml"}, commands: clippyCommands, recursive: true, extensions: ".rs"},
}

func detect(tree *git.Tree) []Analyzer {
	var analyzers []Analyzer
	for _, t := range tools {
		var chosen []string
		for _, dir := range foldersWith(tree, t.markers) {
			if t.recursive && slices.ContainsFunc(chosen, func(above string) bool { return within(above, dir) }) {
				continue
			}
			run, fix := t.commands(folder{tree, dir})
			if run == "" {
				continue
			}
			name := t.name
			if dir != "" {
				name += " in " + dir
			}
			chosen = append(chosen, dir)
			analyzers = append(analyzers, Analyzer{
				Analyzer: config.Analyzer{Name: name, Dir: dir, Run: run, Fix: fix},
				Detected: true, extensions: strings.Fields(t.extensions), nodeProgram: t.nodeProgram,
			})
		}
	}
	return analyzers
}

// foldersWith returns the folders that hold one of the files, outermost first.
func foldersWith(tree *git.Tree, names []string) []string {
	var dirs []string
	for _, file := range tree.Paths() {
		if slices.Contains(names, path.Base(file)) && !slices.ContainsFunc(strings.Split(parent(file), "/"), isAside) {
			dirs = append(dirs, parent(file))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func isAside(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || slices.Contains(asides, name)
}

func vetCommands(f folder) (run, fix string) {
	if !f.hasGoCode() {
		return "", ""
	}
	return "go vet -json ./...", "go vet -fix ./..."
}

func golangciCommands(f folder) (run, fix string) {
	settings, found := f.nearest(golangciConfigs...)
	if !found || !f.hasGoCode() {
		return "", ""
	}
	// With its default caps, an old finding could hide a new one.
	run = "golangci-lint run --allow-parallel-runners --max-issues-per-linter=0 --max-same-issues=0 "
	if golangciVersion2.MatchString(settings) {
		return run + "--output.checkstyle.path=stdout --output.text.path=/dev/null --path-mode=abs", run + "--fix"
	}
	return run + "--out-format=checkstyle", run + "--fix"
}

func ruffCommands(f folder) (run, fix string) {
	if !f.has("ruff.toml", ".ruff.toml") && !strings.Contains(f.read("pyproject.toml"), "[tool.ruff") {
		return "", ""
	}
	return "ruff check --no-fix --no-cache --output-format=json .", "ruff check --fix --no-cache ."
}

func eslintCommands(f folder) (run, fix string) {
	if !f.has(eslintConfigs...) && !strings.Contains(f.read("package.json"), `"eslintConfig"`) {
		return "", ""
	}
	return "eslint --format=json .", "eslint --fix ."
}

func tscCommands(f folder) (run, fix string) {
	if !slices.ContainsFunc(upward(f.dir), func(dir string) bool {
		return strings.Contains(folder{f.tree, dir}.read("package.json"), `"typescript"`)
	}) {
		return "", ""
	}
	if strings.Contains(f.read("tsconfig.json"), `"references"`) {
		return "tsc --build --force --pretty false", ""
	}
	return "tsc --noEmit --pretty false", ""
}

// clippyCommands looks for a sign that the project uses clippy, which needs no settings.
func clippyCommands(f folder) (run, fix string) {
	_, configured := f.nearest("clippy.toml", ".clippy.toml")
	if !configured && !slices.ContainsFunc(f.tree.Paths(), func(file string) bool {
		return source.IsManifest(file) && !source.IsGenerated(file, nil) && (source.IsCI(file) || within(f.dir, file)) &&
			strings.Contains(folder{tree: f.tree}.read(file), "clippy")
	}) {
		return "", ""
	}
	const clippy = "cargo clippy --workspace --all-targets "
	return clippy + "--message-format=json", clippy + "--fix --allow-no-vcs"
}

// folder is a view of one folder of a tree.
type folder struct {
	tree *git.Tree
	dir  string
}

func (f folder) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.tree.Has(path.Join(f.dir, name)) })
}

// read returns "" for a file that is absent.
func (f folder) read(name string) string {
	content, _ := f.tree.Read(path.Join(f.dir, name))
	return source.Decode(content)
}

// nearest reads the first of the files that is here or above.
func (f folder) nearest(names ...string) (content string, found bool) {
	for _, dir := range upward(f.dir) {
		for _, name := range names {
			if above := (folder{f.tree, dir}); above.has(name) {
				return above.read(name), true
			}
		}
	}
	return "", false
}

// hasGoCode reports whether the module here has a file of its own, since ./... fails where it has none.
func (f folder) hasGoCode() bool {
	return slices.ContainsFunc(f.tree.Paths(), func(file string) bool {
		if path.Ext(file) != ".go" || !within(f.dir, file) {
			return false
		}
		dirs := upward(parent(file))
		return dirs[slices.IndexFunc(dirs, func(dir string) bool { return folder{f.tree, dir}.has("go.mod") })] == f.dir
	})
}
