//go:build cluster

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/testcluster"
	"github.com/howdah-project/howdah/monitor"
)

// stream submits a job with Hadoop's own client. A map with over 500 records waits for the file "go".
func (w *clusterWorld) stream(input string) string {
	w.t.Helper()
	w.write("map.sh", fmt.Sprintf("[ $(wc -l) -le 500 ] || %s\n", until(w.path("go"))))
	output, err := exec.Command("../testdata/cluster/cluster", "java", "org.apache.hadoop.streaming.HadoopStreaming",
		"-Dmapreduce.job.name="+watchedJob, "-Dmapreduce.job.reduces=0", "-Dmapreduce.map.speculative=false", "-Dmapreduce.job.maps=1",
		"-Dmapreduce.task.progress-report.interval=500", "-Dmapreduce.map.java.opts=-Xmx128m -XX:TieredStopAtLevel=1",
		"-Dmapreduce.map.memory.mb=1024", "-Dyarn.app.mapreduce.am.command-opts=-Xmx256m -XX:TieredStopAtLevel=1",
		"-background", "-input", w.root.Join(input).Name, "-output", w.root.Join(input+"-out").Name, "-mapper", "sh "+w.path("map.sh")).CombinedOutput()
	require.NoError(w.t, err, "%s", output)
	client := testcluster.YARN(w.t)
	live, err := client.Applications(w.t.Context(), yarn.Query{States: yarn.LiveStates()})
	require.NoError(w.t, err)
	for _, app := range live {
		if app.Name == watchedJob {
			w.t.Cleanup(func() { assert.NoError(w.t, client.Kill(context.Background(), app.ID)) })
			return app.ID
		}
	}
	require.FailNow(w.t, "YARN does not have the job", "%s", output)
	return ""
}

func TestRulesOnRealMapReduce(t *testing.T) {
	w, small := newClusterWorld(t), strings.Repeat("line\n", 10)
	w.seed(dfstest.Tree{"open/a": small, "open/b": small, "secret/a": strings.Repeat(small, 100), "secret/b": small})
	finish := func(id string) {
		require.Equal(t, yarn.Succeeded, testcluster.Await(t, testcluster.YARN(t), id, yarn.Application.Ended).FinalStatus)
	}
	testRulesOnMapReduce(t, watchedCluster{
		confDir: testcluster.ConfDir(t), secret: w.root.Join("secret").Name, patience: 25 * time.Second,
		runHealthy: func() string {
			id := w.stream("open")
			finish(id)
			return id
		},
		startTroubled: func() (string, func()) {
			id := w.stream("secret")
			return id, func() { w.write("go", ""); finish(id) }
		},
	})
}

func TestRulesOnTheRealAuditLog(t *testing.T) {
	w := newClusterWorld(t).withSiteFiles()
	tree := dfstest.Tree{"secret/pay": "1", "few/a": "1"}
	for i := range 12 {
		tree[fmt.Sprint("many/", i)] = "12345"
	}
	w.seed(tree)
	log := filepath.Join(testcluster.ConfDir(t), "..", "logs", "namenode.log")
	w.write("howdah.yaml", fmt.Sprintf(`monitor: {cluster: false, interval: 200ms, audit-log: %s, mass-delete: {files: 10},
  confidential: {marks: [{path: %s, allow: [%s]}]}}`, log, w.root.Join("secret").Name, testcluster.User(t)))
	watcher := w.startMonitor()
	const user = "careless"
	t.Cleanup(func() { assert.NoError(t, w.hdfs.RemoveAll(context.Background(), "/user/"+user)) })
	require.NoError(t, w.hdfs.MkdirAll(t.Context(), "/user/"+user, 0o777))
	tool(t, "hdfs", "dfs", "-chmod", "-R", "777", w.root.Name, "/user/"+user)
	hdfs := func(args ...string) {
		cmd := exec.Command("hdfs", append([]string{"dfs"}, args...)...)
		cmd.Env = append(os.Environ(), "HADOOP_USER_NAME="+user)
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	await := func(rule string) []monitor.Alert {
		logged := regexp.MustCompile(`rule=` + rule + ` .* user=` + user)
		w.eventually(rule+" fires", func() bool { return logged.MatchString(watcher.stderr.String()) })
		return w.alerts("--user", user)
	}

	hdfs("-rm", "-r", w.root.Join("few").Name, w.root.Join("secret/pay").Name)
	alerts := await("confidential")
	require.Len(t, alerts, 1, "two files are no mass delete")
	assert.Contains(t, alerts[0].Caller, "CLI@127.0.0.1")
	hdfs("-rm", "-r", w.root.Join("many").Name)
	deleted := await("mass-delete")[0]
	assert.Equal(t, "14", deleted.Evidence["files"])
	assert.Equal(t, "62", deleted.Evidence["bytes"])
	assert.Empty(t, w.alerts("--user", testcluster.User(t), "--rule", "confidential"))
}

// BenchmarkAlertOnYARN reports the time from a real master's first serving a job's
// configuration to the alert on it, with the default settings.
func BenchmarkAlertOnYARN(b *testing.B) {
	file, home := testcluster.Upload(b, "secret", "1"), b.TempDir()
	marked, err := dfs.ParsePath(file.URI)
	require.NoError(b, err)
	require.NoError(b, os.WriteFile(filepath.Join(home, "howdah.yaml"), []byte("monitor: {confidential: {marks: [{path: "+marked.Name+"}]}}"), 0o666))
	s, err := store.Open(b.Context(), filepath.Join(home, "howdah.db"))
	require.NoError(b, err)
	defer s.Close()
	cmd := exec.Command("howdah", "monitor", "--home", home)
	require.NoError(b, cmd.Start())
	defer func() { assert.NoError(b, errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())) }()
	reader, err := mapreduce.NewReader(testcluster.Site(b, testcluster.ConfDir(b)), testcluster.User(b))
	require.NoError(b, err)
	client, longest := testcluster.YARN(b), time.Duration(0)
	for b.Loop() {
		id := testcluster.SubmitStreamingJob(b, mapreduce.StreamingJob{Command: []string{"/bin/sleep", "60"}, Files: map[string]yarn.LocalResource{"secret": file}})
		testcluster.Await(b, client, id, func(app yarn.Application) bool {
			_, err := reader.JobOf(app).Conf(b.Context())
			return err == nil
		})
		shown := time.Now()
		testcluster.Await(b, client, id, func(yarn.Application) bool {
			alerts, err := s.Alerts(b.Context(), store.AlertFilter{ID: id, Limit: 1})
			require.NoError(b, err)
			return len(alerts) > 0
		})
		longest = max(longest, time.Since(shown))
		require.NoError(b, client.Kill(b.Context(), id))
	}
	b.ReportMetric(longest.Seconds(), "s-to-alert")
}
