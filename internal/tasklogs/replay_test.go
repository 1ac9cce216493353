package tasklogs_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/tasklogs"
	"github.com/howdah-project/howdah/internal/tasklogs/tasklogstest"
)

type replay struct {
	*tasklogstest.Cluster
	logs tasklogs.Cluster
	apps atomic.Int64
}

func newReplay(t *testing.T) *replay {
	r := &replay{Cluster: tasklogstest.Start(t)}
	r.logs = clusterOf(t, r.Site, "ada")
	return r
}

func (r *replay) cluster() (tasklogs.Cluster, string) { return r.logs, "ada" }

func (r *replay) add(phase tasklogstest.Phase, outcome string, attempts ...tasklogstest.Attempt) (*tasklogstest.App, *tasklogs.Application) {
	app := &tasklogstest.App{ID: fmt.Sprintf("application_1_%04d", r.apps.Add(1)), User: "ada", Type: "MAPREDUCE", Phase: phase, Outcome: outcome, Attempts: attempts}
	r.Put(app)
	return app, &tasklogs.Application{Cluster: r.logs, ID: app.ID}
}

const failure = "Error: java.lang.RuntimeException: subprocess failed with code 3\n\tat a.B.c(B.java:1)\n"

func (r *replay) job(*testing.T) (id string, release, kill func()) {
	master, second := map[string]string{}, map[string]string{"stdout": numbers(), "stderr": "", "syslog": "x", "profile.out": "cpu\n", "debugout": "core\n", "prelaunch.err": ""}
	app, _ := r.add(tasklogstest.Running, "", tasklogstest.Attempt{Logs: master},
		tasklogstest.Attempt{Name: "m_000000_0", State: "FAILED", Diagnostics: failure, Logs: map[string]string{"stderr": "boom\n"}},
		tasklogstest.Attempt{Name: "m_000000_1", State: "RUNNING", Logs: second})
	release = func() {
		r.Put(app, func() {
			second["stdout"] += "late\n"
			app.Phase, app.Outcome, app.Attempts[2].State = tasklogstest.Aggregated, "SUCCEEDED", "SUCCEEDED"
			app.Attempts = append(app.Attempts, tasklogstest.Attempt{Name: "r_000000_0", State: "SUCCEEDED"})
		})
	}
	return app.ID, release, func() {
		r.Put(app, func() {
			app.Phase, app.Outcome = tasklogstest.Aggregated, "KILLED"
			master["syslog"] = fmt.Sprintf("Assigned container %s to %s_0\n%[2]s_0 TaskAttempt Transitioned from RUNNING to FAIL_FINISHING_CONTAINER\nAssigned container %[3]s to %[2]s_1\n",
				app.Container(1), strings.Replace(app.ID, "application", "attempt", 1)+"_m_000000", app.Container(2))
		})
	}
}

func (r *replay) plain(*testing.T) (id string, release func()) {
	app, _ := r.add(tasklogstest.Running, "FAILED", tasklogstest.Attempt{State: "RUNNING", Logs: map[string]string{"stdout": "plain\n"}})
	r.Put(app, func() { app.Type = "YARN" })
	return app.ID, func() { r.Put(app, func() { app.Phase = tasklogstest.Aggregated }) }
}

func TestOnAReplayedCluster(t *testing.T) {
	t.Parallel()
	runSuite(t, newReplay(t))
}

func failedMap(name string, logs map[string]string) tasklogstest.Attempt {
	return tasklogstest.Attempt{Name: name, State: "FAILED", Diagnostics: failure, Logs: logs}
}

func TestExpiredLogsAreReported(t *testing.T) {
	t.Parallel()
	r := newReplay(t)
	app, logs := r.add(tasklogstest.Aggregated, "FAILED", tasklogstest.Attempt{}, failedMap("m_000000_0", map[string]string{"stderr": "boom\n"}))
	listed := await(t, logs, archived).Attempts[1]
	for _, forgotten := range []bool{false, true} {
		r.Put(app, func() { app.Phase, app.Forgotten = tasklogstest.Expired, forgotten })
		listing, err := logs.List(t.Context(), tasklogs.Filter{})
		require.NoError(t, err)
		require.Len(t, listing.Attempts, 2)
		assert.Contains(t, listing.Attempts[1].Missing, "expired")
		_, err = logs.Open(t.Context(), listed.Place, listed.Files[0], 0)
		require.ErrorIs(t, err, tasklogs.ErrGone)
	}
}

func TestContainersOfUnknownStatusAreNotLeftOutSilently(t *testing.T) {
	t.Parallel()
	r := newReplay(t)
	app, logs := r.add(tasklogstest.Running, "FAILED", tasklogstest.Attempt{State: "RUNNING"}, tasklogstest.Attempt{State: "RUNNING"})
	r.Put(app, func() { app.Type = "SPARK" })
	assert.Equal(t, "master RUNNING, container RUNNING", outline(t, logs, tasklogs.Filter{}))
	r.Put(app, func() { app.Phase = tasklogstest.Aggregated })
	listing, err := logs.List(t.Context(), tasklogs.Filter{Statuses: []tasklogs.Status{tasklogs.Failed}})
	require.NoError(t, err)
	assert.Len(t, listing.Attempts, 1)
	assert.Contains(t, strings.Join(listing.Gaps, ""), "how 1 of its containers ended")

	r.Put(app, func() { app.Forgotten = true })
	assert.Equal(t, "container UNKNOWN, container UNKNOWN", outline(t, logs, tasklogs.Filter{}))
	_, err = (&tasklogs.Application{Cluster: r.logs, ID: app.ID, Owner: "ada"}).List(t.Context(), tasklogs.Filter{})
	require.ErrorIs(t, err, tasklogs.ErrForeign, "nothing says whose it was")
}

func TestOnlyTheApplicationsOwnLogsAreOpenedAndOnlyOnItsNodes(t *testing.T) {
	t.Parallel()
	r := newReplay(t)
	app, logs := r.add(tasklogstest.Running, "", tasklogstest.Attempt{Logs: map[string]string{"stdout": "x", "launch_container.sh": "x"}})
	other, _ := r.add(tasklogstest.Running, "", app.Attempts...)
	for container, name := range map[string]string{other.Container(0): "stdout", app.Container(0): "launch_container.sh", app.Container(1): "stdout/../x", "..": "stdout"} {
		_, err := logs.Open(t.Context(), tasklogs.Place{Container: container}, tasklogs.File{Name: name}, 0)
		require.ErrorIs(t, err, tasklogs.ErrRequest, name)
	}
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a server that is no node was called") }))
	defer elsewhere.Close()
	_, err := logs.Open(t.Context(), tasklogs.Place{Container: app.Container(0), Node: elsewhere.Listener.Addr().String()}, tasklogs.File{Name: "stdout"}, 0)
	require.ErrorContains(t, err, "is not a live node")
}

func TestNoOffsetShowsAnyOfASecret(t *testing.T) {
	t.Parallel()
	r := newReplay(t)
	padding := strings.Repeat("-", 505) // The first read ends within the secret.
	app, logs := r.add(tasklogstest.Running, "", tasklogstest.Attempt{Logs: map[string]string{"stdout": padding + "a hunter2 hunter2er22 b hunt"}})
	logs.Secrets = secret.Set{"hunter2", "2er22"}
	master, want := await(t, logs, has("stdout")).Attempts[0], padding+"a ******* *********** b "
	for offset := len(padding) - 8; offset <= len(want)+4; offset++ {
		assert.Equal(t, want[min(offset, len(want)):], read(t, logs, master, "stdout", offset), "from %d", offset)
	}
	r.Put(app, func() { app.Phase, app.Outcome = tasklogstest.Aggregated, "FAILED" })
	assert.Equal(t, want+"hunt", read(t, logs, await(t, logs, archived).Attempts[0], "stdout", 0), "it was no secret after all")
}

func TestKeptLogsExplainAFailureAndOutliveTheClusters(t *testing.T) {
	t.Parallel()
	r := newReplay(t)
	long := strings.Repeat("2023-11-14 22:13:20,000 INFO [main] a.B: no Exception here\n", 20000) +
		"2023-11-14 22:13:21,000 WARN [main] a.B: Exception running child\n\tat a.B.c(B.java:1)\nCaused by: hunter2\nbye\n"
	attempts := []tasklogstest.Attempt{
		{Logs: map[string]string{"stderr": "master\n"}},
		failedMap("m_000000_0", map[string]string{"stderr": "earlier\n"}),
		failedMap("m_000000_1", map[string]string{"stderr": "log4j:WARN noise\nno column price\n", "syslog": long}),
		{Name: "m_000001_0", State: "SUCCEEDED"},
	}
	for i := range 30 {
		attempts = append(attempts, failedMap(fmt.Sprintf("m_%06d_0", i+2), map[string]string{"stderr": "bystander\n"}))
	}
	app, logs := r.add(tasklogstest.Aggregating, "FAILED", attempts...)
	logs.Secrets, logs.Kept = secret.Set{"hunter2"}, filepath.Join(t.TempDir(), "kept")
	excerpts, err := logs.Keep(t.Context())
	require.NoError(t, err)
	const culprit = "attempt_1_0001_m_000000_1"
	assert.Equal(t, []tasklogs.Excerpt{
		{Source: culprit + ", diagnostics", Text: "Error: java.lang.RuntimeException: subprocess failed with code 3"},
		{Source: culprit + ", stderr", Text: "no column price"},
		{Source: culprit + ", syslog", Text: "2023-11-14 22:13:21,000 WARN [main] a.B: Exception running child\nCaused by: *******"},
	}, excerpts)

	r.Put(app, func() { app.Phase = tasklogstest.Expired })
	listing, err := logs.List(t.Context(), tasklogs.Filter{})
	require.NoError(t, err)
	assert.Equal(t, "master\n", read(t, logs, listing.Attempts[0], "stderr", 0))
	assert.Equal(t, strings.Replace(long[len(long)-1<<20:], "hunter2", "*******", 1), read(t, logs, listing.Attempts[2], "syslog.tail", 0))
	assert.Contains(t, listing.Attempts[3].Missing, "expired")

	r.Put(app, func() { app.Forgotten, app.Outcome = true, "KILLED" })
	listing, err = logs.List(t.Context(), tasklogs.Filter{Types: []tasklogs.Type{tasklogs.Map}})
	require.NoError(t, err)
	assert.Len(t, listing.Attempts, 20)
	assert.Contains(t, strings.Join(listing.Gaps, ""), "kept with the action")
}
