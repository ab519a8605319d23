package runner

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"doubt/checks/internal/oracle/shell"
	"doubt/checks/internal/source/folder"
	"doubt/internal/run/git"
)

func scriptsOf(v folder.View) map[string]string {
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(v.Read("package.json")), &manifest) // the package manager will say what is wrong with it
	return manifest.Scripts
}

// scriptCalled returns the script of package.json that a command runs, and how many words say so.
func scriptCalled(v folder.View, words []shell.Word) (name string, length int) {
	if len(words) < 2 || !slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, words[0].Text) || words[0].Text == "bun" && words[1].Text != "run" {
		return "", 0
	}
	name, length = words[1].Text, 2
	if (name == "run" || name == "run-script") && len(words) > 2 {
		name, length = words[2].Text, 3
	} else if name == "t" {
		name = "test"
	}
	if scriptsOf(v)[name] == "" {
		return "", 0
	}
	return name, length
}

// PackageScripts returns the scripts of package.json that a command runs.
func PackageScripts(tree *git.Tree, dir string, words []shell.Word) []string {
	v := folder.Of(tree, dir)
	name, _ := scriptCalled(v, words)
	if name == "" {
		return nil
	}
	scripts := scriptsOf(v)
	return slices.DeleteFunc([]string{scripts["pre"+name], scripts[name], scripts["post"+name]}, func(s string) bool { return s == "" })
}

// maxScriptDepth stops at scripts that call one another in a circle.
const maxScriptDepth = 5

// invocation is a script, cut where it runs a known tool.
type invocation struct {
	tool tool
	// call is the script up to the tool's own arguments, which args are.
	call shell.Call
	args []shell.Word
	// after are the steps that follow, such as a linter. Only a whole run takes them.
	after []string
}

// packageScripts are those of one package.json, as one package manager runs them.
type packageScripts struct {
	folder.View
	manager string
	// noLinters leaves out the steps that only check style.
	noLinters bool
}

// recogniseScript follows a script to its runner. Where it ends in one that takes its arguments
// anywhere, they are handed through the package manager. Otherwise the script is written out.
func recogniseScript(v folder.View, call shell.Call, name string, length int) invocation {
	p, scripts := packageScripts{View: v, manager: call.Words[0].Text}, scriptsOf(v)
	rest := call.Words[length:]
	if len(rest) > 0 && rest[0].Text == "--" {
		rest = rest[1:]
	} else if len(rest) > 0 && p.manager == "npm" {
		return invocation{} // options for npm itself, such as --workspaces
	}
	if last, ok := shell.LastCall(scripts[name]); ok && scripts["post"+name] == "" && !slices.ContainsFunc(last.Words, isBail) {
		inner, _ := scriptCalled(v, last.Words)
		switch found, _ := recogniseProgram(shell.Texts(last.Words)); found.(type) {
		case jest, vitest, mocha:
			if inner != "" {
				break
			}
			head := shell.Words(p.manager, "run", name)
			if p.manager == "npm" {
				head = append(head, shell.Words("--")...)
			}
			return invocation{tool: found, call: shell.Call{Before: call.Before, Words: head}, args: rest}
		}
	}
	return p.writtenOut(call, name, rest)
}

// writtenOut is the call of a script with arguments, with that script's own steps in its place.
func (p packageScripts) writtenOut(call shell.Call, name string, rest []shell.Word) invocation {
	found := p.writeOut(name, 0)
	if found.tool == nil || len(rest) > 0 && len(found.after) > 0 {
		return invocation{} // the arguments may be meant for a later step
	}
	if found.call.Before != "" || len(found.after) > 0 || found.call.Words[0].Text != "node" {
		found.call.Before = `export PATH="$PWD/node_modules/.bin:$PATH" && ` + found.call.Before
	}
	found.call.Before, found.args = assignmentsExported(call.Before)+found.call.Before, slices.Concat(found.args, rest)
	return found
}

// writeOut finds the last step of a script that runs a known tool.
func (p packageScripts) writeOut(name string, depth int) invocation {
	if depth == maxScriptDepth {
		return invocation{}
	}
	steps := p.steps(name)
	for i, step := range slices.Backward(steps) {
		call, ok := shell.LastCall(step)
		if !ok {
			continue
		}
		var found invocation
		if next, length := scriptCalled(p.View, call.Words); next == "" {
			found = recogniseDirect(call)
		} else if length == len(call.Words) {
			found = p.writeOut(next, depth+1)
			found.call.Before = assignmentsExported(call.Before) + found.call.Before
		}
		if found.tool != nil {
			found.call.Before = strings.Join(slices.Concat(p.hook("pre"+name), steps[:i], []string{found.call.Before}), " && ")
			found.after = slices.Concat(found.after, steps[i+1:], p.hook("post"+name))
			return found
		}
	}
	return invocation{}
}

// hook is the step that runs a script, if there is one of that name.
func (p packageScripts) hook(name string) []string {
	if scriptsOf(p.View)[name] == "" || p.noLinters && p.onlyLints(p.manager+" run "+shell.Quote(name), 0) {
		return nil
	}
	return []string{p.manager + " run " + shell.Quote(name)}
}

// steps are the commands of a script, with one for each script that it has npm-run-all run.
func (p packageScripts) steps(name string) []string {
	var steps []string
	for _, step := range shell.Steps(scriptsOf(p.View)[name]) {
		var listed []string
		if call, ok := shell.LastCall(step); ok && call.Before == "" {
			listed = p.listedBy(shell.Texts(call.Words))
		}
		if listed == nil {
			listed = []string{step}
		}
		steps = append(steps, listed...)
	}
	return slices.DeleteFunc(steps, func(step string) bool { return p.noLinters && p.onlyLints(step, 0) })
}

var (
	sequencers = []string{"run-s", "run-p", "npm-run-all", "npm-run-all2"}
	// sequencerOption changes what is printed, or lets scripts run side by side that may as well take turns.
	sequencerOption = regexp.MustCompile(`^(-[nlsp]+|--(print-name|print-label|silent|serial|sequential|parallel|aggregate-output))$`)
)

// listedBy returns the steps of a call to npm-run-all, or nil for anything else.
func (p packageScripts) listedBy(words []string) []string {
	if !slices.Contains(sequencers, words[0]) {
		return nil
	}
	p.noLinters = false // each pattern must be seen to match
	names, manifest := slices.Collect(maps.Keys(scriptsOf(p.View))), p.Read("package.json")
	place := func(name string) int { return strings.Index(manifest, `"`+name+`":`) }
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(place(a)-place(b), strings.Compare(a, b)) })
	var steps []string
	for _, pattern := range slices.DeleteFunc(words[1:], sequencerOption.MatchString) {
		had := len(steps)
		for _, name := range names {
			if matched, _ := doublestar.Match(strings.ReplaceAll(pattern, ":", "/"), strings.ReplaceAll(name, ":", "/")); matched {
				steps = append(steps, p.hook(name)...)
			}
		}
		if len(steps) == had {
			return nil
		}
	}
	return steps
}

// assignmentsExported makes the "A=b " of "a && A=b " last for the commands that follow.
func assignmentsExported(before string) string {
	end := 0
	if i := strings.LastIndex(before, "&&"); i >= 0 {
		end = i + len("&&")
	}
	if strings.TrimSpace(before[end:]) == "" {
		return before
	}
	return before[:end] + " export " + before[end:] + "&& "
}
