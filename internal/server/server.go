// Package server is the life of a state folder's one server: it claims the folder,
// listens, takes over the jobs of the server before it, and stops.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/scheduler"
)

// Server has a state folder and an address. Close it after the engine that it serves,
// so that the next server finds this one's jobs free.
type Server struct {
	record   Record
	claim    *os.File
	listener net.Listener
}

// Open claims the folder and the address. Connections queue until [Server.Serve].
func Open(ctx context.Context, h home.Home, listening Listening) (*Server, error) {
	file, err := claim(ctx, h)
	if err != nil {
		return nil, err
	}
	listener, record, err := listening.listen()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Server{record, file, listener}, nil
}

// URL is the server's root, as reached from this machine.
func (s *Server) URL() string { return s.record.URL }

// Close lets another server have the folder.
func (s *Server) Close() error {
	_ = s.listener.Close() // Serve has, if it was called.
	return errors.Join(s.claim.Truncate(0), s.claim.Close())
}

// drainLimit is how long a stopping server lets requests finish.
const drainLimit = 3 * time.Second

// Serve answers requests until ctx ends, and leaves jobs to the engine. It sets the
// options' Verifier, Stopping and Scheduler. The admin's token stands for the service's Caller.
func (s *Server) Serve(ctx context.Context, options api.Options) (err error) {
	local, logger := options.Service, options.Logger
	if options.Verifier, err = auth.NewVerifier(local.Home, local.Store, local.Caller.User); err != nil {
		return err
	}
	if options.Service.Scheduler, err = scheduler.New(ctx, local.Engine, time.Now); err != nil {
		return err
	}
	s.record.PID, s.record.Sandbox = os.Getpid(), local.Site.Sandbox
	if err := json.NewEncoder(s.claim).Encode(s.record); err != nil {
		return err
	}
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	heir := &heir{Engine: local.Engine}
	options.Stopping, options.Service.Inherits = ctx, heir.inherits
	web := &http.Server{
		Handler:           api.New(options),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       api.StallLimit,
		WriteTimeout:      api.StallLimit,
		IdleTimeout:       10 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	logger.Info("listening", "url", s.URL()+"/oozie", "address", s.listener.Addr().String(),
		"version", options.Version, "home", local.Home, "tokenFile", auth.AdminTokenFile(local.Home))
	if options.TrustCallers {
		logger.Warn("trust-callers is set: whoever can connect may run anything, as any user")
	}
	background.Go(func() { heir.run(ctx) })
	background.Go(func() { options.Service.Scheduler.Run(ctx) })
	background.Go(func() {
		<-ctx.Done()
		logger.Info("stopping; running actions go on, and the next server takes them over", "jobs", local.Counts().Unfinished)
		draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainLimit)
		defer cancel()
		if web.Shutdown(draining) != nil {
			_ = web.Close() // The listener is closed already, and only that can fail.
		}
	})
	if err := web.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
