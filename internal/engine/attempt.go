package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/outage"
	"github.com/howdah-project/howdah/internal/runner"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
)

// attempt is a running attempt, as its own goroutine sees it. That goroutine reads
// only the copies here and what never changes, and reaches node through messages.
type attempt struct {
	job  *job
	node *node

	task              *task
	record            store.Attempt
	journal           driver.Journal
	former            string
	recovered, queued bool
	// progress is the last that was passed on.
	progress launcher.Progress
	// children are the applications that the runner has seen.
	children []string
	// uncertain is set while a launcher may be running whose end is not confirmed.
	// An error then is final: no retry may run beside it.
	uncertain bool
}

// start is called on the job's loop, and does not wait.
func (a *attempt) start() {
	j, e := a.job, a.job.engine
	if a.recovered || a.task.Child != nil || a.task.Work.Light() {
		go a.complete()
		return
	}
	e.lobbyOf(j.app.Site).enter(j.work, a.complete, func() {
		a.queued = true
		a.Waiting(runner.AllBusy(e.MaxLaunchers))
	})
}

// complete runs the attempt, and tells the job how it ended.
func (a *attempt) complete() {
	j := a.job
	if a.queued {
		a.Waiting("")
	}
	result, err := a.run()
	if err == nil {
		a.keepChildLogs(result)
	}
	if errors.Is(err, runner.ErrDetached) || errors.Is(context.Cause(j.blocks), runner.ErrDetached) {
		return
	}
	if err != nil {
		result = launcher.Result{Outcome: launcher.Failed, Failure: actions.Failure{Code: actions.CodeIO, Message: err.Error(), Final: a.uncertain}}
	}
	j.mail.post(func() { j.settle(a.node, result) })
}

func (a *attempt) run() (launcher.Result, error) {
	switch {
	case a.task.Child != nil:
		return a.runChild(a.job.work)
	case a.task.Work.Light() && a.task.Work.Main != nil:
		return a.runRoutine(a.job.blocks), nil
	case a.task.Work.Light():
		return a.runBlock(a.job.blocks), nil
	}
	return a.runLauncher(a.job.work)
}

func (a *attempt) runLauncher(ctx context.Context) (launcher.Result, error) {
	j := a.job
	dir, err := launcher.OpenDir(j.app.Cluster, a.task.Dir)
	if err != nil {
		return launcher.Result{}, err
	}
	a.uncertain = a.recovered
	spec := launcher.Spec{Job: j.ID, Action: a.record.Action, Work: *a.task.Work, Journal: a.journal, Secrets: a.task.Secrets}
	if err := outage.Wait(ctx, a.Waiting, func() error { return dir.Write(ctx, spec) }); err != nil && ctx.Err() == nil {
		return launcher.Result{}, fmt.Errorf("write the action directory %s; %s needs a home directory that it can write to: %w", dir.Path, j.User, err)
	}
	a.uncertain = true
	return j.engine.Runner.Run(ctx, runner.Attempt{
		Root: j.Root, AppName: j.app.Secrets.Hide(j.app.Name), Cluster: j.app.Cluster, Work: a.task.Work, Dir: dir,
		Name:      launcher.Attempt{Run: a.record.Run, Number: a.record.Number - a.record.Restart, Restart: a.record.Restart},
		Spool:     launcher.Spool(j.engine.Home.Spool(j.ID, a.record.Action, a.record.Number)),
		Recovered: a.recovered, Seen: a.record.Events, Placement: a.record.Placement,
	}, a)
}

// runBlock runs an <fs> action in this process, with its journal in the store.
func (a *attempt) runBlock(ctx context.Context) launcher.Result {
	work := a.task.Work
	groups := a.job.app.Driver(work)
	result := launcher.Result{Outcome: launcher.Succeeded, Journal: a.record.Journal}
	err := outage.Wait(a.job.work, a.Waiting, func() (err error) {
		result.Journal, err = groups.Run(ctx, work.Block, result.Journal, blockRecorder{a})
		return err
	})
	switch {
	case err == nil:
	case ctx.Err() != nil || errors.Is(err, errKilled):
		result.Outcome = launcher.Killed
	default:
		result.Outcome, result.Failure = launcher.Failed, work.BlockFailure(err)
	}
	result.Ended = time.Now()
	return result
}

// runRoutine runs a light main step in this process.
func (a *attempt) runRoutine(ctx context.Context) launcher.Result {
	j := a.job
	call := actions.Call{
		Work: a.task.Work, Cluster: j.app.Cluster, ID: fmt.Sprintf("%s.%d.%s", j.ID, a.record.Run, a.record.Action), Stdout: io.Discard, Stderr: io.Discard,
	}
	switch err := outage.Wait(j.work, a.Waiting, func() error { return j.engine.Loader.Catalog.Run(ctx, call) }); {
	case err == nil:
		return launcher.Result{Outcome: launcher.Succeeded}
	case ctx.Err() != nil || errors.Is(err, errKilled):
		return launcher.Result{Outcome: launcher.Killed}
	default:
		return launcher.Result{Outcome: launcher.Failed, Failure: actions.FailureOf(err)}
	}
}

// change returns a message that changes the attempt's record, if it is still running.
func (a *attempt) change(f func(*store.Attempt)) func() {
	return func() {
		if record := a.node.attempt; record != nil && record.Number == a.record.Number {
			f(record)
			a.job.touchAttempt(record)
		}
	}
}

// Events implements [runner.Observer].
func (a *attempt) Events(events []history.Event) { a.job.mail.post(a.adding(events...)) }

func (a *attempt) adding(events ...history.Event) func() {
	return a.change(func(record *store.Attempt) {
		for _, event := range events {
			event.Action, event.Attempt = record.Action, record.Number
			if shown := event.Masked(a.task.Secrets.Hide); shown != event.Change {
				event.Change, event.Unmasked = shown, new(event.Change)
			}
			a.job.emit(event)
		}
		record.Events += len(events)
	})
}

// Progress implements [runner.Observer].
func (a *attempt) Progress(p launcher.Progress) {
	if reflect.DeepEqual(p, a.progress) {
		return
	}
	a.progress = p
	p.Waiting = a.task.Secrets.Hide(p.Waiting)
	a.job.mail.post(a.change(func(record *store.Attempt) { setProgress(record, p) }))
}

// Waiting implements [runner.Observer].
func (a *attempt) Waiting(reason string) {
	a.job.mail.post(a.change(func(record *store.Attempt) { record.Waiting = a.task.Secrets.Hide(reason) }))
}

// Place implements [runner.Observer].
func (a *attempt) Place(ctx context.Context, placement store.Placement) error {
	a.children = union(a.children, placement.Children)
	return a.save(ctx, func(record *store.Attempt) {
		placement.Children = union(record.Placement.Children, placement.Children)
		if record.Placement = placement; a.node.ExternalID != placement.Application && placement.Application != "" {
			a.node.ExternalID = placement.Application
			a.job.touch(a.node)
		}
	})
}

// save changes the attempt's record, and returns once that is durable.
func (a *attempt) save(ctx context.Context, f func(*store.Attempt)) error {
	message := a.change(f)
	return a.job.ask(func() error { message(); return nil })(ctx)
}

// blockRecorder is the [driver.Recorder] of the engine.
type blockRecorder struct{ a *attempt }

// Done wakes the job only for the record of where deleted data went. Other events
// can wait for the attempt's next commit.
func (r blockRecorder) Done(effect driver.Effect) {
	if message := r.a.adding(launcher.EventOf(effect)); effect.Trash != "" {
		r.a.job.mail.post(message)
	} else {
		r.a.job.mail.leave(message)
	}
}

func (r blockRecorder) Progress(text string) {
	r.a.job.mail.post(r.a.change(func(record *store.Attempt) { record.StatusText = text }))
}

func (r blockRecorder) Save(ctx context.Context, journal driver.Journal) error {
	return r.a.save(ctx, func(record *store.Attempt) { record.Journal = journal })
}
