//go:build cluster

package fs_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// onCluster returns a scratch folder, and takes what came from it out of the trash afterwards.
func onCluster(t testing.TB) *place {
	hdfs, dir := testcluster.Scratch(t)
	trash, err := hdfs.TrashRoot(t.Context(), dir.Name)
	require.NoError(t, err)
	require.NotEmpty(t, trash, "the test cluster has no trash")
	t.Cleanup(func() {
		require.NoError(t, hdfs.RemoveAll(context.WithoutCancel(t.Context()), dfs.TrashName(trash, dir.Name)))
	})
	return newPlace(t, testcluster.Mounts(t, testcluster.User(t)), dir.String())
}

func TestOnCluster(t *testing.T) {
	open := func(t *testing.T) *place { return onCluster(t) }
	testOperations(t, open)
	testCluster(t, open, "staff", testcluster.Mounts(t, "eve"))
}

func TestClusterCopyIntoItselfByAnotherProtocol(t *testing.T) {
	scenario{
		block:  `<delete path="@/z"/><copy source="@/a" target="webhdfs://localhost:9870@/a/b"/>`,
		before: tree{"a/x": "1", "z": ""}, rule: "own-source",
	}.run(t, onCluster(t))
}
