package hcat

import (
	"context"
	"slices"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// dropTable is the delete of a table. It has an effect for the table, which counts
// the partitions, and one more for each folder that a partition has outside it.
type dropTable struct {
	target
	remover remover
}

// plan returns the effect on the table, and the folders to remove, the table's last.
func (d *dropTable) plan(ctx context.Context, s *survey) (driver.Effect, []folder, error) {
	if s == nil {
		return d.unchanged(prepare.KindDelete, nil), nil, nil
	}
	home := s.table.Location
	index, err := s.readIndex(ctx)
	effect := driver.Effect{Op: prepare.KindDelete, Path: d.uri.String(), Target: home.String(), Partitions: int64(len(index.names))}
	if err != nil || s.table.External || home == (dfs.Path{}) {
		return effect, nil, err
	}
	plan, err := s.plan(ctx, index.names)
	if err != nil {
		return effect, nil, err
	}
	folders := append(slices.DeleteFunc(plan.removed, func(f folder) bool {
		return f.location == home.WithName(f.location.Name) && dfs.Within(f.location.Name, home.Name)
	}), folder{location: home})
	return effect, folders, nil
}

// inFolder returns the part of the table's effect that concerns one folder.
func inFolder(table driver.Effect, f folder, data driver.Effect) driver.Effect {
	if len(f.partitions) > 0 {
		table.Target, table.Partitions = f.location.String(), 0
	}
	return withData(table, data)
}

func (d *dropTable) Preview(ctx context.Context) ([]driver.Effect, error) {
	s, err := d.glance(ctx)
	if err != nil {
		return nil, err
	}
	table, folders, err := d.plan(ctx, s)
	if err != nil {
		return nil, err
	}
	if len(folders) == 0 {
		return []driver.Effect{table}, nil
	}
	effects, err := d.remover.measure(ctx, folders)
	if err != nil {
		return nil, err
	}
	for i, f := range folders {
		effects[i] = inFolder(table, f, effects[i])
	}
	return effects, nil
}

func (d *dropTable) Apply(ctx context.Context, task driver.Task) error {
	s, err := d.survey(ctx)
	if err != nil {
		return err
	}
	table, folders, err := d.plan(ctx, s)
	if err != nil {
		return err
	}
	if _, err := d.remover.check(ctx, folders); err != nil {
		return err
	}
	for batch := range batches(folders) {
		err := d.remover.remove(ctx, batch, task, func(i int, data driver.Effect) {
			task.Done(inFolder(table, batch[i], data))
		})
		if err != nil {
			return err
		}
	}
	if s != nil {
		err = d.store.DropTable(ctx, d.uri.Table)
	}
	switch {
	case err != nil && len(folders) > 0:
		return stillListed(err)
	case err == nil && len(folders) == 0:
		task.Done(table)
	}
	return err
}
