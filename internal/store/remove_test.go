package store

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// removeAll removes what ended before the given time, and returns the ids.
func removeAll(t *testing.T, s *Store, before time.Time) (removed []string) {
	require.NoError(t, s.Expire(t.Context(), before))
	for batch, err := range s.Remains(t.Context()) {
		require.NoError(t, err)
		require.NoError(t, s.Erase(t.Context(), batch))
		for _, job := range batch {
			removed = append(removed, job.ID)
		}
	}
	require.NoError(t, s.PruneDefinitions(t.Context()))
	return removed
}

func TestAFamilyGoesWholeOrNotAtAll(t *testing.T) {
	old, cutoff, never := minute(1), minute(2), time.Time{}
	s := openTemp(t)
	for name, ends := range map[string][]time.Time{
		"old": {old, old, old}, "running-root": {never, old, old}, "recent-root": {cutoff, old, old},
		"running-leaf": {old, old, never}, "recent-leaf": {old, old, cutoff},
	} {
		parent := ""
		for depth, at := range ends {
			job := newJob(fmt.Sprint(name, depth))
			job.Parent, parent = parent, job.ID
			if submit(t, s, job); !at.IsZero() {
				end(t, s, job, at)
			}
		}
	}
	assert.Equal(t, []string{"old0", "old1", "old2"}, removeAll(t, s, cutoff))
	jobs, total, err := s.Jobs(t.Context(), Filter{}, Page{Limit: 50})
	require.NoError(t, err)
	assert.Equal(t, 12, total)
	for _, job := range jobs {
		requireWhole(t, s, job.ID)
	}
}

func TestRemovalLeavesNoRowAndReusesNoNumber(t *testing.T) {
	s := openTemp(t)
	var last *Job
	for i := range 3 * removalBatch {
		last = newJob(fmt.Sprint(i))
		change := submission(last)
		change.Input.XML = []byte(last.ID)
		require.NoError(t, s.Commit(change))
		end(t, s, last, epoch)
	}
	for i := range erasureRows + 1 {
		require.NoError(t, s.Commit(step(last, i)))
	}
	position := value[int](t, s, `SELECT max(position) FROM events`)
	assert.Len(t, removeAll(t, s, minute(1)), 3*removalBatch)
	tables, err := collect(t.Context(), s.db, column[string], `SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'sqlite_sequence'`)
	require.NoError(t, err)
	require.Contains(t, tables, "events")
	for _, table := range tables {
		assert.Zero(t, value[int](t, s, `SELECT count(*) FROM `+table), table)
	}
	assert.Greater(t, submit(t, s, newJob("next")).Serial, last.Serial)
	assert.Greater(t, value[int](t, s, `SELECT min(position) FROM events`), position)
	require.ErrorIs(t, s.Commit(Change{Job: last}), ErrConflict)
}

func TestARerunEitherKeepsItsJobOrIsRefused(t *testing.T) {
	s := openTemp(t)
	jobs := make([]*Job, 8*removalBatch)
	for i := range jobs {
		jobs[i] = end(t, s, submit(t, s, newJob(fmt.Sprint(i))), epoch)
	}
	errs := make([]error, len(jobs))
	var rerunner sync.WaitGroup
	rerunner.Go(func() {
		for i, job := range jobs {
			job.Status, job.Ended = JobRunning, time.Time{}
			errs[i] = s.Commit(submission(job))
		}
	})
	removed := removeAll(t, s, minute(1))
	rerunner.Wait()
	for i, job := range jobs {
		if errors.Is(errs[i], ErrConflict) {
			assert.Contains(t, removed, job.ID)
		} else {
			require.NoError(t, errs[i])
			assert.Equal(t, JobRunning, requireWhole(t, s, job.ID).Status)
		}
	}
}
