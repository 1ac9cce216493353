// Package runner gets attempts run by launchers, and finds them again after a restart.
package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
)

// Runner is where launchers run. It is safe for concurrent use.
type Runner interface {
	// Run returns the attempt's result once nothing of the attempt is alive. It
	// waits out outages. Cancelling ctx kills the attempt, unless the cause is
	// [ErrDetached], which Run then returns.
	Run(ctx context.Context, attempt Attempt, observer Observer) (launcher.Result, error)
	// Release says that a job has ended, so its launchers can go.
	Release(root string)
	// Close lets go of all launchers. Those with an attempt in hand finish it.
	Close() error
}

// ErrDetached is the cause of a cancellation that leaves attempts running, for
// another process to find.
var ErrDetached = errors.New("the engine has stopped")

// Attempt is an attempt whose action directory has been written.
type Attempt struct {
	// Root is the top job. A launcher serves one root, and its sub-workflows.
	Root string
	// AppName is for labels.
	AppName string
	Cluster *actions.Cluster
	Work    *actions.Work
	Dir     launcher.Dir
	Name    launcher.Attempt
	Spool   launcher.Spool
	// Recovered says that an earlier process may have started the attempt already.
	Recovered bool
	// Seen is the number of the attempt's events that the observer has had before.
	Seen int
	// Placement is what the observer was last told.
	Placement store.Placement
}

// Observer follows an attempt. Only Place blocks.
type Observer interface {
	Events([]history.Event)
	Progress(launcher.Progress)
	// Waiting says what holds the attempt up; "" says that nothing does.
	Waiting(reason string)
	// Place returns once it is durable where the attempt runs.
	Place(context.Context, store.Placement) error
}

// QueueNotice is how long an attempt is queued before it says so. That spares one
// which waits only briefly two writes to the store.
const QueueNotice = 500 * time.Millisecond

// Detached reports whether ctx has ended with [ErrDetached].
func Detached(ctx context.Context) bool { return errors.Is(context.Cause(ctx), ErrDetached) }

// AllBusy is what an attempt says that waits under the cap on launchers.
func AllBusy(launchers int) string {
	return fmt.Sprintf("all %d launchers are busy (the setting max-launchers)", launchers)
}
