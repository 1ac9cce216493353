package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
)

func parseEvents(t *testing.T, lines string) (events []history.Event) {
	t.Helper()
	for event, err := range history.All(history.NewJSONReader(strings.NewReader(lines))) {
		require.NoError(t, err)
		events = append(events, event)
	}
	return events
}

func (w *world) historyText(args ...string) string {
	w.t.Helper()
	return w.howdah(append([]string{"history"}, args...)...).expect(0).stdout.String()
}

func TestHistoryIsFollowedFilteredArchivedAndSummarised(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("howdah.yaml", "history-dir: "+w.path("done"))
	w.write("out/hunter2/part", "12345")
	w.write("app/workflow.xml", workflowXML("a", actionXML("a",
		w.shellXML(`<delete path="file://`+w.path("out")+`/${password}"/>`, "echo $$ >pid; "+until("go")+"; test -e mended"), "end")))
	run := w.start("run", "app", "-D", "password=hunter2", "--json")
	w.awaitProcess("pid")
	follow := w.start("history", "last", "--follow")
	w.eventually("the attempt shows", func() bool { return strings.Contains(follow.stdout.String(), `"kind":"ATTEMPT"`) })
	w.write("go", "")
	id := run.wait().expect(1).job().ID
	assert.Equal(t, w.historyText(id), follow.wait().expect(0).stdout.String())

	w.write("mended", "")
	w.howdah("rerun", id).expect(0)
	files, err := filepath.Glob(w.path("done/*/*/*/*"))
	require.NoError(t, err)
	require.Len(t, files, 1, "a rerun replaces the file, and no draft stays")
	content, err := os.ReadFile(files[0])
	require.NoError(t, err)
	assert.Equal(t, w.historyText(id), string(content))
	assert.Contains(t, string(content), `"password":"****"`)
	assert.NotContains(t, string(content), "hunter2")

	failed := parseEvents(t, w.historyText(files[0], "--kind", "attempt,task", "--status", "failed", "--action", "a", "--since", "1h"))
	require.Len(t, failed, 1)
	assert.Equal(t, 1, *failed[0].ExitCode)
	assert.Regexp(t, `(?s)events of 1 job\n\n`+id+`  test  \S+  SUCCEEDED .*\n  a  OK  2 attempts .*deleted 1 file, 5 B\n$`, w.historyText(files[0], "--summary"))

	w.write("torn.jsonl", string(content[:len(content)-9]))
	torn := w.howdah("history", "torn.jsonl").expect(0)
	assert.Len(t, parseEvents(t, torn.stdout.String()), len(w.history(id))-1)
	assert.Contains(t, torn.stderr.String(), "ends in the middle of a line")
	tail := w.start("history", "torn.jsonl", "-f")
	w.eventually("the whole lines show", func() bool { return tail.stdout.String() == torn.stdout.String() })
	file, err := os.OpenFile(w.path("torn.jsonl"), os.O_APPEND|os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.Write(content[len(content)-9:])
	require.NoError(t, err)
	w.eventually("the mended line shows", func() bool { return tail.stdout.String() == string(content) })
	tail.signal(syscall.SIGTERM)
}

func TestHistoryRefusals(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("broken.jsonl", "{}\nnonsense\n")
	for message, args := range map[string][]string{
		"broken.jsonl: line 2 is not a history event": {"broken.jsonl"},
		"no such file":              {"missing.jsonl"},
		"no such job":               {"missing"},
		"usage:":                    {},
		"there is no kind of event": {"last", "--kind", "jobs"},
		"or an age such as":         {"last", "--since", "noon"},
		"without --follow":          {"last", "--summary", "-f"},
		"set HADOOP_CONF_DIR":       {"job_1_1"},
	} {
		assert.Contains(t, w.howdah(append([]string{"history"}, args...)...).expect(2).stderr.String(), message)
	}
	for settings, message := range map[string]string{
		"history-dir: done":      "give an absolute local path",
		"webhook-url: localhost": "webhook-url: it must look like",
		"webhook-kinds: [ALERT]": "set webhook-url too",
	} {
		w.write("howdah.yaml", settings)
		assert.Contains(t, w.howdah("jobs").expect(2).stderr.String(), message)
	}
}

func TestAWebhookGetsEveryEventAcrossACrash(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var taken sharedBuffer
	var hung, mended atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !mended.Load() {
			hung.Store(true)
			<-r.Context().Done()
			return
		}
		_, _ = taken.Write(body)
	}))
	t.Cleanup(receiver.Close)
	w.write("howdah.yaml", "webhook-url: "+receiver.URL+"\nwebhook-kinds: [job, attempt]")
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", until("go")), "end")))
	server := w.startAPI()
	submit := w.start("submit", "app", "--wait", "--json")
	w.eventually("the receiver hangs", hung.Load)
	w.write("go", "")
	id := submit.wait().expect(0).job().ID
	server.signal(syscall.SIGKILL)

	mended.Store(true)
	server = w.startAPI()
	want := w.historyText(id, "--kind", "job,attempt")
	w.eventually("every event has come", func() bool { return taken.String() == want })

	w.env = append(w.env, "HOWDAH_URL="+server.url)
	assert.Equal(t, want, w.historyText(id, "--kind", "job,attempt", "--follow"))
	all := w.start("history", "--follow", "--kind", "job", "--type", "finished")
	w.eventually("a new job shows in the feed of all", func() bool {
		w.howdah("submit", "app", "--wait").expect(0)
		return all.stdout.String() != ""
	})
	assert.NotContains(t, all.signal(syscall.SIGTERM).stdout.String(), id)
}
