package text

import (
	"strings"
	"testing"
)

func TestCountsAndLists(t *testing.T) {
	letters := strings.Fields("a b c")
	for got, want := range map[string]string{
		Count(0, "test"): "0 tests", Count(1, "test"): "1 test", Count(999, "test"): "999 tests", Count(1234567, "byte"): "1,234,567 bytes",
		List(letters, 3, strings.ToUpper): "A, B, C", List(letters, 2, strings.ToUpper): "A, B and 1 more", List(nil, 2, strings.ToUpper): "",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
