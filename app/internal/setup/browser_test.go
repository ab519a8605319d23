package setup

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"doubt/internal/testenv"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

// newBrowser starts a headless Chromium that can reach loopback only.
func newBrowser(t *testing.T) browser {
	var path string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if found, err := exec.LookPath(name); err == nil {
			path = found
		}
	}
	if path == "" {
		testenv.Missing(t, "chromium is not installed")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(2*time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium does not start as root with it.
	}
	ctx, giveUp := context.WithTimeout(context.Background(), 4*time.Minute)
	t.Cleanup(giveUp)
	ctx, release := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(release)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return browser{t, ctx}
}

// submit does the steps, of which the last loads a page, and checks that page's text.
func (b browser) submit(want string, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	must(b.t, err)
	if got := evaluate[string](b, "document.body.innerText"); !strings.Contains(got, want) {
		b.t.Fatalf("want %q in the page:\n%s", want, got)
	}
}

func evaluate[T any](b browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	must(b.t, err)
	return value
}

// look checks the page on a wide light screen and a narrow dark one. `go test -artifacts` keeps the screenshots.
func (b browser) look(name string) {
	b.t.Helper()
	backgrounds := map[string]bool{}
	for scheme, width := range map[string]int64{"light": 1000, "dark": 360} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		must(b.t, err)
		must(b.t, chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 800)))
		backgrounds[evaluate[string](b, "getComputedStyle(document.body).backgroundColor")] = true
		if evaluate[bool](b, "document.documentElement.scrollWidth > innerWidth") {
			b.t.Errorf("%s scrolls sideways at %d pixels", name, width)
		}
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+"-"+scheme+".png"), picture, 0o644))
	}
	if len(backgrounds) != 2 {
		b.t.Errorf("%s has one background for light and dark: %v", name, backgrounds)
	}
}

func TestInABrowser(t *testing.T) {
	s, b := newSite(t), newBrowser(t)
	click := func(id chromedp.ID) chromedp.Action[chromedp.Void] { return chromedp.Click(id) }

	b.submit("Create the GitHub App", chromedp.Navigate(s.flow.Link()))
	b.submit("github.com can't send webhooks",
		chromedp.SendKeys(chromedp.ID("public_url"), s.url), chromedp.SendKeys(chromedp.ID("organization"), "acme"), click("continue"))
	b.look("choose")
	b.submit("Pull requests", chromedp.SetValue(chromedp.ID("github"), s.github.URL), click("continue"))
	b.look("register")
	b.submit("Create GitHub App for acme", click("register"))
	b.submit("Doubt acme is registered", click("confirm"))
	b.look("install")
	s.wantRegistered(true)

	b.submit("Install Doubt acme", click("install"))
	b.submit("Installed", click("confirm"))
	s.github.Flush()
	attempts := s.github.Attempts()
	if last := attempts[len(attempts)-1]; last.Event != "installation" || last.Status != 200 {
		t.Errorf("the last webhook was %s, answered %d", last.Event, last.Status)
	}
	b.submit("Set-up is finished", chromedp.Navigate(s.flow.Link()))
}
