// Package local is the runner whose launchers are processes on this machine.
package local

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/howdah-project/howdah/internal/outage"
	"github.com/howdah-project/howdah/internal/proc"
	"github.com/howdah-project/howdah/internal/runner"
	"github.com/howdah-project/howdah/launcher"
)

const (
	// followInterval is for a launcher of an earlier process, which cannot tell us anything.
	followInterval = 50 * time.Millisecond
	// settleLimit bounds the wait for the action directory of a killed attempt whose
	// processes are known to be gone.
	settleLimit = 5 * time.Second
)

// Runner runs launchers as processes on this machine, each in a session of its own
// so that it outlives the engine.
type Runner struct {
	// slots bounds running attempts. One holds its slot only while it runs and never
	// waits for another, and a sub-workflow holds none, so there can be no deadlock.
	slots *semaphore.Weighted
	pool  *pool
}

// Options configure [New].
type Options struct {
	// Launcher is the path of howdah-launcher.
	Launcher string
	// Scratch is where launchers keep their working folders, and Cache what outlives them.
	Scratch, Cache string
	MaxLaunchers   int
}

// New returns a runner that has started nothing yet.
func New(options Options) *Runner {
	return &Runner{semaphore.NewWeighted(int64(options.MaxLaunchers)), newPool(options)}
}

// Release implements [runner.Runner].
func (r *Runner) Release(root string) { r.pool.release(root) }

// Close implements [runner.Runner].
func (r *Runner) Close() error { return r.pool.close() }

// Run implements [runner.Runner].
func (r *Runner) Run(ctx context.Context, attempt runner.Attempt, observer runner.Observer) (launcher.Result, error) {
	w := &watch{runner.NewWatch(attempt, observer)}
	defer w.Close()
	if attempt.Recovered {
		var holder *launcher.Holder
		err := outage.Wait(ctx, w.Waiting, func() (err error) {
			holder, err = w.Dir.Holder(ctx, w.Name)
			return err
		})
		if holder != nil || err != nil {
			if r.slots.TryAcquire(1) {
				defer r.slots.Release(1)
			}
			return w.follow(ctx)
		}
	}
	p, err := r.acquire(ctx, w)
	switch {
	case err == nil:
		defer r.slots.Release(1)
		return r.dispatch(ctx, w, p)
	case runner.Detached(ctx):
		return launcher.Result{}, runner.ErrDetached
	case ctx.Err() == nil:
		return launcher.Result{}, err
	case attempt.Recovered: // An earlier process's launcher may yet claim it.
		return w.settle(context.WithoutCancel(ctx), "the attempt was withdrawn")
	}
	return launcher.Result{Outcome: launcher.Killed, Ended: time.Now()}, nil
}

// acquire returns a free launcher, and with it a slot.
func (r *Runner) acquire(ctx context.Context, w *watch) (p *process, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !r.slots.TryAcquire(1) {
		told := make(chan struct{})
		notice := time.AfterFunc(runner.QueueNotice, func() {
			w.Waiting(runner.AllBusy(r.pool.MaxLaunchers))
			close(told)
		})
		err := r.slots.Acquire(ctx, 1)
		if !notice.Stop() {
			<-told
			w.Waiting("")
		}
		if err != nil {
			return nil, err
		}
	}
	if err = outage.Wait(ctx, w.Waiting, func() (err error) {
		p, err = r.pool.take(ctx, w.Root, w.Cluster.Site)
		return err
	}); err != nil {
		r.slots.Release(1)
	}
	return p, err
}

func (r *Runner) dispatch(ctx context.Context, w *watch, p *process) (launcher.Result, error) {
	p.send(launcher.Assignment{Dir: w.Dir.Path, Attempt: w.Name, Spool: w.Spool})
	for cancelled := ctx.Done(); ; {
		select {
		case <-cancelled:
			if runner.Detached(ctx) {
				p.dismiss()
				return launcher.Result{}, runner.ErrDetached
			}
			cancelled = nil
			p.stop()
		case notice, open := <-p.notices:
			switch {
			case !open:
				return w.bury(ctx, p)
			case notice.Result != nil:
				r.pool.give(p, cancelled != nil && notice.Result.Outcome != launcher.Killed)
				return *notice.Result, nil
			case notice.Taken:
				r.pool.give(p, cancelled != nil)
				return w.follow(ctx)
			}
			w.CatchUp()
		}
	}
}

// watch follows an attempt on this machine.
type watch struct{ *runner.Watch }

// bury settles the attempt of a launcher of ours that has exited.
func (w *watch) bury(ctx context.Context, p *process) (launcher.Result, error) {
	// First what needs no file system, which may be why the launcher is dead.
	if err := (proc.Family{Mark: w.Dir.Mark(w.Name)}).Kill(context.WithoutCancel(ctx), w.Waiting); err != nil {
		return launcher.Result{}, err
	}
	w.CatchUp()
	reason := p.obituary()
	result, err := w.settle(ctx, reason)
	if ctx.Err() == nil || err == nil {
		return result, err
	} else if runner.Detached(ctx) {
		return launcher.Result{}, runner.ErrDetached
	}
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleLimit)
	defer cancel()
	if result, err = w.settle(limited, reason); err != nil {
		result = launcher.Result{Outcome: launcher.Killed, Ended: time.Now()}
	}
	return result, nil
}

// follow waits for an attempt that a launcher of an earlier process holds.
func (w *watch) follow(ctx context.Context) (launcher.Result, error) {
	var holder *launcher.Holder
	_ = outage.Wait(ctx, w.Waiting, func() (err error) { // Settling meets the same error, and reports it.
		holder, err = w.Dir.Holder(ctx, w.Name)
		return err
	})
	// With its engine gone, a launcher exits as soon as it has published.
	for holder != nil && holder.Process.Alive() && ctx.Err() == nil {
		w.CatchUp()
		select {
		case <-time.After(followInterval):
		case <-ctx.Done():
		}
	}
	if runner.Detached(ctx) {
		return launcher.Result{}, runner.ErrDetached
	}
	w.CatchUp()
	return w.settle(context.WithoutCancel(ctx), "the launcher died while no engine was watching")
}

func (w *watch) settle(ctx context.Context, reason string) (result launcher.Result, err error) {
	err = outage.Wait(ctx, w.Waiting, func() error {
		result, err = w.Dir.Settle(ctx, w.Name, reason, w.Waiting)
		return err
	})
	if err != nil && !errors.Is(err, runner.ErrDetached) {
		err = fmt.Errorf("settle %s in %s: %w", w.Name, w.Dir.Path, err)
	}
	return result, err
}
