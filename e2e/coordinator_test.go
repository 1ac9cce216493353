package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
)

// dailyXML runs ${root}/wf on each day of March 2024 before ${end}, from ${root}/in/DAY to ${root}/out/DAY.
const dailyXML = `<coordinator-app xmlns="uri:oozie:coordinator:0.4" name="daily" frequency="${coord:days(1)}"
	start="2024-03-01T00:00Z" end="2024-03-${end}T00:00Z" timezone="UTC">
	<controls><timeout>-1</timeout><concurrency>2</concurrency></controls>
	<datasets>
		<dataset name="in" frequency="${coord:days(1)}" initial-instance="2024-01-01T00:00Z" timezone="UTC"><uri-template>${root}/in/${DAY}</uri-template></dataset>
		<dataset name="out" frequency="${coord:days(1)}" initial-instance="2024-01-01T00:00Z" timezone="UTC"><uri-template>${root}/out/${DAY}</uri-template></dataset>
	</datasets>
	<input-events><data-in name="in" dataset="in"><instance>${coord:current(0)}</instance></data-in></input-events>
	<output-events><data-out name="out" dataset="out"><instance>${coord:current(0)}</instance></data-out></output-events>
	<action><workflow><app-path>${root}/wf</app-path><configuration>
		<property><name>day</name><value>${coord:formatTime(coord:nominalTime(), 'dd')}</value></property>
	</configuration></workflow></action></coordinator-app>`

const bundleXML = `<bundle-app xmlns="uri:oozie:bundle:0.2" name="all"><coordinator name="member"><app-path>${root}/daily</app-path></coordinator></bundle-app>`

// withDaily writes the daily coordinator, whose runs each add their day to the file "ran".
func (w *world) withDaily(end string, inputs ...string) *world {
	properties := fmt.Sprintf("root=file://%s\nend=%s\ndb.password=hunter2hunter2", w.dir, end)
	w.write("daily/coordinator.xml", dailyXML)
	w.write("daily/job.properties", properties)
	w.write("all/bundle.xml", bundleXML)
	w.write("all/job.properties", properties)
	w.write("wf/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", "echo ${day} >> ran"), "end")))
	for _, day := range inputs {
		w.write("in/"+day+"/_SUCCESS", "")
	}
	return w
}

func (w *world) coordinator(id string) (c view.Coordinator) {
	w.t.Helper()
	require.NoError(w.t, json.Unmarshal([]byte(w.printed("status", id, "--json")), &c))
	return c
}

func (w *world) awaitSuccesses(id string, n int) {
	w.t.Helper()
	w.eventually(fmt.Sprint(n, " runs have succeeded"), func() bool { return w.coordinator(id).Runs[store.RunSucceeded] == n })
}

func TestOperatingACoordinator(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDaily("04", "01", "28")
	s := w.startAPI()
	id := w.printed("submit", "daily")
	w.awaitSuccesses(id, 1)
	assert.Contains(t, w.printed("status", id), "run 2 waits for its inputs, with no timeout\n  missing file://"+w.path("in/02/_SUCCESS"))
	assert.Regexp(t, id+` +daily +RUNNING .* every 1 day .* 2 WAITING, 1 SUCCEEDED`, w.printed("jobs", "--kind", "coordinator", "--url", s.url))
	assert.Contains(t, w.printed("status", "last"), id+"@1")

	stranger := w.withVariables("HOWDAH_URL="+s.url, "HOWDAH_TOKEN="+w.printed("token", "add", "eve"))
	assert.NotContains(t, stranger.printed("jobs", "--kind", "coordinator"), id)
	for _, command := range []string{"status", "history", "kill", "update"} {
		assert.Contains(t, stranger.refusal(command, id), "not authorized")
	}
	assert.Contains(t, stranger.refusal("submit", "daily"), "not an admin")
	assert.Contains(t, w.printed("update", id, "-D", "oozie.job.acl=eve"), "+oozie.job.acl=eve")
	assert.Equal(t, id+" SUSPENDED", stranger.printed("suspend", id))
	assert.Equal(t, id+" RUNNING", stranger.printed("resume", id))
	assert.Contains(t, stranger.refusal("rerun", id+"@1"), "not an admin")

	w.write("producer/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", "mkdir in/02; touch in/02/_SUCCESS"), "end")))
	w.printed("run", "producer")
	w.awaitSuccesses(id, 2)
	assert.Contains(t, w.printed("kill", id+"@3"), "KILLED")
	assert.Contains(t, w.printed("ignore", id, "--dates", "2024-03-03T00:00Z"), "IGNORED")

	w.write("out/01/part", "old")
	assert.Contains(t, w.refusal("rerun", id), "needs a choice of runs")
	assert.Contains(t, w.printed("rerun", id, "--runs", "1", "--dry-run"), "would delete file://"+w.path("out/01")+" (1 file")
	assert.Equal(t, id+" SUCCEEDED", w.printed("rerun", id, "--runs", "1", "--wait"))
	assert.NoFileExists(t, w.path("out/01/part"))
	assert.Contains(t, w.printed("history", id), `"type":"DELETE"`)
	w.printed("backfill", id, "--from", "2024-02-28T00:00Z", "--to", "2024-02-28T12:00Z", "--concurrency", "3", "--wait")
	assert.Equal(t, []string{"01", "02", "01", "28"}, strings.Fields(w.read("ran")))
	assert.Equal(t, id+" RUNNING", w.printed("change", id, "--end", "2024-03-05T00:00Z"))

	bundle := w.printed("submit", "all")
	assert.Contains(t, w.printed("status", bundle), "member")
	assert.Equal(t, bundle+" KILLED by "+w.coordinator(id).User, w.printed("kill", bundle))
	assert.NotContains(t, w.printed("status", id, "--json")+w.printed("status", bundle, "--json")+w.printed("history", id)+s.stderr.String(), "hunter2")
	s.signal(syscall.SIGTERM).expect(0)
	assert.Contains(t, w.refusal("kill", id), "only a server")
}

func TestEachDayRunsOnceAcrossKilledServers(t *testing.T) {
	t.Parallel()
	var days []string
	for day := range 20 {
		days = append(days, fmt.Sprintf("%02d", day+1))
	}
	w := newWorld(t).withDaily("21", days...)
	s := w.startAPI()
	id := w.printed("submit", "daily")
	for _, ran := range []int{0, 3, 7, 12, 16} {
		w.eventually("more days have run", func() bool { return len(strings.Fields(w.read("ran"))) >= ran })
		s.signal(os.Kill)
		s = w.startAPI()
	}
	w.awaitSuccesses(id, len(days))
	assert.ElementsMatch(t, days, strings.Fields(w.read("ran")))
}
