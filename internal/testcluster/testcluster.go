// Package testcluster gives tests the real cluster of testdata/cluster. Tests
// that use it carry the build tag "cluster", and fail when it is not running.
package testcluster

import (
	"context"
	"crypto/rand"
	"os"
	"os/user"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
)

const howToStart = `start the test cluster with: testdata/cluster/cluster up hdfs standby erasure yarn && eval "$(testdata/cluster/cluster env)"`

// ConfDir returns the folder of the cluster's site files.
func ConfDir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("HADOOP_CONF_DIR")
	require.NotEmpty(t, dir, "HADOOP_CONF_DIR is not set; "+howToStart)
	return dir
}

// User returns the user who started the cluster, and so is its superuser.
func User(t testing.TB) string {
	t.Helper()
	me, err := user.Current()
	require.NoError(t, err)
	return me.Username
}

// Mounts returns the cluster's file systems as user sees them, until the test ends.
func Mounts(t testing.TB, user string) *dfs.Mounts {
	t.Helper()
	mounts, err := dfs.NewMounts(dfs.Options{ConfDir: ConfDir(t), User: user})
	require.NoError(t, err, howToStart)
	t.Cleanup(func() { require.NoError(t, mounts.Close()) })
	return mounts
}

// NameNode returns the URI of the NameNode, such as hdfs://localhost:8020.
func NameNode(t testing.TB) string {
	t.Helper()
	root, ok := Mounts(t, User(t)).DefaultFS()
	require.True(t, ok, "the site files have no fs.defaultFS; "+howToStart)
	return root.Scheme + "://" + root.Authority
}

// Scratch returns HDFS as [User] sees it, and a new folder there that is removed
// when the test ends.
func Scratch(t testing.TB) (dfs.FS, dfs.Path) {
	t.Helper()
	return ScratchIn(t, "/tmp")
}

// ScratchIn is [Scratch] for a folder in parent, which must exist.
func ScratchIn(t testing.TB, parent string) (dfs.FS, dfs.Path) {
	t.Helper()
	dir, err := dfs.ParsePath(NameNode(t) + parent + "/test-" + rand.Text())
	require.NoError(t, err)
	fsys, _, err := Mounts(t, User(t)).Resolve(dir)
	require.NoError(t, err)
	_, err = fsys.Stat(t.Context(), parent)
	require.NoError(t, err, howToStart)
	require.NoError(t, fsys.MkdirAll(t.Context(), dir.Name, 0o777))
	t.Cleanup(func() { require.NoError(t, fsys.RemoveAll(context.WithoutCancel(t.Context()), dir.Name)) })
	return fsys, dir
}
