package hcat

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/howdah-project/howdah/driver"
)

// Review implements [driver.Reviewer]. It refuses a missing table, a key that the
// table lacks, a mkdir that leaves a key out, and a drop whose folders the file
// group would not delete.
func (g Group) Review(ctx context.Context, steps []driver.Checked) (int, error) {
	var reviews []*review
	for i, checked := range steps {
		step, ok := checked.Step.(tableStep)
		if !ok {
			continue
		}
		slot := slices.IndexFunc(reviews, func(r *review) bool { return r.steps[0].aim().isAt(step.aim()) })
		if slot < 0 {
			slot, reviews = len(reviews), append(reviews, &review{})
		}
		reviews[slot].steps = append(reviews[slot].steps, numbered{i, step})
	}
	for _, r := range reviews {
		if i, err := r.run(ctx, remover{files: g.Files}); err != nil {
			return i, err
		}
	}
	return 0, nil
}

// tableStep is any step of this group.
type tableStep interface{ aim() *target }

// numbered is a step with its index in the block.
type numbered struct {
	index int
	tableStep
}

// review follows a block's steps on one table, in order.
type review struct {
	steps []numbered
	// before is nil if the table is missing.
	before *survey
	// dropped is true once a step has dropped the table.
	dropped bool
	// doomed are the partitions that steps drop, and droppedBy the index of each one's step.
	doomed    []string
	droppedBy map[string]int
}

func (r *review) run(ctx context.Context, files remover) (i int, err error) {
	first := r.steps[0]
	if r.before, err = first.aim().survey(ctx); err != nil {
		return first.index, err
	}
	dropsLater := false
	for _, step := range slices.Backward(r.steps) {
		step.aim().reviewed, step.aim().mayBeGone = r.before, dropsLater
		if _, ok := step.tableStep.(*dropTable); ok {
			dropsLater = true
		}
	}
	r.droppedBy = map[string]int{}
	for _, step := range r.steps {
		if err := r.follow(ctx, step); err != nil {
			return step.index, err
		}
	}
	if len(r.doomed) == 0 {
		return 0, nil
	}
	plan, err := r.before.plan(ctx, r.doomed)
	if err == nil {
		err = files.check(ctx, plan.removed)
	}
	if refused, ok := errors.AsType[*folderError](err); ok {
		return r.droppedBy[refused.partitions[0].Name], err
	}
	return first.index, err
}

func (r *review) follow(ctx context.Context, step numbered) error {
	if drop, ok := step.tableStep.(*dropTable); ok {
		r.dropped = true
		_, _, err := drop.plan(ctx, r.before)
		return err
	}
	switch missing := step.aim().missing(); {
	case r.dropped && missing != nil:
		return fmt.Errorf("%w: an earlier delete of the block drops %s; give that delete a partition spec, or take this operation out", ErrNoTable, step.aim().uri.Table)
	case r.dropped || r.before == nil:
		return missing
	}
	switch s := step.tableStep.(type) {
	case *addPartitions:
		_, err := r.before.table.PartitionName(s.specs[0])
		return err
	case *dropPartitions:
		names, err := s.selectors[0].match(ctx, r.before)
		for _, name := range names {
			if _, taken := r.droppedBy[name]; !taken {
				r.doomed, r.droppedBy[name] = append(r.doomed, name), step.index
			}
		}
		return err
	}
	return nil
}
