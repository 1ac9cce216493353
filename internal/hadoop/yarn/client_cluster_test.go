//go:build cluster

package yarn_test

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// patience bounds every wait. No test depends on how much of it is used.
const patience = 2 * time.Minute

// awaitFile returns the content of a file that a container publishes.
func awaitFile(t *testing.T, name string) string {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.FileExists(t, name) }, patience, 10*time.Millisecond)
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return strings.TrimSpace(string(content))
}

// script returns an application whose master is a shell script, and the folder that is its $1.
func script(t *testing.T, client *yarn.Client, text string) (yarn.Submission, string) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "script"), []byte(text), 0o600))
	return yarn.Submission{
		ID: testcluster.NewApplication(t, client), Name: t.Name(), MaxAttempts: 1, Resources: yarn.Resources{MemoryMB: 64},
		Command: "bash " + dir + "/script " + dir + " >" + yarn.LogDir + "/stdout 2>&1",
	}, dir
}

func TestSubmissionReachesTheContainer(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), testcluster.YARN(t)
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	entry, err := archive.Create("inner")
	require.NoError(t, err)
	_, err = entry.Write([]byte("unpacked\n"))
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	public, packed := testcluster.Upload(t, "it's a #1 file", "plain\n"), testcluster.Upload(t, "a.zip", zipped.String())
	public.Visibility, packed.Archive = yarn.Public, true

	const text = `it's; a & b | (c) * ~ ! % <d> {e} #é`
	s, dir := script(t, client, `{ echo "$TEXT"; echo "$WHERE"; cat 'sub/my file' tree/inner; } >$1/new; mv $1/new $1/seen; sleep 300`)
	tag := "Tag-" + rand.Text()
	s.Name, s.Type, s.Tags = `a "name" é`, "TEST", []string{tag, "second tag"}
	s.Env, s.ExpandedEnv = map[string]string{"TEXT": text}, map[string]string{"WHERE": "$USER<CPS>{{NM_HOST}}"}
	s.LocalResources = map[string]yarn.LocalResource{"sub/my file": public, "tree": packed}
	s.Resources.MemoryMB, s.ViewACL = 100, "ada staff"
	require.NoError(t, client.Submit(ctx, s))
	assert.Equal(t, text+"\n"+testcluster.User(t)+":localhost\nplain\nunpacked", awaitFile(t, dir+"/seen"))

	again := s
	again.Name = "another"
	require.NoError(t, client.Submit(ctx, again), "a known id is a no-op")
	found, err := client.Applications(ctx, yarn.Query{Tags: []string{"unused", tag}, States: yarn.LiveStates(), Types: []string{"TEST"}, User: testcluster.User(t)})
	require.NoError(t, err)
	require.Len(t, found, 1)
	app := found[0]
	assert.ElementsMatch(t, []string{strings.ToLower(tag), "second tag"}, app.Tags)
	assert.Contains(t, app.MasterContainer, strings.TrimPrefix(s.ID, "application_")+"_01_")
	assert.False(t, app.Started.IsZero())
	assert.Equal(t, yarn.Application{
		ID: s.ID, Name: s.Name, Type: "TEST", User: testcluster.User(t), Queue: "root.default", State: yarn.StateAccepted, FinalStatus: yarn.Undefined,
		MasterNode: "localhost:8042", AllocatedMB: 128,
		Diagnostics: app.Diagnostics, Tags: app.Tags, TrackingURL: app.TrackingURL, MasterContainer: app.MasterContainer, MemorySeconds: app.MemorySeconds, Started: app.Started,
		Launched: app.Launched, Elapsed: app.Elapsed,
	}, app)

	require.NoError(t, client.Kill(ctx, s.ID))
	app = testcluster.Await(t, client, s.ID, yarn.Application.Ended)
	assert.Equal(t, yarn.Killed, app.FinalStatus)
	require.NoError(t, client.Kill(ctx, s.ID), "it has ended")
	for _, c := range []struct {
		query yarn.Query
		count int
	}{
		{yarn.Query{States: yarn.LiveStates()}, 0},
		{yarn.Query{User: "stranger"}, 0},
		{yarn.Query{FinishedSince: app.Finished}, 1},
		{yarn.Query{FinishedSince: app.Finished.Add(time.Second)}, 0},
	} {
		c.query.Tags = []string{tag}
		found, err = client.Applications(ctx, c.query)
		require.NoError(t, err)
		assert.Len(t, found, c.count, "%+v", c.query)
	}
}

func TestRefusalsCarryYARNsReason(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), testcluster.YARN(t)
	s, _ := script(t, client, "")
	_, largest, err := client.NewApplication(ctx)
	require.NoError(t, err)
	s.Resources.MemoryMB = largest.MemoryMB + 1
	err = client.Submit(ctx, s)
	require.ErrorIs(t, err, yarn.ErrRefused)
	require.ErrorContains(t, err, "Requested more memory than configured max")

	s.Resources.MemoryMB, s.Tags = 64, []string{strings.Repeat("x", 101)}
	err = client.Submit(ctx, s)
	require.ErrorIs(t, err, yarn.ErrRefused)
	require.ErrorContains(t, err, "too long")

	_, err = client.Application(ctx, s.ID)
	require.ErrorIs(t, err, yarn.ErrNotFound)
	require.ErrorIs(t, client.Kill(ctx, s.ID), yarn.ErrNotFound)
	require.NoError(t, client.Stop(ctx, s.ID), "nothing of it runs")

	s.Tags, s.Queue = nil, "nowhere"
	require.NoError(t, client.Submit(ctx, s))
	assert.Contains(t, testcluster.Await(t, client, s.ID, yarn.Application.Ended).Diagnostics, "unknown queue: nowhere")
}

// stubborn starts a child that only SIGKILL ends, and that holds none of the container's pipes.
const stubborn = `bash -c 'trap "" TERM; echo $$ >$0/new; mv $0/new $0/pid; exec sleep 300' $1 </dev/null &>/dev/null &
while [ ! -e $1/leave ]; do sleep 0.02; done`

func alive(pid string) bool {
	status, err := os.ReadFile("/proc/" + pid + "/status")
	return err == nil && !strings.Contains(string(status), "(zombie)")
}

func TestStopOutlastsAStubbornChild(t *testing.T) {
	t.Parallel()
	client := testcluster.YARN(t)
	for _, killedBefore := range []bool{false, true} {
		s, dir := script(t, client, stubborn)
		require.NoError(t, client.Submit(t.Context(), s))
		pid := awaitFile(t, dir+"/pid")
		require.True(t, alive(pid))
		used, err := client.NodesInUse(t.Context(), s.ID)
		require.NoError(t, err)
		assert.Equal(t, []string{"localhost:8042", "localhost:8042"}, used, "that of the container, and that of the attempt")
		if killedBefore {
			require.NoError(t, client.Kill(t.Context(), s.ID))
			testcluster.Await(t, client, s.ID, yarn.Application.Ended)
		}
		require.NoError(t, client.Stop(t.Context(), s.ID))
		assert.False(t, alive(pid), "killed before: %v", killedBefore)
	}
}

func TestContainerGoneOnlyOnceItsProcessesAre(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), testcluster.YARN(t)
	for _, end := range []string{"killed", "exits"} {
		s, dir := script(t, client, stubborn)
		require.NoError(t, client.Submit(ctx, s))
		pid := awaitFile(t, dir+"/pid")
		app, err := client.Application(ctx, s.ID)
		require.NoError(t, err)
		gone := func() bool {
			gone, err := client.ContainerGone(ctx, app.MasterNode, app.MasterContainer)
			assert.NoError(t, err)
			return gone
		}
		require.False(t, gone())
		if end == "killed" {
			require.NoError(t, client.Kill(ctx, s.ID))
		} else {
			require.NoError(t, os.WriteFile(dir+"/leave", nil, 0o600))
		}
		require.Eventually(t, gone, patience, time.Millisecond)
		assert.False(t, alive(pid), end)

		forgotten := strings.TrimSuffix(app.MasterContainer, "1") + "9"
		proven, err := client.ContainerGone(ctx, app.MasterNode, forgotten)
		require.NoError(t, err)
		assert.True(t, proven, "a node that has been up all along, and does not have it")
	}
}

func TestContainerGoneAsksOnlyListedNodes(t *testing.T) {
	t.Parallel()
	stranger := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("an unlisted address was called") }))
	defer stranger.Close()
	gone, err := testcluster.YARN(t).ContainerGone(t.Context(), stranger.Listener.Addr().String(), "container_1_0001_01_000001")
	require.ErrorIs(t, err, yarn.ErrNotFound)
	assert.False(t, gone)
}

func TestCapacityQueues(t *testing.T) {
	t.Parallel()
	client := testcluster.YARN(t)
	for _, name := range []string{testcluster.StockQueue, "root.stock"} {
		queue, err := client.Queue(t.Context(), name)
		require.NoError(t, err)
		assert.Equal(t, yarn.Queue{
			Name: "root.stock", MaxMemoryMB: 20480, UserMemoryMB: 20480, MasterMemoryMB: 2048, MinAllocationMB: 64, StepMB: 64,
			ShareSetting: "yarn.scheduler.capacity.root.stock.maximum-am-resource-percent",
		}, queue)
	}
	queue, err := client.Queue(t.Context(), "")
	require.NoError(t, err)
	assert.Equal(t, "root.default", queue.Name)
	assert.GreaterOrEqual(t, queue.MasterMemoryMB, 20*1024)

	_, err = client.Queue(t.Context(), "root")
	require.ErrorIs(t, err, yarn.ErrNotFound)
	require.ErrorContains(t, err, "root.cramped, root.default, root.stock, root.tight")
}

func TestShareForMastersIsWhatTheSchedulerApplies(t *testing.T) {
	t.Parallel()
	client := testcluster.YARN(t)
	queue, err := client.Queue(t.Context(), testcluster.StockQueue)
	require.NoError(t, err)
	submit := func(memoryMB int) (id, dir string) {
		s, dir := script(t, client, `touch $1/started; sleep 300`)
		s.Queue, s.Resources.MemoryMB = queue.Name, memoryMB
		require.NoError(t, client.Submit(t.Context(), s))
		return s.ID, dir
	}
	for range 2 {
		_, dir := submit(queue.MasterMemoryMB / 2)
		awaitFile(t, dir+"/started")
	}
	id, _ := submit(1)
	testcluster.Await(t, client, id, func(a yarn.Application) bool { return strings.Contains(a.Diagnostics, "AM resource limit exceeded") })
}

func TestFairQueues(t *testing.T) {
	t.Parallel()
	testcluster.Control(t, "up", "yarn-fair")
	t.Cleanup(func() {
		testcluster.Control(t, "stop", "fair-node")
		testcluster.Control(t, "crash", "fair")
	})
	client := clientOf(t, "localhost:8388")
	s, dir := script(t, client, `touch $1/started; sleep 300`)
	s.Queue = "teams.etl"
	require.NoError(t, client.Submit(t.Context(), s))
	awaitFile(t, dir+"/started")
	queue, err := client.Queue(t.Context(), "teams.etl")
	require.NoError(t, err)
	assert.Equal(t, yarn.Queue{
		Name: "root.teams.etl", MaxMemoryMB: 4096, UserMemoryMB: 4096, MasterMemoryMB: 2048, MinAllocationMB: 64, StepMB: 1024,
		ShareSetting: "maxAMShare of root.teams.etl in fair-scheduler.xml",
	}, queue)
	app, err := client.Application(t.Context(), s.ID)
	require.NoError(t, err)
	assert.Equal(t, app.AllocatedMB, queue.Allocation(s.Resources.MemoryMB))
	require.NoError(t, client.Stop(t.Context(), s.ID))
	_, err = client.Queue(t.Context(), "etl")
	require.ErrorIs(t, err, yarn.ErrNotFound, "this scheduler takes no short names")
}
