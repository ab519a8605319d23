package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"doubt/internal/record"
)

// browse runs `doubt history --web` until the test ends, and returns the address that it prints.
func browse(t *testing.T, env environment, args ...string) string {
	t.Helper()
	printed, stdout := io.Pipe()
	env.stdout = stdout
	ctx, interrupt := context.WithCancel(t.Context())
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- execute(ctx, &env, append([]string{"history", "--web"}, args...))
	}()
	t.Cleanup(func() {
		interrupt()
		if got := <-status; got != 0 {
			t.Errorf("after an interrupt, the exit status is %d", got)
		}
	})
	address, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil || !strings.HasPrefix(address, "http://127.0.0.1:") {
		t.Fatalf("it printed %q, and no loopback address: %v", address, err)
	}
	return strings.TrimSpace(address)
}

func wantPage(t *testing.T, address string, status int, content string) {
	t.Helper()
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status || !strings.Contains(string(page), content) {
		t.Errorf("want %d with %q from %s, got %d (%v):\n%s", status, content, address, response.StatusCode, err, page)
	}
}

func TestHistoryServesItsPagesUnderASecretAddress(t *testing.T) {
	t.Parallel()
	env, out := brokenRepository(t)
	var run record.Run
	execute(t.Context(), env, []string{"audit", "--format", "json"})
	if err := json.Unmarshal([]byte(out.String()), &run); err != nil || len(run.Findings) != 1 {
		t.Fatalf("want an audit with one finding (%v):\n%s", err, out)
	}

	address := browse(t, *env)
	wantPage(t, address, http.StatusOK, "/runs/"+run.ID)
	server, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	wantPage(t, "http://"+server.Host+"/runs/"+run.ID, http.StatusNotFound, "Open the whole address")
	if status := execute(t.Context(), env, []string{"history", "--web", "--port", server.Port()}); status != int(exitTrouble) {
		t.Errorf("on a port that is taken, the exit status is %d", status)
	}

	wantPage(t, browse(t, *env, run.ID), http.StatusOK, run.Findings[0].ID)

	env.dir = t.TempDir()
	wantPage(t, browse(t, *env), http.StatusOK, "Repositories")
}
