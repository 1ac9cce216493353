package treecopy_test

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/dfs/treecopy"
)

type tree = dfstest.Tree

func pair(fromFS dfs.FS, from string, toFS dfs.FS, to string) treecopy.Pair {
	return treecopy.Pair{From: treecopy.Endpoint{FS: fromFS, Name: from}, To: treecopy.Endpoint{FS: toFS, Name: to}}
}

func job(fromFS dfs.FS, from string, toFS dfs.FS, to string) treecopy.Job {
	return treecopy.Job{Pairs: []treecopy.Pair{pair(fromFS, from, toFS, to)}}
}

func fake(seed tree) (*dfstest.HDFS, dfs.FS) {
	hdfs := dfstest.New().Seed(seed)
	return hdfs, hdfs.As(dfstest.User)
}

// run runs a job, and checks that its preview and its progress agree with the result.
func run(t *testing.T, job treecopy.Job) treecopy.Stats {
	t.Helper()
	preview, err := treecopy.Preview(t.Context(), job)
	require.NoError(t, err)
	var reported treecopy.Stats
	job.Progress = func(s treecopy.Stats) { reported = s }
	stats, err := treecopy.Run(t.Context(), job)
	require.NoError(t, err)
	assert.Equal(t, preview, stats)
	assert.Equal(t, reported, stats)
	return stats
}

// refused returns the error that both a preview and a run give.
func refused(t *testing.T, job treecopy.Job) error {
	t.Helper()
	_, previewErr := treecopy.Preview(t.Context(), job)
	require.Error(t, previewErr)
	_, err := treecopy.Run(t.Context(), job)
	require.Error(t, err)
	return err
}

// freeze fails the test at any change to hdfs.
func freeze(t *testing.T, hdfs *dfstest.HDFS) {
	hdfs.Before(func(op dfstest.Op, name string) error {
		assert.False(t, op.Changes(), "%s %s", op, name)
		return nil
	})
}

type attributes struct {
	mode    fs.FileMode
	modTime int64
}

// requireCopy checks content, permissions and the times of files.
func requireCopy(t *testing.T, p treecopy.Pair) {
	t.Helper()
	describe := func(e treecopy.Endpoint) map[string]attributes {
		all := map[string]attributes{}
		require.NoError(t, dfs.Walk(t.Context(), e.FS, e.Name, func(name string, info dfs.Info) error {
			if info.IsDir() {
				info.ModTime = time.Time{}
			}
			all[name[len(e.Name):]] = attributes{info.Mode, info.ModTime.UnixMilli()}
			return nil
		}))
		return all
	}
	require.Equal(t, describe(p.From), describe(p.To))
	same := assert.ObjectsAreEqual(dfstest.Dump(t, p.From.FS, p.From.Name), dfstest.Dump(t, p.To.FS, p.To.Name))
	require.True(t, same, "the content differs")
}

// seedSample makes a tree with every kind of entry and of permission.
func seedSample(t *testing.T, fsys dfs.FS, dir string) {
	t.Helper()
	dfstest.Seed(t, fsys, dir, tree{
		"plain": "1", "zero": "", ".hidden": "22", "empty/": "", "large": string(dfstest.Noise(300_000)),
		"shared/open": "333", "locked/deep/read-only": "4444",
	})
	for name, perm := range map[string]fs.FileMode{
		"/shared": fs.ModeSticky | 0o777, "/shared/open": 0o666, "/locked": 0o555, "/locked/deep": 0o500, "/locked/deep/read-only": 0o400,
	} {
		require.NoError(t, fsys.Chmod(t.Context(), dir+name, perm))
	}
	require.NoError(t, fsys.SetModTime(t.Context(), dir+"/plain", time.UnixMilli(1_500_000_000_123)))
}

func TestCopiesATreeOnce(t *testing.T) {
	hdfs, fsys := fake(nil)
	seedSample(t, fsys, "/src")
	j := job(fsys, "/src", fsys, "/new/parents/dst")

	assert.Equal(t, treecopy.Stats{Files: 6, Bytes: 300_010, Folders: 5, TotalFiles: 6, TotalBytes: 300_010}, run(t, j))
	requireCopy(t, j.Pairs[0])

	hdfs.Before(func(op dfstest.Op, _ string) error {
		assert.Contains(t, []dfstest.Op{dfstest.OpStat, dfstest.OpList}, op)
		return nil
	})
	assert.Equal(t, treecopy.Stats{SkippedFiles: 6, SkippedBytes: 300_010}, run(t, j))
}

func TestMergesSeveralPairs(t *testing.T) {
	const othersCopy = "/dst/d/.howdah-copy-000000000000-X"
	hdfs, fsys := fake(tree{"/src/f": "1", "/src/d/g": "2", "/src/d/.howdah-copy-111111111111-X": "half", "/dst/d/kept": "3", othersCopy: "4"})
	require.NoError(t, fsys.Chmod(t.Context(), "/dst/d", 0o770))

	run(t, treecopy.Job{Pairs: []treecopy.Pair{pair(fsys, "/src/f", fsys, "/dst/renamed"), pair(fsys, "/src/d", fsys, "/dst/d")}})

	assert.Equal(t, tree{"/dst/renamed": "1", "/dst/d/g": "2", "/dst/d/kept": "3", othersCopy: "4"}, hdfs.Dump("/dst"))
	info, err := fsys.Stat(t.Context(), "/dst/d")
	require.NoError(t, err)
	assert.Equal(t, fs.ModeDir|0o770, info.Mode)
}

// differing returns a cluster where /dst has a file like its source and two unlike, all from another time.
func differing(t *testing.T) (*dfstest.HDFS, dfs.FS) {
	hdfs, fsys := fake(tree{
		"/src/same": "1", "/src/size": "22", "/src/content": "3", "/src/new": "4",
		"/dst/same": "1", "/dst/size": "2", "/dst/content": "x",
	})
	for name := range hdfs.Dump("/dst") {
		require.NoError(t, fsys.SetModTime(t.Context(), name, time.UnixMilli(1)))
	}
	return hdfs, fsys
}

func TestRefusesBeforeAnyChange(t *testing.T) {
	hdfs, fsys := differing(t)
	hdfs.Seed(tree{"/clash/new/": "", "/nest/a/a/f": ""})
	freeze(t, hdfs)
	for _, c := range []struct {
		from, to string
		want     error
	}{
		{"/src", "/dst", treecopy.ErrDiffers},
		{"/src/content", "/dst/content", treecopy.ErrDiffers},
		{"/src", "/clash", treecopy.ErrMismatch},
		{"/src/new", "/dst", treecopy.ErrMismatch},
		{"/src", "/dst/same", treecopy.ErrMismatch},
		{"/src", "/dst/same/a/b", dfs.ErrNotDir},
		{"/missing", "/dst", fs.ErrNotExist},
		{"/src", "/src", treecopy.ErrIntoItself},
		{"/src/new", "/src/new", treecopy.ErrIntoItself},
		{"/src", "/src/a/b", treecopy.ErrIntoItself},
		{"/", "/backup", treecopy.ErrIntoItself},
		{"/nest/a", "/nest", treecopy.ErrIntoItself},
	} {
		require.ErrorIs(t, refused(t, job(fsys, c.from, hdfs.As(dfstest.Superuser), c.to)), c.want, "%s to %s", c.from, c.to)
	}
	for second, want := range map[string]string{"/t": "both /src/new and /src/same", "/t/below": "lies in the target /t"} {
		j := treecopy.Job{Pairs: []treecopy.Pair{pair(fsys, "/src/new", fsys, "/t"), pair(fsys, "/src/same", fsys, second)}}
		require.ErrorContains(t, refused(t, j), want)
	}
}

func TestOverwrites(t *testing.T) {
	hdfs, fsys := differing(t)
	j := job(fsys, "/src", fsys, "/dst")
	j.Overwrite = true

	assert.Equal(t, treecopy.Stats{Files: 3, Bytes: 4, ReplacedFiles: 2, SkippedFiles: 1, SkippedBytes: 1, TotalFiles: 3, TotalBytes: 4}, run(t, j))
	assert.Equal(t, tree{"/dst/same": "1", "/dst/size": "22", "/dst/content": "3", "/dst/new": "4"}, hdfs.Dump("/dst"))
}

func TestDiscards(t *testing.T) {
	hdfs, fsys := differing(t)
	j := job(fsys, "/src", fsys, "/dst")
	j.Overwrite = true

	j.Discard = func(context.Context, string) error { return assert.AnError }
	_, err := treecopy.Run(t.Context(), j)
	require.ErrorIs(t, err, assert.AnError)

	j.Discard = func(ctx context.Context, name string) error {
		_, err := dfs.MoveToTrash(ctx, fsys, "/.Trash", name)
		return err
	}
	run(t, j)
	assert.Equal(t, tree{"/.Trash/Current/dst/size": "2", "/.Trash/Current/dst/content": "x"}, hdfs.Dump("/.Trash"))
	assert.Equal(t, dfstest.Dump(t, fsys, "/src"), dfstest.Dump(t, fsys, "/dst"))
}

func TestAChangingSourceIsAnError(t *testing.T) {
	for name, change := range map[string]func(context.Context, dfs.FS) error{
		"touched": func(ctx context.Context, fsys dfs.FS) error { return fsys.SetModTime(ctx, "/f", time.UnixMilli(1)) },
		"removed": func(ctx context.Context, fsys dfs.FS) error { return fsys.Remove(ctx, "/f") },
		"swapped": func(ctx context.Context, fsys dfs.FS) error { return fsys.Replace(ctx, "/g", "/f") },
	} {
		t.Run(name, func(t *testing.T) {
			hdfs, fsys := fake(tree{"/f": "1", "/g": "2", "/dst/": ""})
			hdfs.Before(func(op dfstest.Op, _ string) error {
				if op != dfstest.OpWrite {
					return nil
				}
				return change(t.Context(), fsys)
			})
			stats, err := treecopy.Run(t.Context(), job(fsys, "/f", fsys, "/dst/f"))
			require.ErrorIs(t, err, treecopy.ErrSourceChanged)
			assert.Zero(t, stats.Bytes)
			assert.Empty(t, hdfs.Dump("/dst"))
		})
	}
}

func TestATargetThatAppearsIsKept(t *testing.T) {
	hdfs, fsys := fake(tree{"/f": "1", "/dst/": ""})
	hdfs.Before(func(op dfstest.Op, _ string) error {
		if op == dfstest.OpWrite {
			hdfs.Seed(tree{"/dst/f": "theirs"})
		}
		return nil
	})
	_, err := treecopy.Run(t.Context(), job(fsys, "/f", fsys, "/dst/f"))
	require.ErrorIs(t, err, fs.ErrExist)
	assert.Equal(t, tree{"/dst/f": "theirs"}, hdfs.Dump("/dst"))
}

func TestStartsAFileAgainAfterAPassingFault(t *testing.T) {
	hdfs, fsys := fake(tree{"/src/f": "123"})
	var closes atomic.Int32
	hdfs.Before(func(op dfstest.Op, _ string) error {
		if op == dfstest.OpClose && closes.Add(1) < 3 {
			return dfs.ErrUnavailable
		}
		return nil
	})
	run(t, job(fsys, "/src", fsys, "/dst"))
	assert.Equal(t, tree{"/dst/f": "123"}, hdfs.Dump("/dst"))
}

func TestCopiesInParallel(t *testing.T) {
	hdfs, fsys := fake(tree{"/src/1": "1", "/src/2": "2", "/src/3": "3"})
	var writers sync.WaitGroup
	writers.Add(3)
	all, met := context.WithTimeoutCause(t.Context(), time.Minute, errors.New("the files were copied in turn"))
	defer met()
	go func() {
		writers.Wait()
		met()
	}()
	hdfs.Before(func(op dfstest.Op, _ string) error {
		if op == dfstest.OpWrite {
			writers.Done()
			<-all.Done()
		}
		return nil
	})
	run(t, job(fsys, "/src", fsys, "/dst"))
	require.ErrorIs(t, context.Cause(all), context.Canceled)
}
