package hcattest_test

import (
	"context"
	"fmt"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/actions/hcat/hcattest"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
)

func TestConformance(t *testing.T) {
	hcattest.Run(t, func(*testing.T) hcattest.Backend {
		hdfs := dfstest.New()
		return hcattest.New(hdfs).Backend(hdfs)
	})
}

func TestCreate(t *testing.T) {
	hdfs := dfstest.New()
	metastore := hcattest.New(hdfs).Seed(
		hcattest.Table{Name: "Plain"},
		hcattest.Table{Name: "logs.clicks", Partitions: []string{"dt=1", "dt=2"}, Locations: map[string]string{"dt=2": "/far"}},
	)
	assert.True(t, metastore.Has("default.plain"))
	assert.False(t, metastore.Has("logs.plain"))
	assert.Equal(t, dfstest.Tree{"/user/hive/warehouse/plain/": "", "/user/hive/warehouse/logs.db/clicks/dt=1/": "", "/far/": ""}, hdfs.Dump("/"))
	require.ErrorIs(t, metastore.Create(t.Context(), hcattest.Table{Name: "plain"}), fs.ErrExist)
	assert.Panics(t, func() { metastore.Seed(hcattest.Table{Name: "t", Partitions: []string{"a=1", "b=1"}}) })
}

func Example() {
	metastore := hcattest.New(dfstest.New()).Seed(hcattest.Table{
		Name:       "logs.clicks",
		Partitions: []string{"dt=2026-01-01;region=eu", "dt=2026-01-02;region=eu"},
	})
	fmt.Println(metastore.Partitions("logs.clicks"))

	const uri = "hcat://metastore:9083/logs/clicks/dt=2026-01-02"
	fmt.Println(hcat.Exists(context.Background(), metastore, uri))

	metastore.Before(hcattest.FailOn(hcattest.OpTable, dfs.ErrUnavailable))
	fmt.Println(hcat.Exists(context.Background(), metastore, uri))
	// Output:
	// [dt=2026-01-01;region=eu dt=2026-01-02;region=eu]
	// true <nil>
	// false the file system is unavailable
}
