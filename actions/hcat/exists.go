package hcat

import (
	"context"
	"errors"
	"strings"
)

// Exists is the function hcat:exists(). As in Oozie, it reports whether a partition
// matches the spec, which may be partial or absent. A URI with no spec is also true
// for a table that is not partitioned, and false for a missing one; with a spec, a
// missing table is [ErrNoTable].
func Exists(ctx context.Context, connector Connector, uri string) (bool, error) {
	parsed, err := ParseURI(strings.TrimSpace(uri))
	if err != nil {
		return false, err
	}
	store, err := connector.Connect(ctx, parsed.Authority)
	if err != nil {
		return false, err
	}
	table, err := store.Table(ctx, parsed.Table)
	_, improvises := store.(improviser)
	switch {
	case errors.Is(err, ErrNoTable) && (improvises || len(parsed.Spec) == 0):
		return false, nil
	case err != nil:
		return false, err
	case len(table.Keys) == 0 && len(parsed.Spec) == 0:
		return true, nil
	}
	if err := table.checkKeys(parsed.Spec); err != nil {
		return false, err
	}
	names, err := store.PartitionNames(ctx, table, parsed.Spec)
	return len(names) > 0, err
}
