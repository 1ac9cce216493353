package driver

import (
	"context"

	"github.com/howdah-project/howdah/prepare"
)

// Forecast is what one operation would do.
type Forecast struct {
	Op prepare.Op
	// Pending is true, and the rest empty, if the operation has a value that only
	// a running job knows.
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
	var known prepare.Block
	var slots []*Forecast
	for i, op := range block {
		if forecasts[i] = (Forecast{Op: op, Pending: prepare.Pending(op)}); !forecasts[i].Pending {
			known, slots = append(known, op), append(slots, &forecasts[i])
		}
	}
	steps, errs := d.checkEach(ctx, known, journal)
	whole := len(known) == len(block)
	for i, err := range errs {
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
