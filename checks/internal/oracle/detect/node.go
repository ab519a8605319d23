package detect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ToolsDir is the folder, at the root, where set-up installs pnpm and yarn.
const ToolsDir = ".doubt-tools"

type packageJSON struct {
	Name, PackageManager                            string
	Scripts                                         map[string]string
	Workspaces, Main, Exports                       json.RawMessage
	Dependencies, DevDependencies, PeerDependencies map[string]json.RawMessage
}

func (f folder) packageJSON() packageJSON {
	var manifest packageJSON
	_ = json.Unmarshal([]byte(f.read("package.json")), &manifest) // the package manager will say what is wrong with it
	return manifest
}

func (f folder) isWorkspace() bool {
	return f.has("pnpm-workspace.yaml") || f.packageJSON().Workspaces != nil
}

var (
	nodeLocks = []string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"}
	// fansOut is a script that runs the scripts of a workspace's members.
	fansOut = regexp.MustCompile(`\b(turbo|lerna|nx|workspaces)\b|\s(-r|-ws|--recursive|--filter)\b`)
	// harmless scripts at installation make nothing out of the sources.
	harmless = regexp.MustCompile(`^$|^(npx )?(husky|simple-git-hooks|lefthook|patch-package|only-allow)\b[^&;]*$`)
)

func nodeProject(f folder) Project {
	root := f
	for dir := f.dir; dir != "" && !f.has(nodeLocks...); {
		if dir = parent(dir); (folder{f.tree, dir}).isWorkspace() {
			root.dir = dir
			break
		}
	}
	manager, setup := packageManager(root)
	project := Project{Setup: setup, Run: manager + " test", SetupDir: root.dir}
	var builds []string
	if root.dir != f.dir {
		builds = f.siblingBuilds(root, manager)
	} else if f.isWorkspace() {
		builds = f.rootBuild(manager)
	}
	project.Run = strings.Join(append(builds, project.Run), " && ")
	script := f.packageJSON().Scripts["test"]
	// Each member is an oracle of its own, with named results, unless the root's runner takes them all in.
	if script == "" || strings.Contains(script, "no test specified") || f.isWorkspace() && fansOut.MatchString(script) {
		project.Run = ""
	}
	project.covers = func(string) bool { return f.isWorkspace() }
	if !slices.ContainsFunc(root.find("package.json"), func(file string) bool {
		scripts := folder{f.tree, parent(file)}.packageJSON().Scripts
		return !harmless.MatchString(scripts["prepare"]) || !harmless.MatchString(scripts["postinstall"]) || !harmless.MatchString(scripts["install"])
	}) {
		project.Inputs = f.everywhere().find(append(nodeLocks, "package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc", ".yarnrc.yml", "*.patch")...)
	}
	return project
}

var pinned = regexp.MustCompile(`^(pnpm|yarn)@(\d+)(\.[\d.]+)`)

func packageManager(root folder) (name, setup string) {
	var major, rest string
	if m := pinned.FindStringSubmatch(root.packageJSON().PackageManager); m != nil {
		name, major, rest = m[1], m[2], m[3]
	}
	switch {
	case name == "pnpm", name == "" && root.has("pnpm-lock.yaml"):
		if major == "" && strings.HasPrefix(root.read("pnpm-lock.yaml"), "lockfileVersion: '6") {
			major = "8"
		}
		return "pnpm", root.withTool("pnpm@"+cmp.Or(major, "10")+rest, "pnpm install")
	case name == "yarn" && major != "1", name == "" && strings.Contains(root.read("yarn.lock"), "\n__metadata:"):
		return "yarn", root.withTool("@yarnpkg/cli-dist@"+cmp.Or(major, "4")+rest, "yarn install")
	case name == "yarn", root.has("yarn.lock") && !root.has("package-lock.json"):
		return "yarn", root.withTool("yarn@1"+rest, "yarn install --frozen-lockfile")
	case root.has("package-lock.json", "npm-shrinkwrap.json"):
		return "npm", "npm ci --no-audit --no-fund"
	}
	return "npm", "npm install --no-audit --no-fund --no-package-lock"
}

// withTool installs the version of a package manager that the project is written for, and runs a command with it.
func (f folder) withTool(pkg, command string) string {
	tools := `"$PWD/` + strings.Repeat("../", len(strings.FieldsFunc(f.dir, func(r rune) bool { return r == '/' }))) + ToolsDir + `"`
	return fmt.Sprintf(`npm install --global --force --prefix %s %s && PATH=%s/bin:"$PATH" %s`, tools, pkg, tools, command)
}
