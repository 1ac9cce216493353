package dfs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
)

const trashRoot = "/user/ada/.Trash"

func TestMoveToTrashMakesFewCalls(t *testing.T) {
	hdfs := dfstest.New().Seed(dfstest.Tree{"/d/1": "", "/d/2": ""})
	var calls []dfstest.Op
	hdfs.Before(func(op dfstest.Op, _ string) error {
		calls = append(calls, op)
		return nil
	})
	for _, name := range []string{"/d/1", "/d/2"} {
		_, err := dfs.MoveToTrash(t.Context(), hdfs.As(dfstest.User), trashRoot, name)
		require.NoError(t, err)
	}
	assert.Equal(t, []dfstest.Op{dfstest.OpRename, dfstest.OpMkdirAll, dfstest.OpRename, dfstest.OpRename}, calls)
}

func TestMoveToTrashOutlastsACheckpoint(t *testing.T) {
	hdfs := dfstest.New().Seed(dfstest.Tree{"/d/f": "x"})
	fsys := hdfs.As(dfstest.User)
	hdfs.After(func(op dfstest.Op, _ string) error {
		require.Equal(t, dfstest.OpMkdirAll, op)
		hdfs.After(nil)
		return fsys.Rename(t.Context(), trashRoot+"/Current", trashRoot+"/270101000000")
	})
	location, err := dfs.MoveToTrash(t.Context(), fsys, trashRoot, "/d/f")
	require.NoError(t, err)
	assert.Equal(t, dfstest.Tree{location: "x", trashRoot + "/270101000000/d/": ""}, hdfs.Dump(trashRoot))
}
