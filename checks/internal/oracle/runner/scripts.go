package runner

import (
	"encoding/json"
	"slices"
	"strings"

	"doubt/checks/internal/oracle/shell"
	"doubt/internal/git"
)

func (v view) scripts() map[string]string {
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(v.read("package.json")), &manifest) // the package manager will say what is wrong with it
	return manifest.Scripts
}

// scriptCalled returns the script of package.json that a command runs, and how many words say so.
func scriptCalled(v view, words []shell.Word) (name string, length int) {
	if len(words) < 2 || !slices.Contains([]string{"npm", "pnpm", "yarn"}, words[0].Text) {
		return "", 0
	}
	name, length = words[1].Text, 2
	if (name == "run" || name == "run-script") && len(words) > 2 {
		name, length = words[2].Text, 3
	} else if name == "t" {
		name = "test"
	}
	if v.scripts()[name] == "" {
		return "", 0
	}
	return name, length
}

// PackageScripts returns the scripts of package.json that a command runs.
func PackageScripts(tree *git.Tree, dir string, words []shell.Word) []string {
	v := view{tree, dir}
	name, _ := scriptCalled(v, words)
	if name == "" {
		return nil
	}
	scripts := v.scripts()
	return slices.DeleteFunc([]string{scripts["pre"+name], scripts[name], scripts["post"+name]}, func(s string) bool { return s == "" })
}

// maxScriptDepth stops at scripts that call one another in a circle.
const maxScriptDepth = 5

// recogniseScript follows a script to the runner that it ends in. Where that runner takes its arguments
// anywhere, they are handed through the package manager. Otherwise the script is written out.
func recogniseScript(v view, call *shell.Call, name string, length int) (tool, int) {
	manager, scripts := call.Words[0].Text, v.scripts()
	rest := call.Words[length:]
	if len(rest) > 0 && rest[0].Text == "--" {
		rest = rest[1:]
	} else if len(rest) > 0 && manager == "npm" {
		return nil, 0 // options for npm itself, such as --workspaces
	}
	steps := ""
	for depth := range maxScriptDepth {
		inner, ok := shell.LastCall(scripts[name])
		if !ok {
			break
		}
		if scripts["pre"+name] != "" {
			steps += manager + " run " + shell.Quote("pre"+name) + " && "
		}
		steps += inner.Before
		if next, n := scriptCalled(v, inner.Words); next != "" && n == len(inner.Words) {
			name = next
			continue
		}
		found, at := recogniseProgram(texts(inner.Words))
		switch found.(type) {
		case nil:
			return nil, 0
		case jest, vitest, mocha:
			if depth == 0 && scripts["post"+name] == "" {
				head := shell.Words(manager, "run", name)
				if manager == "npm" {
					head = append(head, shell.Words("--")...)
				}
				call.Words = slices.Concat(head, rest)
				return found, len(head)
			}
		}
		if steps != "" || inner.Words[0].Text != "node" {
			steps = `export PATH="$PWD/node_modules/.bin:$PATH" && ` + steps
		}
		*call = shell.Call{Before: assignmentsExported(call.Before) + steps, Words: slices.Concat(inner.Words, rest)}
		return found, at
	}
	return nil, 0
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
