// Package servertest runs a real server within a test, on a sandbox, with real launchers.
package servertest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/metrics"
	localrunner "github.com/howdah-project/howdah/internal/runner/local"
	"github.com/howdah-project/howdah/internal/server"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

// Main is the TestMain of a package that uses this one. It makes the test binary the launcher too.
func Main(m *testing.M) {
	testscript.Main(m, map[string]func(){"howdah-launcher": func() { os.Exit(launcher.Main(actions.Builtin())) }})
}

// Admin is the user of the admin's token.
const Admin = "operator"

// Server is stopped when its test ends.
type Server struct {
	// Local is the service behind the API, as Admin.
	service.Local
	URL, AdminToken string
	// Dir holds the state folder, the sandbox and the log.
	Dir string

	t         *testing.T
	configure []Option
	stop      func()
}

// Option changes a server before it starts.
type Option func(*engine.Options, *api.Options)

// Start returns a server that is answering.
func Start(t *testing.T, options ...Option) *Server {
	t.Helper()
	s := &Server{t: t, Dir: t.TempDir(), configure: options}
	s.Restart()
	t.Cleanup(func() {
		s.killJobs()
		s.Stop()
	})
	return s
}

// Stop is a server's end after SIGTERM.
func (s *Server) Stop() { s.stop() }

// Restart starts a server that has been stopped, on another port.
func (s *Server) Restart() {
	t := s.t
	t.Helper()
	h, err := home.Open(filepath.Join(s.Dir, "state"))
	require.NoError(t, err)
	srv, err := server.Open(t.Context(), h, server.Listening{Address: "127.0.0.1:0"})
	require.NoError(t, err)
	jobs, err := store.Open(t.Context(), h.Store())
	require.NoError(t, err)
	binary, err := exec.LookPath("howdah-launcher")
	require.NoError(t, err, "call servertest.Main from TestMain")
	log, err := os.OpenFile(filepath.Join(s.Dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(t, err)
	parts := engine.Options{
		Home: h, Store: jobs, Loader: &app.Loader{Catalog: actions.Builtin()}, Connect: actions.Connect, Served: true,
		Runner: localrunner.New(localrunner.Options{Launcher: binary, Scratch: h.Work(), MaxLaunchers: 8}),
		Logger: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	options := api.Options{MaxUpload: 1 << 20, Version: "test", Logger: parts.Logger, Metrics: metrics.New()}
	for _, option := range s.configure {
		option(&parts, &options)
	}
	e, err := engine.New(parts)
	require.NoError(t, err)
	s.Local = service.Local{Engine: e, Caller: auth.Identity{User: Admin, Admin: true}, Site: actions.Site{Sandbox: s.Path("/")}}
	s.URL, options.Service = srv.URL(), s.Local

	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	served := make(chan error, 1)
	go func() { served <- srv.Serve(ctx, options) }()
	s.stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, errors.Join(<-served, e.Close(), parts.Runner.Close(), jobs.Close(), srv.Close(), log.Close()))
	})
	Eventually(t, "the server has said where it is", func() bool { _, err := server.Find(h); return err == nil })
	s.AdminToken, err = auth.AdminToken(h)
	require.NoError(t, err)
}

// killJobs leaves no launcher behind, unless the test has closed the store.
func (s *Server) killJobs() {
	ctx := context.WithoutCancel(s.t.Context())
	jobs, _ := s.Store.Unfinished(ctx)
	for _, job := range jobs {
		if s.Control(ctx, job.ID, engine.Kill) == nil {
			assert.NoError(s.t, s.Wait(ctx, job.ID))
		}
	}
}

// Token makes one for a user who is no admin.
func (s *Server) Token(user string) string {
	s.t.Helper()
	secret, _, err := auth.Issue(s.Store, auth.Identity{User: user})
	require.NoError(s.t, err)
	return secret
}

// Logged returns all that the server has logged, at every level.
func (s *Server) Logged() string {
	data, err := os.ReadFile(filepath.Join(s.Dir, "log"))
	require.NoError(s.t, err)
	return string(data)
}

// Path returns where hdfs://nn/name is on the disk.
func (s *Server) Path(name string) string { return filepath.Join(s.Dir, "sandbox", name) }

// Write makes hdfs://nn/name.
func (s *Server) Write(name, content string) {
	s.t.Helper()
	require.NoError(s.t, os.MkdirAll(filepath.Dir(s.Path(name)), 0o777))
	require.NoError(s.t, os.WriteFile(s.Path(name), []byte(content), 0o666))
}

// App writes an application at hdfs://nn/apps/name, and returns the properties that
// submit it, with the given ones.
func (s *Server) App(name string, bodies []string, settings ...string) workflows.Properties {
	s.t.Helper()
	s.Write("apps/"+name+"/workflow.xml", Chain(name, bodies...))
	return Properties(append(settings, workflows.AppPathProperty+"=hdfs://nn/apps/"+name)...)
}

// Properties returns the given ones, each "key=value".
func Properties(settings ...string) workflows.Properties {
	properties := workflows.Properties{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		properties.Set(key, value, "the test")
	}
	return properties
}

// Chain returns a workflow whose actions, a0, a1 and so on, have the given bodies.
// An error leads to the kill node "fail".
func Chain(name string, bodies ...string) string {
	next, nodes := "end", ""
	for i, body := range slices.Backward(bodies) {
		nodes = fmt.Sprintf(`<action name="a%d">%s<ok to="%s"/><error to="fail"/></action>`, i, body, next) + "\n" + nodes
		next = fmt.Sprint("a", i)
	}
	return fmt.Sprintf(`<workflow-app xmlns="uri:oozie:workflow:1.0" name="%s"><start to="%s"/>
%s<kill name="fail"><message>it failed</message></kill><end name="end"/></workflow-app>`, name, next, nodes)
}

// Shell returns the body of an action that runs script in the sandbox's root.
func (s *Server) Shell(script string) string {
	return fmt.Sprintf(`<shell xmlns="uri:oozie:shell-action:1.0"><exec>sh</exec><argument>-c</argument>`+
		`<argument><![CDATA[cd '%s'; %s]]></argument></shell>`, s.Path("/"), script)
}

// Held is a script that waits until the file "go" is written, or the test's folder has gone.
const Held = `until [ -e go ] || [ ! -e apps ]; do sleep 0.02; done`

// patience is how long a test waits for something that must happen. It measures nothing.
const patience = 90 * time.Second

// Eventually waits until condition holds.
func Eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, 2*time.Millisecond, "gave up waiting until %s", what)
}
