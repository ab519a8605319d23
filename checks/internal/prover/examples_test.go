package prover

import (
	"fmt"
	"testing"

	"doubt/internal/record"
)

func TestAFilesOwnTestIsTheFirstExample(t *testing.T) {
	for _, c := range []struct{ file, own, others string }{
		{"src/shop/tax.py", "tests/test_tax.py", "tests/test_a%d.py"},
		{"lib/tax.js", "test/tax.spec.js", "test/a%d.spec.js"},
		{"src/main/java/Tax.java", "src/test/java/TaxTest.java", "src/test/java/A%dTest.java"},
		{"shop/tax.go", "shop/tax_test.go", "a%d/tax_test.go"},
	} {
		var paths []string
		for n := range maxExamples {
			paths = append(paths, fmt.Sprintf(c.others, n))
		}
		got := examples(append(paths, c.file, c.own), &record.Finding{File: c.file})
		if len(got) != maxExamples || got[0] != c.own {
			t.Errorf("for %s, got %q", c.file, got)
		}
	}
}
