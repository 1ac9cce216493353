// Package hcattest has a fake Hive Metastore for unit tests, and the conformance
// suite that keeps it, the sandbox's stand-in and the real one alike.
package hcattest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
)

// Metastore is a metastore in memory, and the [hcat.Connector] that gives it for
// every authority. It is safe for concurrent use. It has no databases, columns or
// privileges.
type Metastore struct {
	*Faults
	catalog *hcat.Catalog
}

// New returns an empty metastore that makes its folders in files, which is usually
// the fake HDFS of package dfstest.
func New(files dfs.Resolver) *Metastore {
	catalog := hcat.NewCatalog(files)
	return &Metastore{WithFaults(catalog), catalog}
}

// Table declares a table.
type Table struct {
	// Name is "db.table", or only the table's name if it is in the default database.
	Name string
	// Keys may be left out if there are partitions: they are then the first one's.
	Keys []string
	// External keeps the table's files when it, or a partition, is dropped.
	External bool
	// Location is by default /user/hive/warehouse/DB.db/TABLE.
	Location string
	// Partitions are specs as a URI has them: "dt=2026-01-01;region=eu".
	Partitions []string
	// Locations gives the folders of those of Partitions that are not in the usual place.
	Locations map[string]string
}

func tableName(name string) hcat.TableName {
	db, table, qualified := strings.Cut(strings.ToLower(name), ".")
	if !qualified {
		db, table = "default", db
	}
	return hcat.TableName{DB: db, Table: table}
}

// Create makes a table and its partitions, with their folders, unseen by the hooks.
func (m *Metastore) Create(ctx context.Context, declared Table) error {
	return declared.create(ctx, m.catalog, m.catalog.CreateTable)
}

// Seed is [Metastore.Create] for a test: it panics on an error.
func (m *Metastore) Seed(tables ...Table) *Metastore {
	for _, table := range tables {
		if err := m.Create(context.Background(), table); err != nil {
			panic(fmt.Errorf("hcattest: %s: %w", table.Name, err))
		}
	}
	return m
}

// Has reports whether the table exists.
func (m *Metastore) Has(table string) bool {
	_, err := m.catalog.Table(context.Background(), tableName(table))
	return err == nil
}

// Partitions returns the specs of a table's partitions, in Hive's order and unseen
// by the hooks. A missing table has none.
func (m *Metastore) Partitions(table string) []string {
	specs, _ := listSpecs(context.Background(), m.catalog, tableName(table)) // Only a missing table fails.
	return specs
}

func (t Table) create(ctx context.Context, store hcat.Metastore, define func(context.Context, hcat.Table) error) error {
	table := hcat.Table{Name: tableName(t.Name), Keys: t.Keys, External: t.External}
	specs := make([]hcat.Spec, len(t.Partitions))
	for i, written := range t.Partitions {
		var err error
		if specs[i], err = hcat.ParseSpec(written); err != nil {
			return err
		}
	}
	if len(t.Keys) == 0 && len(specs) > 0 {
		table.Keys = specs[0].Keys()
	}
	if err := table.Location.UnmarshalText([]byte(t.Location)); err != nil {
		return err
	}
	if err := define(ctx, table); err != nil {
		return err
	}
	table, err := store.Table(ctx, table.Name)
	if err != nil {
		return err
	}
	partitions := make([]hcat.Partition, len(specs))
	for i, spec := range specs {
		partitions[i].Name, err = table.PartitionName(spec)
		if err := errors.Join(err, partitions[i].Location.UnmarshalText([]byte(t.Locations[t.Partitions[i]]))); err != nil {
			return err
		}
	}
	_, err = store.AddPartitions(ctx, table, partitions)
	return err
}

func listSpecs(ctx context.Context, store hcat.Metastore, name hcat.TableName) ([]string, error) {
	table, err := store.Table(ctx, name)
	if err != nil {
		return nil, err
	}
	names, err := store.PartitionNames(ctx, table, nil)
	var specs []string
	for _, name := range names {
		specs = append(specs, hcat.Partition{Name: name}.Spec().String())
	}
	return specs, err
}
