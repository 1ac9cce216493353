package dfstest_test

import (
	"context"
	"fmt"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
)

func TestConformance(t *testing.T) {
	dfstest.Run(t, func(*testing.T) (dfs.FS, string) {
		return dfstest.New().Seed(dfstest.Tree{"/test/": ""}).As(dfstest.Superuser), "/test"
	})
}

func TestPermissions(t *testing.T) {
	dfstest.RunPermissions(t, func(*testing.T) dfstest.Cluster {
		return dfstest.Cluster{As: dfstest.New().As, Superuser: dfstest.Superuser, Dir: "/"}
	})
}

func TestSettings(t *testing.T) {
	hdfs, ctx := dfstest.New(), t.Context()
	hdfs.SetUmask(0o007)
	hdfs.SetTrash(false)
	hdfs.Seed(dfstest.Tree{"/team/": ""})
	bob := hdfs.As("bob")

	require.ErrorIs(t, bob.MkdirAll(ctx, "/team/x", 0o777), fs.ErrPermission)
	hdfs.AddToGroup("bob", "supergroup")
	require.NoError(t, bob.MkdirAll(ctx, "/team/x", 0o777))
	root, err := bob.TrashRoot(ctx, "/team/x")
	require.NoError(t, err)
	assert.Empty(t, root)
}

func TestResolve(t *testing.T) {
	fsys, name, err := dfstest.New().Resolve(dfs.Path{Scheme: "viewfs", Authority: "any", Name: "/a"})
	require.NoError(t, err)
	assert.Equal(t, []string{"/user/ada", "/a"}, []string{fsys.Home(), name})
	_, _, err = dfstest.New().Resolve(dfs.LocalPath("/a"))
	require.ErrorIs(t, err, dfs.ErrScheme)
}

func Example() {
	hdfs := dfstest.New().Seed(dfstest.Tree{"/out/a": "1", "/out/b": "2"})
	fsys, ctx := hdfs.As(dfstest.User), context.Background()

	hdfs.Before(dfstest.FailOn(dfstest.OpRemove, "/out/a", dfs.ErrUnavailable))
	hdfs.After(dfstest.FailOn(dfstest.OpRemove, "/out/b", dfs.ErrUnavailable))
	fmt.Println(fsys.Remove(ctx, "/out/a"))
	fmt.Println(fsys.Remove(ctx, "/out/b"))
	fmt.Println(hdfs.Dump("/"))
	// Output:
	// remove /out/a: the file system is unavailable
	// remove /out/b: the file system is unavailable
	// map[/out/a:1]
}
