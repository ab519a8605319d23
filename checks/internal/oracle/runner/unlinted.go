package runner

import (
	"slices"
	"strings"

	"doubt/checks/internal/oracle/shell"
	"doubt/checks/internal/source/folder"
)

// styleCheckers do not include the type checkers: code that they refuse does not build.
var styleCheckers = strings.Fields(`eslint prettier standard semistandard ts-standard xo jshint tslint biome oxlint oxfmt dprint markdownlint snazzy`)

// unlinted recognises a call of a package script without its linters and its coverage. It has no tool if there are none.
func unlinted(v folder.View, call shell.Call) invocation {
	name, length := scriptCalled(v, call.Words)
	if name == "" || length < len(call.Words) || v.Has(".yarnrc.yml") { // Plug'n'Play finds no program outside yarn
		return invocation{}
	}
	p := packageScripts{View: v, manager: call.Words[0].Text}
	whole := p.writtenOut(call, name, nil)
	p.noLinters = true
	found := p.writtenOut(call, name, nil)
	if found.tool == nil {
		return invocation{}
	}
	if words := found.call.Words; words[0].Text == "c8" { // nyc may also load the compiler
		found.call.Words = words[1+slices.IndexFunc(words[1:], func(w shell.Word) bool { return !strings.HasPrefix(w.Text, "-") }):]
	}
	found.args = withoutFlags(found.args, "--coverage")
	if found.call.String() == whole.call.String() && len(found.args) == len(whole.args) && len(found.after) == len(whole.after) {
		return invocation{}
	}
	return found
}

// onlyLints reports whether all that a step does is to check style, itself or through other scripts.
func (p packageScripts) onlyLints(step string, depth int) bool {
	calls, scripts := shell.Calls(step), scriptsOf(p.View)
	return len(calls) > 0 && depth < maxScriptDepth && !slices.ContainsFunc(calls, func(words []shell.Word) bool {
		if name, _ := scriptCalled(p.View, words); name != "" {
			return !p.onlyLints(strings.Join([]string{scripts["pre"+name], scripts[name], scripts["post"+name]}, "\n"), depth+1)
		}
		if words[0].Text == "npx" && len(words) > 1 {
			words = words[1:]
		}
		return !slices.Contains(styleCheckers, words[0].Text)
	})
}
