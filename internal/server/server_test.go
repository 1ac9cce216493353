package server_test

import (
	"errors"
	"os"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/client"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/server"
	"github.com/howdah-project/howdah/internal/server/servertest"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
)

func TestMain(m *testing.M) { servertest.Main(m) }

func TestAFolderHasOneServerAndADeadOneIsNotFound(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	_, err := server.Open(t.Context(), s.Home, server.Listening{Address: "127.0.0.1:0"})
	require.ErrorContains(t, err, s.URL)
	record, err := server.Find(s.Home)
	require.NoError(t, err)
	assert.Equal(t, server.Record{URL: s.URL, PID: os.Getpid(), Sandbox: s.Path("/")}, record)

	// As after kill -9: the record is there, and nobody holds it.
	left, err := os.ReadFile(s.Home.Path("server.json"))
	require.NoError(t, err)
	s.Stop()
	require.NoError(t, os.WriteFile(s.Home.Path("server.json"), left, 0o600))
	_, err = server.Find(s.Home)
	require.ErrorIs(t, err, server.ErrNoServer)
	s.Restart()
}

func TestUnsafeListenersAreRefused(t *testing.T) {
	t.Parallel()
	for listening, says := range map[server.Listening]string{
		{Address: ":0"}:                                    "in the clear",
		{Address: "0.0.0.0:0"}:                             "in the clear",
		{Address: "[::]:0"}:                                "in the clear",
		{Address: "11000"}:                                 "give an address",
		{Address: ":0", CertFile: "cert"}:                  "needs both",
		{Address: ":0", CertFile: "none", KeyFile: "none"}: "read tls-cert",
	} {
		_, err := server.Open(t.Context(), home.Home(t.TempDir()), listening)
		assert.ErrorContains(t, err, says, "%+v", listening)
	}
}

func connect(s *servertest.Server) *client.Client {
	return client.New(client.Options{Locate: func() (client.Endpoint, error) { return client.Endpoint{URL: s.URL, Token: s.AdminToken}, nil }})
}

func TestOnlyAServersJobsAreTakenOver(t *testing.T) {
	t.Parallel()
	served := false
	s := servertest.Start(t, func(options *engine.Options, _ *api.Options) { options.Served = served })
	s.App("child", []string{s.Shell(servertest.Held)})
	properties := s.App("parent", []string{`<sub-workflow><app-path>hdfs://nn/apps/child</app-path></sub-workflow>`})
	leave := func() string {
		accepted, err := s.Submit(t.Context(), service.Submission{Properties: properties, Start: true})
		require.NoError(t, err)
		servertest.Eventually(t, "the child exists", func() bool {
			children, err := s.Store.Children(t.Context(), accepted.ID)
			return err == nil && len(children) == 1
		})
		s.Stop()
		served = true
		s.Restart()
		return accepted.ID
	}
	commands, servers := leave(), leave()
	s.Write("go", "")
	for id, want := range map[string]store.JobStatus{servers: store.JobSucceeded, commands: store.JobRunning} {
		require.NoError(t, connect(s).Wait(t.Context(), id))
		job, err := connect(s).Job(t.Context(), id)
		require.NoError(t, err)
		assert.Equal(t, want, job.Status)
		assert.Equal(t, id == commands, job.Interrupted)
	}

	require.NoError(t, connect(s).Control(t.Context(), commands, engine.Resume))
	require.NoError(t, connect(s).Wait(t.Context(), commands))
	job, err := s.Record(t.Context(), commands)
	require.NoError(t, err)
	assert.Equal(t, store.JobSucceeded, job.Status)
	assert.True(t, job.Served)
}

func TestAJobThatCannotBeTakenOverSaysSo(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	s := servertest.Start(t, func(options *engine.Options, _ *api.Options) {
		options.Connect = func(site actions.Site) (*actions.Cluster, error) {
			if broken.Load() {
				return nil, errors.New("the site files have gone")
			}
			return actions.Connect(site)
		}
	})
	accepted, err := s.Submit(t.Context(), service.Submission{Properties: s.App("app", []string{s.Shell(servertest.Held)}), Start: true})
	require.NoError(t, err)
	s.Stop()
	broken.Store(true)
	s.Restart()
	c := connect(s)
	require.NoError(t, c.Wait(t.Context(), accepted.ID))
	job, err := c.Job(t.Context(), accepted.ID)
	require.NoError(t, err)
	assert.True(t, job.Interrupted)
	require.ErrorContains(t, c.Control(t.Context(), accepted.ID, engine.Resume), "the site files have gone")

	broken.Store(false)
	require.NoError(t, c.Control(t.Context(), accepted.ID, engine.Resume))
	job, err = c.Job(t.Context(), accepted.ID)
	require.NoError(t, err)
	assert.False(t, job.Interrupted)
}
