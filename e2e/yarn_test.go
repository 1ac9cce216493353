//go:build cluster

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/server"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// yarnWorld runs its jobs on the real YARN, whose one node is this machine: a script
// there can use the world's folder, and a test can signal its processes.
type yarnWorld struct {
	*clusterWorld
	site hadoop.Conf
	yarn *yarn.Client
}

func newYARNWorld(t *testing.T, runner string) *yarnWorld {
	t.Helper()
	w := &yarnWorld{clusterWorld: newClusterWorld(t).withSiteFiles()}
	w.env = append(w.env, "HOWDAH_RUNNER="+runner, "HOWDAH_LAUNCHER="+realLauncher(t))
	var err error
	w.site, err = hadoop.LoadConf(testcluster.ConfDir(t))
	require.NoError(t, err)
	w.yarn, err = yarn.NewClient(w.site.Lookup, testcluster.User(t))
	require.NoError(t, err)
	return w
}

// realLauncher builds the launcher that users get, as a container's limits are for that.
func realLauncher(t *testing.T) string {
	t.Helper()
	binary, err := buildLauncher()
	require.NoError(t, err)
	return binary
}

var buildLauncher = sync.OnceValues(func() (string, error) {
	howdah, err := exec.LookPath("howdah") // Its folder goes when the tests end.
	if err != nil {
		return "", err
	}
	binary := filepath.Join(filepath.Dir(howdah), "real-launcher")
	if out, err := exec.Command("go", "build", "-o", binary, "../cmd/howdah-launcher").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return binary, nil
})

// few lets only some tests use YARN at once: each may start several JVMs.
var few = make(chan struct{}, 2)

func forRunners(t *testing.T, runners string, test func(*testing.T, *yarnWorld, string)) {
	t.Parallel()
	for runner := range strings.FieldsSeq(runners) {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			few <- struct{}{}
			defer func() { <-few }()
			test(t, newYARNWorld(t, runner), runner)
		})
	}
}

// ended waits for an application's end.
func (w *yarnWorld) ended(id string) (app yarn.Application) {
	w.t.Helper()
	w.eventually(id+" has ended", func() bool {
		var err error
		app, err = w.yarn.Application(w.t.Context(), id)
		return err == nil && app.Ended()
	})
	return app
}

// launchers returns the applications that YARN has for a job.
func (w *yarnWorld) launchers(job string) []yarn.Application {
	w.t.Helper()
	apps, err := w.yarn.Applications(w.t.Context(), yarn.Query{Tags: []string{"howdah-launcher"}})
	require.NoError(w.t, err)
	return slices.DeleteFunc(apps, func(app yarn.Application) bool { return !strings.HasSuffix(app.Name, job) })
}

func withLauncher(body, launcher string) string {
	return strings.Replace(body, "</prepare>", "</prepare><launcher>"+launcher+"</launcher>", 1)
}

func TestSampleOnYARN(t *testing.T) {
	forRunners(t, "yarn", func(_ *testing.T, w *yarnWorld, _ string) {
		// Its scripts start the hdfs command, a JVM, in the launcher's container.
		checkSample(w.world, func(name string) string { return w.dump("")[name] }, "-D", "nameNode="+w.nameNode, "-D", "base="+w.root.String(),
			"-D", "oozie.launcher.memory.mb=8192", "-D", "oozie.launcher.env=HOME="+os.Getenv("HOME")+":PATH="+os.Getenv("PATH"))
	})
}

func TestHadoopsOwnRetryRunsPrepareAgain(t *testing.T) {
	forRunners(t, "yarn mapreduce", func(t *testing.T, w *yarnWorld, runner string) {
		out := w.root.Join("out").String()
		w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML(fmt.Sprintf(`<delete path="%s"/><mkdir path="%[1]s"/>`, out),
			`echo attempt $HOWDAH_ATTEMPT; echo reporter:counter:mine,rows,7 >&2; echo reporter:status:half-way >&2; env | grep -c ^mapreduce_ >streaming
			echo $PPID >launcher$HOWDAH_ATTEMPT; sleep 600 & echo $! >child$HOWDAH_ATTEMPT; `+until("go")), "end")))
		run := w.start("run", "app", "--json")
		launcher, child := w.awaitProcess("launcher1"), w.awaitProcess("child1")
		w.eventually("the log, the counter and the status show", func() bool {
			a := actionOf(t, w.status("last"), "a")
			return a.Counters["mine"]["rows"] == 7 && a.Attempts[0].StatusText == "half-way" && strings.Contains(w.howdah("logs", "last").stdout.String(), "attempt 1\n")
		})
		w.seed(dfstest.Tree{"out/part-0": "partial"})
		launcher.Signal(syscall.SIGKILL)

		w.awaitProcess("child2")
		assert.False(t, child.Alive())
		assert.Empty(t, w.dump("out"))
		w.write("go", "")
		job := run.wait().expect(0).job()
		a := actionOf(t, job, "a")
		require.Equal(t, []string{"LOST", "SUCCEEDED"}, attemptStatuses(a))
		assert.Equal(t, a.Attempts[0].Application, a.Attempts[1].Application, "the retry was Hadoop's")
		assert.NotEqual(t, a.Attempts[0].Container, a.Attempts[1].Container)
		assert.Equal(t, "0\n", w.read("streaming"))
		assert.Equal(t, yarn.Succeeded, w.ended(string(a.ExternalID)).FinalStatus)
		assert.Equal(t, "attempt 1\nattempt 2\n", w.howdah("logs", job.ID, "--stream", "stdout").stdout.String())
		assert.Contains(t, w.howdah("status", job.ID).stdout.String(), a.Attempts[1].Application+" on localhost:")
		left, err := dfs.Exists(t.Context(), w.hdfs, w.hdfs.Home()+"/.howdah/"+job.ID)
		require.NoError(t, err)
		assert.False(t, left)

		if runner == "mapreduce" {
			reader, err := mapreduce.NewReader(w.site, testcluster.User(t))
			require.NoError(t, err)
			w.eventually("Hadoop has the counter and the status", func() bool {
				counters, _ := reader.Counters(t.Context(), string(a.ExternalID))
				attempts, _ := reader.Attempts(t.Context(), string(a.ExternalID))
				return counters["mine"]["rows"] == 7 && len(attempts) == 2 && strings.HasPrefix(attempts[1].Status, "half-way")
			})
		}
	})
}

func TestAFailureIsRetriedOnlyAsTheWorkflowAsks(t *testing.T) {
	forRunners(t, "yarn mapreduce", func(t *testing.T, w *yarnWorld, runner string) {
		w.write("app/workflow.xml", strings.Replace(workflowXML("a", actionXML("a", withLauncher(w.shellXML("", `echo "$WHO" >>runs; exit 3`),
			"<memory.mb>1536</memory.mb><queue>stock</queue><env>WHO=`me`</env>"), "end")), `name="test"`, `name="$(touch pwned) &quot;'"`, 1))
		job := w.howdah("run", "app", "--json").expect(1).job()
		a := actionOf(t, job, "a")
		assert.Equal(t, 3, *a.Attempts[0].ExitCode)
		app := w.ended(string(a.ExternalID))
		assert.Equal(t, "`me`\n", w.read("runs"))
		assert.Equal(t, "root.stock", app.Queue)
		assert.Contains(t, app.Name, job.AppName)
		assert.Contains(t, strings.Join(app.Tags, " "), map[string]string{"yarn": "-mb-1536-0", "mapreduce": "-mb-1024-2048"}[runner])
		if runner == "yarn" {
			assert.Equal(t, yarn.Failed, app.FinalStatus)
		}
	})
}

func TestOneLauncherServesAChainWithFilesFromTheNodesCache(t *testing.T) {
	forRunners(t, "yarn", func(t *testing.T, w *yarnWorld, _ string) {
		body := strings.Replace(w.shellXML("", `readlink -f "$OLDPWD/data" >>files; cat "$OLDPWD/data" >>runs`), "</shell>", "<file>data</file></shell>", 1)
		w.write("app/data", "x")
		w.write("app/workflow.xml", workflowXML("a", actionXML("a", body, "sub"),
			actionXML("sub", "<sub-workflow><app-path>${wf:appPath()}/child.xml</app-path></sub-workflow>", "c"), actionXML("c", body, "end")))
		w.write("app/child.xml", workflowXML("b", actionXML("b", body, "end")))
		job := w.howdah("run", "app", "--json").expect(0).job()
		assert.Equal(t, "xxx", w.read("runs"))
		assert.Len(t, w.launchers(job.ID), 1)
		files := slices.Compact(strings.Fields(w.read("files")))
		require.Len(t, files, 1)
		assert.Contains(t, files[0], "/filecache/")
	})
}

func TestLossesAreCountedForEachAction(t *testing.T) {
	forRunners(t, "yarn", func(t *testing.T, w *yarnWorld, _ string) {
		body := w.shellXML("", `[ $HOWDAH_ATTEMPT = 2 ] || { kill -9 $PPID; sleep 600; }`)
		w.write("app/workflow.xml", workflowXML("a", actionXML("a", body, "b"), actionXML("b", body, "c"), actionXML("c", body, "d"), actionXML("d", body, "end")))
		job := w.howdah("run", "app", "--json").expect(0).job()
		for _, name := range []string{"a", "b", "c", "d"} {
			assert.Equal(t, []string{"LOST", "SUCCEEDED"}, attemptStatuses(actionOf(t, job, name)))
		}
	})
}

func TestAnUnknownQueueIsNamed(t *testing.T) {
	forRunners(t, "yarn", func(t *testing.T, w *yarnWorld, _ string) {
		w.write("app/workflow.xml", workflowXML("a", actionXML("a", withLauncher(w.shellXML("", "true"), "<queue>nowhere</queue>"), "end")))
		assert.Contains(t, w.howdah("run", "app").expect(1).stdout.String(), "unknown queue: nowhere")
	})
}

func TestAnArchiveThatTheNodeCannotUnpackIsNamed(t *testing.T) {
	forRunners(t, "yarn", func(t *testing.T, w *yarnWorld, _ string) {
		w.write("app/broken.zip", "no archive")
		w.write("app/workflow.xml", workflowXML("a", actionXML("a",
			strings.Replace(w.shellXML("", "true"), "</shell>", "<archive>broken.zip</archive></shell>", 1), "end")))
		a := actionOf(t, w.howdah("run", "app", "--json").expect(1).job(), "a")
		require.Equal(t, []string{"LOST", "FAILED"}, attemptStatuses(a))
		assert.Contains(t, a.Attempts[1].Message, "broken.zip: unpack it")
	})
}

func TestLongBranchesGetLaunchersOfTheirOwn(t *testing.T) {
	forRunners(t, "yarn", func(_ *testing.T, w *yarnWorld, _ string) {
		w.write("app/workflow.xml", workflowXML("f", forkXML(4, func(int) string {
			return w.shellXML("", `echo >>here; until [ $(wc -l <here) = 4 ]; do sleep 0.1; done`)
		})...))
		w.howdah("run", "app").expect(0)
	})
}

func TestAKillOnYARN(t *testing.T) {
	forRunners(t, "yarn mapreduce", func(t *testing.T, w *yarnWorld, _ string) {
		w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", `echo >>runs; trap '' TERM; setsid sleep 600 & echo $! >daemon; wait`), "end")))
		run := w.start("run", "app", "--json")
		daemon := w.awaitProcess("daemon")
		a := actionOf(t, run.signal(os.Interrupt).expect(1).job(), "a")
		assert.False(t, daemon.Alive())
		assert.Equal(t, store.ActionKilled, a.Status)
		assert.NotEqual(t, yarn.Failed, w.ended(string(a.ExternalID)).FinalStatus)
		assert.Len(t, w.read("runs"), 1)
		staging, err := mapreduce.StagingDir(w.site, testcluster.User(t), string(a.ExternalID))
		require.NoError(t, err)
		p, err := dfs.ParsePath(staging)
		require.NoError(t, err)
		left, err := dfs.Exists(t.Context(), w.hdfs, p.Name)
		require.NoError(t, err)
		assert.False(t, left)
	})
}

func TestUsersMaySubmitToYARNButNotNameTheServersDisk(t *testing.T) {
	forRunners(t, "yarn", func(t *testing.T, w *yarnWorld, _ string) {
		name := strings.ToLower(w.root.Name[len(w.root.Name)-10:])
		require.NoError(t, w.hdfs.MkdirAll(t.Context(), "/user/"+name, 0o755))
		defer func() { require.NoError(t, w.hdfs.RemoveAll(t.Context(), "/user/"+name)) }()
		require.NoError(t, w.hdfs.Chown(t.Context(), "/user/"+name, name, ""))
		w.startAPI()
		user := w.withVariables("HOWDAH_TOKEN=" + strings.TrimSpace(w.printed("token", "add", name)))

		w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML(`<mkdir path="made"/>`, "true"), "end")))
		job := user.howdah("submit", "app", "--wait", "--json").expect(0).job()
		made, err := w.hdfs.Stat(t.Context(), "/user/"+name+"/made")
		require.NoError(t, err)
		assert.Equal(t, name, made.Owner)
		assert.Equal(t, name, w.ended(string(actionOf(t, job, "a").ExternalID)).User)

		w.write("local/workflow.xml", workflowXML("a", actionXML("a", `<fs><delete path="file://`+w.path("app")+`"/></fs>`, "end")))
		assert.Contains(t, user.refusal("submit", "local"), "only an admin's job may name the local disk")
		assert.Contains(t, user.refusal("submit", "-D", "oozie.wf.application.path=file://"+w.path("app")), "only an admin's job may name the local disk")
		assert.DirExists(t, w.path("app"))

		user = user.withVariables("HOWDAH_URL=" + w.serverURL())
		user.howdah("rerun", job.ID, "--wait").expect(0)
		given := w.howdah("submit", "app", "--as", name, "--wait", "--json").expect(0).job()
		user.howdah("rerun", given.ID, "--wait").expect(0)
		assert.Contains(t, w.refusal("submit", "local", "--as", name), "only an admin's job may name the local disk")
		assert.Contains(t, w.refusal("submit", "app", "--as", ""), "--as names no user")
		admins := w.howdah("submit", "app", "-D", "oozie.job.acl="+name, "--wait", "--json").expect(0).job()
		assert.Contains(t, user.refusal("rerun", admins.ID), "only an admin may rerun")
	})
}

func (w *world) serverURL() string {
	record, err := server.Find(home.Home(w.home()))
	require.NoError(w.t, err)
	return record.URL
}
