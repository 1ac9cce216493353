package driver

import (
	"context"
	"path"
	"sync/atomic"

	"github.com/howdah-project/howdah/prepare"
)

// serialLimit is the length up to which a stage runs strictly in order, so that
// in an ordinary block nothing after a failed operation has happened.
const serialLimit = 16

// stage is what lies between two entries of the journal. Cut off anywhere, it can
// be run again from its start: it is one step, or a run of confined deletes and
// mkdirs, which end in the same tree however often they are repeated.
type stage struct {
	steps []Checked
	// covers counts operations, merged ones included.
	covers int
}

func takeStage(steps []Checked) stage {
	n := 1
	if merger, ok := steps[0].Step.(Merger); ok {
		for n < len(steps) && merger.Merge(steps[n].Step) {
			n++
		}
		return stage{steps[:1], n}
	}
	for repeatable(steps[0]) && n < len(steps) && repeatable(steps[n]) {
		n++
	}
	return stage{steps[:n], n}
}

func repeatable(c Checked) bool {
	_, confined := c.Step.(Confined)
	return confined && (c.Op.Kind() == prepare.KindDelete || c.Op.Kind() == prepare.KindMkdir)
}

func (s stage) apply(ctx context.Context, l *ledger) error {
	for _, wave := range s.waves() {
		var failed atomic.Bool
		errs := make([]error, len(wave))
		each(len(wave), func(i int) {
			if failed.Load() {
				return
			}
			if errs[i] = ctx.Err(); errs[i] == nil {
				errs[i] = wave[i].Step.Apply(ctx, task{l, wave[i].key})
			}
			if errs[i] != nil {
				failed.Store(true)
			}
		})
		for i, err := range errs {
			if err != nil {
				return &Error{wave[i].Op, err}
			}
		}
	}
	return nil
}

// waves sorts the steps so that none overlaps another of its wave, and each comes
// in a later wave than every step before it that it overlaps.
func (s stage) waves() [][]Checked {
	if len(s.steps) <= serialLimit {
		return [][]Checked{s.steps}
	}
	var waves [][]Checked
	// at and under hold how many waves are taken by steps at a path, or at or below it.
	at, under := map[string]int{}, map[string]int{}
	for _, step := range s.steps {
		lineage := lineage(step.Step.(Confined).Reach())
		wave := under[lineage[0]]
		for _, name := range lineage {
			wave = max(wave, at[name])
		}
		at[lineage[0]] = wave + 1
		for _, name := range lineage {
			under[name] = max(under[name], wave+1)
		}
		if wave == len(waves) {
			waves = append(waves, nil)
		}
		waves[wave] = append(waves[wave], step)
	}
	return waves
}

// lineage returns name and then every folder above it.
func lineage(name string) []string {
	names := []string{name}
	for parent := path.Dir(name); parent != name; name, parent = parent, path.Dir(parent) {
		names = append(names, parent)
	}
	return names
}
