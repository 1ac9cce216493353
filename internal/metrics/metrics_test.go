package metrics

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
)

// assertServes also checks that no user's text, which here is "private", is served.
func assertServes(t *testing.T, m *Metrics, lines ...string) {
	t.Helper()
	reply := httptest.NewRecorder()
	m.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, line := range lines {
		assert.Contains(t, reply.Body.String(), "\n"+line+"\n")
	}
	assert.NotContains(t, strings.ToLower(reply.Body.String()), "private")
	problems, err := testutil.GatherAndLint(m.registry)
	require.NoError(t, err)
	assert.Empty(t, problems)
}

func TestJobs(t *testing.T) {
	m, now := New(), time.Now()
	m.Watch(func() engine.Counts { return engine.Counts{Taken: 9, Unfinished: 7} })
	ran := &store.Attempt{Action: "private", Number: 2, Queued: now.Add(-time.Hour), Started: now, Ended: now.Add(3 * time.Second)}
	neverStarted := &store.Attempt{Action: "private", Number: 1, Ended: now}
	m.Observe(engine.Update{Change: store.Change{Attempts: []*store.Attempt{neverStarted, ran, ran}, Events: []history.Event{
		{Kind: history.KindJob, Type: history.Submitted, Application: history.Application{Name: "private", User: "private"}},
		{Kind: history.KindJob, Type: history.Started},
		{Kind: history.KindAttempt, Type: history.Finished, Action: "private", Attempt: 1, Outcome: history.Outcome{Status: "LOST"}},
		{Kind: history.KindAttempt, Type: history.Finished, Action: "private", Attempt: 2, Outcome: history.Outcome{Status: "FAILED"}},
		{Kind: history.KindAction, Type: history.Finished, Action: "private", Outcome: history.Outcome{Status: "FAILED"}},
		{Kind: history.KindJob, Type: history.Finished, Outcome: history.Outcome{Status: "KILLED"}},
		{Kind: history.KindJob, Type: history.Rerun},
	}}})
	assertServes(t, m,
		`howdah_jobs_submitted_total 1`, `howdah_jobs_rerun_total 1`, `howdah_jobs_unfinished 7`,
		`howdah_jobs_ended_total{status="KILLED"} 1`, `howdah_jobs_ended_total{status="FAILED"} 0`,
		`howdah_attempts_total{outcome="LOST"} 1`, `howdah_attempts_total{outcome="FAILED"} 1`,
		`howdah_attempt_duration_seconds_sum{outcome="FAILED"} 3`, `# TYPE go_goroutines gauge`)
	assert.Equal(t, 1, testutil.CollectAndCount(m.jobs.durations))
}

func TestPrepare(t *testing.T) {
	m := New()
	operation := func(what history.Type, change history.Change) history.Event {
		return history.Event{Kind: history.KindPrepare, Type: what, Change: change}
	}
	m.Observe(engine.Update{Change: store.Change{Events: []history.Event{
		operation(history.Deleted, history.Change{Path: "/private", Bytes: 100, Trash: "/private/.Trash"}),
		operation(history.Deleted, history.Change{Bytes: 20}),
		operation(history.Deleted, history.Change{Bytes: -1}),
		operation(history.Deleted, history.Change{Unchanged: true}),
		operation(history.Restored, history.Change{Bytes: 100}),
		operation("COPY", history.Change{Bytes: 5}),
		operation("PRIVATE", history.Change{}),
	}}})
	assertServes(t, m,
		`howdah_prepare_operations_total{operation="delete"} 3`, `howdah_prepare_operations_total{operation="copy"} 1`,
		`howdah_prepare_operations_total{operation="other"} 1`,
		`howdah_prepare_deleted_bytes_total{kept_in="trash"} 100`, `howdah_prepare_deleted_bytes_total{kept_in="none"} 20`)
}

func TestRequests(t *testing.T) {
	m, mux := New(), http.NewServeMux()
	mux.HandleFunc("GET /job/{id}", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("id") == "private-missing" {
			w.WriteHeader(http.StatusBadRequest)
		}
		assert.NoError(t, http.NewResponseController(w).Flush())
	})
	mux.HandleFunc("/tree/{name}/", http.NotFound)
	for _, call := range []string{"GET /job/private", "GET /job/private-too", "GET /job/private-missing", "GET /private", "PRIVATE /job/1", "CONNECT /tree/private"} {
		method, target, _ := strings.Cut(call, " ")
		m.Middleware(mux).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(method, target, nil))
	}
	assertServes(t, m,
		`howdah_http_requests_total{code="200",route="GET /job/{id}"} 2`, `howdah_http_requests_total{code="400",route="GET /job/{id}"} 1`,
		`howdah_http_requests_total{code="404",route="other"} 1`, `howdah_http_requests_total{code="405",route="other"} 1`,
		`howdah_http_request_duration_seconds_count{route="GET /job/{id}"} 3`)
}
