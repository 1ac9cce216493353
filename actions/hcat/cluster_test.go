//go:build cluster

package hcat_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	hive "github.com/beltran/gohive/hive_metastore"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/actions/hcat/hcattest"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/internal/hadoop/metastore"
	"github.com/howdah-project/howdah/internal/hadoop/metastore/metastoretest"
	"github.com/howdah-project/howdah/internal/testcluster"
	"github.com/howdah-project/howdah/prepare"
)

// realSite is the test cluster as a new, ordinary user sees it.
func realSite(t testing.TB) (*site, metastoretest.Database) {
	admin, scratch := testcluster.Scratch(t)
	user, root := "test-"+strings.ToLower(rand.Text()), scratch.Join("user/data")
	for _, dir := range []string{"/user/" + user, root.Dir().Name, root.Name} {
		require.NoError(t, admin.MkdirAll(t.Context(), dir, 0o755))
		require.NoError(t, admin.Chown(t.Context(), dir, user, ""))
	}
	db := metastoretest.NewDatabase(t, user, root.Dir().Join("database").String())
	connector := hcat.Thrift(user, nil)
	t.Cleanup(func() {
		require.NoError(t, connector.Close())
		require.NoError(t, admin.RemoveAll(context.WithoutCancel(t.Context()), "/user/"+user))
	})
	return newSite(t, hcattest.Backend{
		Connector: connector, Authority: metastoretest.Authority, DB: db.Name,
		Files: testcluster.Mounts(t, user), Root: root,
		Define: func(ctx context.Context, table hcat.Table) error {
			parameters := map[string]string{}
			if table.External {
				parameters["EXTERNAL"] = "TRUE"
			}
			return db.CreateTable(ctx, table.Name.Table, table.Location.String(), table.Keys, parameters)
		},
	}), db
}

func TestClusterConformance(t *testing.T) {
	hcattest.Run(t, func(t *testing.T) hcattest.Backend {
		s, _ := realSite(t)
		return s.Backend
	})
}

func TestClusterGroup(t *testing.T) {
	runScenarios(t, func(t *testing.T) *site {
		s, _ := realSite(t)
		return s
	})
}

// dropInHive drops a partition as Oozie does: one call, and the metastore deletes.
func dropInHive(t testing.TB, db metastoretest.Database, table string, values ...string) {
	require.NoError(t, db.Client.Call(t.Context(), func(ctx context.Context, s *metastore.Service) error {
		_, err := s.DropPartition(ctx, db.Name, table, values, true)
		return err
	}))
}

func TestClusterDataGoesWhereHivesDoes(t *testing.T) {
	s, db := realSite(t)
	outcomes := map[bool]int{}
	for i, parameters := range []map[string]string{
		{},
		{"EXTERNAL": "TRUE"},
		{"EXTERNAL": "TRUE", "external.table.purge": "TRUE"},
		{"EXTERNAL": "TRUE", "external.table.purge": "false"},
		{"EXTERNAL": "TRUE", "auto.purge": "true"},
		{"EXTERNAL": "true"},
		{"EXTERNAL": "FALSE"},
	} {
		name := fmt.Sprint("t", i)
		require.NoError(t, db.CreateTable(t.Context(), name, s.path(name), []string{"by"}, parameters))
		s.run(s.add(name+"/by=hive"), s.add(name+"/by=us"))
		s.seed(tree{name + "/by=hive/a": "1", name + "/by=us/a": "1"})
		dropInHive(t, db, name, "hive")
		s.run(s.drop(name + "/by=us"))
		files := s.files()
		assert.Equal(t, files[name+"/by=hive/a"], files[name+"/by=us/a"], parameters)
		outcomes[files[name+"/by=us/a"] == ""]++
	}
	assert.Len(t, outcomes, 2, "some tables keep their data and some do not")
}

func TestClusterActsAsTheUser(t *testing.T) {
	s, _ := realSite(t)
	s.Create(t, table{Name: "t", Partitions: []string{"dt=1"}})
	info, err := s.FS(t).Stat(t.Context(), s.Root.Join("t/dt=1").Name)
	require.NoError(t, err)
	assert.Equal(t, "/user/"+info.Owner, s.FS(t).Home())

	require.NoError(t, s.FS(t).Chmod(t.Context(), s.Root.Join("t").Name, 0o555))
	err = s.refused(s.add("t/dt=2"))
	require.ErrorContains(t, err, "the metastore refused")
	require.NotErrorIs(t, err, dfs.ErrUnavailable)
}

func TestClusterDefaultPartition(t *testing.T) {
	s, db := realSite(t)
	s.Create(t, table{Name: "t", Partitions: []string{"dt=1;r=eu", "dt=2;r=eu"}})
	definition, err := db.Client.Table(t.Context(), db.Name, "t")
	require.NoError(t, err)
	_, err = db.Client.AddPartitions(t.Context(), definition, []metastore.Partition{{Values: []string{"1", ""}}})
	require.NoError(t, err)
	require.Contains(t, s.Partitions(t, "t"), "dt=1;r=__HIVE_DEFAULT_PARTITION__")
	s.run(s.drop("t/dt=1"))
	s.expect([]string{"dt=2;r=eu"}, tree{"t/dt=1/": "", "t/dt=2/r=eu/": ""})
}

func TestClusterView(t *testing.T) {
	s, db := realSite(t)
	view := hive.NewTable()
	view.DbName, view.TableName, view.TableType = db.Name, "v", "VIRTUAL_VIEW"
	view.Sd = &hive.StorageDescriptor{Cols: []*hive.FieldSchema{{Name: "line", Type: "string"}}, SerdeInfo: &hive.SerDeInfo{}}
	require.NoError(t, db.Client.Call(t.Context(), func(ctx context.Context, s *metastore.Service) error { return s.CreateTable(ctx, view) }))
	assert.Equal(t, []driver.Effect{{Op: prepare.KindDelete, Path: s.uri("v")}}, s.run(s.drop("v")))
	assert.True(t, s.run(s.drop("v"))[0].Unchanged)
}

// BenchmarkDropPartitions drops 1,000 partitions of a managed table, with their
// folders going to the trash: by one call each, by one delete, and by 1,000 deletes.
// The group's time includes its checks and guards.
func BenchmarkDropPartitions(b *testing.B) {
	const n = 1000
	s, db := realSite(b)
	s.Create(b, table{Name: "t", Keys: []string{"dt", "n"}})
	var adds, drops []prepare.Op
	for i := range n {
		spec := fmt.Sprint("t/dt=1;n=", i)
		adds, drops = append(adds, s.add(spec)), append(drops, s.drop(spec))
	}
	var adding, oneCallEach, oneDelete, manyDeletes time.Duration
	timed := func(total *time.Duration, work func()) {
		start := time.Now()
		work()
		*total += time.Since(start)
	}
	round := func(total *time.Duration, drop func()) {
		timed(&adding, func() { s.run(adds...) })
		timed(total, drop)
		require.Empty(b, s.Partitions(b, "t"))
		require.LessOrEqual(b, len(s.files()), 1)
		require.NoError(b, s.FS(b).RemoveAll(b.Context(), s.FS(b).Home()+"/.Trash"))
	}
	for b.Loop() {
		round(&oneCallEach, func() {
			for i := range n {
				dropInHive(b, db, "t", "1", fmt.Sprint(i))
			}
		})
		round(&oneDelete, func() { s.run(s.drop("t/dt=1")) })
		round(&manyDeletes, func() { s.run(drops...) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(oneCallEach.Seconds()/float64(b.N), "s/one-call-each")
	b.ReportMetric(oneDelete.Seconds()/float64(b.N), "s/one-delete")
	b.ReportMetric(manyDeletes.Seconds()/float64(b.N), "s/1000-deletes")
	b.ReportMetric(adding.Seconds()/float64(3*b.N), "s/1000-mkdirs")
	b.ReportMetric(oneCallEach.Seconds()/oneDelete.Seconds(), "speed-up")
}
