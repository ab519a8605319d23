package app

import (
	"bufio"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"doubt/config"
)

func (w *world) fetch(status int, response *http.Response, err error) string {
	w.Helper()
	w.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if w.must(err); response.StatusCode != status {
		w.Fatalf("%s answered %d, want %d: %s", response.Request.URL.Path, response.StatusCode, status, body)
	}
	return string(body)
}

func (w *world) get(address string) string {
	w.Helper()
	response, err := http.Get(address)
	return w.fetch(http.StatusOK, response, err)
}

func (w *world) post(status int, address string, form url.Values) string {
	w.Helper()
	response, err := http.PostForm(address, form)
	return w.fetch(status, response, err)
}

func TestHealthAndMetrics(t *testing.T) {
	w := unserved(t, sample(""))
	address := w.start(Options{Settings: w.settings()})
	w.open(misspelt)
	w.has(w.get(address+"/healthz")+w.get(address+"/readyz"), "ok\nok\n")
	w.post(http.StatusUnauthorized, address+HookPath, url.Values{"payload": {"{}"}})
	w.has(w.get(address+"/metrics"),
		`doubt_runs_total{kind="audit",outcome="failed"} 1`, `doubt_runs_total{kind="fix",outcome="converged"} 1`,
		`doubt_webhooks_total{result="refused"} 1`, `doubt_queue_jobs{queue="loops"} 0`, "doubt_github_quota_remaining", "doubt_disk_free_bytes")
}

func TestAServerWithNoCredentialsIsSetUpWithoutARestart(t *testing.T) {
	w := unserved(t, sample(manual))
	settings := w.settings()
	settings.GitHub = config.GitHub{WebURL: settings.GitHub.WebURL, APIURL: settings.GitHub.APIURL}
	printed, out := io.Pipe()
	address := w.start(Options{Settings: settings, Out: out})
	var link *url.URL
	for lines := bufio.NewScanner(printed); link == nil && lines.Scan(); {
		if strings.Contains(lines.Text(), "/setup") {
			link, _ = url.Parse(strings.TrimSpace(lines.Text()))
		}
	}
	w.post(http.StatusServiceUnavailable, address+HookPath, nil)
	page := w.post(http.StatusOK, address+"/setup", url.Values{"key": link.Query()["key"], "github": {w.github.URL}, "public_url": {address}})
	form := regexp.MustCompile(`action="([^"]+)">\s*<input type="hidden" name="manifest" value="([^"]+)"`).FindStringSubmatch(page)
	action, err := url.Parse(html.UnescapeString(form[1]))
	w.must(err)
	w.post(http.StatusOK, w.github.URL+"/settings/apps", url.Values{
		"manifest": {html.UnescapeString(form[2])}, "state": action.Query()["state"], "name": {"Mine"}, "owner": {"fresh"},
	})
	w.repo = w.github.CreateRepo("fresh/shop", sample(manual))
	w.check(w.open(rude), "failure", "greets")
}
