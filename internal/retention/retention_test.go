package retention

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/store"
)

const day = 24 * time.Hour

type fixture struct {
	*testing.T
	*Sweeper
	now time.Time
}

func setUp(t *testing.T) fixture {
	h, err := home.Open(t.TempDir())
	require.NoError(t, err)
	s, err := store.Open(t.Context(), h.Store())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return fixture{t, &Sweeper{Home: h, Store: s, Logger: slog.New(slog.DiscardHandler)}, time.Now()}
}

func (f fixture) write(file string) {
	require.NoError(f, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(f, os.WriteFile(file, []byte("data"), 0o600))
}

func (f fixture) filesOf(id string) []string {
	return []string{f.Home.Logs(id), filepath.Join(f.Home.Actions(), id), filepath.Join(f.Home.Work(), id)}
}

// store stores a job that ended some time ago, or for zero one that is running.
func (f fixture) store(id, definition string, ago time.Duration) {
	job := &store.Job{ID: id, Root: id, Status: store.JobRunning, Created: f.now.Add(-1000 * day)}
	if ago != 0 {
		job.Status, job.Ended = store.JobFailed, f.now.Add(-ago)
	}
	require.NoError(f, f.Store.Commit(store.Change{Job: job, Input: &app.Input{XML: []byte("<a/>"), File: dfs.LocalPath(definition)}}))
}

// job also makes the job's files.
func (f fixture) job(id string, ago time.Duration) {
	f.store(id, "/apps/a/workflow.xml", ago)
	for _, folder := range f.filesOf(id) {
		f.write(filepath.Join(folder, "inner", "file"))
	}
}

func (f fixture) sweep() Removed {
	removed, err := f.Sweep(f.Context(), f.now)
	require.NoError(f, err)
	return removed
}

func (f fixture) assertKept(id string, kept bool) {
	f.Helper()
	if _, err := f.Store.Snapshot(f.Context(), id); kept {
		require.NoError(f, err)
	} else {
		require.ErrorIs(f, err, store.ErrNotFound)
	}
	for _, folder := range f.filesOf(id) {
		_, err := os.Stat(folder)
		assert.Equal(f, kept, err == nil, folder)
	}
}

func TestOldJobsGoWithTheirFiles(t *testing.T) {
	f := setUp(t)
	f.job("old", 31*day)
	f.job("recent", 29*day)
	f.job("running", 0)
	assert.Equal(t, Removed{Jobs: 1}, f.sweep())
	f.assertKept("old", false)
	f.assertKept("recent", true)
	assert.Equal(t, Removed{}, f.sweep())

	f.Age = time.Hour
	assert.Equal(t, Removed{Jobs: 1}, f.sweep())
	f.assertKept("recent", false)
	f.assertKept("running", true)
}

func TestANegativeAgeIsRefused(t *testing.T) {
	f := setUp(t)
	f.job("recent", time.Minute)
	f.Age = -day
	_, err := f.Sweep(t.Context(), f.now)
	require.ErrorContains(t, err, "negative")
	f.assertKept("recent", true)
}

func TestASweepFinishesWhatACrashCutShort(t *testing.T) {
	f := setUp(t)
	f.job("old", 31*day)
	require.NoError(t, f.Store.Expire(t.Context(), f.now))
	require.NoError(t, os.RemoveAll(f.Home.Logs("old")))
	assert.Equal(t, Removed{Jobs: 1}, f.sweep())
	f.assertKept("old", false)
}

func TestFilesThatCannotBeRemovedAreTriedAgain(t *testing.T) {
	f := setUp(t)
	f.store("old", "/apps/a/workflow.xml", 31*day)
	require.NoError(t, os.Symlink(f.Home.Work(), f.Home.Work())) // A loop stops root too.
	removed, err := f.Sweep(t.Context(), f.now)
	require.ErrorContains(t, err, "by hand")
	assert.Equal(t, Removed{}, removed)

	require.NoError(t, os.Remove(f.Home.Work()))
	f.write(filepath.Join(f.Home.Work(), "old", "file"))
	assert.Equal(t, Removed{Jobs: 1}, f.sweep())
	f.assertKept("old", false)
}

func TestNothingButAJobsOwnFoldersIsRemoved(t *testing.T) {
	f := setUp(t)
	f.job("running", 0)
	for _, id := range []string{"", ".", "..", "x/../running"} {
		f.store(id, "/apps/a/workflow.xml", 31*day)
	}
	f.job("old", 31*day)
	data := filepath.Join(t.TempDir(), "data")
	f.write(data)
	require.NoError(t, os.Symlink(filepath.Dir(data), filepath.Join(f.Home.Work(), "old", "link")))
	assert.Equal(t, Removed{Jobs: 5}, f.sweep())
	f.assertKept("running", true)
	assert.FileExists(t, data)
}

func TestUploads(t *testing.T) {
	f := setUp(t)
	upload := func(name string, age time.Duration) string {
		file := f.Home.Path("uploads", name, "sub", "workflow.xml")
		f.write(file)
		require.NoError(t, os.Chtimes(f.Home.Path("uploads", name), f.now, f.now.Add(-age)))
		return file
	}
	shared := upload("shared", 40*day)
	f.store("old-of-shared", shared, 31*day)
	f.store("recent-of-shared", shared, day)
	f.store("old", upload("share", 40*day), 31*day)
	upload("linked", 40*day)
	f.store("running", "/uploads/link-to-home/uploads/linked/sub/workflow.xml", 0)
	upload("abandoned", 2*day)
	upload("fresh", time.Hour)

	assert.Equal(t, Removed{Jobs: 2, Uploads: 2}, f.sweep())
	left, err := filepath.Glob(f.Home.Path("uploads", "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{f.Home.Path("uploads", "fresh"), f.Home.Path("uploads", "linked"), f.Home.Path("uploads", "shared")}, left)
}

// signal is a log that tells of each line.
type signal chan struct{}

func (s signal) Write(line []byte) (int, error) {
	s <- struct{}{}
	return len(line), nil
}

func TestRunSweepsUntilItIsStopped(t *testing.T) {
	f, logged := setUp(t), make(signal)
	f.Interval, f.Logger = time.Millisecond, slog.New(slog.NewTextHandler(logged, nil))
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer close(logged)
		f.Sweeper.Run(ctx)
	}()
	for _, id := range []string{"first", "second"} {
		f.store(id, "/apps/a/workflow.xml", 31*day)
		<-logged
		f.assertKept(id, false)
	}
	stop()
	<-logged
}
