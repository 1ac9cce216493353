package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
)

// fed returns "JOB/SEQ" for each event, and checks that cursors grow.
func fed(t *testing.T, s *Store, q *FeedQuery) (all []string) {
	t.Helper()
	last := q.After
	for event, err := range s.Feed(t.Context(), q) {
		require.NoError(t, err)
		require.Greater(t, event.Cursor, last)
		require.Nil(t, event.Unmasked)
		last, all = event.Cursor, append(all, fmt.Sprint(event.Job, "/", event.Seq))
	}
	return all
}

func announce(t *testing.T, s *Store, job, user string, at time.Time) {
	t.Helper()
	require.NoError(t, s.Announce(history.Event{Kind: history.KindAlert, Job: job, Time: at, Application: history.Application{User: user}}))
}

func TestFeedIsInOrderAndKeepsToRights(t *testing.T) {
	s, bobs := openTemp(t), newJob("b")
	bobs.User, bobs.Group = "bob", "cy"
	anns := submit(t, s, newJob("a"))
	submit(t, s, bobs)
	announce(t, s, "a", "ann", epoch)
	announce(t, s, "job_1_1", "bob", epoch.Add(time.Hour))
	require.NoError(t, s.Commit(Change{Job: anns, Events: []history.Event{{Unmasked: &history.Change{Path: "hunter2"}}}}))

	assert.Equal(t, []string{"a/1", "b/1", "a/0", "job_1_1/0", "a/2"}, fed(t, s, &FeedQuery{}))
	assert.Equal(t, []string{"a/1", "a/0", "a/2"}, fed(t, s, &FeedQuery{Job: "a"}))
	assert.Equal(t, []string{"a/2"}, fed(t, s, &FeedQuery{Job: "a", After: 3}))
	assert.Equal(t, []string{"b/1", "job_1_1/0"}, fed(t, s, &FeedQuery{VisibleTo: "bob"}))
	assert.Empty(t, fed(t, s, &FeedQuery{VisibleTo: "ann", Job: "job_1_1"}))
	shared, now := &FeedQuery{VisibleTo: "cy"}, &FeedQuery{After: FromNow}
	assert.Equal(t, []string{"b/1"}, fed(t, s, shared))
	assert.EqualValues(t, 5, shared.After, "past what it may not see")
	assert.Empty(t, fed(t, s, now))

	end(t, s, bobs, epoch)
	assert.Equal(t, []string{"b/2"}, fed(t, s, now))
	require.NoError(t, s.Expire(t.Context(), epoch.Add(time.Minute)))
	require.NoError(t, s.ExpireAnnouncements(t.Context(), epoch.Add(time.Minute)))
	assert.Equal(t, []string{"a/1", "job_1_1/0", "a/2"}, fed(t, s, &FeedQuery{}))

	var refusal error
	for _, err := range s.Feed(t.Context(), &FeedQuery{After: 7}) {
		refusal = err
	}
	require.ErrorIs(t, refusal, ErrCursor)
}

func TestFeedCrossesPages(t *testing.T) {
	s := openTemp(t)
	job := submit(t, s, newJob("a"))
	require.NoError(t, s.Commit(Change{Job: job, Events: events(eventPage - 2)}))
	announce(t, s, "a", "", epoch) // The last of the first page.
	require.NoError(t, s.Commit(Change{Job: job, Events: events(eventPage + 1)}))
	all := fed(t, s, &FeedQuery{})
	require.Len(t, all, 2*eventPage+1)
	assert.Equal(t, all, fed(t, s, &FeedQuery{Job: "a"}))
}
