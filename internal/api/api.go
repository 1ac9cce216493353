// Package api is the server's HTTP interface: Oozie's REST API under /oozie, and
// Howdah's additions under /howdah. docs/openapi.yaml describes both.
//
// This package knows who is calling; what they may do is [service.Local]'s to decide.
package api

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/metrics"
	"github.com/howdah-project/howdah/internal/service"
)

// Options are a handler's parts and limits.
type Options struct {
	// Service answers each request, with that request's Caller.
	Service  service.Local
	Verifier *auth.Verifier
	// TrustCallers lets a request without a token say who it is from, with an admin's rights.
	TrustCallers bool
	// Hosts are the names, besides addresses and localhost, under which such a request may come.
	Hosts []string
	// MaxUpload bounds an uploaded application's bytes, unpacked.
	MaxUpload int64
	Version   string
	Logger    *slog.Logger
	Metrics   *metrics.Metrics
	// Stopping ends when the server begins to shut down, which ends every wait.
	Stopping context.Context
}

// Handler serves the API.
type Handler struct {
	Options
	mux         http.Handler
	crossOrigin http.CrossOriginProtection
	mode        atomic.Value // Of systemMode.
	// writes has a token for each request that is changing something.
	writes chan struct{}
}

// maxWrites bounds the memory that bodies take, and the queue behind a slow file system.
const maxWrites = 256

// access is what a route asks of a request.
type access int

const (
	// public routes need no credential, and tell nothing about jobs.
	public access = iota
	// reading needs a credential.
	reading
	// writing needs a credential, and is refused in safe mode.
	writing
)

type route struct {
	pattern string
	access  access
	serve   func(*call) error
}

func (h *Handler) routes() []route {
	return []route{
		{"GET /oozie/versions", public, versions},
		{"GET /oozie/{version}/jobs", reading, findJobs},
		{"POST /oozie/{version}/jobs", writing, submitConfiguration},
		{"PUT /oozie/{version}/jobs", writing, controlJobs},
		{"GET /oozie/{version}/job/{id}", reading, showJob},
		{"PUT /oozie/{version}/job/{id}", writing, controlJob},
		{"POST /oozie/{version}/validate", writing, validate},
		{"GET /oozie/{version}/admin/status", reading, h.showMode},
		{"PUT /oozie/{version}/admin/status", reading, h.setMode},
		{"GET /oozie/{version}/admin/build-version", reading, h.showVersion},
		{"GET /oozie/{version}/admin/list_sharelib", reading, listShareLib},
		{"GET /oozie/{version}/admin/update_sharelib", reading, updateShareLib},

		{"GET /howdah/v1/jobs", reading, listJobs},
		{"POST /howdah/v1/jobs", writing, submit},
		{"POST /howdah/v1/jobs/{id}/rerun", writing, rerun},
		{"POST /howdah/v1/jobs/{id}/steer", writing, steer},
		{"POST /howdah/v1/jobs/{id}/restore", writing, restore},
		{"GET /howdah/v1/jobs/{id}/wait", reading, h.wait},
		{"GET /howdah/v1/jobs/{id}/history", reading, showHistory},
		{"GET /howdah/v1/events", reading, h.streamEvents},
		{"GET /howdah/v1/jobs/{id}/logs/{action}/{attempt}/{stream}", reading, showAttemptLog},
		{"GET /howdah/v1/applications/{application}/logs", reading, listTaskLogs},
		{"GET /howdah/v1/applications/{application}/logs/{container}/{file}", reading, showTaskLog},
		{"POST /howdah/v1/uploads", writing, h.upload},
		{"GET /howdah/v1/alerts", reading, listAlerts},
		{"GET /healthz", public, health},
		{"GET /metrics", reading, h.showMetrics},
	}
}

// New returns a handler in normal mode.
func New(options Options) *Handler {
	mux := http.NewServeMux()
	h := &Handler{Options: options, mux: options.Metrics.Middleware(mux), writes: make(chan struct{}, maxWrites)}
	h.mode.Store(modeNormal)
	for _, r := range append(h.routes(),
		// Oozie's command line probes each URL first, without its credential.
		route{"OPTIONS /", public, h.probe},
		route{"/", public, notServed},
	) {
		mux.HandleFunc(r.pattern, func(w http.ResponseWriter, request *http.Request) {
			c := &call{Local: h.Service, w: w, request: request, ctx: request.Context()}
			c.Caller = auth.Identity{}
			h.report(c, r, h.serve(c, r))
		})
	}
	return h
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	// Replies hold text that users wrote, which a browser must never run.
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
	w.Header().Set("Cache-Control", "no-store")
	h.mux.ServeHTTP(w, request)
}

func (h *Handler) serve(c *call, r route) (err error) {
	// Hand-written clients leave the semicolons of a filter unencoded.
	if c.query, err = url.ParseQuery(strings.ReplaceAll(c.request.URL.RawQuery, ";", "%3B")); err != nil {
		return invalid(codeParameter, "the query cannot be read; percent-encode its values")
	}
	switch c.request.PathValue("version") {
	case "", "v0", "v1", "v2":
	default:
		return notServed(c)
	}
	if r.access != public {
		if c.Caller, err = h.authenticate(c); err != nil {
			return err
		}
	}
	if r.access == writing {
		if mode := h.mode.Load(); mode != modeNormal {
			return fmt.Errorf("%w (%s), and only reads; an admin ends that with oozie admin -systemmode NORMAL", ErrSafeMode, mode)
		}
		select {
		case h.writes <- struct{}{}:
			defer func() { <-h.writes }()
		default:
			return fmt.Errorf("%w: %d requests are under way; try again shortly", ErrUnavailable, maxWrites)
		}
	}
	return r.serve(c)
}

// report sends err, if any, and logs the request. It never logs a query, a header or a body.
func (h *Handler) report(c *call, r route, err error) {
	level, facts := slog.LevelDebug, c.facts
	if c.request.Method != http.MethodGet && c.request.Method != http.MethodOptions {
		level = slog.LevelInfo
	}
	if err != nil {
		failure := describe(err)
		facts = append(facts, "status", failure.Status, "code", failure.Code, "reason", failure.Reason)
		switch {
		case c.ctx.Err() != nil: // The client has left.
		case failure.Status == http.StatusServiceUnavailable:
			level, facts = slog.LevelWarn, append(facts, "error", failure.Message)
		case failure.Status == http.StatusUnauthorized:
			level = slog.LevelWarn
		}
		if c.streaming {
			defer panic(http.ErrAbortHandler) // Cut short, so that the client does not take the part for the whole.
		} else {
			failure.send(c.w)
		}
	}
	if h.Logger.Enabled(c.ctx, level) {
		if id := c.request.PathValue("id"); id != "" {
			facts = append(facts, "job", headerText(id))
		}
		h.Logger.Log(c.ctx, level, "request", append([]any{"route", r.pattern, "user", c.Caller.User, "from", c.request.RemoteAddr}, facts...)...)
	}
}

func notServed(c *call) error {
	return &Error{Status: http.StatusNotFound, Code: codeResource, Reason: reasonNotServed, Message: fmt.Sprintf(
		"Howdah does not serve %s %s; it serves jobs, validate, admin/status and admin/build-version under /oozie/v2",
		c.request.Method, c.request.URL.Path)}
}
