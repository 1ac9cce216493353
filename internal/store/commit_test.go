package store

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAChangeIsReadBack(t *testing.T) {
	s, job := openTemp(t), newJob("a")
	change := submission(job)
	change.Actions = []*Action{{Name: "load", Status: ActionRunning, Data: map[string]string{"k": "\x00'"}}}
	change.Attempts = []*Attempt{{Action: "load", Number: 2}, {Action: "load", Number: 10}}
	require.NoError(t, s.Commit(change))
	snapshot, err := s.Snapshot(t.Context(), "a")
	require.NoError(t, err)
	assert.Equal(t, &Snapshot{job, change.Input, change.Actions, change.Attempts}, snapshot)

	change.Actions[0].Status, change.Input.XML = ActionOK, []byte("<edited/>")
	require.NoError(t, s.Commit(change))
	snapshot, err = s.Snapshot(t.Context(), "a")
	require.NoError(t, err)
	assert.Equal(t, &Snapshot{job, change.Input, change.Actions, change.Attempts}, snapshot)

	_, err = s.Snapshot(t.Context(), "b")
	require.ErrorIs(t, err, ErrNotFound)
}

func TestUnfinishedAndChildren(t *testing.T) {
	s := openTemp(t)
	for _, status := range JobStatuses {
		job := newJob(string(status))
		if job.Status = status; status == JobFailed || status == JobRunning {
			job.Parent = "PREP"
		}
		submit(t, s, job)
	}
	unfinished, err := s.Unfinished(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"PREP", "RUNNING", "SUSPENDED"}, ids(unfinished))
	children, err := s.Children(t.Context(), "PREP")
	require.NoError(t, err)
	assert.Equal(t, []string{"RUNNING", "FAILED"}, ids(children))
}

func TestEventsAcrossPages(t *testing.T) {
	s := openTemp(t)
	job := submit(t, s, newJob("a"))
	require.NoError(t, s.Commit(Change{Job: job, Events: events(2*eventPage - 1)}))
	requireWhole(t, s, "a")
	var tail []int64
	for event, err := range s.Events(t.Context(), job, job.Events-2) {
		require.NoError(t, err)
		tail = append(tail, event.Seq)
	}
	assert.Equal(t, []int64{2*eventPage - 1, 2 * eventPage}, tail)
}

func TestAConflictWritesNothing(t *testing.T) {
	s := openTemp(t)
	job := submit(t, s, newJob("a"))
	stale := *job
	require.NoError(t, s.Commit(Change{Job: job, Events: events(1)}))
	for name, change := range map[string]Change{
		"a step": step(&stale, 0), "a new status": {Job: &stale, Relisted: true, Events: events(1)}, "the same id": submission(newJob("a")),
	} {
		before := *change.Job
		require.ErrorIs(t, s.Commit(change), ErrConflict, name)
		assert.Equal(t, before, *change.Job, name)
	}
	assert.Equal(t, job, requireWhole(t, s, "a"))
	assert.Zero(t, value[int](t, s, `SELECT count(*) FROM actions`))
}

// commitTogether holds the writer until all the changes wait for it.
func commitTogether(s *Store, changes ...Change) []error {
	s.writer.turn <- struct{}{}
	errs := make([]error, len(changes))
	var committers sync.WaitGroup
	for i, change := range changes {
		committers.Go(func() { errs[i] = s.Commit(change) })
		for queued := false; !queued; runtime.Gosched() {
			s.writer.mu.Lock()
			queued = len(s.writer.waiting) > i
			s.writer.mu.Unlock()
		}
	}
	<-s.writer.turn
	committers.Wait()
	return errs
}

func TestChangesThatArriveTogetherShareAWrite(t *testing.T) {
	s := openTemp(t)
	framesOf := func(write func()) (frames int) {
		run(t, s, `PRAGMA wal_checkpoint(TRUNCATE)`)
		write()
		require.NoError(t, s.writer.conn.QueryRowContext(t.Context(), `PRAGMA wal_checkpoint`).Scan(new(int), &frames, new(int)))
		return frames
	}
	alone := framesOf(func() { submit(t, s, newJob("alone")) })
	together := framesOf(func() {
		assert.Equal(t, make([]error, 3), commitTogether(s, submission(newJob("a")), submission(newJob("b")), submission(newJob("c"))))
	})
	assert.Less(t, together, 2*alone)
}

func TestOnlyTheChangeAtFaultFails(t *testing.T) {
	s := openTemp(t)
	job := submit(t, s, newJob("a"))
	rival, broken := *job, submission(newJob("broken"))
	broken.Input.XML = nil
	errs := commitTogether(s, step(job, 0), step(&rival, 0), broken, submission(newJob("b")))
	require.NoError(t, errs[0])
	require.ErrorIs(t, errs[1], ErrConflict)
	require.ErrorContains(t, errs[2], "NOT NULL")
	require.NoError(t, errs[3])
	assert.Equal(t, job, requireWhole(t, s, "a"))
	requireWhole(t, s, "b")
	_, err := s.Job(t.Context(), "broken")
	require.ErrorIs(t, err, ErrNotFound)
}

func TestReadersSeeWholeChanges(t *testing.T) {
	const jobs, steps = 16, 20
	s := openTemp(t)
	var all sync.WaitGroup
	for i := range jobs {
		job := submit(t, s, newJob(fmt.Sprint(i)))
		all.Go(func() {
			for i := range steps {
				assert.NoError(t, s.Commit(step(job, i)))
			}
		})
		all.Go(func() {
			for range steps {
				if snapshot, err := s.Snapshot(t.Context(), fmt.Sprint(i)); assert.NoError(t, err) && snapshot.Job.Version > 1 {
					assert.Len(t, snapshot.Attempts, int(snapshot.Job.Version))
				}
			}
		})
	}
	all.Wait()
	for i := range jobs {
		assert.EqualValues(t, 1+steps, requireWhole(t, s, fmt.Sprint(i)).Version)
	}
}
