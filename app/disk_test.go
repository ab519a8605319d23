package app

import (
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"doubt/app/internal/queue"
	"doubt/internal/standin"
)

func TestAMachineWithAFullDiskGivesUpItsCachesAndLeavesTheWorkToAnother(t *testing.T) {
	w := newWorld(t, sample(manual))
	w.open(good + "exit 0\n")
	w.stop()
	roomy := w.server.options
	full := roomy
	full.minFree = math.MaxInt64
	w.start(full)
	head := w.repo.Push(writer, topic, "Do more", standin.Files{"greet.sh": misspelt})
	kept := func() bool {
		mirrors, _ := filepath.Glob(filepath.Join(roomy.Settings.DataDir, "mirrors", "*.git"))
		return len(mirrors) > 0
	}
	for deadline := time.Now().Add(time.Minute); kept(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the mirror was kept")
		}
	}
	if waiting, err := w.server.queue.Unfinished(t.Context(), queue.Audits); waiting != 1 || w.repo.Checks(head)[0].Completed() {
		t.Fatalf("%d audits wait (%v), and the check is %+v", waiting, err, w.repo.Checks(head))
	}
	w.stop()
	w.start(roomy)
	w.settle()
	w.check(head, "failure", "helo is misspelt")
}

func TestCachesAreBoundedOverAllRepositories(t *testing.T) {
	w := unserved(t, sample(manual))
	settings := w.settings()
	settings.MaxCache = 5 << 19
	file := func(repository string) string {
		return filepath.Join(settings.DataDir, "caches", repository, "cache", "built")
	}
	for age, repository := range []string{"newest", "newer", "oldest"} {
		w.must(os.MkdirAll(filepath.Dir(file(repository)), 0o700))
		w.must(os.WriteFile(file(repository), make([]byte, 1<<20), 0o600))
		dir := filepath.Join(settings.DataDir, "caches", repository)
		w.must(os.Mkdir(filepath.Join(dir, "jobs"), 0o700))
		w.must(os.Chtimes(dir, time.Time{}, time.Now().Add(-time.Duration(age)*time.Hour)))
	}
	kept := func(repository string) bool { _, err := os.Stat(file(repository)); return err == nil }
	w.start(Options{Settings: settings})
	for deadline := time.Now().Add(time.Minute); kept("oldest") && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	if w.stop(); kept("oldest") || !kept("newer") || !kept("newest") {
		t.Errorf("kept the oldest: %v, the newer: %v, the newest: %v", kept("oldest"), kept("newer"), kept("newest"))
	}
}
