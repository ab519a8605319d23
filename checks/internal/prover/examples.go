package prover

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"doubt/checks/internal/source"
	"doubt/internal/record"
)

const maxExamples = 8

// examples lists tests for the model to take its style from: those named after
// the finding's file, then the nearest. Where tests have a tree of their own, all are equally near.
func examples(paths []string, f *record.Finding) []string {
	tests := slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !source.IsTest(name) })
	if f != nil {
		subject := subjectOf(f.File)
		named := func(name string) int {
			if subjectOf(name) == subject {
				return 1
			}
			return 0
		}
		shared := func(name string) int {
			n := 0
			for n < min(len(name), len(f.File)) && name[n] == f.File[n] {
				n++
			}
			return n
		}
		slices.SortStableFunc(tests, func(a, b string) int { return cmp.Or(named(b)-named(a), shared(b)-shared(a)) })
	}
	return tests[:min(len(tests), maxExamples)]
}

// subjectOf is "cart" for cart.py, test_cart.py, cart.spec.ts and CartTest.java alike.
func subjectOf(name string) string {
	stem, _, _ := strings.Cut(strings.ToLower(path.Base(name)), ".")
	stem = strings.TrimPrefix(stem, "test")
	for _, suffix := range []string{"tests", "test", "spec"} {
		stem = strings.TrimSuffix(stem, suffix)
	}
	return strings.Trim(stem, "_-")
}
