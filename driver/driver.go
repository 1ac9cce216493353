package driver

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/prepare"
)

// workers bounds the operations that are checked or applied at once.
const workers = 16

// Driver runs blocks. The first group that claims an operation gets it.
type Driver []Group

// Recorder hears what a block does. Its methods may be called concurrently.
type Recorder interface {
	// Done is told of each change, once it is made.
	Done(Effect)
	// Progress says how a long operation is getting on.
	Progress(text string)
	// Save returns once the journal is durable. Calls to it do not overlap.
	Save(ctx context.Context, journal Journal) error
}

// Run checks the operations that journal does not list as done, and applies them
// only if all pass. It stops at the first failure, which is an [*Error].
//
// It returns the journal as it then stands. To go on after a crash or a passing
// fault, call Run again with the latest journal that was saved or returned; to
// retry from the top, with its [Journal.Rewound] form.
func (d Driver) Run(ctx context.Context, block prepare.Block, journal Journal, recorder Recorder) (Journal, error) {
	steps := journal.remaining(block)
	if err := d.check(ctx, steps); err != nil {
		return journal, err
	}
	l := &ledger{journal: journal.clone(), recorder: recorder}
	for len(steps) > 0 {
		next := takeStage(steps)
		if err := next.apply(ctx, l); err != nil {
			return l.journal, err
		}
		l.complete(next)
		// The caller stores the journal of the last stage with the result.
		if steps = steps[next.covers:]; len(steps) > 0 {
			if err := recorder.Save(ctx, l.journal.clone()); err != nil {
				return l.journal, err
			}
		}
	}
	return l.journal, nil
}

// check returns the first refusal in document order.
func (d Driver) check(ctx context.Context, steps []Checked) error {
	for i, err := range d.checkEach(ctx, steps) {
		if err != nil {
			return &Error{steps[i].Op, err}
		}
	}
	if i, err := d.review(ctx, steps); err != nil {
		return &Error{steps[i].Op, err}
	}
	return nil
}

// checkEach gives each operation its step, or an error.
func (d Driver) checkEach(ctx context.Context, steps []Checked) []error {
	errs := make([]error, len(steps))
	each(len(steps), func(i int) {
		if group := d.Claimant(steps[i].Op); group == nil {
			errs[i] = ErrUnclaimed
		} else {
			steps[i].Step, errs[i] = group.Check(ctx, steps[i].Op)
		}
	})
	return errs
}

func (d Driver) review(ctx context.Context, steps []Checked) (int, error) {
	for _, group := range d {
		if reviewer, ok := group.(Reviewer); ok {
			if i, err := reviewer.Review(ctx, steps); err != nil {
				return i, err
			}
		}
	}
	return 0, nil
}

// Claimant returns the group that op goes to, or nil.
func (d Driver) Claimant(op prepare.Op) Group {
	for _, group := range d {
		if group.Claims(op) {
			return group
		}
	}
	return nil
}

// each calls f for 0 to n-1, side by side if there are enough to be worth it.
func each(n int, f func(i int)) {
	if n <= serialLimit {
		for i := range n {
			f(i)
		}
		return
	}
	var pool errgroup.Group
	pool.SetLimit(workers)
	for i := range n {
		pool.Go(func() error { f(i); return nil })
	}
	_ = pool.Wait() // No call returns an error.
}
