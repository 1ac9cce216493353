package hcattest

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs/dfstest"
)

// Run checks that a metastore keeps the contract of [hcat.Metastore]. It calls open
// once for each of its tests.
func Run(t *testing.T, open func(*testing.T) Backend) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, Backend)
	}{
		{"describes tables", describesTables},
		{"a missing table", missingTable},
		{"filters exactly", filtersExactly},
		{"any value", anyValue},
		{"adds", adds},
		{"drops partitions and no files", dropsPartitions},
		{"drops a table and no files", dropsTable},
		{"concurrent calls", concurrentCalls},
		{"a cancelled call", cancelledCall},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, open(t)) })
	}
}

func describesTables(t *testing.T, b Backend) {
	assert.Equal(t,
		hcat.Table{Name: hcat.TableName{DB: b.DB, Table: "owned"}, Keys: []string{"region", "dt"}, Location: b.Root.Join("owned")},
		b.Create(t, Table{Name: "owned", Keys: []string{"region", "DT"}}))
	assert.Equal(t,
		hcat.Table{Name: hcat.TableName{DB: b.DB, Table: "lent"}, Location: b.Root.Join("some where"), External: true},
		b.Create(t, Table{Name: "lent", External: true, Location: "some where"}))
	assert.Empty(t, b.Partitions(t, "owned"))
	assert.Empty(t, b.Partitions(t, "lent"))
}

func missingTable(t *testing.T, b Backend) {
	store, ctx := b.Store(t), t.Context()
	for _, name := range []hcat.TableName{{DB: b.DB, Table: "absent"}, {DB: b.DB + "_absent", Table: "t"}} {
		table := hcat.Table{Name: name, Keys: []string{"dt"}}
		_, err := store.Table(ctx, name)
		require.ErrorIs(t, err, hcat.ErrNoTable)
		require.ErrorContains(t, err, name.String())
		_, err = store.AddPartitions(ctx, table, []hcat.Partition{{Name: "dt=1"}})
		require.ErrorIs(t, err, hcat.ErrNoTable)
		require.ErrorIs(t, store.DropPartitions(ctx, table, []string{"dt=1"}), hcat.ErrNoTable)
		require.NoError(t, store.DropTable(ctx, name))
	}
}

func filtersExactly(t *testing.T, b Backend) {
	table := b.Create(t, Table{Name: "t", Partitions: []string{
		"dt=1;r=eu", "dt=1;r=us", "dt=11;r=eu", "dt=01;r=eu", "dt=2;r=EU", "dt=2;r=eur",
		"dt=a.c;r=x", "dt=a_c;r=x", "dt=abc;r=x",
	}})
	for filter, want := range map[string][]string{
		"dt=1":       {"dt=1/r=eu", "dt=1/r=us"},
		"r=eu":       {"dt=01/r=eu", "dt=1/r=eu", "dt=11/r=eu"},
		"r=eu;dt=1":  {"dt=1/r=eu"},
		"dt=a.c":     {"dt=a.c/r=x"},
		"dt=a_c;r=x": {"dt=a_c/r=x"},
		"dt=.*":      nil,
		"dt=%":       nil,
		"dt=3":       nil,
	} {
		spec, err := hcat.ParseSpec(filter)
		require.NoError(t, err)
		names, err := b.Store(t).PartitionNames(t.Context(), table, spec)
		require.NoError(t, err, filter)
		assert.Equal(t, fmt.Sprintf("%q", want), fmt.Sprintf("%q", names), filter)
	}
}

// anyValue takes a value with each printable character through a partition's life.
func anyValue(t *testing.T, b Backend) {
	store, ctx := b.Store(t), t.Context()
	table := b.Create(t, Table{Name: "t", Keys: []string{"k"}})
	values := []string{"été 東京", "a%2Fb", "a\tb"}
	for c := ' '; c <= '~'; c++ {
		if c < 'B' || c > 'Y' && c < 'b' || c > 'y' {
			values = append(values, fmt.Sprintf("a%cb", c))
		}
	}
	var partitions []hcat.Partition
	var names []string
	for _, value := range values {
		name, err := table.PartitionName(hcat.Spec{{Key: "k", Value: value}})
		require.NoError(t, err)
		partitions, names = append(partitions, hcat.Partition{Name: name}), append(names, name)
	}
	_, err := store.AddPartitions(ctx, table, partitions)
	require.NoError(t, err)
	for i, value := range values {
		found, err := store.PartitionNames(ctx, table, hcat.Spec{{Key: "k", Value: value}})
		require.NoError(t, err, value)
		assert.Equal(t, names[i:i+1], found, value)
	}
	located, err := store.Partitions(ctx, table, names)
	require.NoError(t, err)
	require.Len(t, located, len(values))
	for _, p := range located {
		assert.Equal(t, values[slices.Index(names, p.Name)], p.Spec()[0].Value)
		assert.Equal(t, table.Folder(p.Name), p.Location)
	}
	require.NoError(t, store.DropPartitions(ctx, table, names))
	assert.Empty(t, b.Partitions(t, "t"))
}

func adds(t *testing.T, b Backend) {
	store, ctx := b.Store(t), t.Context()
	table := b.Create(t, Table{Name: "t", Partitions: []string{"dt=1"}})
	added, err := store.AddPartitions(ctx, table, []hcat.Partition{
		{Name: "dt=1", Location: b.Root.Join("ignored")}, {Name: "dt=2"}, {Name: "dt=3", Location: b.Root.Join("far")},
	})
	require.NoError(t, err)
	want := []hcat.Partition{
		{Name: "dt=1", Location: b.Root.Join("t/dt=1")},
		{Name: "dt=2", Location: b.Root.Join("t/dt=2")},
		{Name: "dt=3", Location: b.Root.Join("far")},
	}
	assert.ElementsMatch(t, want[1:], added)
	all, err := store.Partitions(ctx, table, []string{"dt=3", "dt=4", "dt=2", "dt=1"})
	require.NoError(t, err)
	assert.Equal(t, want, all)
	assert.Equal(t, dfstest.Tree{"t/dt=1/": "", "t/dt=2/": "", "far/": ""}, dfstest.Dump(t, b.FS(t), b.Root.Name))

	added, err = store.AddPartitions(ctx, table, want)
	require.NoError(t, err)
	assert.Empty(t, added)
}

// twoPartitions makes a table with data, and returns a check that the data is still there.
func twoPartitions(t *testing.T, b Backend) (table hcat.Table, checkFiles func()) {
	table = b.Create(t, Table{Name: "t", Partitions: []string{"dt=1", "dt=2"}})
	files := dfstest.Tree{"t/dt=1/a": "1", "t/dt=2/a": "2"}
	dfstest.Seed(t, b.FS(t), b.Root.Name, files)
	return table, func() { assert.Equal(t, files, dfstest.Dump(t, b.FS(t), b.Root.Name)) }
}

func dropsPartitions(t *testing.T, b Backend) {
	table, checkFiles := twoPartitions(t, b)
	for range 2 {
		require.NoError(t, b.Store(t).DropPartitions(t.Context(), table, []string{"dt=0", "dt=1"}))
		assert.Equal(t, []string{"dt=2"}, b.Partitions(t, "t"))
	}
	require.NoError(t, b.Store(t).DropPartitions(t.Context(), table, nil))
	assert.Equal(t, []string{"dt=2"}, b.Partitions(t, "t"))
	checkFiles()
}

func dropsTable(t *testing.T, b Backend) {
	table, checkFiles := twoPartitions(t, b)
	require.NoError(t, b.Store(t).DropTable(t.Context(), table.Name))
	_, err := b.Store(t).Table(t.Context(), table.Name)
	require.ErrorIs(t, err, hcat.ErrNoTable)
	checkFiles()
	b.Create(t, Table{Name: "t", Keys: []string{"dt"}})
	assert.Empty(t, b.Partitions(t, "t"))
}

func concurrentCalls(t *testing.T, b Backend) {
	store, table := b.Store(t), b.Create(t, Table{Name: "t", Keys: []string{"dt"}})
	var calls errgroup.Group
	var want []string
	for i := range 10 {
		name := fmt.Sprint("dt=", i)
		want = append(want, name)
		calls.Go(func() error {
			_, err := store.AddPartitions(t.Context(), table, []hcat.Partition{{Name: name}})
			return err
		})
	}
	require.NoError(t, calls.Wait())
	assert.Equal(t, want, b.Partitions(t, "t"))
}

func cancelledCall(t *testing.T, b Backend) {
	table := b.Create(t, Table{Name: "t", Partitions: []string{"dt=1"}})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, b.Store(t).DropPartitions(ctx, table, []string{"dt=1"}), context.Canceled)
	require.ErrorIs(t, b.Store(t).DropTable(ctx, table.Name), context.Canceled)
	assert.Equal(t, []string{"dt=1"}, b.Partitions(t, "t"))
}
