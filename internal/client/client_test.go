package client_test

import (
	"bytes"
	"crypto/rand"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/client"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/server"
	"github.com/howdah-project/howdah/internal/server/servertest"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
)

func TestAWaitOutlastsARestart(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	h, token, away := s.Home, s.AdminToken, make(chan error, 10)
	c := client.New(client.Options{
		Locate: func() (client.Endpoint, error) {
			record, err := server.Find(h)
			return client.Endpoint{URL: record.URL, Token: token}, err
		},
		Waiting: func(cause error) { away <- cause },
	})
	admin := suite{t: t, ctx: t.Context(), Service: c}
	id := admin.submit(true, s.App("app", []string{s.Shell("echo once >>runs; " + servertest.Held)}))
	servertest.Eventually(t, "the action runs", func() bool { _, err := os.Stat(s.Path("runs")); return err == nil })
	waited := make(chan error, 1)
	go func() { waited <- c.Wait(t.Context(), id) }()

	s.Stop()
	require.Error(t, <-away)
	require.ErrorIs(t, c.Control(t.Context(), id, engine.Kill), client.ErrUnreachable, "a command is not kept for later")
	s.Restart()
	s.Write("go", "")
	require.NoError(t, <-waited)
	job, err := c.Job(t.Context(), id)
	require.NoError(t, err)
	assert.Equal(t, store.JobSucceeded, job.Status)
	runs, err := os.ReadFile(s.Path("runs"))
	require.NoError(t, err)
	assert.Equal(t, "once\n", string(runs))
}

// flaky returns a proxy that cuts every reply off after limit bytes.
func flaky(t *testing.T, target string, limit int64) (address string, cuts *atomic.Int32) {
	t.Helper()
	u, err := url.Parse(target)
	require.NoError(t, err)
	proxy, cuts := httputil.NewSingleHostReverseProxy(u), new(atomic.Int32)
	proxy.FlushInterval, proxy.ErrorLog = -1, slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	proxy.ModifyResponse = func(reply *http.Response) error {
		defer reply.Body.Close()
		data, err := io.ReadAll(reply.Body)
		var body io.Reader = bytes.NewReader(data)
		if int64(len(data)) > limit {
			cuts.Add(1)
			body = io.MultiReader(io.LimitReader(body, limit), iotest.ErrReader(io.ErrUnexpectedEOF))
		}
		reply.Body = io.NopCloser(body)
		return err
	}
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)
	return front.URL, cuts
}

func TestStreamsGoOnWhereTheyBrokeOff(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	local := suite{t: t, ctx: t.Context(), Service: s.Local}
	id := local.await(local.submit(true, s.App("app", []string{s.Shell("seq 1000")}))).ID
	address, cuts := flaky(t, s.URL, 700)
	c := client.New(client.Options{Locate: at(address, s.AdminToken)})

	wantEvents, err := events(t.Context(), local, id, 0)
	require.NoError(t, err)
	gotEvents, err := events(t.Context(), c, id, 0)
	require.NoError(t, err)
	assert.Equal(t, wantEvents, gotEvents)
	assert.Positive(t, cuts.Swap(0))

	wantLog, err := readLog(t.Context(), local, stdoutOf(id, "a0", 1), 5)
	require.NoError(t, err)
	gotLog, err := readLog(t.Context(), c, stdoutOf(id, "a0", 1), 5)
	require.NoError(t, err)
	assert.Equal(t, wantLog, gotLog)
	assert.Positive(t, cuts.Load())
}

func TestAWrongServerIsNamedAndNotFollowed(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1); r.Method == http.MethodPost {
			panic(http.ErrAbortHandler)
		}
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer other.Close()
	c := client.New(client.Options{Locate: at(other.URL, "token")})
	_, err := c.Job(t.Context(), "0-W")
	require.ErrorContains(t, err, "not as a Howdah server does")
	assert.EqualValues(t, 1, calls.Load())

	_, err = c.Submit(t.Context(), service.Submission{})
	require.ErrorContains(t, err, "may have been carried out")
	assert.EqualValues(t, 2, calls.Load(), "a submission is never repeated")
}

func TestUpload(t *testing.T) {
	t.Parallel()
	s, dir := servertest.Start(t), t.TempDir()
	c, folder := client.New(client.Options{Locate: at(s.URL, s.AdminToken)}), filepath.Join(dir, "app")
	dfstest.Seed(t, dfs.Local(), dir, dfstest.Tree{"app/workflow.xml": "w", "app/bin/run": "r", "app/.env": "e", "app/.git/HEAD": "h", "shared/x.jar": "j"})
	require.NoError(t, os.Chmod(filepath.Join(folder, "bin/run"), 0o755))
	require.NoError(t, os.Symlink("../shared", filepath.Join(folder, "lib")))

	uploaded, err := c.Upload(t.Context(), folder)
	require.NoError(t, err)
	assert.Equal(t, dfstest.Tree{"workflow.xml": "w", "bin/run": "r", "lib/x.jar": "j"}, dfstest.Dump(t, dfs.Local(), uploaded.Name))
	info, err := os.Stat(filepath.Join(uploaded.Name, "bin/run"))
	require.NoError(t, err)
	assert.NotZero(t, info.Mode()&0o100)

	require.NoError(t, os.Symlink("..", filepath.Join(folder, "bin/loop")))
	_, err = c.Upload(t.Context(), folder)
	require.ErrorContains(t, err, "links to a folder that holds it")

	require.NoError(t, os.Remove(filepath.Join(folder, "bin/loop")))
	noise := make([]byte, 32<<20) // More than the connection buffers, so the refusal comes while it is being sent.
	rand.Read(noise)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "big"), noise, 0o666))
	_, err = c.Upload(t.Context(), folder)
	require.ErrorIs(t, err, service.ErrTooLarge)
}
