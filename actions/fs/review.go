package fs

import (
	"context"
	"path"
	"slices"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

type transferStep interface{ asTransfer() transfer }

// Review implements [driver.Reviewer]. A block that clears a target and then moves
// or copies a source there is safe to run once. Run again after the source has
// gone, its delete would destroy the only copy, so that delete is refused.
func (g *Group) Review(ctx context.Context, steps []driver.Checked) (int, error) {
	for k, step := range steps {
		t, ok := step.Step.(transferStep)
		if !ok || !slices.ContainsFunc(steps[:k], isDelete) {
			continue
		}
		spent, err := isSpent(ctx, t.asTransfer().source, step.Past, steps[:k])
		if err != nil {
			return k, err
		}
		if !spent {
			continue
		}
		for i := range k {
			if held, err := heldTarget(ctx, steps[i:]); err != nil {
				return i, err
			} else if held != "" {
				return i, driver.WithCode(codeNoSource, prepare.Refuse(prepare.RuleMovedData,
					"%s may hold the only copy of %s, which is gone in whole or in part; bring the source back, or delete the target yourself",
					held, step.Op.Subject()))
			}
		}
	}
	return 0, nil
}

func isDelete(c driver.Checked) bool {
	_, ok := c.Step.(deleteStep)
	return ok
}

// isSpent reports whether a transfer's source is gone, or partly moved, and no
// operation before it can bring it back.
func isSpent(ctx context.Context, source pattern, past driver.Past, before []driver.Checked) (bool, error) {
	if past == driver.Interrupted {
		return true, nil
	}
	for _, c := range before {
		var made string
		switch step := c.Step.(type) {
		case transferStep:
			if source.mayMatchAlong(step.asTransfer().target.name) {
				return false, nil
			}
		case mkdirStep:
			made = step.at.name
		case touchzStep:
			made = step.at.name
		}
		// An empty folder or file is a source the first time, but it does not stand in for data that was moved.
		if made != "" && past != driver.Completed && makes(made, source.glob) {
			return false, nil
		}
	}
	matches, err := source.expand(ctx)
	return len(matches) == 0, err
}

// heldTarget returns what steps[0], if it is a delete, would remove at the target
// of a later transfer, or "".
func heldTarget(ctx context.Context, steps []driver.Checked) (string, error) {
	del, ok := steps[0].Step.(deleteStep)
	if !ok {
		return "", nil
	}
	victims, err := del.pattern.expand(ctx)
	for _, later := range steps[1:] {
		t, ok := later.Step.(transferStep)
		if !ok {
			continue
		}
		target := t.asTransfer().target.name
		for _, victim := range victims {
			if dfs.Within(target, victim.name) || dfs.Within(victim.name, target) {
				return victim.String(), nil
			}
		}
	}
	return "", err
}

// makes reports whether making name, with its parents, makes something that glob matches.
func makes(name string, glob dfs.Glob) bool {
	return name != "/" && (glob.Match(name) || makes(path.Dir(name), glob))
}
