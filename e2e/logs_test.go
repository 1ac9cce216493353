package e2e

import (
	"encoding/json"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/tasklogs/tasklogstest"
)

const (
	replayedID  = "application_1_0001"
	failedTask  = "attempt_1_0001_m_000000_0"
	retriedTask = "attempt_1_0001_m_000000_1"
)

// replayedWorld has a cluster with one job of ada's, and ada as its user.
func replayedWorld(t *testing.T, phase tasklogstest.Phase, outcome string) (*world, *tasklogstest.Cluster, *tasklogstest.App) {
	t.Helper()
	cluster := tasklogstest.Start(t)
	app := &tasklogstest.App{ID: replayedID, User: "ada", Type: "MAPREDUCE", Phase: phase, Outcome: outcome, Attempts: []tasklogstest.Attempt{
		{Logs: map[string]string{"syslog": "master\n"}},
		{Name: "m_000000_0", State: "FAILED", Diagnostics: "exit 3", Logs: map[string]string{"stderr": "one\ntwo\nbad login hunter2\n", "debugout": "core\n"}},
		{Name: "m_000000_1", State: "SUCCEEDED", Logs: map[string]string{"stdout": "mapped\n", "stderr": ""}},
		{Name: "r_000000_0", State: "SUCCEEDED", Logs: map[string]string{"stdout": "reduced\n", "syslog.shuffle": "shuffled\n"}},
	}}
	cluster.Put(app)
	return newWorld(t).withVariables("HADOOP_CONF_DIR="+cluster.ConfDir, "HADOOP_USER_NAME=ada"), cluster, app
}

func TestLogsOfAnyJobOnTheCluster(t *testing.T) {
	t.Parallel()
	w, cluster, app := replayedWorld(t, tasklogstest.Aggregated, "SUCCEEDED")
	for flags, want := range map[string]string{
		"--headings=false":                  "master\none\ntwo\nbad login hunter2\ncore\nmapped\nreduced\nshuffled",
		"--stream stdout":                   "mapped\nreduced",
		"--type reduce --stream syslog":     "shuffled",
		"--status succeeded --type map":     "==> map " + retriedTask + " (SUCCEEDED), stdout <==\nmapped",
		"--status failed --stream debugout": "core",
		"--stream stderr --tail 2":          "two\nbad login hunter2",
		"--stream stderr --grep ^t":         "==> map " + failedTask + " (FAILED), stderr <==\ntwo",
	} {
		assert.Equal(t, want, w.printed(append([]string{"logs", "job_1_0001"}, strings.Fields(flags)...)...), flags)
	}
	var entries []struct {
		ID, Diagnostics string
		Logs            map[string]string
	}
	require.NoError(t, json.Unmarshal([]byte(w.printed("logs", replayedID, "--json", "--status", "failed")), &entries))
	require.Len(t, entries, 1)
	assert.Equal(t, failedTask+" exit 3 core\n", entries[0].ID+" "+entries[0].Diagnostics+" "+entries[0].Logs["debugout"])

	w.printed("logs", replayedID, "--save", "saved")
	assert.Equal(t, "mapped\n", w.read(path.Join("saved", replayedID, retriedTask, "stdout")))
	assert.Equal(t, "Fetched 0 B into saved", w.printed("logs", replayedID, "--save", "saved"))

	for flags, want := range map[string]string{
		"job_1_0001 --status lost":     "give one of running succeeded",
		"job_1_0001 --stream env":      `no stream "env"`,
		"job_1_0001 --grep (":          "missing closing )",
		"job_1_0001 --save x --tail 1": "whole logs",
		"job_1_0001 a":                 "has no actions",
		"job_one":                      "is not an id such as",
	} {
		assert.Contains(t, w.refusal(append([]string{"logs"}, strings.Fields(flags)...)...), want)
	}
	assert.Contains(t, newWorld(t).howdah("logs", replayedID).stderr.String(), "set HADOOP_CONF_DIR")
	assert.Contains(t, w.howdah("logs", "job_1_0002").expect(1).stderr.String(), "the id is wrong, or its logs are expired")

	cluster.Put(app, func() { app.Phase = tasklogstest.Expired })
	assert.Regexp(t, failedTask+".* and 1 other: expired", w.howdah("logs", replayedID).expect(1).stderr.String())
}

func TestFollowingLogsFromTheNodeToTheHistoryServer(t *testing.T) {
	t.Parallel()
	w, cluster, app := replayedWorld(t, tasklogstest.Running, "SUCCEEDED")
	logs := w.start("logs", replayedID, "-f", "--stream", "stdout")
	w.eventually("the logs are followed", func() bool { return logs.stdout.String() == "mapped\nreduced\n" })
	cluster.Put(app, func() {
		app.Phase, app.Attempts[3].Logs["stdout"] = tasklogstest.Aggregated, "reduced\nmore\n"
		app.Attempts = append(app.Attempts, tasklogstest.Attempt{Name: "r_000001_0", State: "SUCCEEDED", Logs: map[string]string{"stdout": "new\n"}})
	})
	assert.Equal(t, "mapped\nreduced\nmore\nnew\n", logs.wait().expect(0).stdout.String())
}

func TestAFailedChildsLogsAreKeptMaskedAndPrivate(t *testing.T) {
	t.Parallel()
	w, cluster, app := replayedWorld(t, tasklogstest.Aggregated, "FAILED")
	cluster.Put(app, func() { app.Tags = "howdah" })
	// To read that file is to be suspected of having children. The secret is the action's, not the job's.
	body := w.shellXML("", `cat "$HADOOP_CONF_DIR/mapred-site.xml" >/dev/null; echo mine; exit 1`)
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", strings.Replace(body, "</shell>", "<env-var>DB_PASSWORD=hunter2</env-var></shell>", 1), "end")))
	id := w.howdah("run", "app", "--json", "-D", "oozie.job.acl=dave").expect(1).job().ID
	assert.Contains(t, w.printed("status", id), "    "+failedTask+", stderr:\n      one\n      two\n      bad login *******\n")
	assert.Equal(t, "mine\nmapped\nreduced", w.printed("logs", id+"@a", "--stream", "stdout"))
	assert.Equal(t, "mine", w.printed("logs", id, "--type", "action", "--stream", "stdout"))
	w.printed("logs", id, "a", "--save", "saved", "--status", "failed")
	assert.Equal(t, "mine\ncore\n", w.read(path.Join("saved", id, "a/1/stdout"))+w.read(path.Join("saved", id, "a/1", replayedID, failedTask, "debugout")))

	s := w.startAPI()
	users := map[string]*world{}
	for _, user := range []string{"ada", "dave", "eve"} {
		users[user] = newWorld(t).withVariables("HOWDAH_URL="+s.url, "HOWDAH_TOKEN="+w.printed("token", "add", user))
	}
	for _, named := range []string{id, replayedID} {
		for _, reader := range []*world{w, users["ada"], users["dave"]} {
			assert.Equal(t, "bad login *******", reader.printed("logs", named, "--stream", "stderr", "--tail", "1"))
		}
		assert.Contains(t, users["eve"].refusal("logs", named), "not authorized")
	}
	evesOwn := *app
	evesOwn.ID, evesOwn.User, evesOwn.Tags = "application_1_0002", "eve", ""
	cluster.Put(&evesOwn)
	assert.Equal(t, "mapped\nreduced", users["eve"].printed("logs", evesOwn.ID, "--stream", "stdout"))
	assert.Contains(t, users["ada"].refusal("logs", evesOwn.ID), "is not ada's")

	cluster.Put(app, func() { app.Phase = tasklogstest.Expired })
	assert.Equal(t, "one\ntwo\nbad login *******", users["ada"].printed("logs", id, "--status", "failed", "--stream", "stderr"))
	assert.Contains(t, users["ada"].howdah("logs", id).expect(1).stderr.String(), "no logs of "+retriedTask)

	cluster.Put(app, func() { app.Phase, app.User = tasklogstest.Aggregated, "eve" })
	claimed := users["ada"].howdah("logs", id).expect(1)
	assert.NotContains(t, claimed.stdout.String(), "mapped", "a job's word that another user's application is its child opens nothing")
}
