//go:build cluster

package dfs_test

import (
	"testing"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// The test cluster's NameNode, by each protocol.
const (
	rpcAddress = "localhost:8020"
	webAddress = "localhost:9870"
)

var protocols = map[string]string{"hdfs": "hdfs://" + rpcAddress, "webhdfs": "webhdfs://" + webAddress}

// reach returns the test cluster through uri, as its superuser and with site as the site files.
func reach(t testing.TB, uri string, site properties) dfs.FS {
	t.Helper()
	fsys, _ := resolve(t, newMounts(t, dfs.Options{User: testcluster.User(t)}, site), uri)
	return fsys
}

// eachProtocol runs a test, with a scratch folder, for each way to the NameNode.
func eachProtocol(t *testing.T, test func(t *testing.T, uri, dir string)) {
	for name, uri := range protocols {
		t.Run(name, func(t *testing.T) {
			_, dir := testcluster.Scratch(t)
			test(t, uri, dir.Name)
		})
	}
}

// conform runs the suite on fsys.
func conform(t *testing.T, fsys dfs.FS) {
	dfstest.Run(t, func(t *testing.T) (dfs.FS, string) {
		_, dir := testcluster.Scratch(t)
		return fsys, dir.Name
	})
}

func TestClusterConformance(t *testing.T) {
	eachProtocol(t, func(t *testing.T, uri, _ string) { conform(t, reach(t, uri, nil)) })
}

func TestClusterPermissions(t *testing.T) {
	eachProtocol(t, func(t *testing.T, uri, _ string) {
		dfstest.RunPermissions(t, func(t *testing.T) dfstest.Cluster {
			_, dir := testcluster.Scratch(t)
			return dfstest.Cluster{Superuser: testcluster.User(t), Dir: dir.Name, As: func(user string) dfs.FS {
				fsys, _ := resolve(t, testcluster.Mounts(t, user), uri)
				return fsys
			}}
		})
	})
}
