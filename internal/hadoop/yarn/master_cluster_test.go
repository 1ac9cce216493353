//go:build cluster

package yarn_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/testcluster"
)

var programs string

func TestMain(m *testing.M) {
	var err error
	if programs, err = os.MkdirTemp("", "yarn-test"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(programs)
	m.Run()
}

var buildMaster = sync.OnceValues(func() ([]byte, error) {
	build := exec.Command("go", "build", "-o", programs, "./testdata/master")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	return build.CombinedOutput()
})

// steered is an application whose master is testdata/master.
type steered struct {
	yarn.Submission
	*yarn.Client
	t   *testing.T
	dir string
}

func newSteered(t *testing.T, confDir string) *steered {
	t.Helper()
	output, err := buildMaster()
	require.NoError(t, err, "%s", output)
	site := testcluster.Site(t, confDir)
	client, err := yarn.NewClient(site.Lookup, testcluster.User(t))
	require.NoError(t, err)
	settings, err := yarn.MasterSettings(site.Lookup)
	require.NoError(t, err)
	encoded, err := json.Marshal(settings)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/settings", encoded, 0o600))
	return &steered{t: t, dir: dir, Client: client, Submission: yarn.Submission{
		ID: testcluster.NewApplication(t, client), Name: t.Name(), MaxAttempts: 2, Resources: yarn.Resources{MemoryMB: 1024},
		Command: programs + "/master " + dir + " 2>" + yarn.LogDir + "/stderr",
	}}
}

func (s *steered) start() yarn.Container {
	s.t.Helper()
	require.NoError(s.t, s.Submit(s.t.Context(), s.Submission))
	return s.registered(1)
}

func (s *steered) registered(attempt int) (container yarn.Container) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(awaitFile(s.t, fmt.Sprint(s.dir, "/registered-", attempt))), &container))
	s.await(func(a yarn.Application) bool {
		return a.State == yarn.StateRunning && a.MasterContainer == container.ID
	})
	return container
}

func (s *steered) await(wanted func(yarn.Application) bool) yarn.Application {
	s.t.Helper()
	return testcluster.Await(s.t, s.Client, s.ID, wanted)
}

func (s *steered) order(attempt int, order string) {
	s.t.Helper()
	require.NoError(s.t, os.WriteFile(fmt.Sprint(s.dir, "/order-", attempt), []byte(order), 0o600))
}

// TestFailoverAndFaults breaks the second cluster, so its parts run one at a time.
func TestFailoverAndFaults(t *testing.T) {
	t.Parallel()
	t.Run("a master outlives its ResourceManagers and its first token", outliveResourceManagers)
	t.Run("ACLs decide who may kill", killAsOthers)
	t.Run("a dead node proves nothing", loseNode)
}

func outliveResourceManagers(t *testing.T) {
	confDir := testcluster.HAConfDir(t)
	ctx := t.Context()
	testcluster.Control(t, "activate", "rm1")
	s := newSteered(t, confDir)
	container := s.start()

	testcluster.Control(t, "crash", "rm1")
	_, err := s.Application(ctx, s.ID)
	require.ErrorIs(t, err, yarn.ErrUnavailable)
	require.ErrorContains(t, err, "localhost:8288: it is a standby")
	testcluster.Control(t, "up", "yarn-ha")
	assert.Equal(t, container, s.registered(1), "a recovered application is RUNNING only once its master has registered again")

	tokens, err := hadoop.ReadTokens(s.dir + "/tokens-1")
	require.NoError(t, err)
	require.Len(t, tokens, 1)
	require.Eventually(t, func() bool {
		scheduler := &hadoop.Service{Addresses: []string{"localhost:8130"}, ConnectTimeout: patience, CallTimeout: patience}
		rpc := hadoop.NewTokenRPC(scheduler, "org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB", func() hadoop.Token { return tokens[0] })
		defer rpc.Close()
		_, err := rpc.Call(ctx, "noSuchMethod", nil)
		remote, ok := errors.AsType[*hadoop.RemoteError](err)
		return ok && strings.HasSuffix(remote.Class, "InvalidToken")
	}, patience, 500*time.Millisecond, "the token that the container started with expires")

	testcluster.Control(t, "activate", "rm2")
	s.order(1, "SUCCEEDED")
	app := s.await(yarn.Application.Ended)
	assert.Equal(t, yarn.Succeeded, app.FinalStatus, app.Diagnostics)
	assert.Equal(t, container.ID, app.MasterContainer)
	active, err := s.Active(ctx)
	require.NoError(t, err)
	assert.Equal(t, "localhost:8288", active)
}

func killAsOthers(t *testing.T) {
	confDir := testcluster.HAConfDir(t)
	s := newSteered(t, confDir)
	s.ViewACL, s.ModifyACL = "*", "ada"
	s.start()
	as := func(user string) *yarn.Client {
		client, err := yarn.NewClient(testcluster.Site(t, confDir).Lookup, user)
		require.NoError(t, err)
		return client
	}
	err := as("bob").Stop(t.Context(), s.ID)
	require.ErrorIs(t, err, yarn.ErrRefused)
	require.ErrorContains(t, err, "by remote user bob")
	require.NoError(t, as("ada").Stop(t.Context(), s.ID))
}

func loseNode(t *testing.T) {
	confDir := testcluster.HAConfDir(t)
	ctx := t.Context()
	s := newSteered(t, confDir) // a new client, whose first call meets the standby
	container := s.start()
	testcluster.Control(t, "crash", "ha-node")
	_, err := s.ContainerGone(ctx, container.Node, container.ID)
	require.ErrorIs(t, err, yarn.ErrUnavailable)

	require.NoError(t, s.Stop(ctx, s.ID))
	nodes, err := s.Nodes(ctx)
	require.NoError(t, err)
	assert.Empty(t, nodes, "Stop waits until the node is lost")
	_, err = s.ContainerGone(ctx, container.Node, container.ID)
	require.ErrorIs(t, err, yarn.ErrNotFound)
	assert.Contains(t, awaitFile(t, s.dir+"/lost-1"), yarn.ErrLost.Error(), "the orphan learns that it must go, and cannot finish")

	testcluster.Control(t, "up", "yarn-ha")
	gone, err := s.ContainerGone(ctx, container.Node, container.ID)
	require.NoError(t, err)
	assert.False(t, gone, "the new NodeManager never knew the container")
}

func TestReportedFailureIsFinal(t *testing.T) {
	t.Parallel()
	s := newSteered(t, testcluster.ConfDir(t))
	container := s.start()
	assert.Equal(t, yarn.Container{ID: container.ID, Application: s.ID, Attempt: 1, Node: "localhost:8042", LogDir: container.LogDir}, container)
	assert.FileExists(t, filepath.Join(container.LogDir, "stderr"))
	s.order(1, "FAILED")
	app := s.await(yarn.Application.Ended)
	assert.Equal(t, []any{yarn.StateFinished, yarn.Failed, "as ordered: é?", container.ID}, []any{app.State, app.FinalStatus, app.Diagnostics, app.MasterContainer})
}

func TestExitAsksForAnotherAttempt(t *testing.T) {
	t.Parallel()
	s := newSteered(t, testcluster.ConfDir(t))
	s.start()
	s.order(1, "exit")
	assert.Equal(t, 2, s.registered(2).Attempt)
	s.order(2, "SUCCEEDED")
	assert.Equal(t, yarn.Succeeded, s.await(yarn.Application.Ended).FinalStatus)
}

func TestMasterPassesTheVirtualMemoryCheck(t *testing.T) {
	t.Parallel()
	roomy, small := newSteered(t, testcluster.ConfDir(t)), newSteered(t, testcluster.ConfDir(t))
	roomy.start()
	small.Resources.MemoryMB, small.MaxAttempts = 128, 1
	require.NoError(t, small.Submit(t.Context(), small.Submission))
	assert.Contains(t, small.await(yarn.Application.Ended).Diagnostics, "'VIRTUAL' memory limit", "the check has run")
	roomy.order(1, "SUCCEEDED")
	assert.Equal(t, yarn.Succeeded, roomy.await(yarn.Application.Ended).FinalStatus)
	assert.NoFileExists(t, roomy.dir+"/registered-2")
}

func TestRegisterWithTheTokenOfAnotherProcess(t *testing.T) {
	s := newSteered(t, testcluster.ConfDir(t))
	s.start()
	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", s.dir+"/tokens-1")
	site := testcluster.Site(t, testcluster.ConfDir(t))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()

	master, err := yarn.Register(ctx, site.Lookup)
	require.NoError(t, err, "being registered already is what a lost reply leaves behind")

	require.NoError(t, s.Stop(ctx, s.ID))
	require.ErrorIs(t, master.Finish(ctx, yarn.Succeeded, ""), yarn.ErrLost)
	_, err = yarn.Register(ctx, site.Lookup)
	require.ErrorIs(t, err, yarn.ErrLost)
}
