package sharelib_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/sharelib"
)

var root = dfs.Path{Scheme: "hdfs", Authority: "nn", Name: "/share"}

func TestTheNewestVersionIsUsed(t *testing.T) {
	for want, tree := range map[string]dfstest.Tree{
		"/share":                    {"/share/pig/a.jar": "", "/share/sharelib.properties": ""},
		"/share/lib_20240101000000": {"/share/lib_20240101000000/pig/a.jar": "", "/share/lib_20230101000000/old/a.jar": "", "/share/lib_uploading/new/a.jar": ""},
	} {
		version, err := sharelib.Newest(t.Context(), dfstest.New().Seed(tree), root)
		require.NoError(t, err)
		assert.Equal(t, want, version.Path.Name)
		assert.Equal(t, []string{"pig"}, version.Names)
	}
	version, err := sharelib.Newest(t.Context(), dfstest.New(), root)
	require.NoError(t, err)
	assert.Empty(t, version.Names)
}

// store is a library of two files, and counts how often they are read.
type store struct {
	*dfstest.HDFS
	reads atomic.Int32
}

func newStore() *store {
	s := &store{HDFS: dfstest.New().Seed(dfstest.Tree{"/share/pig/a.jar": "a", "/share/pig/sub/b.jar": "b"})}
	s.Before(func(op dfstest.Op, _ string) error {
		if op == dfstest.OpOpen {
			s.reads.Add(1)
		}
		return nil
	})
	return s
}

func (s *store) library(t *testing.T) sharelib.Library {
	version, err := sharelib.Newest(t.Context(), s, root)
	require.NoError(t, err)
	library, err := version.Library(t.Context(), "pig")
	require.NoError(t, err)
	return library
}

// get returns the copy's folder, and what its two files hold.
func (s *store) get(t *testing.T, cache sharelib.Cache) (folder, content string) {
	folder, err := cache.Get(t.Context(), s.library(t))
	require.NoError(t, err)
	for _, name := range []string{"pig/a.jar", "pig/sub/b.jar"} {
		data, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)
		content += string(data)
	}
	return folder, content
}

func TestALibraryIsFetchedOnceForEachUser(t *testing.T) {
	s, cache := newStore(), sharelib.Cache{Dir: t.TempDir(), User: "ann"}
	library := s.library(t)
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			_, err := cache.Get(t.Context(), library)
			assert.NoError(t, err)
		})
	}
	racers.Wait()
	_, content := s.get(t, cache)
	assert.Equal(t, "ab", content)
	assert.EqualValues(t, 2, s.reads.Load())

	s.Before(dfstest.FailOn(dfstest.OpOpen, "/share", fs.ErrPermission))
	cache.User = "bob"
	_, err := cache.Get(t.Context(), library)
	assert.ErrorIs(t, err, fs.ErrPermission)
}

func TestADamagedCopyIsFetchedAgain(t *testing.T) {
	s, cache := newStore(), sharelib.Cache{Dir: t.TempDir()}
	folder, _ := s.get(t, cache)
	jar := filepath.Join(folder, "pig/a.jar")
	require.NoError(t, os.Chmod(jar, 0o700))
	require.NoError(t, os.WriteFile(jar, []byte("damaged"), 0o700))
	_, content := s.get(t, cache)
	assert.Equal(t, "ab", content)
	assert.EqualValues(t, 3, s.reads.Load())
}

func TestAChangedLibraryLeavesTheOldCopyUntilItIsLongUnused(t *testing.T) {
	s, cache := newStore(), sharelib.Cache{Dir: t.TempDir()}
	first, _ := s.get(t, cache)
	s.Seed(dfstest.Tree{"/share/pig/c.jar": "c"})
	second, _ := s.get(t, cache)
	assert.NoFileExists(t, filepath.Join(first, "pig/c.jar"))
	assert.FileExists(t, filepath.Join(first, "pig/a.jar"))

	require.NoError(t, os.Chtimes(first, time.Time{}, time.Now().AddDate(0, -2, 0)))
	s.Seed(dfstest.Tree{"/share/pig/d.jar": "d"})
	s.get(t, cache)
	assert.NoDirExists(t, first)
	assert.FileExists(t, filepath.Join(second, "pig/c.jar"))
}

func TestASuppliedFileIsNotFetched(t *testing.T) {
	supplied := filepath.Join(t.TempDir(), "a.jar")
	require.NoError(t, os.WriteFile(supplied, []byte("A"), 0o600))
	s := newStore()
	_, content := s.get(t, sharelib.Cache{Dir: t.TempDir(), Supplied: func(file sharelib.File) string {
		return map[string]string{"a.jar": supplied}[file.Name]
	}})
	assert.Equal(t, "Ab", content)
	assert.EqualValues(t, 1, s.reads.Load())
}
