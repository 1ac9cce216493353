package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/mail"
	"github.com/howdah-project/howdah/internal/mail/mailtest"
	"github.com/howdah-project/howdah/internal/watch/watchtest"
	"github.com/howdah-project/howdah/monitor"
)

// startMonitor returns once the monitor has begun to watch.
func (w *world) startMonitor(flags ...string) *command {
	w.t.Helper()
	m := w.start(append([]string{"monitor"}, flags...)...)
	w.t.Cleanup(func() {
		if m.cmd.ProcessState == nil {
			m.signal(syscall.SIGTERM).expect(0)
		}
	})
	w.eventually("the monitor watches", func() bool {
		require.NotContains(w.t, m.stderr.String(), "howdah: ")
		return strings.Contains(m.stderr.String(), "msg=monitoring")
	})
	return m
}

func (w *world) alerts(args ...string) []monitor.Alert {
	w.t.Helper()
	var list api.AlertList
	require.NoError(w.t, json.Unmarshal([]byte(w.printed(append([]string{"alerts", "--json"}, args...)...)), &list))
	return list.Alerts
}

// awaitAlert waits until the process logs a rule's alert on id, and returns the first.
func (w *world) awaitAlert(watcher *command, rule, id string) monitor.Alert {
	w.t.Helper()
	logged := regexp.MustCompile(`msg=alert rule=` + rule + ` .* of=` + regexp.QuoteMeta(id))
	w.eventually(rule+" fires on "+id, func() bool { return logged.MatchString(watcher.stderr.String()) })
	alerts := w.alerts(id, "--rule", rule)
	require.NotEmpty(w.t, alerts)
	return alerts[len(alerts)-1]
}

// awaitCounted waits until the metrics at url have a critical alert of the rule.
func (w *world) awaitCounted(url, token, rule string) {
	w.t.Helper()
	counted := regexp.MustCompile(`howdah_alerts_total{rule="` + rule + `",severity="critical"} [1-9]`)
	w.eventually(rule+" is counted", func() bool {
		request, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, url, nil)
		require.NoError(w.t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		reply, err := http.DefaultClient.Do(request)
		require.NoError(w.t, err)
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return counted.Match(body)
	})
}

// assertNoRepeats allows each alert once for each severity.
func assertNoRepeats(t *testing.T, alerts []monitor.Alert) {
	t.Helper()
	seen := map[string]bool{}
	for _, alert := range alerts {
		key := alert.Identity() + string(alert.Severity)
		assert.False(t, seen[key], "it fired twice: %+v", alert)
		seen[key] = true
	}
}

// watchedCluster runs two jobs of one name, each with two maps. The second reads from
// secret, and has a map with a hundred times the records, which hangs until it is released.
type watchedCluster struct {
	confDir, secret string
	// patience is longer than the healthy job goes without progress, or one of its maps is behind the other.
	patience      time.Duration
	runHealthy    func() (id string)
	startTroubled func() (id string, release func())
}

// testRulesOnMapReduce is run on the replayed cluster and on the real one.
func testRulesOnMapReduce(t *testing.T, c watchedCluster) {
	t.Helper()
	settings := fmt.Sprintf(`hadoop-conf-dir: %s
monitor:
  interval: %s
  confidential: {marks: [{path: %s, allow: [auditor]}]}
  slow: {min-runs: 1, ratio: 1.2, excess: 100ms}
  skew: {min-tasks: 1, ratio: 1.5, excess: %s}
  stuck: {after: %[4]s}`, c.confDir, max(c.patience/20, 100*time.Millisecond), c.secret, c.patience)
	up, down := newWorld(t), newWorld(t)
	up.write("howdah.yaml", settings)
	down.write("howdah.yaml", settings)
	sleeper, watcher := down.startMonitor(), up.startMonitor()
	healthy := c.runHealthy()
	sleeper.signal(syscall.SIGKILL)
	up.eventually("the healthy job is history", func() bool { return up.samples() > 0 })

	troubled, release := c.startTroubled()
	confidential := up.awaitAlert(watcher, "confidential", troubled)
	assert.Equal(t, monitor.Critical, confidential.Severity)
	assert.Equal(t, c.secret, confidential.Evidence["marked"])
	assert.Equal(t, "input", confidential.Evidence["how"])
	skew := up.awaitAlert(watcher, "skew", troubled)
	assert.Equal(t, strings.Replace(troubled, "application", "task", 1)+"_m_000000", skew.Evidence["task"])
	assert.Equal(t, "1000", skew.Evidence["records"])
	assert.Equal(t, "10", skew.Evidence["medianRecords"])
	assert.Equal(t, "1", up.awaitAlert(watcher, "slow", troubled).Evidence["runs"])
	up.awaitAlert(watcher, "stuck", troubled)

	// A monitor that starts again finds the same, and says nothing twice.
	watcher.signal(syscall.SIGKILL)
	up.startMonitor()
	release()
	up.eventually("the troubled job is history", func() bool { return up.samples() > 1 })
	assertNoRepeats(t, up.alerts(troubled))
	assert.Empty(t, up.alerts(troubled, "--rule", "slow-node"))
	assert.Empty(t, up.alerts(healthy))

	// The job started and finished while this one was down.
	sleeper = down.startMonitor()
	down.awaitAlert(sleeper, "confidential", troubled)
	assert.Equal(t, "1000", down.awaitAlert(sleeper, "skew", troubled).Evidence["records"])
}

// watchedJob is the name of the jobs of a [watchedCluster].
var watchedJob = "watched-" + strings.Map(func(r rune) rune { return r - '0' + 'a' }, fmt.Sprint(os.Getpid()))

func TestRulesOnAReplayedCluster(t *testing.T) {
	t.Parallel()
	cluster := watchtest.Start(t)
	small := watchtest.Map{Takes: 50 * time.Millisecond, Records: 10}
	testRulesOnMapReduce(t, watchedCluster{
		confDir: cluster.ConfDir, secret: "/data/secret", patience: time.Second,
		runHealthy: func() string {
			id := cluster.Run(watchtest.Job{
				Name: watchedJob, User: "ada", Queued: time.Hour, Age: small.Takes, Maps: []watchtest.Map{small, small},
				Conf: map[string]string{"mapreduce.input.fileinputformat.inputdir": "hdfs://nn/data/secret-not"},
			})
			cluster.Finish(id)
			return id
		},
		startTroubled: func() (string, func()) {
			cluster.FailOver()
			id := cluster.Run(watchtest.Job{
				Name: watchedJob, User: "ada", Maps: []watchtest.Map{{Takes: watchtest.Forever, Records: 1000}, small},
				Conf: map[string]string{"mapreduce.input.fileinputformat.inputdir": "hdfs://nn/data/open,hdfs://nn/data/secret/2026"},
			})
			return id, func() { cluster.Finish(id); cluster.Forget(id) }
		},
	})
}

func fsXML(operations string) string {
	return workflowXML("a", actionXML("a", "<fs>"+operations+"</fs>", "end"))
}

func (w *world) fill(folder string, files int) {
	w.t.Helper()
	for i := range files {
		w.write(fmt.Sprintf("%s/part-%d", folder, i), "x")
	}
}

func TestRulesRefuseBeforeTheDamage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	rules := func(refuse bool) {
		w.write("howdah.yaml", fmt.Sprintf(`sandbox: box
monitor:
  interval: 100ms
  confidential: {refuse: %t, marks: [{path: /data/secret}, {table: hr.*}]}
  mass-delete: {refuse: %[1]t, files: 20, min-runs: 1, min-files: 3, ratio: 3}`, refuse))
	}
	run := func(status int, operations string) (id, message string) {
		w.write("app/workflow.xml", fsXML(operations))
		job := w.howdah("run", "app", "--json").expect(status).job()
		return job.ID, string(actionOf(t, job, "a").ErrorMessage)
	}
	const both = `<delete path="/data/a"/><delete path="/data/b"/>`
	rules(true)
	watcher := w.startMonitor("--metrics-listen", "127.0.0.1:0")
	w.fill("box/data/secret", 1)
	w.fill("box/data/a", 11)
	w.fill("box/data/b", 11)
	for operations, guard := range map[string]string{
		both: "mass-delete",
		`<delete path="/data/a"/><delete path="/data/s*"/>`:                          "confidential",
		`<delete path="/data/a"/><move source="/data/secret/part-0" target="/out"/>`: "confidential",
		`<delete path="/data/a"/><delete path="hcat://m:9083/HR/pay/dt=1"/>`:         "confidential",
	} {
		id, message := run(1, operations)
		assert.Contains(t, message, "refused by the "+guard+" guard")
		assert.Equal(t, "true", w.awaitAlert(watcher, guard, id).Evidence["refused"])
		require.FileExists(t, w.path("box/data/a/part-0"))
	}

	w.fill("box/data/usual", 2)
	healthy, _ := run(0, `<mkdir path="/data"/><delete path="/data/usual"/>`)
	w.eventually("the run is history", func() bool { return w.samples() > 0 })
	_, message := run(1, `<delete path="/data/a"/>`)
	assert.Contains(t, message, "against a median of 2 files")
	assert.Empty(t, w.alerts(healthy))

	// By default nothing is refused, and the alerts follow.
	rules(false)
	id, _ := run(0, both+`<delete path="/data/secret/part-0"/>`)
	assert.NoDirExists(t, w.path("box/data/a"))
	w.awaitAlert(watcher, "confidential", id)
	assert.Equal(t, monitor.Critical, w.awaitAlert(watcher, "mass-delete", id).Severity)
	w.awaitCounted(regexp.MustCompile(`http://\S+/metrics`).FindString(watcher.stderr.String()), "", "mass-delete")
}

func TestAServerDeliversAlertsOnItsOwnActions(t *testing.T) {
	t.Parallel()
	w, smtp := newWorld(t), mailtest.Start(t, mail.TLSNone)
	hook := newListener(t, func(r *http.Request) string { body, _ := io.ReadAll(r.Body); return string(body) })
	w.write("howdah.yaml", fmt.Sprintf(`{smtp-host: 127.0.0.1, smtp-port: %d, smtp-user: %s, smtp-password: %s, webhook-url: "%s", webhook-kinds: [ALERT],
monitor: {interval: 100ms, email: [ops@example.com], slow: {min-runs: 1, excess: 200ms}, stuck: {after: 400ms}}}`,
		smtp.Settings.Port, smtp.Settings.User, smtp.Settings.Password, hook.URL))
	s := w.startAPI()
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", until("${file}")), "end")))
	w.howdah("submit", "app", "-Dfile=app", "--wait").expect(0)
	w.eventually("the run is history", func() bool { return w.samples() > 0 })
	id := w.printed("submit", "app", "-Dfile=go")
	assert.Equal(t, "a", w.awaitAlert(s.command, "slow", id).Action)
	w.eventually("it escalates", func() bool { return len(w.alerts(id, "--rule", "stuck", "--severity", "critical")) > 0 })
	w.write("go", "")
	assertNoRepeats(t, w.alerts(id))

	var raised []history.Type
	for event, err := range history.All(history.NewJSONReader(strings.NewReader(w.printed("history", id) + "\n"))) {
		require.NoError(t, err)
		if event.Kind == history.KindAlert && event.Alert.Rule == "stuck" {
			raised = append(raised, event.Type)
		}
	}
	assert.Len(t, raised, len(w.alerts(id, "--rule", "stuck")))
	assert.Contains(t, raised, history.Raised)
	w.eventually("the webhook has it", func() bool { return strings.Contains(strings.Join(hook.all(), ""), `"rule":"stuck"`) })
	w.eventually("the email has come", func() bool {
		return slices.ContainsFunc(smtp.Deliveries(), func(d mailtest.Delivery) bool {
			return d.Recipients[0] == "ops@example.com" && strings.Contains(d.Data, "critical stuck alert on "+id)
		})
	})
	w.awaitCounted(strings.Replace(s.url, "/oozie", "/metrics", 1), s.token, "stuck")

	through := func(token string) *world { return w.withVariables("HOWDAH_URL="+s.url, "HOWDAH_TOKEN="+token) }
	owner := through(s.token).alerts(id)[0].User
	assert.NotEmpty(t, through(w.printed("token", "add", owner)).alerts(id))
	stranger := through(w.printed("token", "add", "stranger"))
	assert.Empty(t, stranger.alerts())
	assert.Empty(t, stranger.alerts(id, "--user", owner))
}

func TestWrongMonitorSettingsAreNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for settings, complaint := range map[string]string{
		`{slow: {ration: 2}}`:                  "howdah.yaml: monitor: 'slow' has invalid keys: ration",
		`{stuck: {after: 30}}`:                 "with its unit",
		`{mass-delete: {bytes: much}}`:         `"much" is not a size`,
		`{off: [sloww]}`:                       "the rules are confidential, mass-delete, slow,",
		`{confidential: {marks: [{path: a}]}}`: "mark 1 of confidential.marks",
		`{audit-log: missing.log}`:             "monitor: audit-log: stat missing.log",
		`{email: ["a b@"]}`:                    "monitor: email must be a list of addresses",
	} {
		w.write("howdah.yaml", "monitor: "+settings)
		assert.Contains(t, w.refusal("monitor"), complaint)
	}
}

// samples counts the successful runs that the monitor has seen, of the workflow "test" and of watchedJob.
func (w *world) samples() (count int) {
	w.t.Helper()
	db, err := sql.Open("sqlite", "file:"+w.path("state/howdah.db")+"?_pragma=busy_timeout(60000)")
	require.NoError(w.t, err)
	defer db.Close()
	require.NoError(w.t, db.QueryRow(`SELECT count(*) FROM monitor_samples WHERE instr(series, ?) OR instr(series, ?)`, "\ntest\na", watchedJob).Scan(&count))
	return count
}
