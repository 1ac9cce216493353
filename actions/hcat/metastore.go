package hcat

import (
	"context"
	"errors"
	"fmt"

	"github.com/howdah-project/howdah/dfs"
)

// Connector finds the metastore of a URI. It is safe for concurrent use.
type Connector interface {
	// Connect returns the metastore at authority. It is cheap to call again, and
	// need not make contact.
	Connect(ctx context.Context, authority string) (Metastore, error)
	// Close ends every connection.
	Close() error
}

// Metastore is a catalogue of tables and partitions. It is safe for concurrent
// use, every method can be repeated, and none deletes a file. A fault that passes
// matches [dfs.ErrUnavailable]; the call may then have taken effect in part.
type Metastore interface {
	// Table describes a table. If it or its database is missing, the error is [ErrNoTable].
	Table(ctx context.Context, name TableName) (Table, error)
	// PartitionNames returns the sorted names of exactly those partitions that have
	// every pair of filter.
	PartitionNames(ctx context.Context, table Table, filter Spec) ([]string, error)
	// Partitions returns those of the named partitions that exist, sorted by name.
	Partitions(ctx context.Context, table Table, names []string) ([]Partition, error)
	// AddPartitions adds those of partitions, all distinct, that the table lacks,
	// and makes their folders. One with no location gets its [Table.Folder]. It
	// returns those it added, even with an error.
	AddPartitions(ctx context.Context, table Table, partitions []Partition) ([]Partition, error)
	// DropPartitions forgets those of the named partitions that exist.
	DropPartitions(ctx context.Context, table Table, names []string) error
	// DropTable forgets a table and its partitions. A missing table is success.
	DropTable(ctx context.Context, name TableName) error
}

// improviser is a Metastore in which a table need not be declared. Until a
// partition is added, such a table counts as empty.
type improviser interface {
	// improvise creates the table with keys, unless it exists.
	improvise(ctx context.Context, name TableName, keys []string) error
}

// ErrNoTable is the error for a table that is not in the metastore.
var ErrNoTable = errors.New("no such table")

func noTable(name TableName) error {
	return fmt.Errorf("%w: %s; correct the name or create the table", ErrNoTable, name)
}

// TableName names a table, in lower case.
type TableName struct{ DB, Table string }

func (n TableName) String() string { return n.DB + "." + n.Table }

// Table is what the group needs to know of a table.
type Table struct {
	Name TableName
	// Keys are the partition keys, in order and in lower case.
	Keys []string
	// Location is the table's folder. A view has none.
	Location dfs.Path
	// External is true if a drop leaves the data alone: in Hive's terms, the table
	// is external and external.table.purge is not true.
	External bool
}

// Folder returns where a partition lies unless it was given a location.
func (t Table) Folder(partition string) dfs.Path {
	if t.Location == (dfs.Path{}) {
		return dfs.Path{}
	}
	return t.Location.Join(partition)
}

// Partition is one partition of a table.
type Partition struct {
	// Name is Hive's: "dt=2026-01-01/region=eu". See [Table.PartitionName].
	Name string
	// Location is the partition's folder. A view's partition has none.
	Location dfs.Path
}

// Spec returns the partition's keys and values, in the table's order.
func (p Partition) Spec() Spec { return specOf(p.Name) }
