package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
)

// forkXML returns a fork "f" of n actions, whose join leads to "end".
func forkXML(n int, body func(i int) string) []string {
	var paths string
	var nodes []string
	for i := range n {
		paths += fmt.Sprintf(`<path start="a%d"/>`, i)
		nodes = append(nodes, actionXML(fmt.Sprint("a", i), body(i), "j"))
	}
	return append(nodes, `<fork name="f">`+paths+`</fork><join name="j" to="end"/>`)
}

func TestTheCapOnLaunchersHoldsAndCannotDeadlock(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("app/workflow.xml", workflowXML("f", forkXML(4, func(int) string { return "<sub-workflow><app-path>inner</app-path></sub-workflow>" })...))
	w.write("app/inner/workflow.xml", workflowXML("f", forkXML(3, func(int) string {
		return w.shellXML("", "mkdir alone && echo >>runs && sleep 0.01 && rmdir alone")
	})...))
	w.howdah("run", "app", "--max-launchers", "1").expect(0)
	assert.Len(t, w.read("runs"), 12)
}

func TestLongBranchesRunSideBySide(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("app/workflow.xml", workflowXML("f", forkXML(12, func(int) string {
		return w.shellXML("", `echo >>here; until [ $(wc -l <here) = 12 ]; do sleep 0.05; done`)
	})...))
	w.howdah("run", "app").expect(0)
}

func TestALauncherStaysForTheNextActionAndLeavesNothingOfTheLast(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "HOWDAH_TOKEN=not-for-actions")
	w.write("app/workflow.xml", workflowXML("one",
		actionXML("one", strings.Replace(w.shellXML("", `echo $PPID >>launchers; touch "$OLDPWD/litter"; setsid env -i sleep 600 & echo $! >pid`),
			"</shell>", "<env-var>FIRST=1</env-var></shell>", 1), "two"),
		actionXML("two", w.shellXML("", `echo $PPID >>launchers; [ ! -e "$OLDPWD/litter" ] && [ -z "$FIRST$HOWDAH_TOKEN" ] && ! kill -0 $(cat pid)`), "end")))
	w.howdah("run", "app").expect(0)
	launchers := strings.Fields(w.read("launchers"))
	assert.Equal(t, launchers[0], launchers[1])
	w.assertTidy()
}

func TestRetries(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("app/workflow.xml", workflowXML("a",
		actionXML(`a" retry-max="9" retry-interval="0`, w.shellXML("", `echo reporter:counter:g,n,10 >&2; [ $HOWDAH_ATTEMPT = 7 ]`), "k"),
		`<kill name="k"><message>[${wf:lastErrorNode()}${wf:errorCode('a')}${wf:errorMessage('a')}] ${hadoop:counters('a')['g']['n']}</message></kill>`))
	job := w.howdah("run", "app", "--json").expect(1).job()
	assert.Equal(t, 6, actionOf(t, job, "a").UserRetryCount)
	assert.Equal(t, "[] 10", job.Ending.Message)
}

func TestARetryWaitsItsIntervalEvenAcrossACrash(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("app/workflow.xml", workflowXML("a", actionXML(`a" retry-max="1" retry-interval="30`, w.shellXML("", "echo >>runs; false"), "end")))
	run := w.start("run", "app")
	w.eventually("the retry is announced", func() bool { return strings.Contains(run.stderr.String(), "attempt 2 starts at") })
	run.signal(syscall.SIGKILL)
	resume := w.start("resume", "last")
	w.eventually("the job has an owner", func() bool { return !w.status("last").Interrupted })

	a := actionOf(t, w.status("last"), "a")
	assert.Equal(t, store.ActionRetry, a.Status)
	at, err := time.Parse(time.RFC3339, strings.TrimPrefix(a.Waiting, "the retry at "))
	require.NoError(t, err)
	assert.WithinDuration(t, a.Attempts[0].Ended.Add(30*time.Minute), at, time.Minute)
	resume.signal(syscall.SIGINT).expect(1)
	assert.Len(t, w.read("runs"), 1)
}

func TestCountersStatusAndLogsAreLive(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("app/workflow.xml", workflowXML("a", actionXML("a",
		w.shellXML("", `echo early; echo reporter:counter:g,n,3 >&2; echo reporter:status:half-way >&2; echo $$ >pid; `+until("go")+"; echo late"), "end")))
	run := w.start("run", "app")
	w.awaitProcess("pid")
	w.eventually("status shows the report", func() bool {
		a := actionOf(t, w.status("last"), "a")
		return a.Counters["g"]["n"] == 3 && a.Attempts[0].StatusText == "half-way"
	})
	logs := w.start("logs", "last", "a", "-f", "--stream", "stdout")
	w.eventually("the log is followed", func() bool { return logs.stdout.String() == "early\n" })
	w.write("go", "")
	run.wait().expect(0)
	assert.Equal(t, "early\nlate\n", logs.wait().expect(0).stdout.String())
}

func TestSuspendLetsAnActionFinishAndStartsNoOther(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.slowChain()
	run := w.start("run", "app")
	w.awaitProcess("daemon1")
	w.howdah("suspend", "last").expect(0)
	w.write("go", "")
	w.eventually("two has ended", func() bool { return actionOf(t, w.status("last"), "two").Status == store.ActionOK })
	assert.Equal(t, store.ActionPrep, actionOf(t, w.status("last"), "three").Status)
	w.howdah("resume", "last").expect(0)
	run.wait().expect(0)
	assert.Equal(t, "one\ntwo\nthree\n", w.read("runs"))
}

func TestRerun(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"":               "one inner1 inner2",
		"--failed":       "inner2",
		"--skip one":     "inner1 inner2",
		"--skip one,sub": "",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.write("app/workflow.xml", workflowXML("one",
				actionXML("one", strings.Replace(w.shellXML("", "echo one >>runs; echo k=v"), "</shell>", "<capture-output/></shell>", 1), "sub"),
				actionXML("sub", `<sub-workflow><app-path>inner</app-path><propagate-configuration/><configuration>
					<property><name>k</name><value>${wf:actionData('one')['k']}${wf:run()}</value></property></configuration></sub-workflow>`, "end")))
			w.write("app/inner/workflow.xml", workflowXML("inner1",
				actionXML("inner1", w.shellXML("", "echo inner1 >>runs"), "inner2"),
				actionXML("inner2", w.shellXML("", "echo inner2 >>runs; [ ${fixed}${k} = yesv1 ]"), "end")))
			id := w.howdah("run", "app", "-D", "fixed=no", "--json").expect(1).job().ID
			w.write("runs", "")

			job := w.howdah(append([]string{"rerun", id, "-D", "fixed=yes", "--json"}, strings.Fields(flags)...)...).job()
			assert.Equal(t, want, strings.Join(strings.Fields(w.read("runs")), " "))
			assert.Equal(t, want != "", job.Status == store.JobSucceeded, "a skipped error takes its error transition again")
			assert.Equal(t, 1, job.Run)
			assert.True(t, slices.ContainsFunc(w.history(id), func(e history.Event) bool { return e.Type == history.Rerun }))
		})
	}
}

func TestASubWorkflowThatRunsAgainKeepsWhatItMoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	sub := func(app string) string { return "<sub-workflow><app-path>../" + app + "</app-path></sub-workflow>" }
	w.write("in/data", "the only copy")
	w.write("app/workflow.xml", workflowXML("a", actionXML(`a" retry-max="2" retry-interval="0`, sub("middle"), "end")))
	w.write("middle/workflow.xml", workflowXML("a", actionXML("a", sub("inner"), "end")))
	land := fmt.Sprintf(`<fs><delete path="%[1]s"/><move source="%[2]s" target="%[1]s"/><mkdir path="%[2]s"/></fs>`, w.path("current"), w.path("in"))
	w.write("inner/workflow.xml", workflowXML("land", actionXML("land", land, "use"), actionXML("use", w.shellXML("", "false"), "end")))

	id := w.howdah("run", "app", "--json").expect(1).job().ID
	assert.Equal(t, "the only copy", w.read("current/data"))
	assert.Contains(t, w.howdah("rerun", id).expect(1).stderr.String(), "moved-data")
	assert.Equal(t, "the only copy", w.read("current/data"))
}

func TestTimestampsAreInTheSitesZone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("oozie-site.xml", "<configuration><property><name>oozie.processing.timezone</name><value>GMT+0530</value></property></configuration>")
	w.write("app/workflow.xml", workflowXML("k", `<kill name="k"><message>${timestamp()}</message></kill>`))
	message := w.howdah("run", "app", "--oozie-site", "oozie-site.xml", "--json").expect(1).job().Ending.Message
	at, err := time.Parse("2006-01-02T15:04-0700", message)
	require.NoError(t, err)
	assert.Contains(t, message, "+0530")
	assert.WithinDuration(t, time.Now(), at, time.Hour)
}

func TestAJobWithNowhereToGoFailsAndSaysWhy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	broken := `<action name="%s"><fs><chmod path="` + w.path("absent") + `" permissions="700"/></fs><ok to="j"/><error to="shared"/></action>`
	w.write("app/workflow.xml", workflowXML("f", `<fork name="f"><path start="a"/><path start="b"/></fork><join name="j" to="end"/>`,
		fmt.Sprintf(broken, "a"), fmt.Sprintf(broken, "b"), actionXML("shared", "<fs/>", "j")))
	job := w.howdah("run", "app", "--json").expect(1).job()
	assert.Equal(t, store.JobFailed, job.Status)
	assert.Contains(t, job.Ending.Message, "only 1 of the 2 paths of the fork f")
}

func TestSecretsReachNothingThatIsShown(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("app/job.properties", "dbPassword=hunter22\nurl=jdbc:x://h/d?password=swordfish\n")
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML(`<mkdir path="`+w.path("${dbPassword}")+`"/>`, "echo ${dbPassword} '${url}' | tee seen /dev/stderr; false"), "end")))
	run := w.howdah("run", "app").expect(1)
	require.Contains(t, w.read("seen"), "hunter22")
	for _, c := range []*command{
		run, w.howdah("status", "last"), w.howdah("status", "last", "--json"), w.howdah("history", "last"), w.howdah("logs", "last"),
		w.howdah("jobs", "--json"), w.howdah("plan", "app", "--origins"), w.howdah("plan", "app", "--json"),
	} {
		shown := c.stdout.String() + c.stderr.String()
		assert.Contains(t, shown, "****", c.cmd.Args)
		assert.NotRegexp(t, "hunter22|swordfish", shown, c.cmd.Args)
	}
}
