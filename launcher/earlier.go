package launcher

import (
	"context"
	"fmt"

	"github.com/howdah-project/howdah/actions"
)

// stopEarlier leaves nothing of an earlier attempt alive, and takes over its
// journal. If any attempt has succeeded, that is this attempt's result too, and
// nothing is touched. If a later one exists, this launcher is stale and gives way.
func (a *attempt) stopEarlier(ctx context.Context) error {
	return a.patiently(ctx, func() error {
		others, err := a.dir.attempts(ctx)
		if err != nil {
			return err
		}
		for _, other := range others {
			if err := a.meet(ctx, other); err != nil || a.result.Outcome == Succeeded {
				return err
			}
		}
		return nil
	})
}

func (a *attempt) meet(ctx context.Context, other Attempt) error {
	order := other.compare(a.name)
	if order == 0 {
		return nil
	}
	if order > 0 {
		a.result.Outcome = Lost
		a.result.Failure = actions.Failure{Code: actions.CodeLost, Message: fmt.Sprintf("%s has taken its place", other)}
		result, err := a.dir.Result(ctx, other)
		if result != nil && result.Outcome == Succeeded {
			a.result = *result
		}
		return err
	}
	result, err := a.dir.Settle(ctx, other, fmt.Sprintf("%s has taken its place", a.name), a.spool.waiting)
	switch {
	case err != nil:
		return err
	case result.Outcome == Succeeded:
		a.result = result
		return nil
	case result.HasJournal():
		a.result.Journal = result.Journal
	}
	// A retry starts from the top, and so does every prepare. Only an <fs> action
	// that was cut off goes on where it was.
	if result.Outcome == Failed || a.spec.Main != nil {
		a.result.Journal = a.result.Journal.Rewound()
	}
	return nil
}
