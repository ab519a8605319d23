package setup

import (
	"strings"
	"testing"

	"doubt/config"
)

func TestChoices(t *testing.T) {
	for _, c := range []struct{ github, public, wantAPI, wantPublic, wantError string }{
		{"", "doubt.example.com", dotComAPI, "https://doubt.example.com", ""},
		{"http://www.GitHub.com/acme/widgets", " https://d.example.com/api/github/hook ", dotComAPI, "https://d.example.com", ""},
		{"git.example.com/", "http://10.0.0.5:8080/", "https://git.example.com/api/v3", "http://10.0.0.5:8080", ""},
		{"acme.ghe.com", "d.example.com", "https://api.acme.ghe.com", "https://d.example.com", ""},
		{"configured.example.com", "d.example.com", "https://api.example.com", "https://d.example.com", ""},
		{"", "", "", "", "is missing"},
		{"", "http://10.0.0.5", "", "", "can't send webhooks"},
		{"git.example.com", "http://[::1]:8080", "", "", "can't send webhooks"},
		{"", "https://user:secret@d.example.com", "", "", "user name"},
		{"javascript://x", "d.example.com", "", "", "not an http or https address"},
	} {
		got, err := choices{WebURL: c.github, PublicURL: c.public}.clean()
		if c.wantError != "" {
			if err == nil || !strings.Contains(err.Error(), c.wantError) {
				t.Errorf("%+v: got %v", c, err)
			}
			continue
		}
		api := got.apiURL(config.GitHub{WebURL: "https://configured.example.com", APIURL: "https://api.example.com"})
		if err != nil || api != c.wantAPI || got.PublicURL != c.wantPublic {
			t.Errorf("%+v: got %+v, %s, %v", c, got, api, err)
		}
	}
}

func FuzzChoices(f *testing.F) {
	f.Add("acme", "github.com", "doubt.example.com/x/")
	f.Add("../x", "http://[::1]:1", "localhost")
	f.Fuzz(func(t *testing.T, organization, github, public string) {
		got, err := choices{organization, github, public}.clean()
		if err != nil {
			return
		}
		form := got.formURL("s")
		if !strings.HasPrefix(form, "http") || strings.Count(form, "?") != 1 || strings.Contains(form, "/../") || strings.ContainsAny(got.PublicURL, "?#") {
			t.Errorf("got %+v, which posts to %s", got, form)
		}
	})
}
