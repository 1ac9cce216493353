//go:build cluster

package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/proc"
	"github.com/howdah-project/howdah/internal/testcluster"
	"github.com/howdah-project/howdah/launcher"
)

// throughProxy sends the world's calls to the real ResourceManager by way of handle.
func (w *yarnWorld) throughProxy(handle func(r *http.Request, forward func())) {
	real := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "localhost:8088"})
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		forwarded := false
		handle(r, func() { forwarded = true; real.ServeHTTP(reply, r) })
		if !forwarded {
			panic(http.ErrAbortHandler)
		}
	}))
	w.t.Cleanup(proxy.Close)
	site := maps.Collect(w.site.All())
	site["yarn.resourcemanager.webapp.address"] = proxy.Listener.Addr().String()
	w.write("conf/core-site.xml", string(launcher.MarshalConf(site)))
	w.env = append(w.env, "HADOOP_CONF_DIR="+w.path("conf"))
}

func TestACrashAtAnyStepOfASubmissionStartsOneLauncher(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"/new-application", "/apps"} {
		for _, when := range []string{"before", "after"} {
			runners := "yarn"
			if step == "/apps" {
				runners += " mapreduce"
			}
			t.Run(when+" "+step[1:], func(t *testing.T) {
				forRunners(t, runners, func(t *testing.T, w *yarnWorld, _ string) {
					var crashed atomic.Bool
					victim := make(chan *command, 1)
					w.throughProxy(func(r *http.Request, forward func()) {
						if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, step) || crashed.Swap(true) {
							forward()
							return
						}
						if when == "after" {
							forward() // The reply is not flushed before the kill.
						}
						assert.NoError(t, (<-victim).cmd.Process.Kill())
					})
					w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", "echo >>runs"), "end")))
					run := w.start("run", "app")
					victim <- run
					require.Equal(t, -1, run.wait().status)

					job := w.howdah("resume", "last", "--json").expect(0).job()
					launchers := w.launchers(job.ID)
					require.Len(t, launchers, 1)
					assert.Equal(t, yarn.Succeeded, w.ended(launchers[0].ID).FinalStatus)
					assert.Len(t, w.read("runs"), 1)
					assert.Equal(t, []string{"SUCCEEDED"}, attemptStatuses(actionOf(t, job, "a")))
				})
			})
		}
	}
}

func TestAnUnreachableYARNIsWaitedOutAndCausesNoSecondLauncher(t *testing.T) {
	forRunners(t, "yarn", func(t *testing.T, w *yarnWorld, _ string) {
		var replies atomic.Int32
		var down atomic.Bool
		down.Store(true)
		w.throughProxy(func(r *http.Request, forward func()) {
			// The first submission arrives, and its reply is lost.
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/apps") && replies.Add(1) == 1 {
				forward()
				panic(http.ErrAbortHandler)
			} else if !down.Load() {
				forward()
			}
		})
		w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", "echo $$ >>runs; "+until("go")), "end")))
		run := w.start("run", "app", "--json")
		says := func(count int) func() bool {
			return func() bool { return strings.Count(run.stderr.String(), "waiting: ") >= count }
		}
		w.eventually("the run says that it waits", says(1))
		assert.Contains(t, actionOf(t, w.status("last"), "a").Waiting, "YARN is unavailable")
		down.Store(false)
		w.awaitProcess("runs")
		down.Store(true)
		w.eventually("status shows the second outage", func() bool {
			return strings.Contains(actionOf(t, w.status("last"), "a").Waiting, "YARN is unavailable")
		})
		w.write("go", "")
		assert.Len(t, w.launchers(run.wait().expect(0).job().ID), 1)
	})
}

// The tests from here on stop daemons, so they are not parallel.

func TestALauncherOutlivesTheResourceManager(t *testing.T) {
	w := newYARNWorld(t, "yarn")
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", "echo $$ >>runs; "+until("go")), "b"), actionXML("b", w.shellXML("", "true"), "end")))
	run := w.start("run", "app", "--json")
	w.awaitProcess("runs")
	testcluster.Control(t, "crash", "resourcemanager")
	testcluster.Control(t, "up", "yarn")
	w.write("go", "")
	job := run.wait().expect(0).job()
	assert.Equal(t, []string{"SUCCEEDED"}, attemptStatuses(actionOf(t, job, "a")))
	assert.Equal(t, yarn.Succeeded, w.ended(string(actionOf(t, job, "a").ExternalID)).FinalStatus)
}

func TestAJobFollowsAFailover(t *testing.T) {
	w := newYARNWorld(t, "yarn")
	w.env = append(w.env, "HADOOP_CONF_DIR="+testcluster.HAConfDir(t))
	defer testcluster.Control(t, "stop", "ha-node", "rm1", "rm2")
	testcluster.Control(t, "activate", "rm1")
	// The second action asks for another size, so its launcher is submitted to the other ResourceManager.
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", "echo $$ >>runs; "+until("go")), "b"),
		actionXML("b", withLauncher(w.shellXML("", "true"), "<memory.mb>1088</memory.mb>"), "end")))
	run := w.start("run", "app", "--json")
	w.awaitProcess("runs")
	testcluster.Control(t, "activate", "rm2")
	w.write("go", "")
	job := run.wait().expect(0).job()
	assert.Equal(t, []string{"SUCCEEDED"}, attemptStatuses(actionOf(t, job, "a")))
	assert.NotEqual(t, actionOf(t, job, "a").ExternalID, actionOf(t, job, "b").ExternalID)
}

// The launcher and its NodeManager are both frozen, as a node is that has lost the network.
func TestAStaleLauncherCanNeitherDeleteNorPublish(t *testing.T) {
	w := newYARNWorld(t, "yarn")
	w.env = append(w.env, "HOWDAH_LEASE=6s")
	out := w.root.Join("out").String()
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", "echo $PPID >launcher; "+until("go")), "b"),
		actionXML("b", w.shellXML(fmt.Sprintf(`<delete path="%s"/>`, out), "true"), "end")))
	run := w.start("run", "app", "-D", "oozie.action.keep.action.dir=true", "--json")
	stale := w.awaitProcess("launcher")
	w.seed(dfstest.Tree{"out/kept": "x"})
	nodeManager := w.daemon("nodemanager")
	stale.Signal(syscall.SIGSTOP)
	nodeManager.Signal(syscall.SIGSTOP)
	defer nodeManager.Signal(syscall.SIGCONT)
	w.write("go", "") // Its program succeeds meanwhile.

	job := run.signal(os.Interrupt).expect(1).job()
	stale.Signal(syscall.SIGCONT)
	w.eventually("the stale launcher has stopped itself", func() bool { return !stale.Alive() })
	assert.Equal(t, []string{"KILLED"}, attemptStatuses(actionOf(t, job, "a")))
	assert.Equal(t, dfstest.Tree{"kept": "x"}, w.dump("out"))
	folder := w.hdfs.Home() + "/.howdah/" + job.ID
	assert.Contains(t, dfstest.Dump(t, w.hdfs, folder)["0-a/attempt-0.1.0/result.json"], `"outcome":"LOST"`)
	require.NoError(t, w.hdfs.RemoveAll(t.Context(), folder))
}

// daemon returns a process of the test cluster.
func (w *yarnWorld) daemon(name string) proc.ID {
	pid, err := os.ReadFile(filepath.Join(testcluster.ConfDir(w.t), "..", "pids", name))
	require.NoError(w.t, err)
	w.write(name, string(pid))
	return w.awaitProcess(name)
}
