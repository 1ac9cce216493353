package dfstest

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
)

// Run checks that a file system keeps the contract of [dfs.FS], and that globs
// and the trash work on it. For each check, open returns the file system, with a
// umask of 022, and an empty folder there.
func Run(t *testing.T, open func(t *testing.T) (fsys dfs.FS, dir string)) {
	for _, topic := range []struct {
		name   string
		checks []check
	}{
		{"files", fileChecks}, {"folders", folderChecks}, {"rename", renameChecks}, {"remove", removeChecks},
		{"attributes", attributeChecks}, {"calls", callChecks}, {"glob", globChecks}, {"trash", trashChecks},
	} {
		for _, c := range topic.checks {
			t.Run(topic.name+"/"+c.name, func(t *testing.T) {
				fsys, dir := open(t)
				c.run(&fixture{t, t.Context(), fsys, dir})
			})
		}
	}
}

type check struct {
	name string
	run  func(f *fixture)
}

// fixture is a test with its file system. Its methods take names relative to dir.
type fixture struct {
	*testing.T
	ctx context.Context
	fs  dfs.FS
	dir string
}

func (f *fixture) at(name string) string { return path.Join(f.dir, name) }

func (f *fixture) seed(tree Tree) {
	f.Helper()
	Seed(f, f.fs, f.dir, tree)
}

func (f *fixture) holds(tree Tree) {
	f.Helper()
	assert.Equal(f, tree, Dump(f, f.fs, f.dir))
}

func (f *fixture) stat(name string) dfs.Info {
	f.Helper()
	info, err := f.fs.Stat(f.ctx, f.at(name))
	require.NoError(f, err)
	return info
}

func (f *fixture) ok(err error) {
	f.Helper()
	require.NoError(f, err)
}

// fails checks that err is a path error of the given kind and of no other. A nil
// kind is an error of none.
func (f *fixture) fails(kind, err error) {
	f.Helper()
	var pathError *fs.PathError
	require.ErrorAs(f, err, &pathError)
	if kind != nil {
		require.ErrorIs(f, err, kind)
	}
	for _, other := range []error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, dfs.ErrNotDir, dfs.ErrNotEmpty, dfs.ErrUnavailable} {
		if other != kind { //nolint:errorlint // these are the kinds themselves
			require.NotErrorIs(f, err, other)
		}
	}
}

// errorOf drops the result of a call.
func errorOf[T any](_ T, err error) error { return err }

// race runs n calls at once and returns their errors.
func race(n int, call func(i int) error) []error {
	errs := make([]error, n)
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { errs[i] = call(i) })
	}
	calls.Wait()
	return errs
}

// winner checks that one of the racing calls succeeded and that the rest found its result.
func (f *fixture) winner(errs []error) int {
	f.Helper()
	won := slices.Index(errs, nil)
	require.NotEqual(f, -1, won, "every call failed: %v", errs)
	for i, err := range errs {
		if i != won {
			f.fails(fs.ErrExist, err)
		}
	}
	return won
}
