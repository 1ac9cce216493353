package hcat

import (
	"context"
	"fmt"
	"slices"

	"github.com/howdah-project/howdah/driver"
)

// Review implements [driver.Reviewer]. It refuses a missing table, a key that the
// table lacks, a mkdir that leaves a key out, and a drop whose folders the file
// group would not delete at that point of the block.
func (g Group) Review(ctx context.Context, steps []driver.Checked) (int, error) {
	// removals holds, for each step, the folders that it would remove.
	removals := make([][]folder, len(steps))
	for _, r := range reviewsOf(steps) {
		if i, err := r.run(ctx, removals); err != nil {
			return i, err
		}
	}
	// The file group is shown the block with each drop written as deletes of folders.
	var rewritten []driver.Checked
	var origins []int
	for i, step := range steps {
		deletes := []driver.Checked{step}
		if len(removals[i]) > 0 {
			var err error
			if deletes, err = (remover{files: g.Files}).check(ctx, removals[i]); err != nil {
				return i, err
			}
		}
		rewritten, origins = append(rewritten, deletes...), append(origins, slices.Repeat([]int{i}, len(deletes))...)
	}
	files, reviews := g.Files.(driver.Reviewer)
	if reviews && slices.ContainsFunc(removals, func(folders []folder) bool { return len(folders) > 0 }) {
		if i, err := files.Review(ctx, rewritten); err != nil {
			return origins[i], err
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

func reviewsOf(steps []driver.Checked) []*review {
	var reviews []*review
	for i, checked := range steps {
		step, ok := checked.Step.(tableStep)
		if !ok {
			continue
		}
		slot := slices.IndexFunc(reviews, func(r *review) bool { return r.steps[0].aim().isAt(step.aim()) })
		if slot < 0 {
			slot, reviews = len(reviews), append(reviews, &review{droppedBy: map[string]int{}})
		}
		reviews[slot].steps = append(reviews[slot].steps, numbered{i, step})
	}
	return reviews
}

// run fills in the removals of its steps, or returns the index of one that fails.
func (r *review) run(ctx context.Context, removals [][]folder) (i int, err error) {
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
	for _, step := range r.steps {
		if drop, ok := step.tableStep.(*dropTable); ok {
			r.dropped = true
			_, removals[step.index], err = drop.plan(ctx, r.before)
		} else {
			err = r.follow(ctx, step)
		}
		if err != nil {
			return step.index, err
		}
	}
	if len(r.doomed) == 0 {
		return 0, nil
	}
	plan, err := r.before.plan(ctx, r.doomed)
	for _, f := range plan.removed {
		i := r.droppedBy[f.partitions[0].Name]
		removals[i] = append(removals[i], f)
	}
	return first.index, err
}

// follow checks a step on partitions.
func (r *review) follow(ctx context.Context, step numbered) error {
	switch {
	case r.dropped:
		return fmt.Errorf("%w: an earlier delete of the block drops %s; give that delete a partition spec, or take this operation out", ErrNoTable, step.aim().uri.Table)
	case r.before == nil:
		return step.aim().missing()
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
