package fs

import (
	"context"
	"slices"

	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// supply is what the source of a move or a copy can still give.
type supply int

const (
	// whole is a source that nothing has taken from, or that has been made anew.
	whole supply = iota
	// gone fails the operation.
	gone
	// partial and hollow let it succeed with less than it once had, or with no data.
	partial
	hollow
)

// supply judges the source of the transfer at k, as the operations before it would leave it.
func (b review) supply(ctx context.Context, k int) (supply, error) {
	t, _ := transferOf(b[k])
	ran := b[k].Past == driver.Completed
	switch {
	case b[:k].rebuilds(t.source, b[k].Past):
		return whole, nil
	case b[k].Past == driver.Interrupted:
		return partial, nil
	}
	matches, err := t.source.expand(ctx)
	switch {
	case err != nil:
		return whole, err
	case len(matches) == 0 && !b[:k].makes(t.source):
		return gone, nil
	case !ran:
		return whole, nil
	case b[k].Op.Kind() == prepare.KindMove && b[:k].fills(t.source):
		return partial, nil
	}
	if disturbed, err := b.disturbed(ctx, k); err != nil || disturbed {
		return partial, err
	}
	for _, m := range matches {
		if usage, err := m.fs.Usage(ctx, m.name); err != nil || usage.Bytes > 0 {
			return whole, err
		}
	}
	return hollow, nil
}

// rebuilds reports whether the operations fill source, from one that is judged in
// its turn, with all that an earlier attempt found there. A copy merges with what
// is there, so once an attempt has taken the source it must be cleared first.
func (b review) rebuilds(source pattern, past driver.Past) bool {
	root := source.glob.Root()
	cleared := false
	for _, step := range b {
		if del, ok := step.Step.(deleteStep); ok && del.pattern.covers(root) {
			cleared = true
		}
		t, ok := transferOf(step)
		replaces := ok && step.Op.Kind() == prepare.KindMove && t.target.name == root && !t.source.mayMatchAlong(root)
		if ok && source.mayMatchAlong(t.target.name) && (cleared || replaces || past == driver.NoRecord) {
			return true
		}
	}
	return false
}

// makes reports whether any of the operations may make something that source matches.
func (b review) makes(source pattern) bool {
	return b.fills(source) || slices.ContainsFunc(b, func(c driver.Checked) bool {
		switch step := c.Step.(type) {
		case mkdirStep:
			return source.covers(step.at.name)
		case touchzStep:
			return source.covers(step.at.name)
		}
		return false
	})
}

// fills is makes for the operations that bring data.
func (b review) fills(source pattern) bool {
	return slices.ContainsFunc(b, func(c driver.Checked) bool {
		t, ok := transferOf(c)
		return ok && source.mayMatchAlong(t.target.name)
	})
}

// disturbed reports whether what is at the source of the completed transfer at k
// may be the block's own doing: it has refilled what it took, or a delete has taken
// from what was copied, and that has not come back.
func (b review) disturbed(ctx context.Context, k int) (bool, error) {
	t, _ := transferOf(b[k])
	_, isMove := b[k].Step.(*moveStep)
	taken := isMove
	for j, later := range b[k+1:].begun() {
		switch step := later.Step.(type) {
		case copyStep:
			if taken && t.source.mayMatchAlong(step.target.name) {
				return true, nil
			}
		case *moveStep:
			// Any other move's source comes from outside, and is judged in its turn.
			if taken && t.source.mayMatchAlong(step.target.name) && b[:k+1+j].fills(step.source) {
				return true, nil
			}
		case deleteStep:
			if isMove || !t.source.mayMatchAlong(step.pattern.glob.Root()) {
				continue
			}
			if left, err := step.pattern.expand(ctx); err != nil || len(left) == 0 || later.Past != driver.Completed {
				return true, err
			}
			taken = true
		}
	}
	return false, nil
}

// begun returns the operations that an earlier attempt may have started, given
// that it completed the one before them. Deletes and mkdirs are journalled as a run.
func (b review) begun() review {
	first := slices.IndexFunc(b, func(c driver.Checked) bool { return c.Past != driver.Completed })
	if first < 0 {
		return b
	}
	end := first
	for end < len(b) && isConfined(b[end]) {
		end++
	}
	return b[:max(end, first+1)]
}

func isConfined(c driver.Checked) bool {
	_, ok := c.Step.(driver.Confined)
	return ok
}
