package runner

import (
	"context"
	"errors"

	"github.com/howdah-project/howdah/launcher"
)

// Choice is a [Runner] that gives each attempt to the runner that its job's site names.
type Choice struct{ Local, Cluster Runner }

// Run implements [Runner].
func (c Choice) Run(ctx context.Context, attempt Attempt, observer Observer) (launcher.Result, error) {
	if attempt.Cluster.OnYARN() {
		return c.Cluster.Run(ctx, attempt, observer)
	}
	return c.Local.Run(ctx, attempt, observer)
}

// Release implements [Runner].
func (c Choice) Release(root string) {
	c.Local.Release(root)
	c.Cluster.Release(root)
}

// Close implements [Runner].
func (c Choice) Close() error { return errors.Join(c.Local.Close(), c.Cluster.Close()) }
