package fs

import (
	"context"
	"errors"
	iofs "io/fs"
	"slices"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// Review implements [driver.Reviewer]. A block that clears a target and then moves
// or copies a source there is safe to run once. Run again after the source has
// gone, its delete would destroy the only copy, so that delete is refused.
func (g *Group) Review(ctx context.Context, steps []driver.Checked) (int, error) {
	b := review(steps)
	destroys := slices.ContainsFunc(b, func(c driver.Checked) bool { _, ok := destroyedBy(c); return ok })
	known := holdings{}
	for k, step := range b {
		if _, ok := transferOf(step); !ok || !destroys && step.Past != driver.Completed {
			continue
		}
		supply, err := b.supply(ctx, k)
		if err == nil && supply == gone {
			supply, err = b.excuse(ctx, k)
		}
		if err != nil {
			return k, err
		}
		if supply == whole {
			continue
		}
		if i, held, err := b.findLoss(ctx, k, supply, known); err != nil {
			return i, err
		} else if held != "" {
			return i, driver.WithCode(codeNoSource, prepare.Refuse(prepare.RuleMovedData,
				"%s may hold the only copy of data that this block put there, since %s is gone in whole or in part; bring the source back, or delete the target yourself",
				held, step.Op.Subject()))
		}
	}
	return 0, nil
}

// review is the operations that are still to run.
type review []driver.Checked

type transferStep interface{ asTransfer() transfer }

func transferOf(c driver.Checked) (transfer, bool) {
	if step, ok := c.Step.(transferStep); ok {
		return step.asTransfer(), true
	}
	return transfer{}, false
}

// destroyedBy returns where a delete, or a copy that overwrites, destroys.
func destroyedBy(c driver.Checked) (pattern, bool) {
	switch step := c.Step.(type) {
	case deleteStep:
		return step.pattern, true
	case copyStep:
		p, err := step.target.exactly()
		return p, step.overwrite && err == nil
	}
	return pattern{}, false
}

// excuse lets a retry pass a move whose source is gone because an attempt that
// failed further on has moved it, as Oozie's retry does.
func (b review) excuse(ctx context.Context, k int) (supply, error) {
	move, ok := b[k].Step.(*moveStep)
	if !ok || b[k].Past != driver.Completed || b[len(b)-1].Past == driver.Completed {
		return gone, nil
	}
	var err error
	if move.done, err = dfs.Exists(ctx, move.target.fs, move.target.name); move.done {
		return partial, nil
	}
	return gone, err
}

// findLoss returns an operation that would destroy what a later one has put in
// place, and that place, given that the transfer at k cannot supply it again. Of
// several it returns the last, which is the nearest to k. It follows data that a
// move would first carry elsewhere.
func (b review) findLoss(ctx context.Context, k int, supply supply, known holdings) (at int, held string, err error) {
	end := len(b)
	if supply == gone {
		end = k // The block fails there.
	}
	var carried []string
	for i, step := range b[:end] {
		taken, destroys := destroyedBy(step)
		move, moves := step.Step.(*moveStep)
		if moves {
			taken = move.source
		} else if !destroys {
			continue
		}
		q := b.question(i, k, supply)
		found, asked := known[q]
		if !asked {
			if found, err = taken.holds(ctx, b.filled(q), q.hollow); err != nil {
				return i, "", err
			}
			known[q] = found
		}
		if found == "" && slices.ContainsFunc(carried, taken.mayMatchAlong) {
			found = taken.String()
		}
		switch {
		case found == "":
		case moves:
			carried = append(carried, move.target.name)
		default:
			at, held = i, found
		}
	}
	return at, held, nil
}

// question asks what the operation at i would take of the data that those after it,
// and before end, have put in place.
type question struct {
	i, end int
	// unrecorded counts operations of which the journal knows nothing.
	unrecorded, hollow bool
}

// holdings keeps the answers, since most transfers of a block raise the same questions.
type holdings map[question]string

// question is the one that the transfer at k raises. An attempt that was cut off at
// k got no further. If the journal knows nothing of k, an earlier job may have
// filled any target.
func (b review) question(i, k int, supply supply) question {
	q := question{i, len(b), b[k].Past == driver.NoRecord, supply == hollow}
	if b[k].Past == driver.Interrupted {
		q.end = max(k, i) + 1
	}
	return q
}

// filled returns the targets that q is about.
func (b review) filled(q question) (targets []string) {
	for _, later := range b[q.i+1 : q.end] {
		if t, ok := transferOf(later); ok && (later.Past != driver.NoRecord || q.unrecorded) {
			targets = append(targets, t.target.name)
		}
	}
	return targets
}

// holds returns a match of p that has data at one of the targets, or "". Beside a
// hollow source an empty file is no data: the block makes such files itself.
func (p pattern) holds(ctx context.Context, targets []string, hollow bool) (string, error) {
	if !slices.ContainsFunc(targets, p.mayMatchAlong) {
		return "", nil
	}
	matches, err := p.expand(ctx)
	for _, m := range matches {
		for _, target := range targets {
			if !dfs.Within(target, m.name) && !dfs.Within(m.name, target) {
				continue
			}
			usage, err := m.fs.Usage(ctx, max(target, m.name)) // The deeper of the two.
			if err != nil && !errors.Is(err, iofs.ErrNotExist) {
				return "", err
			}
			if usage.Bytes > 0 || usage.Files > 0 && !hollow {
				return m.String(), nil
			}
		}
	}
	return "", err
}
