package app

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"doubt/config"
	"doubt/internal/standin"
)

// childVariable makes the test binary a server, on the listener that it inherits, so that a test can kill it.
const childVariable = "APP_TEST_SERVER"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		fmt.Fprintln(os.Stderr, serveAsChild())
		os.Exit(1)
	}
	m.Run()
}

func serveAsChild() error {
	settings, err := config.LoadSettings(os.Environ(), "")
	if err != nil {
		return err
	}
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}
	server, err := New(context.Background(), Options{Settings: settings, leaseTerm: 4 * time.Second})
	if err != nil {
		return err
	}
	return server.Serve(context.Background(), listener)
}

func (w *world) startChild(settings config.Settings) *exec.Cmd {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	w.must(err)
	defer listener.Close()
	file, err := listener.File()
	w.must(err)
	defer file.Close()
	g := settings.GitHub
	child := exec.CommandContext(w.Context(), os.Args[0])
	child.Env = append(environ(settings.DataDir), childVariable+"=1", "TMPDIR="+w.TempDir(), "GITHUB_WEB_URL="+g.WebURL,
		fmt.Sprint("GITHUB_APP_INTEGRATION_ID=", g.AppID), "GITHUB_APP_PRIVATE_KEY="+g.PrivateKey, "GITHUB_APP_WEBHOOK_SECRET="+g.WebhookSecret)
	child.ExtraFiles, child.Stderr = []*os.File{file}, os.Stderr
	w.must(child.Start())
	w.github.DeliverTo("http://" + listener.Addr().String() + HookPath)
	return child
}

// The server dies while GitHub is carrying out a write, so it never learns that the write landed.
func TestAnotherServerFinishesWhatAKilledOneBegan(t *testing.T) {
	for _, op := range []string{"checks/create", standin.OpFetch, "checks/update", "issues/create-comment", "git/create-ref", "pulls/create"} {
		t.Run(op, func(t *testing.T) {
			w := unserved(t, sample(""))
			settings := w.settings()
			child, dead := w.startChild(settings), make(chan struct{})
			kill := sync.OnceFunc(func() {
				_ = child.Process.Kill()
				_ = child.Wait() // it reports the kill
				close(dead)
			})
			w.github.Intercept(func(r standin.Request) standin.Fault {
				if r.Op == op {
					kill()
				}
				return standin.NoFault
			})
			head := w.propose(misspelt)
			w.github.Await("the kill", func() bool { return len(w.github.Requests(op)) > 0 })
			<-dead
			w.start(Options{Settings: settings})
			w.github.AwaitCheck(w.repo, w.github.AwaitPull(w.repo, 2).State().HeadSHA)
			w.settle()
			w.postedOnce(head)
		})
	}
}
