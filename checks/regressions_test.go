package checks

import (
	"testing"

	"doubt/internal/record"
)

func TestACommandThatNamesNoTestsIsBlamedAsAWhole(t *testing.T) {
	t.Parallel()
	c := newChange(t, files{"state": "good\n"}, files{"state": "bad\n"}, noAnalyzers+"oracle: {run: grep -q good state}\n")
	if f := c.only(c.audit(record.Failed)); f.Issue != "The test command fails with this change, and not on the base." || f.File != "state" {
		t.Errorf("got %+v", f)
	}
}
