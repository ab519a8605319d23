package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"doubt/config"
)

func TestLoad(t *testing.T) {
	settings := config.Settings{DataDir: t.TempDir()}
	saved := registration{WebURL: dotCom, APIURL: dotComAPI, PublicURL: "https://saved.example.com", AppID: 1, PrivateKey: "key\n", WebhookSecret: "secret"}
	must(t, save(settings.DataDir, saved))
	path := filepath.Join(settings.DataDir, credentialsFile)
	content, err := os.ReadFile(path)
	must(t, err)

	must(t, os.WriteFile(path, []byte("\uFEFF"+strings.ReplaceAll(string(content), "\n", "\r\n")), 0o600))
	if got, ok, err := Load(settings); got != saved.github() || !ok {
		t.Errorf("as an editor saves it: got %v, %v", got, err)
	}

	given := settings
	given.PublicURL, given.GitHub = "https://given.example.com", config.GitHub{AppID: 2, PrivateKey: "k", WebhookSecret: "s"}
	if got, ok, err := Load(given); got != given.GitHub || !ok || PublicURL(given) != given.PublicURL {
		t.Errorf("the settings should win: got %v, %v", got, err)
	}
	given.GitHub.WebhookSecret = ""
	if _, ok, err := Load(given); ok || err == nil || !strings.Contains(err.Error(), "GITHUB_APP_WEBHOOK_SECRET") {
		t.Errorf("half a set: got %v", err)
	}

	for _, damaged := range []string{"", "{}", string(content[:len(content)/2])} {
		must(t, os.WriteFile(path, []byte(damaged), 0o600))
		if _, ok, err := Load(settings); ok || err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v", damaged, err)
		}
	}
}
