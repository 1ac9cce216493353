package history_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
)

const twoJobs = `{"seq":1,"kind":"JOB","type":"SUBMITTED","job":"J","name":"nightly","user":"ann"}
{"seq":2,"time":"2027-01-02T03:00:00Z","kind":"JOB","type":"STARTED","job":"J"}
{"seq":3,"kind":"ACTION","type":"FINISHED","job":"J","action":":start:","actionType":":START:","status":"OK"}
{"seq":4,"kind":"ATTEMPT","type":"STARTED","job":"J","action":"load"}
{"seq":5,"kind":"PREPARE","type":"DELETE","job":"J","action":"load","files":2,"bytes":9}
{"seq":6,"kind":"PREPARE","type":"COPY","job":"J","action":"load","files":5,"bytes":5}
{"seq":7,"kind":"TASK","type":"ATTEMPT_FINISHED","job":"J","action":"load","status":"FAILED"}
{"seq":8,"kind":"TASK","type":"FINISHED","job":"J","action":"load","task":"r0","taskType":"REDUCE","millis":7}
{"seq":9,"kind":"TASK","type":"FINISHED","job":"J","action":"load","task":"m0","taskType":"MAP","millis":3}
{"seq":10,"kind":"CHILD","type":"FINISHED","job":"J","action":"load","name":"child","status":"FAILED"}
{"seq":11,"kind":"ACTION","type":"FINISHED","job":"J","action":"load","status":"ERROR"}
{"seq":12,"time":"2027-01-02T03:01:00Z","kind":"JOB","type":"FINISHED","job":"J","status":"KILLED"}
{"seq":13,"time":"2027-01-02T03:02:00Z","kind":"JOB","type":"RERUN","job":"J"}
{"seq":0,"kind":"ALERT","type":"RAISED","job":"K"}
{"seq":14,"kind":"NOVEL","type":"FINISHED","job":"J","status":"FAILED"}
`

func TestSummary(t *testing.T) {
	var summary history.Summary
	require.NoError(t, history.Copy(&summary, history.All(history.NewJSONReader(strings.NewReader(twoJobs)))))
	got, err := json.Marshal(summary)
	require.NoError(t, err)
	assert.JSONEq(t, `{"events":15,"jobs":[
		{"id":"J","name":"nightly","user":"ann","status":"RUNNING","started":"2027-01-02T03:00:00Z","deletedFiles":2,"deletedBytes":9,
		 "actions":[{"name":"load","status":"ERROR","attempts":1}],
		 "tasks":{"maps":1,"reduces":1,"attempts":1,"failedAttempts":1,"slowest":"r0","slowestMillis":7}},
		{"id":"K","alerts":1}]}`, string(got))
}

func TestFilter(t *testing.T) {
	var events []history.Event
	for event, err := range history.All(history.NewJSONReader(strings.NewReader(twoJobs))) {
		require.NoError(t, err)
		events = append(events, event)
	}
	heard := func(filter history.Filter) (seqs []int64) {
		require.NoError(t, history.Only(filter, history.ListenerFunc(func(_ context.Context, events []history.Event) error {
			require.NotEmpty(t, events)
			for _, event := range events {
				seqs = append(seqs, event.Seq)
			}
			return nil
		})).Listen(t.Context(), events))
		return seqs
	}
	kinds, err := history.ParseKinds("task, child", "ATTEMPT")
	require.NoError(t, err)
	assert.Equal(t, []int64{4, 7, 8, 9, 10}, heard(history.Filter{Kinds: kinds}))
	assert.Equal(t, []int64{7, 10}, heard(history.Filter{Actions: []string{"load"}, Statuses: []string{"failed"}}))
	assert.Equal(t, []int64{12}, heard(history.Filter{Types: []string{"started", "finished"}, Since: time.Date(2027, 1, 2, 3, 1, 0, 0, time.UTC)}))
	assert.Empty(t, heard(history.Filter{Actions: []string{"LOAD"}}))
	assert.Len(t, heard(history.Filter{}), len(events))
	_, err = history.ParseKinds("job,tasks")
	require.ErrorContains(t, err, `"tasks"`)
}
