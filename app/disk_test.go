package app

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"doubt/app/internal/queue"
	"doubt/internal/standin"
	"doubt/internal/testenv"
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

// The server has a small file system of its own, which holds the database too.
func TestAServerWhoseDiskFillsUpMakesRoomAndGoesOn(t *testing.T) {
	testenv.Need(t, "unshare", "mount", "setpriv")
	w := unserved(t, sample(""))
	settings := w.settings()
	child := w.newChild(settings, Both, shortLease, "unshare", "--user", "--map-current-user", "--keep-caps", "--mount",
		"sh", "-c", `mount -t tmpfs -o size=600m none "$DOUBT_DATA_DIR" && exec setpriv --inh-caps=-all --ambient-caps=-all "$0"`)
	w.github.DeliverTo(child.hook())
	awaitStatus(t, "http://"+child.address+"/readyz", http.StatusOK)

	data := filepath.Join(fmt.Sprintf("/proc/%d/root", child.process.Process.Pid), settings.DataDir)
	// It becomes a cache, which the server may delete, only once a webhook has met the full disk.
	filler, err := os.Create(filepath.Join(data, "filler"))
	w.must(err)
	for block := make([]byte, 1<<20); err == nil; {
		_, err = filler.Write(block)
	}
	if w.must(filler.Close()); !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	head := w.propose(misspelt)
	w.awaitRefusedWebhook()
	for _, dir := range []string{"another/jobs", "another/cache", "caches"} {
		w.must(os.MkdirAll(filepath.Join(data, dir), 0o700))
	}
	w.must(os.Rename(filler.Name(), filepath.Join(data, "another/cache/built")))
	w.must(os.Rename(filepath.Join(data, "another"), filepath.Join(data, "caches/another")))

	w.github.AwaitCheck(w.repo, w.github.AwaitPull(w.repo, 2).State().HeadSHA)
	w.github.AwaitComment(w.pull, "/pull/2")
	w.postedOnce(head)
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
