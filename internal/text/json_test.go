package text

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestJSONKeepsItsValuesAndCannotControlATerminal(t *testing.T) {
	const value = "a && b > \u009b31m \u202egnp.exe \x1b"
	var out strings.Builder
	if err := WriteJSON(&out, value); err != nil {
		t.Fatal(err)
	}
	var back string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != value {
		t.Errorf("it reads back as %q, %v", back, err)
	}
	if got := out.String(); Terminal(got) != got || !strings.Contains(got, "a && b >") {
		t.Errorf("got %q", got)
	}
}
