package hcat

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// Restore implements [driver.Restorer]. For a partition it puts the folder back
// and adds the partition again; one of an external table, whose files never left,
// is only added. For a table it puts the files back. See [RestoreNote].
func (g Group) Restore(ctx context.Context, deleted driver.Effect, at time.Time) error {
	uri, err := parseRecord(deleted.Path)
	if err != nil {
		return err
	}
	if len(uri.Spec) == 0 {
		return g.restoreFiles(ctx, deleted, at)
	}
	store, err := g.Metastores.Connect(ctx, uri.Authority)
	if err != nil {
		return err
	}
	table, err := store.Table(ctx, uri.Table)
	if errors.Is(err, ErrNoTable) {
		if err := g.restoreFiles(ctx, deleted, at); err != nil {
			return err
		}
		return fmt.Errorf("the files are back in %s, but not the partition: %w", deleted.Target, err)
	} else if err != nil {
		return err
	}
	partition, listed, err := vacancy(ctx, store, table, uri.Spec, deleted.Target)
	if err != nil {
		return err
	}
	if filesStayed := table.External && deleted.Trash == "" && deleted.Files == 0; !filesStayed {
		err := g.restoreFiles(ctx, deleted, at)
		if err != nil && (listed || !errors.Is(err, fs.ErrNotExist) || !g.isBack(ctx, deleted, partition.Location)) {
			return err
		}
	}
	if _, err := store.AddPartitions(ctx, table, []Partition{partition}); err != nil {
		return fmt.Errorf("the files are in %s, but the partition was not added; restore it again: %w", deleted.Target, err)
	}
	return nil
}

// RestoreNote says what a successful [Group.Restore] of deleted has not brought
// back, for whoever reports it. It is empty for an effect of another group.
func RestoreNote(deleted driver.Effect) string {
	switch uri, err := parseRecord(deleted.Path); {
	case err != nil:
		return ""
	case len(uri.Spec) == 0:
		return fmt.Sprintf("the files are back, but not the definition of %s: create the table again, then add its partitions", uri.Table)
	}
	return "the partition has its table's present format, and no statistics"
}

// vacancy returns the partition to put back, and whether it is already listed at
// that folder, as it is after a mkdir. Listed elsewhere, it is in the way.
func vacancy(ctx context.Context, store Metastore, table Table, spec Spec, folder string) (p Partition, listed bool, err error) {
	if p.Name, err = table.PartitionName(spec); err != nil {
		return p, false, err
	}
	if err := p.Location.UnmarshalText([]byte(folder)); err != nil {
		return p, false, err
	}
	present, err := store.Partitions(ctx, table, []string{p.Name})
	if len(present) > 0 && present[0].Location != p.Location {
		return p, false, fmt.Errorf("the partition %s is now at %s; drop it first: %w", p.Name, present[0].Location, fs.ErrExist)
	}
	return p, len(present) > 0, err
}

func (g Group) restoreFiles(ctx context.Context, deleted driver.Effect, at time.Time) error {
	files, ok := g.Files.(driver.Restorer)
	if !ok || deleted.Trash == "" {
		return fmt.Errorf("no files of %s went to the trash: %w", deleted.Path, fs.ErrNotExist)
	}
	return files.Restore(ctx, withData(driver.Effect{Op: prepare.KindDelete, Path: deleted.Target}, deleted), at)
}

// isBack reports whether the folder holds what went to the trash, as it does after
// a restore that was cut off before it added the partition.
func (g Group) isBack(ctx context.Context, deleted driver.Effect, location dfs.Path) bool {
	now, err := remover{g.Files, prepare.SkipTrash}.measure(ctx, []folder{{location: location}})
	return err == nil && deleted.Trash != "" && !now[0].Unchanged && now[0].Files == deleted.Files && now[0].Bytes == deleted.Bytes
}
