//go:build cluster

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/tasklogs/tasklogstest"
)

func TestLogsOfAFailedChildJob(t *testing.T) {
	forRunners(t, "yarn", func(t *testing.T, w *yarnWorld, _ string) {
		job := tasklogstest.StreamingCommand(t, 1, 0, "echo started >&2; "+until(w.path("go"))+"; echo no column price for hunter2 >&2; exit 3", "-D", "mapreduce.map.maxattempts=1")
		w.write("app/workflow.xml", workflowXML("a", actionXML("a", withLauncher(w.shellXML("", job), "<memory.mb>2048</memory.mb>"), "end")))
		run := w.start("run", "app", "--json", "-D", "db.password=hunter2")
		w.eventually("the job is there", func() bool { return strings.Contains(run.stderr.String(), "-W") })
		followed := w.start("logs", "last", "-f", "--type", "map", "--stream", "stderr")
		w.eventually("the running task is followed", func() bool { return followed.stdout.String() == "started\n" })
		w.write("go", "")

		attempt := actionOf(t, run.wait().expect(1).job(), "a").Attempts[0]
		const said = "started\nno column price for *******\n"
		assert.Equal(t, said, followed.wait().expect(0).stdout.String())
		status := w.printed("status", "last")
		t.Log(status)
		assert.Regexp(t, `_m_000000_0, stderr:\n +started\n +no column price for \*{7}\n`, status)
		assert.Regexp(t, `_m_000000_0, syslog:\n.*subprocess failed with code 3`, status)
		require.Len(t, attempt.Children, 1)
		assert.Equal(t, said, w.howdah("logs", mapreduce.JobID(attempt.Children[0]), "--status", "failed", "--type", "map", "--stream", "stderr").expect(0).stdout.String())
	})
}
