package mutant

import (
	"bytes"
	"slices"
	"strings"

	"doubt/checks/internal/source"
)

// serializing are the private methods that Java calls by name.
var serializing = source.WordSet(`readObject readObjectNoData writeObject readResolve writeReplace`)

// isUncalled reports whether no caller of a Java package can reach a method: it is private, or an overload
// that is kept beside a public one for the tests, and nothing in the package calls it.
func (f *file) isUncalled(method *node) bool {
	if f.Language != source.Java || method.parent == nil || len(method.Attributes) > 0 || serializing[method.name] || hasWord(method.parent.Tokens, method.name) {
		return false
	}
	if !isPrivate(method) && !isInternalOverload(method) {
		return false
	}
	count := argumentCount(method.Tokens[slices.IndexFunc(method.Tokens, func(t source.Token) bool { return t.Text == method.name })+1:])
	files := [][]*node{f.nodes}
	for name, content := range f.neighbours() {
		if bytes.Contains(content, []byte(method.name)) {
			files = append(files, nodesOf(source.Parse(name, content)))
		}
	}
	return !mayCall(slices.Concat(files...), method.name, count)
}

// isInternalOverload reports whether only its own package can call a method that shares its name with a public one.
func isInternalOverload(method *node) bool {
	class := method.parent
	isInherited := hasWord(method.Tokens, "protected") && !hasWord(class.Tokens, "final")
	return hasWord(class.Tokens, "class") && !hasWord(method.Tokens, "public") && !isInherited &&
		slices.ContainsFunc(class.body, func(other *node) bool { return other.name == method.name && hasWord(other.Tokens, "public") })
}

// anyCount stands for a number of arguments that is not known.
const anyCount = -1

// argumentCount counts the list that the tokens start with. A method reference has none, and a type's arguments have commas too.
func argumentCount(tokens []source.Token) int {
	if len(tokens) == 0 || tokens[0].Text != "(" {
		return anyCount
	}
	list := source.Elements(tokens)
	if slices.ContainsFunc(list, func(part []source.Token) bool {
		return hasWord(part, "...") || strings.Count(render(part), "<") != strings.Count(render(part), ">")
	}) {
		return anyCount
	}
	return len(list)
}

// mayCall reports whether any statement may call a method of that name and number of parameters.
func mayCall(nodes []*node, name string, count int) bool {
	return slices.ContainsFunc(nodes, func(n *node) bool {
		for i, t := range n.Tokens {
			if t.Text == name && n.name != name && (count == anyCount || slices.Contains([]int{anyCount, count}, argumentCount(n.Tokens[i+1:]))) {
				return true
			}
		}
		return mayCall(n.body, name, count)
	})
}
