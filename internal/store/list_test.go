package store

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// matches is a filter, written plainly.
func matches(f Filter, j *Job) bool {
	among := func(values []string, value string) bool { return len(values) == 0 || slices.Contains(values, value) }
	return among(f.Names, j.Name) && among(f.Users, j.User) && among(f.Groups, j.Group) && among(f.IDs, j.ID) &&
		(len(f.Statuses) == 0 || slices.Contains(f.Statuses, j.Status)) &&
		(strings.Contains(j.Name, f.Text) || strings.Contains(j.User, f.Text) || j.ID == f.Text) &&
		!j.Created.Before(f.CreatedFrom) && (f.CreatedTo.IsZero() || !j.Created.After(f.CreatedTo)) &&
		(f.VisibleTo == "" || j.OpenTo(f.VisibleTo))
}

// world makes random jobs and filters from a few values, so that they often meet.
type world struct{ *rand.Rand }

var (
	someNames  = []string{"", "load", "load-ann", "100%", "a_b", "it's", "Löad", "child of job-7"}
	someUsers  = []string{"ann", "bob", "loader", "ann,bob"}
	someGroups = []string{"", "", "bob", "ann,bob", " cy , ann", "annette"}
)

const worldJobs = 400

func pick[T any](w world, values []T) T { return values[w.IntN(len(values))] }

// maybe returns no value, or else one or two.
func maybe[T any](w world, values ...T) []T {
	if w.IntN(4) > 0 {
		return nil
	}
	return []T{pick(w, values), pick(w, values)}
}

func minute(n int) time.Time { return epoch.Add(time.Duration(n) * time.Minute) }

func (w world) change(job *Job, now time.Time) {
	job.Name, job.Group, job.Status = pick(w, someNames), pick(w, someGroups), pick(w, JobStatuses)
	if job.Modified, job.Ended = now, (time.Time{}); job.Status.Ended() {
		job.Ended = now
	}
}

func (w world) filter() Filter {
	first := func(values []string) string { return cmp.Or(values...) }
	f := Filter{
		Names: maybe(w, someNames...), Users: maybe(w, someUsers...), Groups: maybe(w, someGroups...), Statuses: maybe(w, JobStatuses...),
		Text:      first(maybe(w, "load", "ann", "%", "_", "'", "ö", "LOAD", "job-7", "job-12", "job-")),
		VisibleTo: first(maybe(w, "ann", "bob", "cy", "ann,bob", "an", "%")), SortBy: Order(w.IntN(2)),
	}
	if w.IntN(10) == 0 {
		f.IDs = []string{"job-7", fmt.Sprint("job-", w.IntN(worldJobs)), fmt.Sprint("job-", w.IntN(worldJobs)), "none"}
	}
	if w.IntN(3) == 0 {
		f.CreatedFrom = minute(w.IntN(worldJobs))
	}
	if w.IntN(3) == 0 {
		f.CreatedTo = minute(w.IntN(worldJobs))
	}
	return f
}

// populate spreads jobs over many blocks, not quite in order of time, and changes and removes some.
func (w world) populate(t *testing.T, s *Store) []*Job {
	var jobs []*Job
	for i := range worldJobs {
		job := newJob(fmt.Sprint("job-", i))
		job.User, job.Created = pick(w, someUsers), minute(i+w.IntN(20))
		w.change(job, job.Created.Add(time.Duration(w.IntN(30))*time.Minute))
		jobs = append(jobs, submit(t, s, job))
		run(t, s, `UPDATE sqlite_sequence SET seq = seq + ? WHERE name = 'jobs'`, w.IntN(600))
	}
	for range worldJobs / 2 {
		job := pick(w, jobs)
		relisted, now := job.Status.Ended() || w.IntN(2) == 0, job.Modified.Add(time.Duration(w.IntN(200))*time.Minute)
		if job.Modified = now; relisted {
			w.change(job, now)
		}
		require.NoError(t, s.Commit(Change{Job: job, Relisted: relisted}))
	}
	require.NoError(t, s.Expire(t.Context(), minute(60)))
	return slices.DeleteFunc(jobs, func(j *Job) bool { return j.Status.Ended() && j.Ended.Before(minute(60)) })
}

func TestListsAgreeWithAPlainSearch(t *testing.T) {
	s, w := openTemp(t), world{rand.New(rand.NewPCG(1, 2))}
	run(t, s, `PRAGMA synchronous = OFF`)
	jobs := w.populate(t, s)
	require.Greater(t, value[int](t, s, `SELECT count(DISTINCT block) FROM jobs`), 5)
	var filled int
	for range 1000 {
		filter := w.filter()
		want := slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool { return !matches(filter, j) })
		slices.Reverse(want)
		if filter.SortBy == ByModified {
			slices.SortStableFunc(want, func(a, b *Job) int { return b.Modified.Compare(a.Modified) })
		}
		page := Page{Offset: w.IntN(2) * w.IntN(len(want)+2), Limit: 1 + w.IntN(40)}
		got, total, err := s.Jobs(t.Context(), filter, page)
		require.NoError(t, err)
		require.Equal(t, len(want), total, "%+v", filter)
		require.Equal(t, ids(want[min(page.Offset, total):min(page.Offset+page.Limit, total)]), ids(got), "%+v %+v", filter, page)
		filled += min(len(got), 1)
	}
	assert.Greater(t, filled, 500, "most searches should find something")
}

func TestPagesAtTheLimits(t *testing.T) {
	s := openTemp(t)
	submit(t, s, newJob("a"))
	submit(t, s, newJob("b"))
	for page, want := range map[Page][]string{
		{0, 0}: {}, {0, -1}: {}, {-5, 1}: {"b"}, {1, math.MaxInt}: {"a"}, {math.MaxInt, math.MaxInt}: {},
	} {
		jobs, total, err := s.Jobs(t.Context(), Filter{}, page)
		require.NoError(t, err)
		assert.Equal(t, want, ids(jobs), "%+v", page)
		assert.Equal(t, 2, total)
	}
}

func TestOpenTo(t *testing.T) {
	job := &Job{User: "ann", Group: "bob , cy,,d e"}
	for user, want := range map[string]bool{"ann": true, "bob": true, "cy": true, "d e": true, "": false, "de": false, "bo": false, "bob , cy": false, "Ann": false} {
		assert.Equal(t, want, job.OpenTo(user), "%q", user)
	}
}

func TestByExternalID(t *testing.T) {
	s := openTemp(t)
	for _, user := range []string{"ann", "bob"} {
		job := newJob("of-" + user)
		job.User, job.ExternalID, job.Group = user, "x", "ann,dee"
		submit(t, s, job)
	}
	submit(t, s, newJob("plain"))
	for viewer, want := range map[string]string{"": "of-bob", "ann": "of-ann", "dee": "of-bob"} {
		job, err := s.ByExternalID(t.Context(), "x", viewer)
		require.NoError(t, err)
		assert.Equal(t, want, job.ID)
	}
	_, err := s.ByExternalID(t.Context(), "x", "cy")
	require.ErrorIs(t, err, ErrNotFound)
	_, err = s.ByExternalID(t.Context(), "", "")
	require.ErrorIs(t, err, ErrNotFound)
}
