package app

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const (
	readyTimeout = 2 * time.Second
	notSetUp     = "the App is not registered yet: open the link that doubt serve printed"
)

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.ready)
	mux.Handle("GET /metrics", s.metrics)
	if s.options.Role != Worker {
		mux.HandleFunc("POST "+HookPath, s.receive)
		mux.HandleFunc("/", s.servePage)
	}
	if s.setup != nil {
		mux.Handle("/setup", s.setup)
		mux.Handle("/setup/", s.setup)
	}
	return mux
}

func (s *Server) receive(w http.ResponseWriter, r *http.Request) {
	if hook := s.hook.Load(); hook != nil {
		(*hook).ServeHTTP(w, r)
	} else {
		http.Error(w, notSetUp, http.StatusServiceUnavailable)
	}
}

// ready does not wait for credentials, or no load balancer would let the set-up page through.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if err := s.store.Ping(ctx); err != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
	} else if s.hook.Load() == nil {
		fmt.Fprintln(w, notSetUp)
	} else {
		fmt.Fprintln(w, "ok")
	}
}
