//go:build cluster

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// outline gives a line for each event, with the cluster's own numbers left out.
func outline(events []history.Event) (lines []string) {
	for _, e := range events {
		name := regexp.MustCompile(`[mr]_\d+(_\d+)?$`).FindString(e.Task + " " + e.TaskAttempt)
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(e.Type, " ", e.TaskType, " ", name, " ", e.Status)), " "))
	}
	return lines
}

func TestHistoryReachesTheTaskAttemptsOfAChildJob(t *testing.T) {
	forRunners(t, "local", func(t *testing.T, w *yarnWorld, _ string) {
		// The containers are large enough for YARN's check of virtual memory, which would add attempts.
		script := strings.Replace(w.streamingJob(), "reduces=0", "reduces=1 -D mapreduce.map.memory.mb=1024 -D mapreduce.reduce.memory.mb=2048 "+
			"-D 'mapreduce.reduce.java.opts=-Xmx200m -XX:TieredStopAtLevel=1' -D db.password=hunter2 -D plain=${token} -D mapreduce.job.name=as-hunter2", 1)
		w.write("mapper.sh", fmt.Sprintf(`cd %s; [ -e tried ] || { touch tried; exit 3; }; echo $$ >mapper; %s; echo reporter:counter:Test,rows,42 >&2; cat`, w.dir, until("go")))
		w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", script), "end")))
		w.env = append(w.env, "HOWDAH_HISTORY_DIR="+w.root.Join("done").String())
		run := w.start("run", "app", "--json", "-D", "token=sesame")
		w.awaitProcess("mapper")
		var child string
		w.eventually("the child shows", func() bool {
			child = mapreduce.JobID(string(actionOf(t, w.status("last"), "a").ExternalChildIDs))
			return child != ""
		})
		follow := w.start("history", child, "--follow")
		w.eventually("the running job's failed attempt shows", func() bool { return strings.Contains(follow.stdout.String(), `"status":"FAILED"`) })
		w.write("go", "")
		id := run.wait().expect(0).job().ID

		want := []string{
			"SUBMITTED", "CONFIGURED", "STARTED",
			"STARTED MAP", "ATTEMPT_STARTED MAP m_000000_0", "ATTEMPT_FINISHED MAP m_000000_0 FAILED",
			"ATTEMPT_STARTED MAP m_000000_1", "ATTEMPT_FINISHED MAP m_000000_1 SUCCEEDED", "FINISHED MAP m_000000_1 SUCCEEDED",
			"STARTED REDUCE", "ATTEMPT_STARTED REDUCE r_000000_0", "ATTEMPT_FINISHED REDUCE r_000000_0 SUCCEEDED", "FINISHED REDUCE r_000000_0 SUCCEEDED",
			"FINISHED SUCCEEDED",
		}
		told := w.historyText(id, "--kind", "child,task", "--action", "a")
		for _, text := range []string{told, w.historyText(child)} {
			events := parseEvents(t, text)
			require.Equal(t, want, outline(events))
			assert.NotContains(t, text, "hunter2")
			assert.Equal(t, []string{child, "as-****", "****", "****"}, []string{events[0].HadoopJob, events[0].Name, events[1].Config["db.password"], events[1].Config["plain"]})
			assert.NotContains(t, events[1].Config, "io.file.buffer.size", "it is one of Hadoop's defaults")
			assert.Contains(t, events[5].Message, "subprocess failed with code 3")
			assert.Positive(t, events[7].Millis)
			for _, i := range []int{7, 8, 13} {
				assert.EqualValues(t, 42, events[i].Counters["Test"]["rows"])
			}
		}
		assert.ElementsMatch(t, want, outline(parseEvents(t, follow.wait().expect(0).stdout.String())))
		events := w.history(id)
		assert.Equal(t, history.KindJob, events[len(events)-1].Kind, "the job's end comes last")

		file := w.root.Join("done", events[0].Time.Format("2006/01/02"), id+".jsonl").String()
		assert.Equal(t, w.historyText(id), w.historyText(file))
		assert.Contains(t, w.historyText(file, "--summary"), "1 map and 1 reduce in 3 attempts, 1 failed")
		assert.Contains(t, w.howdah("history", "job_1_1").expect(2).stderr.String(), "neither the ResourceManager nor the history server")

		checkATakeoverTellsTheRest(w, id, want)
	})
}

// checkATakeoverTellsTheRest puts a job back as a process leaves it that dies after five of its child's events.
func checkATakeoverTellsTheRest(w *yarnWorld, id string, want []string) {
	t, before := w.t, len(w.history(id))
	s, err := store.Open(t.Context(), w.path("state", "howdah.db"))
	require.NoError(t, err)
	defer s.Close()
	snapshot, err := s.Snapshot(t.Context(), id)
	require.NoError(t, err)
	attempt := snapshot.Attempts[0]
	require.Empty(t, attempt.Untold)
	snapshot.Job.Status, attempt.Untold, attempt.Told = store.JobRunning, attempt.Placement.Children, 5
	require.NoError(t, s.Commit(store.Change{Job: snapshot.Job, Relisted: true, Attempts: snapshot.Attempts}))
	w.howdah("resume", id).expect(0)
	assert.Equal(t, slices.Concat([]string{"RECOVERED"}, want[5:], []string{"FINISHED SUCCEEDED"}), outline(w.history(id)[before:]))

	// Through a server, a job on YARN is its own user's to read.
	token, _, err := auth.Issue(s, auth.Identity{User: "eve"})
	require.NoError(t, err)
	server := w.startAPI()
	w.env = append(w.env, "HOWDAH_URL="+server.url)
	assert.Equal(t, want, outline(parseEvents(t, w.historyText(attempt.Untold[0]))))
	w.env = append(w.env, "HOWDAH_TOKEN="+token)
	assert.Contains(t, w.howdah("history", attempt.Untold[0]).expect(2).stderr.String(), "eve is not authorized")
	server.signal(syscall.SIGTERM).expect(0)
}

func TestHistorySaysWhatAKilledChildLacks(t *testing.T) {
	forRunners(t, "local", func(t *testing.T, w *yarnWorld, _ string) {
		w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", w.streamingJob()), "end")))
		run := w.start("run", "app", "--json")
		w.eventually("the child shows", func() bool {
			status := w.howdah("status", "last", "--json")
			return strings.Contains(status.stdout.String(), "application_")
		})
		w.howdah("kill", "last").expect(0)
		events := parseEvents(t, w.historyText(run.wait().job().ID, "--kind", "child,task"))
		require.Equal(t, []string{"SUBMITTED", "INCOMPLETE", "FINISHED KILLED"}, outline(events))
		assert.Contains(t, events[1].Message, "killed through YARN")
	})
}

// The job has more tasks than are read at once, and more events than one commit takes.
// They all run in its master, which is quick.
func TestHistoryHasEveryTaskOfAWideJob(t *testing.T) {
	forRunners(t, "local", func(t *testing.T, w *yarnWorld, _ string) {
		const maps = 130
		script := strings.NewReplacer(
			"reduces=0", "reduces=0 -D mapreduce.job.ubertask.enable=true -D mapreduce.job.ubertask.maxmaps=200 -D mapreduce.map.memory.mb=256",
			"/in ", "/lines -inputformat org.apache.hadoop.mapred.lib.NLineInputFormat -outputformat org.apache.hadoop.mapred.lib.NullOutputFormat ",
			"'sh "+w.path("mapper.sh")+"'", "org.apache.hadoop.mapred.lib.IdentityMapper").Replace(w.streamingJob())
		w.seed(dfstest.Tree{"lines": strings.Repeat("x\n", maps)})
		w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", script), "end")))
		id := w.howdah("run", "app", "--json").expect(0).job().ID
		events := parseEvents(t, w.historyText(id, "--kind", "task"))
		require.Len(t, events, 4*maps)
		for i, event := range events {
			require.True(t, strings.HasSuffix(event.Task, fmt.Sprintf("_m_%06d", i/4)), event.Task)
		}
	})
}

func TestHistoryOfAnApplicationThatIsNoMapReduceJob(t *testing.T) {
	forRunners(t, "local", func(t *testing.T, w *yarnWorld, _ string) {
		id := testcluster.NewApplication(t, w.yarn)
		require.NoError(t, w.yarn.Submit(t.Context(), yarn.Submission{ID: id, Name: "other", MaxAttempts: 1, Resources: yarn.Resources{MemoryMB: 64}, Command: "exit 7"}))
		events := parseEvents(t, w.historyText(id, "--follow"))
		require.Equal(t, []string{"SUBMITTED", "FINISHED FAILED"}, outline(events))
		assert.Equal(t, []string{id, "other"}, []string{events[0].Job, events[0].Name})
		assert.Contains(t, events[1].Message, "exitCode: 7")
	})
}
