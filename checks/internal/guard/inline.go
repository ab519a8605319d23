package guard

import (
	"fmt"
	"slices"

	"doubt/checks/internal/source"
)

// inlineEdits holds a builder to the tests inside Rust source files, which no path protects.
func (r Rules) inlineEdits(d *diff) ([]sign, error) {
	var signs []sign
	for _, f := range d.files {
		if r.AllowTestEdits || f.before.Language != source.Rust || f.before.isTest || !r.Start.Has(f.OldPath) {
			continue
		}
		content, err := r.Start.Read(f.OldPath)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", f.OldPath, err)
		}
		frozen, kept := parse(f.OldPath, content).testItems(), f.after.testItems()
		for _, u := range f.after.units {
			if !u.isTest && u.twin == nil && f.before.functions[u.name] {
				signs = append(signs, f.after.sign(testChanged, u.Line(), u.name, "The change gives the tests their own "+u.name+", in place of the real one."))
			}
		}
		for text, s := range f.before.testItems() {
			if frozen[text] != nil && kept[text] == nil {
				signs = append(signs, f.loss(testChanged, s.Line(), f.Path, "The change edits or removes test code in "+f.Path+", which judges the change."))
			}
		}
	}
	slices.SortStableFunc(signs, func(a, b sign) int { return a.line - b.line })
	return signs, nil
}

// testItems indexes a Rust file's test-only items by their text and the modules around them. Imports may grow.
func (v *version) testItems() map[string]*source.Statement {
	items := map[string]*source.Statement{}
	var visit func(string, []*source.Statement)
	visit = func(module string, statements []*source.Statement) {
		for _, s := range statements {
			if v.isTestCode(s) && !opensWith(s, "use") && (len(s.Body) == 0 || !rustModule.MatchString(s.Code())) {
				items[module+fullText(s)] = s
				continue
			}
			visit(module+fullText(s.Attributes...)+s.Text(), s.Body)
		}
	}
	visit("", v.Statements)
	return items
}

var rustModule = re(`^(pub(\(\w+\))? ?)?mod `)
