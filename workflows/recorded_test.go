package workflows_test

import (
	_ "embed"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/workflows"
)

// verdict is what the LiteWorkflowAppParser of Oozie 5.2.1 said of a generated
// workflow, given no properties and a default name node and resource manager.
type verdict struct {
	In string
	// Code is empty if it was accepted.
	Code string
}

//go:embed testdata/verdicts.json
var verdictsJSON []byte

func readVerdicts(t testing.TB) []verdict {
	var all []verdict
	require.NoError(t, json.Unmarshal(verdictsJSON, &all))
	require.NotEmpty(t, all)
	return all
}

func TestFirstErrorIsOozies(t *testing.T) {
	for _, v := range readVerdicts(t) {
		w, problems := workflows.Parse("workflow.xml", []byte(v.In))
		if w != nil {
			_, problems = workflows.Bind(w, workflows.Submission{})
		}
		if code := firstCode(problems); code != v.Code {
			t.Errorf("got %q, but Oozie gives %q: %q\n%s", code, v.Code, lines(problems), v.In)
		}
	}
}

func FuzzValidate(f *testing.F) {
	for i, v := range readVerdicts(f) {
		if i%5 == 0 {
			f.Add(v.In)
		}
	}
	f.Fuzz(func(t *testing.T, in string) {
		found := workflows.Validate("workflow.xml", []byte(in))
		w, problems := workflows.Parse("workflow.xml", []byte(in))
		require.Equal(t, w == nil, problems.Err() != nil)
		require.Subset(t, found, problems)
		if w == nil {
			return
		}
		if job, _ := workflows.Bind(w, submit(workflows.ForkJoinProperty+"=false")); job != nil {
			require.Equal(t, workflows.Sure, job.Survey(workflows.UnknownRuntime{})[0].Certainty)
		}
	})
}
