package store

import (
	"database/sql"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
)

var epoch = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func tempFile(tb testing.TB) string { return filepath.Join(tb.TempDir(), "howdah.db") }

func openAt(tb testing.TB, file string) *Store {
	tb.Helper()
	s, err := Open(tb.Context(), file)
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = s.Close() }) // A test may have closed it.
	return s
}

func openTemp(tb testing.TB) *Store { return openAt(tb, tempFile(tb)) }

// run runs SQL on the writer's connection, outside any transaction.
func run(tb testing.TB, s *Store, script string, args ...any) {
	tb.Helper()
	_, err := s.writer.conn.ExecContext(tb.Context(), script, args...)
	require.NoError(tb, err)
}

func value[T any](tb testing.TB, s *Store, query string) T {
	tb.Helper()
	values, err := collect(tb.Context(), s.db, column[T], query)
	require.NoError(tb, err)
	require.Len(tb, values, 1)
	return values[0]
}

// raw opens a file without the store's checks.
func raw(tb testing.TB, file string) *sql.DB {
	tb.Helper()
	db, err := sql.Open("sqlite", file)
	require.NoError(tb, err)
	tb.Cleanup(func() { db.Close() })
	return db
}

func newJob(id string) *Job {
	return &Job{ID: id, Root: id, Name: "nightly", User: "ann", Status: JobRunning, Created: epoch, Modified: epoch}
}

func events(n int) []history.Event {
	all := make([]history.Event, n)
	for i := range all {
		all[i] = history.Event{Time: epoch, Kind: history.KindJob, Type: history.Started}
	}
	return all
}

// submission is the first change of a job.
func submission(job *Job) Change {
	return Change{Job: job, Input: &app.Input{XML: []byte("<workflow-app/>"), File: dfs.LocalPath("/apps/nightly/workflow.xml")}, Events: events(1)}
}

func submit(tb testing.TB, s *Store, job *Job) *Job {
	tb.Helper()
	require.NoError(tb, s.Commit(submission(job)))
	return job
}

func end(tb testing.TB, s *Store, job *Job, at time.Time) *Job {
	tb.Helper()
	job.Status, job.Ended, job.Modified = JobSucceeded, at, at
	require.NoError(tb, s.Commit(Change{Job: job, Relisted: true, Events: events(1)}))
	return job
}

func ids(jobs []*Job) []string {
	all := []string{}
	for _, job := range jobs {
		all = append(all, job.ID)
	}
	return all
}

// requireWhole checks that a stored job has exactly the events that it counts, with no gap, and returns it.
func requireWhole(tb testing.TB, s *Store, id string) *Job {
	tb.Helper()
	snapshot, err := s.Snapshot(tb.Context(), id)
	require.NoError(tb, err)
	var seq int64
	for event, err := range s.Events(tb.Context(), snapshot.Job, 0) {
		require.NoError(tb, err)
		seq++
		require.Equal(tb, seq, event.Seq)
		require.Equal(tb, id, event.Job)
	}
	require.Equal(tb, snapshot.Job.Events, seq)
	return snapshot.Job
}

func requireJob(tb testing.TB, s *Store, id string) *Job {
	tb.Helper()
	job, err := s.Job(tb.Context(), id)
	require.NoError(tb, err)
	return job
}
