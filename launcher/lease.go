package launcher

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"
)

// renewal is how often a launcher on a cluster looks whether its claim stands.
const renewal = time.Second

var (
	errRevoked = errors.New("the attempt's claim was revoked")
	errExpired = errors.New("the launcher could not renew its lease")
)

// lease is a context that ends when its holder must stop: when the claim is revoked,
// or has not been seen for most of the lease's term. Err looks at the clock itself,
// so a launcher that wakes from a long pause is stopped at its next call.
type lease struct {
	context.Context
	end  context.CancelCauseFunc
	term time.Duration
	// outlives ends only on expiry. A revoked launcher still cleans up and publishes.
	outlives context.Context
	expire   context.CancelCauseFunc

	mu      sync.Mutex
	renewed time.Time
}

// newLease counts from now, so it is made before the claim. The last fifth of the
// term is for stopping.
func newLease(ctx context.Context, term time.Duration) *lease {
	l := &lease{term: term - term/5, renewed: time.Now()}
	l.Context, l.end = context.WithCancelCause(ctx)
	l.outlives, l.expire = context.WithCancelCause(context.WithoutCancel(ctx))
	return l
}

func (l *lease) Err() error {
	l.mu.Lock()
	renewed := l.renewed
	l.mu.Unlock()
	// The wall clock too, since the monotonic one stands still in a suspended machine.
	if time.Since(renewed) > l.term || time.Since(renewed.Round(0)) > l.term {
		l.expire(errExpired)
		l.end(errExpired)
	}
	return l.Context.Err()
}

// keep renews the lease until release. stands reports [fs.ErrNotExist] for a revoked claim.
func (l *lease) keep(stands func(context.Context) error) {
	every := func(interval time.Duration, f func()) {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				f()
			case <-l.outlives.Done():
				return
			}
		}
	}
	// Apart from the renewal, which may hang.
	go every(min(renewal, l.term/20), func() { _ = l.Err() })
	go every(min(renewal, l.term/4), func() {
		asked := time.Now()
		switch err := stands(l.outlives); {
		case errors.Is(err, fs.ErrNotExist):
			l.end(errRevoked)
		case err == nil:
			l.mu.Lock()
			defer l.mu.Unlock()
			l.renewed = asked
		}
	})
}

func (l *lease) release() {
	l.expire(nil)
	l.end(nil)
}
