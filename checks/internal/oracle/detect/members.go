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
	members := map[string]folder{}
	for _, file := range root.find("package.json") {
		member := folder{f.tree, parent(file)}
		if _, taken := members[member.packageJSON().Name]; !taken && !isAsideIn(member.dir) {
			members[member.packageJSON().Name] = member
		}
	}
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
			if from, err := filepath.Rel(f.dir, member.dir); err == nil && member.needsBuilding() {
				builds = append(builds, manager+" "+folderOption[manager]+" "+shell.Quote(from)+" run build")
			}
		}
	}
	visit(f.packageJSON())
	return builds
}

func (p packageJSON) needs() []string {
	var names []string
	for _, group := range []map[string]json.RawMessage{p.Dependencies, p.DevDependencies, p.PeerDependencies} {
		names = append(names, slices.Sorted(maps.Keys(group))...)
	}
	return names
}

var entryPoint = regexp.MustCompile(`"([^"*]+\.[cm]?js)"`)

// needsBuilding reports whether a package offers code that is not committed, and that its build script may make.
func (f folder) needsBuilding() bool {
	manifest := f.packageJSON()
	return manifest.Scripts["build"] != "" && slices.ContainsFunc(
		entryPoint.FindAllStringSubmatch(string(manifest.Main)+string(manifest.Exports), -1),
		func(match []string) bool { return !f.has(path.Clean(match[1])) })
}
