package dfs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
)

func TestMain(m *testing.M) {
	syscall.Umask(0o022)
	m.Run()
}

// disks opens each kind of disk, with an empty folder there.
var disks = map[string]func(t *testing.T) (dfs.FS, string){
	"local": func(t *testing.T) (dfs.FS, string) { return dfs.Local(), t.TempDir() },
	"sandbox": func(t *testing.T) (dfs.FS, string) {
		sandbox := newSandbox(t, t.TempDir())
		require.NoError(t, sandbox.MkdirAll(t.Context(), "/test", 0o777))
		return sandbox, "/test"
	},
}

func newSandbox(t *testing.T, dir string) dfs.Disk {
	sandbox, err := dfs.Sandbox(dir)
	require.NoError(t, err)
	return sandbox
}

func TestDiskConformance(t *testing.T) {
	for name, open := range disks {
		t.Run(name, func(t *testing.T) { dfstest.Run(t, open) })
	}
}

func TestSymbolicLinks(t *testing.T) {
	for name, open := range disks {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			fsys, dir := open(t)
			dfstest.Seed(t, fsys, dir, dfstest.Tree{"kept/f": "123", "links/": ""})
			require.NoError(t, os.Symlink("../kept", fsys.(dfs.Disk).HostPath(dir+"/links/folder")))
			require.NoError(t, os.Symlink("nowhere", fsys.(dfs.Disk).HostPath(dir+"/links/dangling")))

			info, err := fsys.Stat(ctx, dir+"/links/folder")
			require.NoError(t, err)
			assert.True(t, info.IsDir())
			usage, err := fsys.Usage(ctx, dir+"/links")
			require.NoError(t, err)
			assert.Equal(t, dfs.Usage{Files: 2, Folders: 1}, usage)

			assert.Equal(t, []string{dir + "/links/dangling"}, expand(t, fsys, dir+"/links/dangling"))
			assert.Equal(t, []string{dir + "/links/dangling"}, expand(t, fsys, dir+"/*/d*"))
			assert.Equal(t, []string{dir + "/links/folder/f"}, expand(t, fsys, dir+"/links/*/*"))

			require.ErrorIs(t, fsys.Rename(ctx, dir+"/kept/f", dir+"/links/dangling"), fs.ErrExist)
			require.NoError(t, fsys.Rename(ctx, dir+"/links/folder/f", dir+"/links/folder/g"))
			require.NoError(t, fsys.RemoveAll(ctx, dir+"/links"))
			assert.Equal(t, dfstest.Tree{"kept/g": "123"}, dfstest.Dump(t, fsys, dir))
		})
	}
}

func TestNoLinkLeadsOutOfASandbox(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	dfstest.Seed(t, dfs.Local(), dir, dfstest.Tree{"outside/f": "precious", "box/mine": ""})
	require.NoError(t, os.Symlink("../outside", filepath.Join(dir, "box/relative")))
	require.NoError(t, os.Symlink(filepath.Join(dir, "outside"), filepath.Join(dir, "box/absolute")))
	box := newSandbox(t, filepath.Join(dir, "box"))

	for _, link := range []string{"/relative", "/absolute"} {
		_, readErr := dfs.ReadFile(ctx, box, link+"/f", 100)
		_, listErr := box.List(ctx, link)
		for i, err := range []error{
			readErr, listErr,
			dfs.WriteFile(ctx, box, link+"/new", nil, 0o666),
			box.MkdirAll(ctx, link+"/new", 0o777),
			box.Rename(ctx, link+"/f", "/taken"),
			box.Rename(ctx, "/mine", link+"/new"),
			box.Replace(ctx, "/mine", link+"/f"),
			box.RemoveAll(ctx, link+"/f"),
			box.Chmod(ctx, link, 0o700),
			box.SetModTime(ctx, link, time.Now()),
		} {
			require.ErrorIs(t, err, fs.ErrPermission, "call %d", i)
			require.ErrorContains(t, err, "out of the sandbox")
		}
		require.NoError(t, box.RemoveAll(ctx, link))
	}
	require.ErrorIs(t, box.RemoveAll(ctx, "/"), fs.ErrPermission)
	assert.Equal(t, dfstest.Tree{"outside/f": "precious", "box/mine": ""}, dfstest.Dump(t, dfs.Local(), dir))
}

func TestLocalWriterSyncs(t *testing.T) {
	w, err := dfs.Local().Create(t.Context(), t.TempDir()+"/f", 0o666)
	require.NoError(t, err)
	require.NoError(t, w.(dfs.Syncer).Sync())
	require.NoError(t, w.Close())
	require.ErrorIs(t, w.(dfs.Syncer).Sync(), fs.ErrClosed)
}

func TestChownToAStranger(t *testing.T) {
	require.ErrorContains(t, dfs.Local().Chown(t.Context(), t.TempDir(), "", "no-such-group"), "this machine has no group no-such-group")
}
