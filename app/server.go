// Package app is Doubt's GitHub App.
package app

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/rs/zerolog"

	"doubt/config"
	"doubt/internal/store"
)

// Options configure a Server.
type Options struct {
	Settings config.Settings
	Logger   zerolog.Logger
	// Out is given the set-up link when there are no credentials yet.
	Out io.Writer
}

// Server receives webhooks and does the work that they ask for.
type Server struct{ store *store.Store }

// New opens the store.
func New(ctx context.Context, options Options) (*Server, error) {
	db, err := store.Open(ctx, options.Settings.DatabaseURL, options.Settings.DataDir)
	return &Server{store: db}, err
}

// Serve runs until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	defer s.store.Close()
	server := &http.Server{Handler: http.NotFoundHandler()}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
