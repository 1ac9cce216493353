package workflows_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/workflows"
)

func TestSLAsAreEvaluatedAtSubmission(t *testing.T) {
	info := func(due string) string {
		return `<info xmlns="uri:oozie:sla:0.2"><nominal-time>` + due + `</nominal-time><should-start>${10 * MINUTES}</should-start>` +
			`<should-end>${DAYS}</should-end><alert-contact>a@example.org, b@example.org</alert-contact></info>`
	}
	w, problems := workflows.Parse("workflow.xml", []byte(strings.NewReplacer(
		"</action>", info("${due}")+"</action>", "</workflow-app>", info("soon")+"</workflow-app>").Replace(app(step("a", "end")))))
	require.Empty(t, problems)
	properties := workflows.Properties{}
	properties.Set("due", "2024-01-10T05:30+0530", "-D")

	job, problems := workflows.Bind(w, workflows.Submission{Properties: properties})
	require.NotNil(t, job)
	assert.Equal(t, &workflows.SLA{
		Nominal: time.Date(2024, 1, 10, 0, 0, 0, 0, time.UTC), ShouldStart: new(10 * time.Minute), ShouldEnd: new(24 * time.Hour),
		Contacts: []string{"a@example.org", "b@example.org"},
	}, job.SLA("a"))
	assert.Nil(t, job.SLA(""))
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].String(), `warning: E1004: <nominal-time> is "soon", so this SLA is not watched`)
}
