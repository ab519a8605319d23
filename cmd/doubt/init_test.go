package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"doubt/checks"
	"doubt/config"
)

func TestTheStartersCommentedKeysWorkOnceUncommented(t *testing.T) {
	t.Parallel()
	const setup = "fetch \"$HOME\" &&\nfor part in a b; do : >\"$part\"; done"
	dir := t.TempDir()
	if err := writeStarter(dir, starter{Survey: checks.Survey{Oracles: []config.Oracle{{Run: "check", Setup: setup}}}}); err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(filepath.Join(dir, configPath))
	if err != nil {
		t.Fatal(err)
	}
	uncommented := regexp.MustCompile(`(?m)^    # `).ReplaceAll(written, []byte("    "))
	file, err := config.Parse(config.Source{Name: configPath, Content: uncommented})
	if err != nil {
		t.Fatalf("%v in\n%s", err, uncommented)
	}
	if o := file.Oracles[0]; strings.TrimSpace(o.Setup) != setup || len(o.Env) != 1 || len(o.Services) != 1 || strings.Contains(string(written), `\n`) {
		t.Errorf("got %+v from\n%s", o, written)
	}
}
