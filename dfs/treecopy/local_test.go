package treecopy_test

import (
	"context"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/dfs/treecopy"
)

// tempDir is t.TempDir for trees with read-only folders.
func tempDir(t *testing.T) string {
	dir := t.TempDir()
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		require.NoError(t, dfs.Walk(ctx, dfs.Local(), dir, func(name string, _ dfs.Info) error { return os.Chmod(name, 0o700) }))
	})
	return dir
}

func TestBetweenDiskAndCluster(t *testing.T) {
	_, cluster := fake(nil)
	disk, dir := dfs.Local(), tempDir(t)
	seedSample(t, disk, dir+"/src")
	for _, j := range []treecopy.Job{job(disk, dir+"/src", cluster, "/copy"), job(cluster, "/copy", disk, dir+"/back")} {
		run(t, j)
		requireCopy(t, j.Pairs[0])
		assert.Zero(t, run(t, j).Files)
	}
}

// linked returns a folder that holds a source, something outside it, and links.
func linked(t *testing.T, links map[string]string) string {
	dir := t.TempDir()
	dfstest.Seed(t, dfs.Local(), dir, tree{"src/sub/f": "1", "outside/f": "precious", "dst/": ""})
	for name, target := range links {
		require.NoError(t, os.Symlink(target, dir+"/"+name))
	}
	return dir
}

func TestFollowsLinksInTheSource(t *testing.T) {
	dir := linked(t, map[string]string{"src/file": "../outside/f", "src/folder": "../outside", "src/again": "sub", "to": "dst"})
	run(t, job(dfs.Local(), dir+"/src", dfs.Local(), dir+"/to"))
	assert.Equal(t, tree{"sub/f": "1", "again/f": "1", "file": "precious", "folder/f": "precious"}, dfstest.Dump(t, dfs.Local(), dir+"/dst"))
}

func TestReplacesALinkAndNotItsTarget(t *testing.T) {
	dir := linked(t, map[string]string{"dst/f": "../outside/f"})
	j := job(dfs.Local(), dir+"/src/sub", dfs.Local(), dir+"/dst")
	require.ErrorIs(t, refused(t, j), treecopy.ErrDiffers)
	j.Overwrite = true
	run(t, j)
	assert.Equal(t, tree{"src/sub/f": "1", "outside/f": "precious", "dst/f": "1"}, dfstest.Dump(t, dfs.Local(), dir))
}

func TestRefusesLinks(t *testing.T) {
	for _, c := range []struct{ link, target, from, to, want string }{
		{"src/sub/loop", "..", "src", "dst", "a folder that holds it"},
		{"src/self", "self", "src", "dst", "cannot follow"},
		{"src/dangling", "nowhere", "src", "dst", "cannot follow"},
		{"dst/sub", "../outside", "src", "dst", "through the symbolic link"},
		{"alias", "src", "src", "alias", "its own source"},
		{"alias", "src/sub", "src", "alias/new/copy", "its own source"},
		{"alias", "src/sub/f", "src/sub/f", "alias", "its own source"},
		{"src/out", "../dst", "src", "dst", "its own source"},
	} {
		dir := linked(t, map[string]string{c.link: c.target})
		j := job(dfs.Local(), dir+"/"+c.from, dfs.Local(), dir+"/"+c.to)
		j.Overwrite = true
		require.ErrorContains(t, refused(t, j), c.want, "%+v", c)
	}
}

func TestRefusesItselfThroughASandbox(t *testing.T) {
	dir := linked(t, nil)
	sandbox, err := dfs.Sandbox(dir)
	require.NoError(t, err)
	require.ErrorIs(t, refused(t, job(dfs.Local(), dir+"/src", sandbox, "/src/copy")), treecopy.ErrIntoItself)
}

func TestRefusesAPipe(t *testing.T) {
	dir := linked(t, nil)
	require.NoError(t, syscall.Mkfifo(dir+"/src/pipe", 0o600))
	require.ErrorContains(t, refused(t, job(dfs.Local(), dir+"/src", dfs.Local(), dir+"/dst")), "device, pipe or socket")
}
