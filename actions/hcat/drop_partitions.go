package hcat

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// dropPartitions is one or more deletes of partitions of a table.
type dropPartitions struct {
	target
	remover   remover
	selectors []selector
}

// selector is the spec of a delete, and the URI that it was read from.
type selector struct {
	spec    Spec
	written prepare.Text
}

// match returns the names of the partitions that the selector picks.
func (sel selector) match(ctx context.Context, s *survey) ([]string, error) {
	if err := s.table.checkKeys(sel.spec); err != nil {
		return nil, err
	}
	if len(sel.spec) < len(s.table.Keys) {
		if err := checkPartialSpec(sel.written); err != nil {
			return nil, err
		}
	}
	index, err := s.readIndex(ctx)
	return index.match(sel.spec), err
}

// Merge implements [driver.Merger].
func (d *dropPartitions) Merge(next driver.Step) bool {
	other, ok := next.(*dropPartitions)
	if !ok || !d.isAt(&other.target) || other.remover.trash != d.remover.trash {
		return false
	}
	d.selectors = append(d.selectors, other.selectors...)
	return true
}

// plan also returns the effects of the deletes that find nothing to drop.
func (d *dropPartitions) plan(ctx context.Context, s *survey) (plan dropPlan, idle []driver.Effect, err error) {
	if s == nil {
		for _, sel := range d.selectors {
			idle = append(idle, d.unchanged(prepare.KindDelete, sel.spec))
		}
		return plan, idle, d.missing()
	}
	var names []string
	taken := map[string]bool{}
	for _, sel := range d.selectors {
		matches, err := sel.match(ctx, s)
		if err != nil {
			return plan, nil, err
		}
		if matches = slices.DeleteFunc(matches, func(name string) bool { return taken[name] }); len(matches) == 0 {
			idle = append(idle, d.unchanged(prepare.KindDelete, sel.spec))
		}
		for _, name := range matches {
			names, taken[name] = append(names, name), true
		}
	}
	plan, err = s.plan(ctx, names)
	return plan, idle, err
}

func (d *dropPartitions) Preview(ctx context.Context) ([]driver.Effect, error) {
	s, err := d.glance(ctx)
	if err != nil {
		return nil, err
	}
	plan, effects, err := d.plan(ctx, s)
	if err != nil {
		return nil, err
	}
	data, err := d.remover.measure(ctx, plan.removed)
	if err != nil {
		return nil, err
	}
	for i, f := range plan.removed {
		effects = append(effects, d.effects(f.partitions, data[i])...)
	}
	return append(effects, d.effects(slices.Concat(plan.spared, plan.detached), driver.Effect{})...), nil
}

// effects returns an effect for each partition. The first of them has the data.
func (d *dropPartitions) effects(partitions []Partition, data driver.Effect) []driver.Effect {
	effects := make([]driver.Effect, len(partitions))
	for i, p := range partitions {
		effects[i], data = withData(d.effect(prepare.KindDelete, p), data), driver.Effect{}
	}
	return effects
}

func (d *dropPartitions) Apply(ctx context.Context, task driver.Task) error {
	s, err := d.survey(ctx)
	if err != nil {
		return err
	}
	plan, idle, err := d.plan(ctx, s)
	if err != nil {
		return err
	}
	if _, err := d.remover.check(ctx, plan.removed); err != nil {
		return err
	}
	done := 0
	for batch := range batches(plan.removed) {
		if err := d.dropWithData(ctx, s.table, batch, task); err != nil {
			return err
		}
		if done += len(batch); done < len(plan.removed) {
			task.Progress(fmt.Sprintf("removed %d of %d folders of %s", done, len(plan.removed), s.table.Name))
		}
	}
	for _, p := range plan.spared {
		task.Progress(fmt.Sprintf("keeping %s, the folder of the partition %s: it holds other data of %s", p.Location, p.Name, s.table.Name))
	}
	for batch := range slices.Chunk(slices.Concat(plan.spared, plan.detached), batchSize) {
		if err := d.store.DropPartitions(ctx, s.table, namesOf(batch)); err != nil {
			return err
		}
		report(task, d.effects(batch, driver.Effect{}))
	}
	report(task, idle)
	return nil
}

// dropWithData removes folders, and drops the partitions of those that went even
// if others would not. An effect is recorded as soon as its folder has gone, since
// nothing else says where the data is.
func (d *dropPartitions) dropWithData(ctx context.Context, table Table, folders []folder, task driver.Task) error {
	emptied := make([][]string, len(folders))
	removeErr := d.remover.remove(ctx, folders, task, func(i int, data driver.Effect) {
		emptied[i] = namesOf(folders[i].partitions)
		report(task, d.effects(folders[i].partitions, data))
	})
	if names := slices.Concat(emptied...); len(names) > 0 {
		if err := d.store.DropPartitions(ctx, table, names); err != nil {
			return errors.Join(removeErr, stillListed(err))
		}
	}
	return removeErr
}

func stillListed(err error) error {
	return fmt.Errorf("%w; the metastore may still list what has lost its files: run the action again to finish, or restore them from the trash", err)
}

func report(task driver.Task, effects []driver.Effect) {
	for _, effect := range effects {
		task.Done(effect)
	}
}
