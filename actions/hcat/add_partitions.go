package hcat

import (
	"context"
	"slices"

	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// addPartitions is one or more mkdirs of partitions of a table.
type addPartitions struct {
	target
	specs []Spec
}

// Merge implements [driver.Merger].
func (a *addPartitions) Merge(next driver.Step) bool {
	other, ok := next.(*addPartitions)
	if !ok || !a.isAt(&other.target) {
		return false
	}
	a.specs = append(a.specs, other.specs...)
	return true
}

func (a *addPartitions) Preview(ctx context.Context) ([]driver.Effect, error) {
	s, err := a.glance(ctx)
	if err != nil {
		return nil, err
	}
	var index partitionIndex
	table := Table{Name: a.uri.Table, Keys: a.specs[0].Keys()}.withDefaults()
	if s == nil {
		err = a.missing()
	} else {
		table = s.table
		index, err = s.readIndex(ctx)
	}
	if err != nil {
		return nil, err
	}
	return a.add(table, func(wanted []Partition) (added []Partition, _ error) {
		for _, p := range wanted {
			if _, present := slices.BinarySearch(index.names, p.Name); !present {
				added = append(added, Partition{p.Name, table.Folder(p.Name)})
			}
		}
		return added, nil
	})
}

func (a *addPartitions) Apply(ctx context.Context, task driver.Task) error {
	if store, ok := a.store.(improviser); ok {
		if err := store.improvise(ctx, a.uri.Table, a.specs[0].Keys()); err != nil {
			return err
		}
	}
	s, err := a.survey(ctx)
	if err != nil {
		return err
	}
	if s == nil {
		return a.missing()
	}
	effects, err := a.add(s.table, func(wanted []Partition) ([]Partition, error) {
		return a.store.AddPartitions(ctx, s.table, wanted)
	})
	report(task, effects)
	return err
}

// add offers the distinct partitions to register, which returns those that are
// new. It returns an effect for each mkdir or, with an error, for each change.
func (a *addPartitions) add(table Table, register func([]Partition) ([]Partition, error)) ([]driver.Effect, error) {
	names := make([]string, len(a.specs))
	for i, spec := range a.specs {
		var err error
		if names[i], err = table.PartitionName(spec); err != nil {
			return nil, err
		}
	}
	var wanted []Partition
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		wanted = append(wanted, Partition{Name: name})
	}
	added, err := register(wanted)
	fresh := make(map[string]Partition, len(added))
	for _, p := range added {
		fresh[p.Name] = p
	}
	var effects []driver.Effect
	for i, name := range names {
		if p, ok := fresh[name]; ok {
			effects = append(effects, a.effect(prepare.KindMkdir, p))
			delete(fresh, name)
		} else if err == nil {
			effects = append(effects, a.unchanged(prepare.KindMkdir, a.specs[i]))
		}
	}
	return effects, err
}
