// Package hcat is the action group for Hive tables and partitions, named by
// hcat:// URIs. A delete drops the partitions that match its spec or, with no spec
// written, the table. A mkdir adds a partition.
//
// The metastore is never asked to delete data. Where Hive would (a managed table,
// or an external one with external.table.purge), the file group removes the
// folders, under its guards and to its trash, and only then is the metastore told.
// So whatever stops a drop, each folder that is left still has its partition, and
// any later run finds it.
//
// Package hcattest has a fake metastore.
package hcat

import (
	"context"
	"fmt"

	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// Group is the [driver.Group] for hcat URIs. It goes before the file group in a driver.
type Group struct {
	Metastores Connector
	// Files guards and removes the folders of what is dropped. To restore them it
	// must be a [driver.Restorer].
	Files driver.Group
}

var (
	_ driver.Reviewer = Group{}
	_ driver.Restorer = Group{}
)

// Claims implements [driver.Group].
func (g Group) Claims(op prepare.Op) bool { return HasScheme(op.Subject().Value) }

// Check implements [driver.Group]. It judges the URI as written; what takes a
// metastore to find out is left to [Group.Review], which asks once for each table.
func (g Group) Check(ctx context.Context, op prepare.Op) (driver.Step, error) {
	if kind := op.Kind(); kind != prepare.KindDelete && kind != prepare.KindMkdir {
		return nil, fmt.Errorf("an hcat URI takes only delete and mkdir; to %s a table's files, name their path", kind)
	}
	written := op.Subject()
	if err := checkBlanks(written); err != nil {
		return nil, err
	}
	uri, err := ParseURI(written.Value)
	if err != nil {
		return nil, err
	}
	store, err := g.Metastores.Connect(ctx, uri.Authority)
	if err != nil {
		return nil, err
	}
	at := target{store: store, uri: uri.table()}
	drop, drops := op.(prepare.Delete)
	switch {
	case drops && len(uri.Spec) == 0:
		return &dropTable{at, remover{g.Files, drop.Trash}}, nil
	case drops:
		return &dropPartitions{at, remover{g.Files, drop.Trash}, []selector{{uri.Spec, written}}}, nil
	case len(uri.Spec) == 0:
		return nil, fmt.Errorf("mkdir adds a partition and cannot create a table; write %s/key=value", uri)
	}
	return &addPartitions{at, []Spec{uri.Spec}}, nil
}
