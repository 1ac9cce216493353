//go:build cluster

package doctor_test

import (
	"crypto/rand"
	"os"
	"path"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/doctor"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// onCluster returns options for the test cluster, whose site files are overridden by key and value pairs.
func onCluster(t *testing.T, pairs ...string) doctor.Options {
	t.Helper()
	o := sound(t)
	o.ConfDir, o.User, o.Runner, o.Timeout = setSite(t, t.TempDir(), pairs...), testcluster.User(t), "yarn", time.Minute
	for _, name := range []string{"core-site.xml", "hdfs-site.xml", "yarn-site.xml", "mapred-site.xml"} {
		require.NoError(t, os.Symlink(filepath.Join(testcluster.ConfDir(t), name), filepath.Join(o.ConfDir, name)))
	}
	return o
}

func TestSoundCluster(t *testing.T) {
	report := doctor.Run(t.Context(), onCluster(t, "hive.metastore.uris", "thrift://localhost:9083"))
	expect(t, report, "virtual memory", doctor.Warning, "more than 2150 MB")
	var passed []string
	for _, finding := range report {
		if finding.Status == doctor.OK {
			passed = append(passed, finding.Check)
		}
	}
	assert.Equal(t, []string{
		"state folder", "launcher", "site files", "NameNode", "safe mode", "home directory", "trash", "metastore",
		"ResourceManager", "nodes", "scheduler address", "queue", "room in the queue", "attempts", "log aggregation", "history server",
	}, passed, "%+v", report)
}

func TestHomeDirectory(t *testing.T) {
	ctx := t.Context()
	fsys, homes := testcluster.Scratch(t)
	o := onCluster(t, "dfs.user.home.dir.prefix", homes.Name)
	o.User = "u" + rand.Text()
	home := path.Join(homes.Name, o.User)
	expect(t, doctor.Run(ctx, o), "home directory", doctor.Failed, "hdfs dfs -mkdir -p "+home)

	require.NoError(t, fsys.MkdirAll(ctx, home, 0o755))
	expect(t, doctor.Run(ctx, o), "home directory", doctor.Failed, "may not write")

	require.NoError(t, fsys.Chown(ctx, home, o.User, ""))
	expect(t, doctor.Run(ctx, o), "home directory", doctor.OK, home)
	left, err := fsys.List(ctx, home)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestRoomInQueues(t *testing.T) {
	for _, c := range []struct {
		queue, runner, childMB string
		status                 doctor.Status
		text                   string
	}{
		{testcluster.StockQueue, "yarn", "1024", doctor.OK, "may hold 2048 MB"},
		{testcluster.StockQueue, "yarn", "1025", doctor.Failed, "need 2112"},
		{testcluster.CrampedQueue, "yarn", "64", doctor.Failed, "raise yarn.scheduler.capacity.root.cramped.maximum-am-resource-percent"},
		{testcluster.CrampedQueue, "local", "64", doctor.Warning, "wait for ever"},
		{testcluster.TightQueue, "yarn", "1024", doctor.OK, "fit"},
		{testcluster.TightQueue, "mapreduce", "1024", doctor.Failed, "one task need 4608"},
	} {
		o := onCluster(t, "yarn.app.mapreduce.am.resource.mb", c.childMB)
		o.Queue, o.Runner = c.queue, c.runner
		expect(t, doctor.Run(t.Context(), o), "room in the queue", c.status, c.text)
	}
}

func TestWrongSettings(t *testing.T) {
	report := doctor.Run(t.Context(), onCluster(t, "mapreduce.job.queuename", "nowhere", "hadoop.rpc.protection", "privacy",
		"mapreduce.jobhistory.webapp.address", hangingUp(t)))
	expect(t, report, "queue", doctor.Failed, "choose one of root.cramped, root.default")
	expect(t, report, "scheduler address", doctor.Failed, "hadoop.rpc.protection")
	expect(t, report, "history server", doctor.Warning, "mapreduce.jobhistory.webapp.address")

	expect(t, doctor.Run(t.Context(), onCluster(t, "fs.defaultFS", "hdfs://localhost:8021")), "NameNode", doctor.Failed, "it is a standby")
}
