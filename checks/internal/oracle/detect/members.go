package detect

import (
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"doubt/checks/internal/oracle/shell"
)

// folderOption makes each package manager work in another folder.
var folderOption = map[string]string{"npm": "--prefix", "pnpm": "--dir", "yarn": "--cwd"}

// siblingBuilds returns the commands that build the members of a workspace which this one
// imports, each after those that it needs. They belong to the run, so that the tests see a builder's edits.
func (f folder) siblingBuilds(root folder, manager string) []string {
	members := root.members()
	var builds []string
	seen := map[string]bool{f.dir: true, root.dir: true}
	var visit func(packageJSON)
	visit = func(manifest packageJSON) {
		for _, name := range manifest.needs() {
			member, ok := members[name]
			if !ok || seen[member.dir] {
				continue
			}
			seen[member.dir] = true
			visit(member.packageJSON())
			if from, err := filepath.Rel(f.dir, member.dir); err == nil && member.packageJSON().Scripts["build"] != "" && member.offersBuiltCode() {
				builds = append(builds, manager+" "+folderOption[manager]+" "+shell.Quote(from)+" run build")
			}
		}
	}
	visit(f.packageJSON())
	return builds
}

// needsNoBuild is a test script that builds by itself, or whose runner is commonly pointed at the members' sources.
var needsNoBuild = regexp.MustCompile(`build|compile|\b(tsc|jest|vitest)\b`)

// rootBuild returns the build of a workspace that is tested from its root, where its members import one another's output.
func (f folder) rootBuild(manager string) []string {
	scripts := f.packageJSON().Scripts
	if scripts["build"] == "" || needsNoBuild.MatchString(scripts["pretest"]+" "+scripts["test"]) {
		return nil
	}
	members := f.members()
	for _, member := range members {
		for _, name := range member.packageJSON().needs() {
			if needed, ok := members[name]; ok && needed.offersBuiltCode() {
				return []string{manager + " run build"}
			}
		}
	}
	return nil
}

// members are the packages of a workspace, by name.
func (f folder) members() map[string]folder {
	members := map[string]folder{}
	for _, file := range f.find("package.json") {
		member := folder{f.tree, parent(file)}
		if _, taken := members[member.packageJSON().Name]; !taken && !isAsideIn(member.dir) {
			members[member.packageJSON().Name] = member
		}
	}
	return members
}

func (p packageJSON) needs() []string {
	var names []string
	for _, group := range []map[string]json.RawMessage{p.Dependencies, p.DevDependencies, p.PeerDependencies} {
		names = append(names, slices.Sorted(maps.Keys(group))...)
	}
	return names
}

var entryPoint = regexp.MustCompile(`"([^"*]+\.[cm]?js)"`)

// offersBuiltCode reports whether a package's entry points are not committed.
func (f folder) offersBuiltCode() bool {
	manifest := f.packageJSON()
	return slices.ContainsFunc(
		entryPoint.FindAllStringSubmatch(string(manifest.Main)+string(manifest.Exports), -1),
		func(match []string) bool { return !f.has(path.Clean(match[1])) })
}
