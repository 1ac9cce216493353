package driver

import (
	"context"
	"errors"

	"github.com/howdah-project/howdah/prepare"
)

// Forecast is what one operation would do.
type Forecast struct {
	Op prepare.Op
	// Pending is true if the operation has a value that only a running job knows.
	// There are then no Effects, and Err can only be an empty-value refusal.
	Pending bool
	// Effects are as if the operation ran now, before any other of its block.
	Effects []Effect
	// Err is why the operation would be refused, or could not be looked at.
	Err error
}

// Preview is the dry run: it checks the block as [Driver.Run] does, changes
// nothing, and goes on past a refusal.
func (d Driver) Preview(ctx context.Context, block prepare.Block, journal Journal) []Forecast {
	forecasts := make([]Forecast, len(block))
	var steps []Checked
	var slots []*Forecast
	for i, step := range journal.Rewound().remaining(block) {
		if forecasts[i] = (Forecast{Op: step.Op, Pending: prepare.Pending(step.Op)}); forecasts[i].Pending {
			forecasts[i].Err = d.checkSketch(ctx, prepare.Sketch(step.Op))
		} else {
			steps, slots = append(steps, step), append(slots, &forecasts[i])
		}
	}
	whole := len(steps) == len(block)
	for i, err := range d.checkEach(ctx, steps) {
		slots[i].Err = err
		whole = whole && err == nil
	}
	if whole {
		if i, err := d.review(ctx, steps); err != nil {
			slots[i].Err = err
		}
	}
	each(len(steps), func(i int) {
		if slots[i].Err == nil {
			slots[i].Effects, slots[i].Err = steps[i].Step.Preview(ctx)
		}
	})
	return forecasts
}

// checkSketch returns the refusal that no run-time value can lift, if there is one.
func (d Driver) checkSketch(ctx context.Context, sketch prepare.Op) error {
	group := d.Claimant(sketch)
	if group == nil {
		return nil
	}
	_, err := group.Check(ctx, sketch)
	if refusal, ok := errors.AsType[*prepare.Refusal](err); ok && refusal.Rule == prepare.RuleEmptyValue {
		return err
	}
	return nil
}
