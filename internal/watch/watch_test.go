package watch

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/watch/watchtest"
	"github.com/howdah-project/howdah/monitor"
)

func newWatcher(t *testing.T, own ...monitor.Rule) *watcher {
	t.Helper()
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "howdah.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	rules := monitor.Defaults()
	rules.Confidential.Marks, rules.MassDelete.Files = []monitor.Mark{{Path: "/secret"}}, 2
	return &watcher{Options: Options{Store: s, Logger: slog.New(slog.NewTextHandler(t.Output(), nil)), Rules: append(own, rules.Rules()...), MaxRequests: 10_000}}
}

func raised(t *testing.T, w *watcher) []monitor.Alert {
	t.Helper()
	alerts, err := w.Store.AlertsAfter(t.Context(), 0, 100)
	require.NoError(t, err)
	return alerts
}

func clusterOf(t *testing.T, w *watcher, replay *watchtest.Cluster) *cluster {
	t.Helper()
	site, err := hadoop.LoadConf(replay.ConfDir)
	require.NoError(t, err)
	w.YARN, err = yarn.NewClient(site.Lookup, "monitor")
	require.NoError(t, err)
	w.Jobs, err = mapreduce.NewReader(site, "monitor")
	require.NoError(t, err)
	return newCluster(w)
}

// watching returns a function that makes one round of a new watch of the replay.
func watching(t *testing.T, w *watcher, replay *watchtest.Cluster) func() {
	t.Helper()
	c := clusterOf(t, w, replay)
	return func() {
		for require.NoError(t, c.poll(t.Context())); c.finished != nil; require.NoError(t, c.poll(t.Context())) {
			time.Sleep(10 * time.Millisecond)
		}
		for c.dispatch(t.Context()); c.visiting > 0; c.dispatch(t.Context()) {
			require.NoError(t, c.absorb(t.Context(), <-c.visits))
		}
	}
}

type ruleFunc func(*monitor.Run) []monitor.Finding

func (ruleFunc) Name() string                               { return "own" }
func (f ruleFunc) Check(run *monitor.Run) []monitor.Finding { return f(run) }

func TestOwnRulesSeeNoSecretAndMayPanic(t *testing.T) {
	w, replay := newWatcher(t, ruleFunc(func(run *monitor.Run) []monitor.Finding {
		return []monitor.Finding{{Message: run.Conf("url") + " " + run.Conf("only.in.first")}} // It panics until Conf is read.
	})), watchtest.Start(t)
	round := watching(t, w, replay)
	replay.Run(watchtest.Job{Name: "first", Conf: map[string]string{"only.in.first": "yes"}})
	round()
	replay.Run(watchtest.Job{Name: "load hunter22", Conf: map[string]string{"db.password": "hunter22", "url": "db/hunter22", "mapred.input.dir": "/secret/hunter22"}})
	round()
	alerts := raised(t, w)
	require.Len(t, alerts, 3)
	assert.Equal(t, " yes", alerts[0].Message)
	assert.Equal(t, "db/**** ", alerts[1].Message)
	assert.NotContains(t, fmt.Sprint(alerts), "hunter22")
}

func TestAWorkflowsSecretsAreMaskedInItsChildsAlerts(t *testing.T) {
	w, replay := newWatcher(t), watchtest.Start(t)
	require.NoError(t, w.Store.Commit(store.Change{
		Job: &store.Job{ID: "J", User: "ada", Status: store.JobRunning}, Input: &app.Input{XML: []byte("<workflow-app/>"), Secrets: []string{"sesame"}},
		Attempts: []*store.Attempt{{Action: "a", Number: 1}, {Action: "b", Number: 1, Secrets: []string{"hunter2"}}},
	}))
	replay.Run(watchtest.Job{Name: "load hunter2", User: "ada", Conf: map[string]string{"mapred.input.dir": "/secret/sesame"}})
	watching(t, w, replay)()
	alerts := raised(t, w)
	require.Len(t, alerts, 1)
	assert.Equal(t, []string{"load ****", "/secret/****"}, []string{alerts[0].Name, alerts[0].Evidence["touched"]})
}

func TestRunningJobsAreJudgedWhileTheHistoryServerHangs(t *testing.T) {
	w, replay := newWatcher(t), watchtest.Start(t)
	c := clusterOf(t, w, replay)
	require.NoError(t, c.resume(t.Context()))
	for range 2 * maxVisiting {
		replay.Finish(replay.Run(watchtest.Job{}))
	}
	running := replay.Run(watchtest.Job{Age: time.Minute, Conf: map[string]string{"mapred.input.dir": "/secret"}})
	replay.HistoryHangs.Store(true)
	require.NoError(t, c.poll(t.Context()))
	c.dispatch(t.Context())
	require.NoError(t, c.absorb(t.Context(), <-c.visits))
	alerts := raised(t, w)
	require.Len(t, alerts, 1)
	assert.Equal(t, running, alerts[0].Application)
}

func TestEndedJobsDoNotPileUpWithoutTheHistoryServer(t *testing.T) {
	c := newCluster(newWatcher(t))
	require.NoError(t, c.resume(t.Context()))
	began := c.saved
	c.done["old"], c.done["new"] = began.Add(time.Minute), began.Add(2*outagePatience)
	require.NoError(t, c.checkpoint())
	assert.Len(t, c.done, 1)
	assert.Equal(t, began, c.saved)
}

func TestAnAlertsEventExpiresWithIt(t *testing.T) {
	w := newWatcher(t)
	w.Retention = time.Hour
	_, err := w.Store.Raise(monitor.Alert{Rule: "own", Time: time.Now().Add(-2 * time.Hour), Finding: monitor.Finding{Severity: monitor.Warning}})
	require.NoError(t, err)
	require.NoError(t, w.expire(t.Context()))
	for event, err := range w.Store.Feed(t.Context(), &store.FeedQuery{}) {
		require.NoError(t, err)
		assert.Fail(t, "an event is left", event)
	}
}

func TestACallerContextSpeaksOnlyForItsOwnUser(t *testing.T) {
	w := newWatcher(t)
	w.AuditLog = filepath.Join(t.TempDir(), "hdfs-audit.log")
	a := &audit{watcher: w}
	defer a.close()
	const line = "allowed=true\tugi=%s\tcmd=delete\tsrc=/secret/%[1]s\tcallerContext=job_1700000000000_0007\n"
	for _, text := range []string{"", fmt.Sprintf(line, "eve"), fmt.Sprintf(line, "eve") + fmt.Sprintf(line, "ada")} {
		require.NoError(t, os.WriteFile(w.AuditLog, []byte(text), 0o666))
		require.NoError(t, a.poll(t.Context()))
	}
	assert.Len(t, raised(t, w), 2, "one user's alert does not stand in for another's")
	for user, path := range map[string]string{"ada": "/secret/ada", "eve": "/secret/eve", "bob": ""} {
		listed := &application{Application: yarn.Application{ID: "application_1700000000000_0007", User: user}}
		assert.Equal(t, path, listed.run(w, time.Now()).Deleted.Path)
	}
}

func TestTimeInAQueueIsNotSlowness(t *testing.T) {
	w, replay := newWatcher(t), watchtest.Start(t)
	round := watching(t, w, replay)
	for day := range 5 {
		replay.Finish(replay.Run(watchtest.Job{Name: fmt.Sprint("daily 2026-01-1", day), Age: time.Minute}))
	}
	round()
	round()
	queued := replay.Run(watchtest.Job{Name: "daily 2026-01-20", Tags: "howdah", Age: time.Minute, Queued: time.Hour})
	slow := replay.Run(watchtest.Job{Name: "daily 2026-01-21", Age: time.Hour})
	round()
	alerts := raised(t, w)
	require.Len(t, alerts, 1)
	assert.Equal(t, slow, alerts[0].Application)

	now := time.Now()
	parent := store.Attempt{Started: now.Add(-61 * time.Minute), Placement: store.Placement{Children: []string{queued}}}
	assert.Equal(t, time.Minute, newOwn(w).runOf(store.WatchedAttempt{Attempt: parent}, now).Elapsed)
}

func TestAJobThatCouldNotBeReadIsJudgedAfterARestart(t *testing.T) {
	w, replay := newWatcher(t), watchtest.Start(t)
	round := watching(t, w, replay)
	round()
	replay.HistoryDown.Store(true)
	id := replay.Run(watchtest.Job{Conf: map[string]string{"mapred.output.dir": "/secret"}})
	replay.Finish(id)
	round()
	round()
	require.Empty(t, raised(t, w))
	replay.Forget(id)
	replay.HistoryDown.Store(false)
	for range 2 { // Each is a new process.
		watching(t, w, replay)()
		require.Len(t, raised(t, w), 1)
	}
}

func TestRequestsOfARound(t *testing.T) {
	w, replay := newWatcher(t), watchtest.Start(t)
	round := watching(t, w, replay)
	for range 20 {
		replay.Run(watchtest.Job{Maps: make([]watchtest.Map, 100)})
	}
	round()
	before := replay.Requests.Load()
	round()
	assert.EqualValues(t, 4+3*20, replay.Requests.Load()-before)
}

func TestAReducesWaitForTheMapsIsLeftOut(t *testing.T) {
	listed := []mapreduce.Task{{Type: "MAP", State: "RUNNING"}, {Type: "REDUCE", State: "RUNNING", Started: 1000, ElapsedMS: 9000}}
	assert.Zero(t, tasksOf(listed)[1].Elapsed)
	listed[0].State, listed[0].Finished = "SUCCEEDED", 8000
	assert.Equal(t, 2*time.Second, tasksOf(listed)[1].Elapsed)
}

func TestTouchesInAConfiguration(t *testing.T) {
	assert.Equal(t, []monitor.Touch{
		{How: "input", Path: "/a/{b,c}"}, {How: "input", Path: "/d,e"}, {How: "input", Path: "/user/ada/f"}, {How: "input", Path: "/g"},
		{How: "output", Table: "hr.pay"}, {How: "delete", Table: "hr.leave"}, {How: "mkdir", Path: "/h", Shallow: true},
	}, touchesOf(map[string]string{
		"mapred.input.dir": `/a/{b,c},/d\,e,f`, multipleInputs: "/g;a.Format", "hbase.mapred.outputtable": "hr:pay",
		"oozie.action.prepare.xml": `<prepare><delete path="hcat://m:1/hr/leave/dt=1"/><mkdir path="/h"/></prepare>`,
	}, yarn.Application{User: "ada"}))
}

func TestTheAuditLogIsFollowedThroughRotationAndRestart(t *testing.T) {
	w := newWatcher(t)
	w.AuditLog = filepath.Join(t.TempDir(), "hdfs-audit.log")
	write := func(text string) {
		file, err := os.OpenFile(w.AuditLog, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o666)
		require.NoError(t, err)
		defer file.Close()
		_, err = file.WriteString(text)
		require.NoError(t, err)
	}
	line := func(allowed bool, command, path string) string {
		return fmt.Sprintf("2026-01-02 13:07:50,544 INFO FSNamesystem.audit: allowed=%t\tugi=ada@EXAMPLE.COM (auth:PROXY) via oozie\tip=/127.0.0.1\tcmd=%s\tsrc=%s"+
			"\tdst=null\tperm=null\tproto=rpc\tcallerContext=mr_attempt_1700000000000_0007_m_000000_0\n", allowed, command, path)
	}
	restart := func() {
		a := &audit{watcher: w}
		defer a.close()
		require.NoError(t, a.poll(t.Context()))
	}
	write(line(true, "open", "/secret/from-before"))
	restart()
	last := line(true, "delete", "/data/3")
	write(line(false, "open", "/secret/a") + line(true, "getfileinfo", "/secret") + line(true, "delete", "/out/_temporary") +
		line(true, "delete", "/data/1") + line(true, "delete", "/data/2") + last[:len(last)-20])
	restart()
	require.Empty(t, raised(t, w))

	write(last[len(last)-20:])
	require.NoError(t, os.Rename(w.AuditLog, w.AuditLog+".1"))
	write(line(true, "open", `/secret/caf\u00e9`))
	restart()
	restart()
	alerts := raised(t, w)
	require.Len(t, alerts, 2)
	assert.Equal(t, monitor.Subject{Application: "application_1700000000000_0007", User: "ada"}, alerts[0].Subject)
	assert.Equal(t, "3", alerts[0].Evidence["files"])
	assert.Equal(t, "/secret/café", alerts[1].Evidence["touched"])
}
