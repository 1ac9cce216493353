package hcattest

import (
	"cmp"
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
)

// Backend is a metastore under test, with an empty database and folder of its own.
type Backend struct {
	Connector hcat.Connector
	Authority string
	DB        string
	// Files holds Root, an empty folder for the tables.
	Files dfs.Resolver
	Root  dfs.Path
	// Define creates a table, which has a location, with no partitions.
	Define func(context.Context, hcat.Table) error
}

// Backend returns the fake as a [Backend] whose tables lie below /data in files.
func (m *Metastore) Backend(files dfs.Resolver) Backend {
	root := dfs.Path{Scheme: "hdfs", Authority: "namenode", Name: "/data"}
	return Backend{m, "metastore:9083", "db", files, root, m.catalog.CreateTable}
}

// Store returns the metastore.
func (b Backend) Store(t testing.TB) hcat.Metastore {
	t.Helper()
	store, err := b.Connector.Connect(t.Context(), b.Authority)
	require.NoError(t, err)
	return store
}

// Create makes a table in the backend's database. Its name is bare, and its
// locations are relative to Root; the table's own is by default its name.
func (b Backend) Create(t testing.TB, declared Table) hcat.Table {
	t.Helper()
	name := hcat.TableName{DB: b.DB, Table: declared.Name}
	locations := map[string]string{}
	for spec, location := range declared.Locations {
		locations[spec] = b.Root.Join(location).String()
	}
	declared.Location = b.Root.Join(cmp.Or(declared.Location, declared.Name)).String()
	declared.Name, declared.Locations = name.String(), locations
	require.NoError(t, declared.create(t.Context(), b.Store(t), b.Define))
	table, err := b.Store(t).Table(t.Context(), name)
	require.NoError(t, err)
	return table
}

// Partitions returns the specs of the partitions of a table, which must exist.
func (b Backend) Partitions(t testing.TB, table string) []string {
	t.Helper()
	specs, err := listSpecs(t.Context(), b.Store(t), hcat.TableName{DB: b.DB, Table: table})
	require.NoError(t, err)
	return specs
}

// FS returns the file system that holds Root.
func (b Backend) FS(t testing.TB) dfs.FS {
	t.Helper()
	fsys, _, err := b.Files.Resolve(b.Root)
	require.NoError(t, err)
	return fsys
}
