//go:build cluster

package tasklogs_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/tasklogs"
	"github.com/howdah-project/howdah/internal/tasklogs/tasklogstest"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// realCluster has one node, this machine, so its containers see a test's files.
type realCluster struct{ t *testing.T }

func (r realCluster) cluster() (tasklogs.Cluster, string) {
	site, user := testcluster.Site(r.t, testcluster.ConfDir(r.t)), testcluster.User(r.t)
	return clusterOf(r.t, maps.Collect(site.All()), user), user
}

func gate(t *testing.T) (wait string, open func()) {
	file := filepath.Join(t.TempDir(), "gate")
	return fmt.Sprintf("until [ -e '%s' ]; do sleep 0.1; done", file), func() { require.NoError(t, os.WriteFile(file, nil, 0o600)) }
}

func (realCluster) job(t *testing.T) (id string, release, kill func()) {
	wait, release := gate(t)
	id = tasklogstest.Submit(t, 1, 1, `case $mapreduce_task_attempt_id in *_0) echo boom >&2; exit 3; esac
		cd "$LOG_DIRS"; { seq 20000; echo End of LogType:stdout; } >>stdout; echo cpu >profile.out; echo core >debugout
		`+wait+`; echo late >>stdout`)
	return id, release, func() { require.NoError(t, testcluster.YARN(t).Kill(t.Context(), id)) }
}

func (realCluster) plain(t *testing.T) (id string, release func()) {
	wait, release := gate(t)
	client := testcluster.YARN(t)
	id = testcluster.NewApplication(t, client)
	require.NoError(t, client.Submit(t.Context(), yarn.Submission{
		ID: id, Name: "plain", Resources: yarn.Resources{MemoryMB: 1024}, MaxAttempts: 1, Command: "echo plain ><LOG_DIR>/stdout; " + wait + "; exit 1",
	}))
	return id, release
}

func TestOnTheRealCluster(t *testing.T) {
	runSuite(t, realCluster{t})
}
