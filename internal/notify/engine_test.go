package notify

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/home"
	localrunner "github.com/howdah-project/howdah/internal/runner/local"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

func writeWorkflow(t *testing.T, action, body string) string {
	file := filepath.Join(t.TempDir(), "workflow.xml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `<workflow-app xmlns="uri:oozie:workflow:1.0" name="w"><start to="%s"/>
		<action name="%[1]s">%s<ok to="end"/><error to="end"/></action><end name="end"/></workflow-app>`, action, body), 0o600))
	return "file://" + file
}

func TestAJobWithASubWorkflow(t *testing.T) {
	r := newReceiver(t, accept)
	n, log := newNotifier(Options{})
	h, err := home.Open(t.TempDir())
	require.NoError(t, err)
	s, err := store.Open(t.Context(), h.Store())
	require.NoError(t, err)
	defer s.Close()
	e, err := engine.New(engine.Options{
		Home: h, Store: s, Runner: localrunner.New(localrunner.Options{Scratch: h.Work()}), Loader: &app.Loader{Catalog: actions.Builtin()},
		Logger: n.options.Logger, Connect: actions.Connect, Observe: n.Observe,
	})
	require.NoError(t, err)
	defer e.Close()

	child := writeWorkflow(t, "files", "<fs/>")
	properties := workflows.Properties{}
	for name, value := range map[string]string{
		workflows.UserProperty:    "ann",
		workflows.AppPathProperty: writeWorkflow(t, "sub", "<sub-workflow><app-path>"+child+"</app-path><propagate-configuration/></sub-workflow>"),
		WorkflowProperty:          r.URL + "/$jobId/$status",
		ActionProperty:            r.URL + "/$jobId/$nodeName/$status",
	} {
		properties.Set(name, value, "the test")
	}
	survey, _, err := e.Survey(t.Context(), actions.Site{User: "ann"}, workflows.Submission{Properties: properties})
	require.NoError(t, err)
	id, err := e.Submit(t.Context(), survey.App, engine.Submission{Start: true})
	require.NoError(t, err)
	_, err = e.Wait(t.Context(), id)
	require.NoError(t, err)
	require.NoError(t, n.Close(t.Context()))

	told := map[bool][]string{}
	for _, uri := range r.got() {
		job, rest, _ := strings.Cut(uri[1:], "/")
		told[job == id] = append(told[job == id], strings.ReplaceAll(rest, "%3A", ":"))
	}
	assert.Equal(t, []string{"RUNNING", ":start:/T:sub", "sub/S:RUNNING", "sub/T:end", "end/T:null", "SUCCEEDED"}, told[true])
	assert.Equal(t, []string{":start:/T:files", "files/T:end", "end/T:null"}, told[false])
	assert.Empty(t, log.String())
}
