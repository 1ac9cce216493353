// Package cluster is the runner whose launchers are in YARN containers.
package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/runner"
	"github.com/howdah-project/howdah/launcher"
)

// Runner runs launchers on YARN: each as its own application master, which stays
// for the job's next attempts, or as the one task of a map-only job. It keeps no
// state that it cannot find again: attempts are offered in an inbox on HDFS and
// followed in their action directory, and launchers are known by their YARN tags.
type Runner struct {
	options Options
	// binary is the launcher's digest.
	binary func() (string, error)

	mu     sync.Mutex
	fleets map[*actions.Cluster]*fleet
}

// Options configure [New].
type Options struct {
	// Launcher is the path of a howdah-launcher that the cluster's nodes can run.
	Launcher string
	// MaxLaunchers is for each user.
	MaxLaunchers int
	// Lease is how long a launcher may be cut off from HDFS before it stops its attempt.
	Lease time.Duration
}

// New returns a runner that has contacted nothing yet.
func New(options Options) *Runner {
	return &Runner{
		options: options, fleets: map[*actions.Cluster]*fleet{},
		binary: sync.OnceValues(func() (string, error) { return fileDigest(options.Launcher) }),
	}
}

func (r *Runner) fleet(cluster *actions.Cluster) *fleet {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fleets[cluster] == nil {
		r.fleets[cluster] = newFleet(r, cluster)
	}
	return r.fleets[cluster]
}

// Run implements [runner.Runner].
func (r *Runner) Run(ctx context.Context, attempt runner.Attempt, observer runner.Observer) (launcher.Result, error) {
	f := r.fleet(attempt.Cluster)
	c, err := f.crewOf(attempt)
	if err != nil {
		return launcher.Result{}, err
	}
	e := &errand{Watch: runner.NewWatch(attempt, observer), fleet: f, crew: c, began: time.Now()}
	defer e.close()
	result, err := e.follow(ctx)
	if runner.Detached(ctx) {
		return launcher.Result{}, runner.ErrDetached
	}
	if err != nil {
		// Killed, or in trouble: either way nothing of it may be left.
		cause := err
		if result, err = e.abort(context.WithoutCancel(ctx), cause); ctx.Err() == nil && err == nil && result.Outcome != launcher.Succeeded {
			result.Outcome, result.Failure = launcher.Failed, actions.Failure{Code: actions.CodeIO, Message: cause.Error()}
		}
	}
	if err != nil {
		return launcher.Result{}, fmt.Errorf("settle %s in %s: %w", attempt.Name, attempt.Dir.Path, err)
	}
	return result, nil
}

// releaseLimit bounds the sending away of a job's launchers, which also leave by themselves.
const releaseLimit = 5 * time.Second

// Release implements [runner.Runner].
func (r *Runner) Release(root string) {
	ctx, cancel := context.WithTimeout(context.Background(), releaseLimit)
	defer cancel()
	r.mu.Lock()
	fleets := slices.Collect(maps.Values(r.fleets))
	r.mu.Unlock()
	for _, f := range fleets {
		f.release(ctx, root)
	}
}

// Close implements [runner.Runner].
func (r *Runner) Close() error { return nil }
