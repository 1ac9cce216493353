package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
)

// slowChain writes an application of three actions. The second cleans out/, leaves
// a file there, starts a child in its own group and another that leaves it, and
// waits for the file "go". It writes the ids of its launcher and of both children.
func (w *world) slowChain() {
	w.write("app/workflow.xml", workflowXML("one",
		actionXML("one", w.shellXML("", "echo one >>runs"), "two"),
		actionXML("two", w.shellXML(fmt.Sprintf(`<delete path="%s"/><mkdir path="%[1]s"/>`, w.path("out")),
			`echo two >>runs; touch out/$HOWDAH_ATTEMPT; echo reporter:counter:g,n,1 >&2; echo $PPID >launcher$HOWDAH_ATTEMPT
			env -i sleep 600 & echo $! >child$HOWDAH_ATTEMPT; setsid sleep 600 & echo $! >daemon$HOWDAH_ATTEMPT; `+until("go")), "three"),
		actionXML("three", w.shellXML("", "echo three >>runs"), "end")))
}

func (w *world) assertTidy() {
	w.t.Helper()
	for _, folder := range []string{"actions", "work"} {
		left, err := filepath.Glob(filepath.Join(w.home(), folder, "*"))
		require.NoError(w.t, err)
		assert.Empty(w.t, left)
	}
}

func TestResumeFindsTheRunningLauncher(t *testing.T) {
	t.Parallel()
	for _, finishes := range []string{"before the resume", "after the resume"} {
		t.Run(finishes, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.slowChain()
			run := w.start("run", "app")
			launcher, daemon := w.awaitProcess("launcher1"), w.awaitProcess("daemon1")
			run.signal(syscall.SIGKILL)
			assert.True(t, w.status("last").Interrupted)
			assert.True(t, launcher.Alive())

			if finishes == "before the resume" {
				w.write("go", "")
				w.eventually("the launcher has left", func() bool { return !launcher.Alive() })
			}
			resume := w.start("resume", "last", "--json")
			w.eventually("the job has an owner", func() bool { return !w.status("last").Interrupted })
			w.write("go", "")
			job := resume.wait().expect(0).job()

			assert.Equal(t, "one\ntwo\nthree\n", w.read("runs"))
			assert.Equal(t, []string{"SUCCEEDED"}, attemptStatuses(actionOf(t, job, "two")))
			assert.Equal(t, history.Counters{"g": {"n": 1}}, actionOf(t, job, "two").Counters)
			assert.Len(t, slices.DeleteFunc(w.history(job.ID), func(e history.Event) bool { return e.Kind != history.KindPrepare }), 2)
			assert.False(t, daemon.Alive())
			w.assertTidy()
		})
	}
}

func TestALostAttemptIsRunAgainAfterPrepare(t *testing.T) {
	t.Parallel()
	for _, engineToo := range []bool{false, true} {
		t.Run(fmt.Sprint("engine killed too: ", engineToo), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.slowChain()
			run := w.start("run", "app", "--json")
			launcher, child, daemon := w.awaitProcess("launcher1"), w.awaitProcess("child1"), w.awaitProcess("daemon1")
			if engineToo {
				run.signal(syscall.SIGKILL)
			}
			launcher.Signal(syscall.SIGKILL)
			w.eventually("the launcher has taken its program along", func() bool { return !child.Alive() })
			if engineToo {
				run = w.start("resume", "last", "--json")
			}
			w.awaitProcess("launcher2")
			assert.False(t, daemon.Alive())
			w.write("go", "")

			two := actionOf(t, run.wait().expect(0).job(), "two")
			assert.Equal(t, []string{"LOST", "SUCCEEDED"}, attemptStatuses(two))
			assert.Zero(t, two.UserRetryCount)
			assert.Empty(t, two.ErrorCode)
			assert.NoFileExists(t, w.path("out/1"))
			assert.FileExists(t, w.path("out/2"))
			w.assertTidy()
		})
	}
}

func TestLossesAreBounded(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", "kill -9 $PPID; sleep 600"), "end")))
	a := actionOf(t, w.howdah("run", "app", "--json").expect(1).job(), "a")
	assert.Equal(t, []string{"LOST", "LOST", "LOST", "LOST"}, attemptStatuses(a))
	assert.EqualValues(t, "JA017", a.ErrorCode)
	assert.Contains(t, a.ErrorMessage, "signal: killed")
}

func TestAKillEndsTheJobAndItsProcesses(t *testing.T) {
	t.Parallel()
	for name, kill := range map[string]func(*world, *command){
		"Ctrl-C":      func(_ *world, run *command) { run.signal(os.Interrupt).expect(1) },
		"howdah kill": func(w *world, run *command) { w.howdah("kill", "last").expect(0); run.wait().expect(1) },
		"howdah kill, after kill -9": func(w *world, run *command) {
			run.signal(syscall.SIGKILL)
			w.howdah("kill", "last").expect(0)
		},
	} {
		for _, app := range []string{"app", "parent"} {
			t.Run(name+" of "+app, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				w.slowChain()
				w.write("parent/workflow.xml", workflowXML("sub", actionXML("sub", "<sub-workflow><app-path>../app</app-path></sub-workflow>", "end")))
				run := w.start("run", app)
				child, daemon := w.awaitProcess("child1"), w.awaitProcess("daemon1")
				kill(w, run)

				assert.False(t, child.Alive())
				assert.False(t, daemon.Alive())
				assert.Equal(t, "one\ntwo\n", w.read("runs"))
				job := w.status("last")
				assert.Equal(t, store.JobKilled, job.Status)
				assert.NotEmpty(t, job.Ending.By)
				assert.Equal(t, store.ActionKilled, job.Actions[len(job.Actions)-1].Status)
				assert.NotContains(t, w.howdah("jobs").stdout.String(), "RUNNING")
				w.assertTidy()
			})
		}
	}
}

func TestResumeFindsASubWorkflow(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.slowChain()
	w.write("parent/workflow.xml", workflowXML("sub", actionXML("sub", "<sub-workflow><app-path>../app</app-path></sub-workflow>", "end")))
	run := w.start("run", "parent")
	w.awaitProcess("daemon1")
	run.signal(syscall.SIGKILL)
	w.write("go", "")
	w.howdah("resume", "last").expect(0)
	assert.Equal(t, "one\ntwo\nthree\n", w.read("runs"))
	assert.Equal(t, 2, strings.Count(w.howdah("jobs").stdout.String(), "SUCCEEDED"))
}

func TestAJobOfASandboxIsResumedThere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("precious/file", "x")
	w.write("box"+w.path("precious/file"), "x")
	w.write("app/workflow.xml", workflowXML("wait",
		actionXML("wait", w.shellXML("", "echo $$ >pid; "+until("go")), "delete"),
		actionXML("delete", fmt.Sprintf(`<fs><delete path="file://%s"/></fs>`, w.path("precious")), "end")))
	run := w.start("run", "app", "--sandbox", "box")
	w.awaitProcess("pid")
	run.signal(syscall.SIGKILL)
	w.write("go", "")
	w.howdah("resume", "last").expect(0)
	assert.FileExists(t, w.path("precious/file"))
	assert.NoDirExists(t, w.path("box", w.path("precious")))
}

func TestARunningJobCannotBeTakenOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.slowChain()
	run := w.start("run", "app")
	w.awaitProcess("daemon1")
	assert.Contains(t, w.howdah("resume", "last").expect(2).stderr.String(), "RUNNING")
	assert.Contains(t, w.howdah("rerun", "last").expect(2).stderr.String(), "E0805")
	w.write("go", "")
	run.wait().expect(0)
	assert.Equal(t, "one\ntwo\nthree\n", w.read("runs"))
}
