// Package app is Doubt's GitHub App.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"doubt/app/internal/disk"
	"doubt/app/internal/event"
	"doubt/app/internal/hub"
	"doubt/app/internal/metrics"
	"doubt/app/internal/mirror"
	"doubt/app/internal/queue"
	"doubt/app/internal/setup"
	"doubt/app/internal/worker"
	"doubt/config"
	"doubt/internal/pipeline"
	"doubt/internal/store"
)

// HookPath is where the server receives webhooks.
const HookPath = setup.HookPath

const (
	// leaseTerm is how long a process may be silent before another takes its work.
	leaseTerm = 20 * time.Second
	// drainTimeout lets webhooks that are being stored get their answer.
	drainTimeout = 10 * time.Second
	// minFree is the room on the disk that a run needs in order to start.
	minFree = 512 << 20
)

// Role is the part that a process plays, where several share a database.
type Role string

// The roles.
const (
	Both   Role = "both"
	Web    Role = "web"    // stores webhooks, and runs nothing
	Worker Role = "worker" // does the jobs, and takes no webhooks
)

// Options configure a Server.
type Options struct {
	Settings config.Settings
	// Role is Both when empty.
	Role   Role
	Logger zerolog.Logger
	// Out is given the set-up link when there are no credentials yet.
	Out io.Writer

	leaseTerm, upkeepEvery time.Duration
	minFree                int64
}

// Server receives webhooks and does the work that they ask for.
type Server struct {
	options  Options
	store    *store.Store
	queue    *queue.Queue
	metrics  *metrics.Metrics
	pipeline *pipeline.Pipeline
	// setup is nil if the server started with credentials.
	setup *setup.Flow

	// hook and pages are set, and connected given the App, once there are credentials.
	hook, pages atomic.Pointer[http.Handler]
	connected   chan *hub.App
}

// New opens the store and checks the credentials' form. Serve releases what it holds.
func New(ctx context.Context, options Options) (*Server, error) {
	options.Role, options.leaseTerm = cmp.Or(options.Role, Both), cmp.Or(options.leaseTerm, leaseTerm)
	options.upkeepEvery, options.minFree = cmp.Or(options.upkeepEvery, upkeepEvery), cmp.Or(options.minFree, minFree)
	if role := options.Role; role != Both && role != Web && role != Worker {
		return nil, fmt.Errorf("the role must be both, web or worker, not %q", role)
	}
	db, err := store.Open(ctx, options.Settings.DatabaseURL, options.Settings.DataDir)
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, store: db, connected: make(chan *hub.App, 1)}
	if err := s.assemble(); err != nil {
		db.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) assemble() (err error) {
	o := s.options
	if s.queue, err = queue.New(queue.Options{Store: s.store, Logger: o.Logger, Workers: o.Settings.Workers, LeaseTerm: o.leaseTerm}); err != nil {
		return err
	}
	s.metrics = metrics.New(s.queue, o.Settings.DataDir)
	if o.Role != Web {
		if s.pipeline, err = pipeline.New(pipeline.Options{
			Settings: o.Settings, Store: s.store, Notice: func(message string) { o.Logger.Warn().Msg(message) },
		}); err != nil {
			return err
		}
	}
	credentials, found, err := setup.Load(o.Settings)
	switch {
	case err != nil:
	case found:
		err = s.connect(credentials)
	case o.Role != Both:
		err = errors.New("the App's credentials are not set: register it with a plain `doubt serve`, then give every process its GITHUB_APP_* settings")
	default:
		s.setup, err = setup.New(o.Settings, s.connect)
	}
	return err
}

// connect puts credentials to use.
func (s *Server) connect(credentials config.GitHub) error {
	app, err := hub.NewApp(credentials, s.metrics.Quota)
	if err != nil {
		return err
	}
	hook, err := event.Receiver{
		Secret: credentials.WebhookSecret, Accounts: s.options.Settings.Accounts, Store: s.queue.Accept, Count: s.metrics.Webhook,
	}.Handler()
	if err == nil && s.hook.CompareAndSwap(nil, &hook) {
		s.openPages(credentials, app)
		s.connected <- app
	}
	return err
}

// Serve runs until ctx ends. It then hands its jobs back, and closes the store.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	defer s.store.Close()
	ctx, stop := context.WithCancel(s.options.Logger.WithContext(ctx))
	defer stop()
	web := &http.Server{
		Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
	}
	if s.setup != nil {
		fmt.Fprintf(s.options.Out, "Doubt has no GitHub App yet. To register one, open this link, which works once:\n\n  %s\n\n", s.setup.Link())
	}
	s.options.Logger.Info().Stringer("address", listener.Addr()).Str("role", string(s.options.Role)).Msg("listening")

	var running sync.WaitGroup
	var serveErr, workErr error
	running.Go(func() {
		defer stop()
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			serveErr = err
		}
	})
	if s.options.Role != Web {
		running.Go(func() {
			defer stop()
			workErr = s.work(ctx)
		})
	}
	<-ctx.Done()
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if web.Shutdown(draining) != nil {
		web.Close()
	}
	running.Wait()
	return errors.Join(serveErr, workErr)
}

// work does jobs from when there are credentials until ctx ends.
func (s *Server) work(ctx context.Context) error {
	var app *hub.App
	select {
	case app = <-s.connected:
	case <-ctx.Done():
		return nil
	}
	settings := s.options.Settings
	mirrors := mirror.Cache{Dir: filepath.Join(settings.DataDir, "mirrors"), Environ: settings.Environ}
	defer s.pipeline.Wait()
	ctx, stop := context.WithCancel(ctx)
	var upkeep sync.WaitGroup
	defer upkeep.Wait()
	defer stop()
	w := &worker.Worker{
		App: app, Store: s.store, Queue: s.queue, Pipeline: s.pipeline, Mirrors: mirrors, Metrics: s.metrics,
		Disk:   disk.Keeper{Dir: settings.DataDir, Mirrors: mirrors, Caches: s.pipeline.Caches(), Max: settings.MaxCache, MinFree: s.options.minFree},
		Logger: s.options.Logger, LeaseTerm: s.options.leaseTerm,
	}
	upkeep.Go(func() { s.keepAsking(ctx, app) })
	upkeep.Go(func() { s.keepTidy(ctx, w) })
	upkeep.Go(func() { s.keepEvolving(ctx, w) })
	return s.queue.Work(ctx, w)
}
