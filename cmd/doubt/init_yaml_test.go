package main

import (
	"strings"
	"testing"

	"doubt/config"
)

func TestACommandThatInitWritesIsReadBackAsItWas(t *testing.T) {
	for _, command := range []string{
		"true", "12", "null", "[ -e a ] && b", "a: b # c", "echo 'it' \"is\" \\", "one\ntwo\n", "café", "*", strings.Repeat("a long word ", 30) + "end",
	} {
		scalar, err := yamlScalar(command)
		if err != nil || strings.Contains(scalar, "\n") {
			t.Fatalf("%q became %q: %v", command, scalar, err)
		}
		file, err := config.Parse(config.Source{Name: configPath, Content: []byte("oracle:\n  run: " + scalar + "\n")})
		if err != nil || strings.TrimSpace(file.Oracles[0].Run) != strings.TrimSpace(command) {
			t.Errorf("%q became %s, which reads as %+v: %v", command, scalar, file.Oracles, err)
		}
	}
}
