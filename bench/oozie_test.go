//go:build cluster

package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/testcluster"
	"github.com/howdah-project/howdah/workflows"
)

// Each action deletes and makes one folder on HDFS. A shell action then runs a program.
const (
	clean     = `<delete path="${dir}/${wf:id()}/NAME"/><mkdir path="${dir}/${wf:id()}/NAME"/>`
	fsBody    = "<fs>" + clean + "</fs>"
	shellBody = `<shell xmlns="uri:oozie:shell-action:1.0"><resource-manager>localhost:8032</resource-manager>` +
		`<name-node>hdfs://localhost:8020</name-node><prepare>` + clean + `</prepare>%s</shell>`
)

type workload struct {
	name string
	shape
	body string
	jobs int
}

func realOozie(b *testing.B) contender {
	b.Helper()
	text, err := os.ReadFile(filepath.Join(testcluster.ConfDir(b), "..", "pids", "oozie"))
	require.NoError(b, err, "start it with: testdata/cluster/cluster up oozie")
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(b, err)
	return contender{url: "http://localhost:11100/oozie", pid: pid}
}

// run returns the time from the first submission until every job has succeeded.
func (w workload) run(b *testing.B, c contender) time.Duration {
	b.Helper()
	hdfs, root := testcluster.Scratch(b)
	dfstest.Seed(b, hdfs, root.Name, dfstest.Tree{"app/workflow.xml": w.xml(w.body), "out/": ""})
	start := time.Now()
	for _, id := range slices.Backward(c.submit(b, w.jobs, map[string]string{
		workflows.UserProperty: testcluster.User(b), workflows.AppPathProperty: root.Join("app").String(), "dir": root.Join("out").String(),
	})) {
		for {
			reply, err := c.call(http.MethodGet, "/v2/job/"+id+"?show=status", "")
			require.NoError(b, err)
			if reply.Status != "PREP" && reply.Status != "RUNNING" {
				require.Equal(b, "SUCCEEDED", reply.Status, id)
				break
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
	elapsed := time.Since(start)
	usage, err := hdfs.Usage(b.Context(), root.Join("out").Name)
	require.NoError(b, err)
	require.EqualValues(b, 1+min(w.steps, 1)*w.jobs+w.jobs*w.steps, usage.Folders)
	return elapsed
}

func reportRace(b *testing.B, ours, theirs []time.Duration) {
	b.ReportMetric(median(ours).Seconds(), "s/howdah")
	b.ReportMetric(median(theirs).Seconds(), "s/oozie")
	b.ReportMetric(float64(median(theirs))/float64(median(ours)), "times")
}

// BenchmarkServer races the two servers on real HDFS, turn about, each warmed up by one round.
func BenchmarkServer(b *testing.B) {
	ours, oozie := startHowdah(b), realOozie(b)
	for _, w := range []workload{
		{"500-empty", shape{}, fsBody, 500}, {"200-of-5", shape{steps: 5}, fsBody, 200}, {"chain-100", shape{steps: 100}, fsBody, 1},
	} {
		b.Run(w.name, func(b *testing.B) {
			w.run(b, ours)
			w.run(b, oozie)
			var times [2][]time.Duration
			for b.Loop() {
				times[0], times[1] = append(times[0], w.run(b, ours)), append(times[1], w.run(b, oozie))
			}
			reportRace(b, times[0], times[1])
			b.ReportMetric(ours.peakMiB(b), "MiB/howdah")
			b.ReportMetric(oozie.peakMiB(b), "MiB/oozie")
		})
	}
}

// onYARN runs a workload, waits for the cluster to be idle, and adds up the
// memory-seconds of the applications that ended meanwhile.
func (w workload) onYARN(b *testing.B, c contender) (elapsed time.Duration, gibSeconds float64) {
	b.Helper()
	site, err := hadoop.LoadConf(testcluster.ConfDir(b))
	require.NoError(b, err)
	client, err := yarn.NewClient(site.Lookup, testcluster.User(b))
	require.NoError(b, err)
	time.Sleep(rand.N(time.Second)) // Or every run would start at the same point between a node's heartbeats.
	start := time.Now()
	elapsed = w.run(b, c)
	require.Eventually(b, func() bool {
		live, err := client.Applications(b.Context(), yarn.Query{States: yarn.LiveStates()})
		return err == nil && len(live) == 0
	}, time.Minute, 100*time.Millisecond)
	time.Sleep(time.Second)
	apps, err := client.Applications(b.Context(), yarn.Query{FinishedSince: start})
	require.NoError(b, err)
	for _, app := range apps {
		gibSeconds += float64(app.MemorySeconds) / 1024
	}
	return elapsed, gibSeconds
}

// BenchmarkYARN races --runner yarn against Oozie's launchers on the same cluster.
func BenchmarkYARN(b *testing.B) {
	ours, oozie := startHowdah(b, "--runner", "yarn"), realOozie(b)
	instant, long := fmt.Sprintf(shellBody, "<exec>true</exec>"), fmt.Sprintf(shellBody, "<exec>sleep</exec><argument>10</argument>")
	single := workload{"single", shape{steps: 1}, instant, 1}
	single.onYARN(b, ours)
	single.onYARN(b, oozie)
	for _, w := range []workload{
		single, {"chain-10", shape{steps: 10}, instant, 1}, {"fork-20", shape{20, true}, instant, 1}, {"fork-20-of-10s", shape{20, true}, long, 1},
	} {
		b.Run(w.name, func(b *testing.B) {
			var times [2][]time.Duration
			var memory [2][]float64
			for b.Loop() {
				for i, c := range []contender{ours, oozie} {
					elapsed, gibSeconds := w.onYARN(b, c)
					times[i], memory[i] = append(times[i], elapsed), append(memory[i], gibSeconds)
				}
			}
			reportRace(b, times[0], times[1])
			b.ReportMetric(median(memory[0]), "GiBs/howdah")
			b.ReportMetric(median(memory[1]), "GiBs/oozie")
		})
	}
}

// BenchmarkMapReduce sets one shell action under --runner mapreduce beside a bare
// streaming job of one task.
func BenchmarkMapReduce(b *testing.B) {
	ours := startHowdah(b, "--runner", "mapreduce")
	single := workload{"single", shape{steps: 1}, fmt.Sprintf(shellBody, "<exec>true</exec>"), 1}
	single.onYARN(b, ours)
	var action, bare []time.Duration
	for b.Loop() {
		start := time.Now()
		testcluster.RunBareStreamingJob(b)
		bare = append(bare, time.Since(start))
		time.Sleep(masterLingers)
		elapsed, _ := single.onYARN(b, ours)
		action = append(action, elapsed)
		time.Sleep(masterLingers)
	}
	b.ReportMetric(median(action).Seconds(), "s/howdah")
	b.ReportMetric(median(bare).Seconds(), "s/bare")
}

// masterLingers is how long a MapReduce master stays after its job.
const masterLingers = 6 * time.Second
