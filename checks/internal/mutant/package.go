package mutant

import (
	"bytes"
	"path"
	"slices"
	"sync"

	"doubt/checks/internal/source"
)

// packageIndex looks up code in the Go or Java package of a changed file.
type packageIndex struct {
	// own are the file's outermost statements, and neighbours reads the other files.
	own        []*node
	neighbours func() map[string][]byte
	// declared has the functions that were looked up.
	declared map[string][]*node
}

func newPackageIndex(tree Tree, name string, own []*node) *packageIndex {
	return &packageIndex{own: own, declared: map[string][]*node{}, neighbours: sync.OnceValue(func() map[string][]byte { return neighboursOf(tree, name) })}
}

// neighboursOf reads the other source files of the same language in a file's folder.
func neighboursOf(tree Tree, name string) map[string][]byte {
	files := map[string][]byte{}
	if tree == nil {
		return files
	}
	for _, other := range tree.Paths() {
		if other != name && path.Dir(other) == path.Dir(name) && source.LanguageOf(other) == source.LanguageOf(name) && !source.IsTest(other) {
			files[other], _ = tree.Read(other) // one that can't be read counts as empty
		}
	}
	return files
}

// statements returns the outermost statements of the file, and of each neighbour that holds one of the texts.
func (p *packageIndex) statements(texts ...string) []*node {
	all := slices.Clone(p.own)
	for other, content := range p.neighbours() {
		if slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(content, []byte(text)) }) {
			all = append(all, nodesOf(source.Parse(other, content))...)
		}
	}
	return all
}

// declarations finds a Go function. Each system may have its own.
func (p *packageIndex) declarations(scope, name string) []*node {
	if _, ok := p.declared[scope]; !ok {
		p.declared[scope] = slices.DeleteFunc(p.statements("func "+name+"(", ") "+name+"("), func(n *node) bool { return n.function != n || n.scope != scope })
	}
	return p.declared[scope]
}
