package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/outage"
	"github.com/howdah-project/howdah/internal/proc"
)

// Launcher runs attempts, one at a time. Set its fields, and Close it after use.
type Launcher struct {
	Catalog actions.Catalog
	Cluster *actions.Cluster
	// Scratch is a folder of the launcher's own, for working folders and fetched files.
	Scratch string
	// Cache is a folder that outlives the launcher, for copies of the sharelib. Without it they go in Scratch.
	Cache string
	// Reaper says that the launcher has this process to itself and has adopted its
	// orphans, so every child process is the attempt's.
	Reaper bool
	// Container is where the launcher runs, if on YARN. Localized is then the folder in
	// which the node has put files for it, each under its [LocalizedName].
	Container Container
	Localized string
	// Reporter, if set, gets counters and status as Hadoop streaming reads them.
	Reporter io.Writer
	// Stub, if set, takes the place of every program, whose files are then not fetched.
	Stub func(ctx context.Context, spec *Spec, attempt Attempt) Result

	self  *Holder
	files cache
	// hadoopJars is Hadoop's class path, once it has been found.
	hadoopJars string
	cleaning   sync.WaitGroup
}

// Assignment is an attempt for a launcher to run.
type Assignment struct {
	Dir     dfs.Path `json:"dir"`
	Attempt Attempt  `json:"attempt"`
	Spool   Spool    `json:"spool"`
}

// ErrTaken says that another launcher has claimed the attempt, or that it was withdrawn.
var ErrTaken = errors.New("the attempt is not this launcher's to run")

// steps is an attempt, between its claim and its result. A step that fails ends it.
var steps = []struct {
	name string
	run  func(*attempt, context.Context) error
}{
	{"read the action", (*attempt).readSpec},
	{"stop earlier attempts", (*attempt).stopEarlier},
	{"fetch files", (*attempt).fetchFiles},
	{"prepare", (*attempt).runBlock},
	{"main", (*attempt).runMain},
}

// attempt is the state that the steps share.
type attempt struct {
	*Launcher
	stage      *staged // Set for a process, by setUp.
	name       Attempt
	dir        Dir
	spool      *spoolWriter
	spec       *Spec
	workDir    string
	lasting    context.Context
	ranProgram bool
	// result is filled in as the steps go. One that sets its Outcome is the last.
	result Result
}

// Run claims the attempt, runs it and publishes its result. It calls changed when
// the spool has news. Cancelling ctx kills the attempt, which is still published.
// After an error other than [ErrTaken] the attempt may be left without a result,
// and the process must exit so that others can settle it.
func (l *Launcher) Run(ctx context.Context, job Assignment, changed func()) (Result, error) {
	dir, err := OpenDir(l.Cluster, job.Dir)
	if err != nil {
		return Result{}, err
	}
	dir.application = l.Container.Application
	if l.self == nil {
		id, err := proc.Identify(os.Getpid())
		if err != nil {
			return Result{}, err
		}
		l.self = &Holder{id, l.Container}
	}
	a := &attempt{Launcher: l, name: job.Attempt, dir: dir, spool: newSpoolWriter(job.Spool, changed)}
	defer a.spool.close()

	// lasting is for what must be done even after a kill.
	a.lasting = context.WithoutCancel(ctx)
	var held *lease
	if l.Container.ID != "" {
		held = newLease(ctx, l.Container.Lease)
		defer held.release()
		ctx, a.lasting = held, held.outlives
	}
	var claimed bool
	if err := a.patiently(ctx, func() (err error) {
		claimed, err = dir.claim(ctx, a.name, *l.self)
		return err
	}); err != nil {
		return Result{}, fmt.Errorf("claim %s in %s: %w", a.name, dir.Path, err)
	}
	if !claimed {
		return Result{}, ErrTaken
	}
	a.spool.start()
	defer a.discardWorkDir()
	finishFeed := func() error { return nil }
	if held != nil {
		held.keep(func(ctx context.Context) error {
			_, err := dir.fs.Stat(ctx, dir.at(a.name.String(), holderFile))
			return err
		})
		finishFeed = a.startFeed(a.lasting)
	}
	a.runSteps(ctx)
	if held != nil && held.Err() != nil && a.lasting.Err() != nil {
		return Result{}, errExpired
	}
	return a.publish(finishFeed)
}

func (a *attempt) runSteps(ctx context.Context) {
	for _, step := range steps {
		err := ctx.Err()
		if err == nil {
			err = step.run(a, ctx)
		}
		switch {
		case err != nil && ctx.Err() != nil:
			a.result.Outcome = Killed
		case errors.Is(err, errOutlasted):
			a.result.Outcome, a.result.Failure = Lost, actions.Failure{Code: actions.CodeLost, Message: fmt.Sprintf("%s: %v", step.name, err)}
		case err != nil:
			code := actions.CodeLauncher
			if coded, ok := errors.AsType[*actions.Error](err); ok {
				code = coded.Code
			}
			a.fail(actions.Failure{Code: code, Message: fmt.Sprintf("%s: %v", step.name, err)})
		}
		if a.result.Outcome != "" {
			return
		}
	}
	a.result.Outcome = Succeeded
}

func (a *attempt) fail(failure actions.Failure) {
	a.result.Outcome, a.result.Failure = Failed, failure
}

// publish first makes sure that no child application is left, unless the attempt
// succeeded, and that the engine has all its logs.
func (a *attempt) publish(finishFeed func() error) (published Result, err error) {
	ctx := a.lasting
	if a.result.Outcome != Succeeded && a.ranProgram {
		if err := outage.Wait(ctx, a.spool.waiting, func() error { return a.dir.stopChildren(ctx, a.name, a.self, a.spool.waiting) }); err != nil {
			return Result{}, fmt.Errorf("stop the child applications of %s: %w", a.name, err)
		}
	}
	if err := outage.Wait(ctx, a.spool.waiting, finishFeed); err != nil {
		a.result.Message = strings.TrimSpace(a.result.Message + "\nthe logs are incomplete: " + err.Error())
	}
	if a.result.Ended.IsZero() {
		a.result.Progress, a.result.Ended = a.spool.snapshot(), time.Now()
	}
	if a.spec != nil {
		a.result.Message = a.spec.Secrets.Hide(a.result.Message)
	}
	err = outage.Wait(ctx, a.spool.waiting, func() error {
		published, err = a.dir.publish(ctx, a.name, a.result)
		return err
	})
	if err != nil {
		return Result{}, fmt.Errorf("publish %s in %s: %w", a.name, a.dir.Path, err)
	}
	return published, nil
}

// errOutlasted loses an attempt on a cluster, which may then try it on another node.
var errOutlasted = errors.New("the outage outlasted the launcher's lease")

// patiently waits out an outage, and says so in the attempt's progress.
func (a *attempt) patiently(ctx context.Context, try func() error) error {
	var began time.Time
	return outage.Wait(ctx, a.spool.waiting, func() error {
		err := try()
		if a.Container.ID == "" || !outage.Is(err) {
			return err
		}
		if began = cmp.Or(began, time.Now()); time.Since(began) > a.Container.Lease {
			return fmt.Errorf("%w: %s", errOutlasted, err.Error())
		}
		return err
	})
}

func (a *attempt) readSpec(ctx context.Context) error {
	return a.patiently(ctx, func() (err error) {
		if a.spec, err = a.dir.ReadSpec(ctx); err == nil {
			a.result.Journal = a.spec.Journal.Rewound()
		}
		return err
	})
}

// Close removes the launcher's scratch folder.
func (l *Launcher) Close() error {
	l.cleaning.Wait()
	return RemoveTree(l.Scratch)
}
