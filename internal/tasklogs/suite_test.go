package tasklogs_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/tasklogs"
)

// stage is a cluster, real or replayed, that runs the applications of the suite.
type stage interface {
	cluster() (tasklogs.Cluster, string)
	// job starts a job of one map and one reduce. The map's first attempt writes "boom" to
	// stderr and fails. Its second writes numbers() to stdout, "cpu" to profile.out and "core"
	// to debugout, and waits. Once released it adds "late" to stdout, and the job succeeds.
	job(t *testing.T) (id string, release, kill func())
	// plain starts an application whose master writes "plain" to stdout, and fails once released.
	plain(t *testing.T) (id string, release func())
}

// numbers is long enough to be read from its end, and holds what frames a log.
func numbers() string {
	var text strings.Builder
	for i := range 20000 {
		fmt.Fprintln(&text, i+1)
	}
	return text.String() + "End of LogType:stdout\n"
}

func clusterOf(t testing.TB, site map[string]string, user string) tasklogs.Cluster {
	t.Helper()
	client, err := yarn.NewClient(func(key string) (string, bool) { value, ok := site[key]; return value, ok }, user)
	require.NoError(t, err)
	cluster, err := tasklogs.NewCluster(client, site, user)
	require.NoError(t, err)
	return cluster
}

// await lists until the listing is as wanted.
func await(t *testing.T, source tasklogs.Source, wanted func(*tasklogs.Listing) bool) *tasklogs.Listing {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		listing, err := source.List(t.Context(), tasklogs.Filter{})
		require.NoError(t, err)
		if wanted(listing) {
			return listing
		}
		require.True(t, time.Now().Before(deadline) && !archived(listing), "it was last %+v", listing)
	}
}

func has(name string) func(*tasklogs.Listing) bool {
	return func(listing *tasklogs.Listing) bool {
		return slices.ContainsFunc(listing.Attempts, func(a tasklogs.Attempt) bool {
			return slices.ContainsFunc(a.Files, func(f tasklogs.File) bool { return f.Name == name && f.Size > 0 })
		})
	}
}

func archived(listing *tasklogs.Listing) bool {
	return listing.Ended && len(listing.Gaps) == 0 && !slices.ContainsFunc(listing.Attempts, func(a tasklogs.Attempt) bool { return a.Archive == "" })
}

// outline gives each attempt's type and status.
func outline(t *testing.T, source tasklogs.Source, filter tasklogs.Filter) string {
	t.Helper()
	listing, err := source.List(t.Context(), filter)
	require.NoError(t, err)
	var parts []string
	for _, attempt := range listing.Attempts {
		parts = append(parts, fmt.Sprint(attempt.Type, " ", attempt.Status))
	}
	return strings.Join(parts, ", ")
}

func read(t *testing.T, source tasklogs.Source, attempt tasklogs.Attempt, name string, offset int) string {
	t.Helper()
	// With no size, the reader has to find the log's end for itself.
	log, err := source.Open(t.Context(), attempt.Place, tasklogs.File{Name: name}, int64(offset))
	require.NoError(t, err)
	defer log.Close()
	text, err := io.ReadAll(log)
	require.NoError(t, err)
	return string(text)
}

func readsFromAnyOffset(t *testing.T, source tasklogs.Source, attempt tasklogs.Attempt, want string) {
	t.Helper()
	for _, offset := range []int{0, 1, 5000, len(want) - 3, len(want), len(want) + 9} {
		assert.Equal(t, want[min(offset, len(want)):], read(t, source, attempt, "stdout", offset), "from %d", offset)
	}
	_, err := source.Open(t.Context(), attempt.Place, tasklogs.File{Name: "syslog.absent"}, 0)
	require.ErrorIs(t, err, tasklogs.ErrGone)
}

func runSuite(t *testing.T, s stage) {
	cluster, user := s.cluster()
	t.Run("a job from start to end", func(t *testing.T) {
		t.Parallel()
		id, release, _ := s.job(t)
		app := &tasklogs.Application{Cluster: cluster, ID: id, Owner: user}
		live := await(t, app, has("debugout"))
		require.Equal(t, "master RUNNING, map FAILED, map RUNNING", outline(t, app, tasklogs.Filter{Types: []tasklogs.Type{tasklogs.Master, tasklogs.Map}}))
		assert.False(t, live.Ended)
		assert.Contains(t, read(t, app, live.Attempts[1], "stderr", 0), "boom\n", "an ended attempt of a running job")
		readsFromAnyOffset(t, app, live.Attempts[2], numbers())

		release()
		ended := await(t, app, archived)
		require.Equal(t, "master SUCCEEDED, map FAILED, map SUCCEEDED, reduce SUCCEEDED", outline(t, app, tasklogs.Filter{}))
		assert.Equal(t, "map FAILED", outline(t, app, tasklogs.Filter{Statuses: []tasklogs.Status{tasklogs.Failed}}))
		assert.Equal(t, "reduce SUCCEEDED", outline(t, app, tasklogs.Filter{Types: []tasklogs.Type{tasklogs.Reduce}}))
		assert.Contains(t, ended.Attempts[1].Diagnostics, "failed with code 3")
		assert.NotContains(t, ended.Attempts[1].Diagnostics, "\tat ")
		second := ended.Attempts[2]
		assert.Equal(t, strings.Replace(id, "application", "attempt", 1)+"_m_000000_1", second.ID)
		var names []string
		for _, file := range second.Files {
			names = append(names, file.Name)
		}
		assert.Equal(t, []string{"stdout", "stderr", "syslog", "profile.out", "debugout", "prelaunch.err"}, names)
		assert.Equal(t, "cpu\ncore\n", read(t, app, second, "profile.out", 0)+read(t, app, second, "debugout", 0))
		readsFromAnyOffset(t, app, second, numbers()+"late\n")
		assert.Equal(t, "late\n", read(t, app, live.Attempts[2], "stdout", len(numbers())), "a log that has moved since it was listed")

		masked := &tasklogs.Application{Cluster: cluster, ID: id, Secrets: secret.Set{"late"}}
		assert.Equal(t, "**\n", read(t, masked, second, "stdout", len(numbers())+2))

		foreign := &tasklogs.Application{Cluster: cluster, ID: id, Owner: "eve"}
		_, err := foreign.List(t.Context(), tasklogs.Filter{})
		require.ErrorIs(t, err, tasklogs.ErrForeign)
		_, err = foreign.Open(t.Context(), second.Place, second.Files[0], 0)
		require.ErrorIs(t, err, tasklogs.ErrForeign)
	})
	t.Run("a job that is killed through YARN, and so has no history", func(t *testing.T) {
		t.Parallel()
		id, _, kill := s.job(t)
		app := &tasklogs.Application{Cluster: cluster, ID: id}
		live := await(t, app, has("debugout"))
		kill()
		ended := await(t, app, archived)
		require.Equal(t, "master KILLED, map FAILED, map KILLED", outline(t, app, tasklogs.Filter{}))
		assert.Equal(t, live.Attempts[2].ID, ended.Attempts[2].ID)
		assert.Equal(t, "core\n", read(t, app, ended.Attempts[2], "debugout", 0))
	})
	t.Run("an application that is not MapReduce", func(t *testing.T) {
		t.Parallel()
		id, release := s.plain(t)
		app := &tasklogs.Application{Cluster: cluster, ID: id}
		assert.Equal(t, "plain\n", read(t, app, await(t, app, has("stdout")).Attempts[0], "stdout", 0))
		assert.Equal(t, "master RUNNING", outline(t, app, tasklogs.Filter{}))
		release()
		assert.Equal(t, "plain\n", read(t, app, await(t, app, archived).Attempts[0], "stdout", 0))
		assert.Equal(t, "master FAILED", outline(t, app, tasklogs.Filter{}))
	})
	t.Run("an application that never was", func(t *testing.T) {
		t.Parallel()
		app := &tasklogs.Application{Cluster: cluster, ID: "application_1_9999"}
		_, err := app.List(t.Context(), tasklogs.Filter{})
		require.ErrorIs(t, err, tasklogs.ErrGone)
		_, err = app.Open(t.Context(), tasklogs.Place{Container: "container_1_9999_01_000001"}, tasklogs.File{Name: "stdout"}, 0)
		require.ErrorIs(t, err, tasklogs.ErrGone)
	})
}
