package store

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
)

var (
	storedJobs  = flag.Int("jobs", 1_000_000, "how many jobs BenchmarkLargeStore stores")
	storedNames = flag.Int("names", 1000, "how many names they have")
	largeFile   = flag.String("store", "", "a file in which to keep them for the next run")
)

const month = 30 * 24 * time.Hour

// seed stores a month of jobs of 50 users. A third have one name, and the others
// take turns. A name has one user, and every tenth an ACL. Of the jobs 3% are killed,
// 0.1% have failed, and the last 1% are running.
func seed(b *testing.B, s *Store) {
	record, err := json.Marshal(&Job{ID: "0000000-260301000000000-abcdefgh-W", Root: "0000000-260301000000000-abcdefgh-W", Name: "pipeline-1", User: "user-1",
		App: "hdfs://namenode:8020/user/etl/apps/pipeline", Owner: "abcdefgh", Status: JobSucceeded, Ending: &Ending{Status: JobSucceeded, Node: "end"},
		Created: time.Now(), Started: time.Now(), Ended: time.Now(), Modified: time.Now()})
	require.NoError(b, err)
	run(b, s, `PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF`)
	run(b, s, `WITH RECURSIVE counter (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM counter WHERE i < $1),
			jobs_to_be AS (SELECT i, iif(i % 3 = 0, 0, i / 3 * 2 + i % 3) % $2 AS n, $3 + i * $4 / $1 AS created, i > $1 * 0.99 AS running FROM counter)
		INSERT INTO jobs (id, name, user_name, group_name, external_id, status, created_ms, modified_ms, ended_ms, version, record)
		SELECT printf('%07d-260301000000000-abcdefgh-W', i), 'pipeline-' || n, 'user-' || (n % 50), iif(n % 10 = 7, 'auditor,user-3', ''),
			iif(i % 10 = 0, 'external-' || i, NULL), CASE WHEN running THEN 'RUNNING' WHEN i % 997 = 0 THEN 'FAILED' WHEN i % 31 = 0 THEN 'KILLED' ELSE 'SUCCEEDED' END,
			created, created + i % 601 * 1000, iif(running, NULL, created + i % 601 * 1000), 1, $5 FROM jobs_to_be`,
		*storedJobs, *storedNames, epoch.UnixMilli(), month.Milliseconds(), string(record))
	run(b, s, `INSERT INTO inputs SELECT serial, 1, '{}' FROM jobs;
		INSERT INTO actions SELECT serial, 'load', '{}' FROM jobs;
		INSERT INTO attempts SELECT serial, 'load', 1, '{}' FROM jobs;
		PRAGMA journal_mode = WAL`)
	job := newJob("detailed")
	job.Created, job.Modified = epoch.Add(month), epoch.Add(month)
	submit(b, s, job)
	for i := range 100 {
		require.NoError(b, s.Commit(step(job, i)))
	}
}

// BenchmarkLargeStore reads a page of 50 with its total, or one job.
func BenchmarkLargeStore(b *testing.B) {
	file := *largeFile
	if file == "" {
		file = tempFile(b)
	}
	s := openAt(b, file)
	if !hasJobs(b, s) {
		seed(b, s)
	}
	one := func(value string) []string { return []string{value} }
	id := fmt.Sprintf("%07d-260301000000000-abcdefgh-W", *storedJobs/2)
	weekAgo, succeeded, failed := epoch.Add(month-7*24*time.Hour), []JobStatus{JobSucceeded}, []JobStatus{JobFailed}
	for _, c := range []struct {
		name   string
		filter Filter
		offset int
	}{
		{name: "all"},
		{name: "all,deep", offset: *storedJobs / 2},
		{name: "status-common", filter: Filter{Statuses: succeeded}},
		{name: "status-rare", filter: Filter{Statuses: failed}},
		{name: "name-common", filter: Filter{Names: one("pipeline-0")}},
		{name: "name-rare", filter: Filter{Names: one("pipeline-17")}},
		{name: "user", filter: Filter{Users: one("user-0")}},
		{name: "group", filter: Filter{Groups: one("auditor,user-3")}},
		{name: "id", filter: Filter{IDs: one(id)}},
		{name: "text-name", filter: Filter{Text: "line-17"}},
		{name: "text-user", filter: Filter{Text: "user-1"}},
		{name: "text-id", filter: Filter{Text: id}},
		{name: "text-every-name", filter: Filter{Text: "pipe"}},
		{name: "from", filter: Filter{CreatedFrom: weekAgo}},
		{name: "from,to", filter: Filter{CreatedFrom: epoch.Add(time.Hour), CreatedTo: weekAgo}},
		{name: "visible", filter: Filter{VisibleTo: "user-3"}},
		{name: "visible,status,from", filter: Filter{VisibleTo: "user-3", Statuses: failed, CreatedFrom: weekAgo}},
		{name: "visible,text", filter: Filter{VisibleTo: "user-3", Text: "line-17"}},
		{name: "name,user,status,to", filter: Filter{Names: one("pipeline-0"), Users: one("user-0"), Statuses: succeeded, CreatedTo: weekAgo}},
		{name: "modified", filter: Filter{SortBy: ByModified}},
		{name: "modified,status", filter: Filter{SortBy: ByModified, Statuses: failed}},
		{name: "modified,visible", filter: Filter{SortBy: ByModified, VisibleTo: "user-3"}},
		{name: "modified,deep", filter: Filter{SortBy: ByModified}, offset: *storedJobs / 10},
	} {
		b.Run("list/"+c.name, func(b *testing.B) {
			for b.Loop() {
				jobs, total, err := s.Jobs(b.Context(), c.filter, Page{c.offset, 50})
				require.NoError(b, err)
				require.Len(b, jobs, min(total, 50))
				b.ReportMetric(float64(total), "matches")
			}
		})
	}
	for _, c := range []struct {
		name string
		read func() (any, error)
	}{
		{"job", func() (any, error) { return s.Job(b.Context(), id) }},
		{"external-id", func() (any, error) { return s.ByExternalID(b.Context(), "external-10", "") }},
		{"snapshot-of-100-actions", func() (any, error) { return s.Snapshot(b.Context(), "detailed") }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				_, err := c.read()
				require.NoError(b, err)
			}
		})
	}
}

// hasJobs opens no reader, which would keep seed from leaving WAL mode.
func hasJobs(b *testing.B, s *Store) bool {
	var found bool
	require.NoError(b, s.writer.conn.QueryRowContext(b.Context(), `SELECT EXISTS (SELECT 1 FROM jobs)`).Scan(&found))
	return found
}

var task = json.RawMessage(`"` + strings.Repeat("x", 900) + `"`)

// step is what the engine commits when one action has ended and the next starts.
func step(job *Job, i int) Change {
	last, next, now := fmt.Sprint("action-", i), fmt.Sprint("action-", i+1), time.Now()
	change := Change{
		Job: job, Events: events(5),
		Actions: []*Action{
			{Name: last, Type: "fs", Status: ActionOK, Started: now, Ended: now, Transition: next},
			{Name: next, Type: "fs", Status: ActionRunning, Started: now, Task: task},
		},
		Attempts: []*Attempt{
			{Action: last, Number: 1, Status: AttemptSucceeded, Queued: now, Started: now, Ended: now},
			{Action: next, Number: 1, Status: AttemptRunning, Queued: now, Started: now},
		},
	}
	for i := range change.Events {
		change.Events[i].Kind, change.Events[i].Action = history.KindAction, last
	}
	return change
}

func BenchmarkStep(b *testing.B) {
	s := openTemp(b)
	job := submit(b, s, newJob("0000000-260301000000000-abcdefgh-W"))
	for i := 0; b.Loop(); i++ {
		require.NoError(b, s.Commit(step(job, i)))
	}
}

// BenchmarkNewJobs submits and ends jobs, 16 at a time for each processor.
func BenchmarkNewJobs(b *testing.B) {
	s := openTemp(b)
	var serial atomic.Int64
	b.SetParallelism(16)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			end(b, s, submit(b, s, newJob(fmt.Sprintf("%07d-260301000000000-abcdefgh-W", serial.Add(1)))), epoch)
		}
	})
}

// BenchmarkOpen is what one command pays: it opens the store, reads a job and closes it.
func BenchmarkOpen(b *testing.B) {
	existing := tempFile(b)
	require.NoError(b, openAt(b, existing).Close())
	for name, file := range map[string]func(testing.TB) string{"fresh": tempFile, "existing": func(testing.TB) string { return existing }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s, err := Open(b.Context(), file(b))
				require.NoError(b, err)
				_, err = s.Job(b.Context(), "none")
				require.ErrorIs(b, err, ErrNotFound)
				require.NoError(b, s.Close())
			}
		})
	}
}
