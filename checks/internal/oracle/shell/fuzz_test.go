package shell

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzScripts(f *testing.F) {
	for _, seed := range []string{"A=b go test ./... && echo 'it'\\''s' \"$x\"", "cd a; npm test | tee log &", "a <<E && b\nx\nE", "! a && (b)", "`a \\`b\\``"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		for _, step := range Steps(script) {
			if !strings.Contains(script, step) {
				t.Errorf("the step %q is not in the script", step)
			}
		}
		for _, words := range Calls(script) {
			if len(words) == 0 {
				t.Error("a call has no words")
			}
		}
		if call, ok := LastCall(script); ok && !strings.HasPrefix(script, call.Before) {
			t.Errorf("the script does not start with %q", call.Before)
		}
		// The parser drops a NUL, and the CR of a CRLF.
		if !utf8.ValidString(script) || strings.ContainsAny(script, "\x00\r") {
			return
		}
		if call, ok := LastCall("echo " + Quote(script)); !ok || len(call.Words) != 2 || call.Words[1].Text != script || call.Words[1].Dynamic {
			t.Errorf("quoted, it reads back as %+v", call)
		}
	})
}
