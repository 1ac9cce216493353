package watch

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/monitor"
)

// own watches the attempts of Howdah's jobs, whichever process runs them.
type own struct {
	*watcher
	running map[string]*runningAttempt
}

type runningAttempt struct {
	earlier []monitor.Sample
	fired   fired
	pulse   pulse[string]
}

// ownCheckpoint is a place in the store's feed, with what attempts that had yet to end had deleted by then.
type ownCheckpoint struct {
	Cursor  int64                       `json:"cursor"`
	Deleted map[string]monitor.Deletion `json:"deleted,omitempty"`
}

const (
	ownName = "own"
	// ownPage is how many cursors are dealt with between two checkpoints.
	ownPage = 2000
)

func newOwn(w *watcher) *own { return &own{watcher: w} }

func attemptKey(a store.WatchedAttempt) string {
	return fmt.Sprintf("%s@%s/%d", a.Job, a.Action, a.Number)
}

func attemptSeries(a store.WatchedAttempt) string { return ActionSeries(a.User, a.Name, a.Action) }

// runOf leaves out of the attempt's time what the applications that it started have spent in a queue.
func (o *own) runOf(a store.WatchedAttempt, now time.Time) *monitor.Run {
	run := &monitor.Run{Subject: monitor.Subject{Job: a.Job, Action: a.Action, Rerun: a.Run, Name: a.Name, User: a.User}, Counters: a.Counters}
	if !a.Started.IsZero() {
		run.Elapsed = now.Sub(a.Started)
	}
	for _, child := range a.Placement.Children {
		if wait, ok := o.waits.Load(child); ok {
			run.Elapsed = max(run.Elapsed-wait.(queueWait).took, 0)
		}
	}
	return run
}

func (o *own) poll(ctx context.Context) error {
	if err := o.readFeed(ctx); err != nil {
		return err
	}
	return o.judgeRunning(ctx)
}

func (o *own) readFeed(ctx context.Context) error {
	at := ownCheckpoint{Deleted: map[string]monitor.Deletion{}}
	if _, err := o.Store.Checkpoint(ctx, ownName, &at); err != nil {
		return err
	}
	latest, err := o.Store.LatestCursor(ctx)
	for err == nil && at.Cursor < latest {
		err = o.readPage(ctx, &at, min(at.Cursor+ownPage, latest))
	}
	return err
}

func (o *own) readPage(ctx context.Context, at *ownCheckpoint, last int64) error {
	events, err := o.Store.AttemptEvents(ctx, at.Cursor, last)
	if err != nil {
		return err
	}
	var order []store.WatchedAttempt
	runs := map[string]*monitor.Run{}
	for _, e := range events {
		key := attemptKey(e.WatchedAttempt)
		if runs[key] == nil {
			runs[key], order = o.runOf(e.WatchedAttempt, e.Event.Time), append(order, e.WatchedAttempt)
			runs[key].Deleted = at.Deleted[key]
		}
		o.apply(runs[key], e)
	}
	var samples []store.SampledRun
	histories := map[string][]monitor.Sample{}
	for _, a := range order {
		key, series := attemptKey(a), attemptSeries(a)
		run := runs[key]
		if _, read := histories[series]; !read {
			if histories[series], err = o.Store.Samples(ctx, series, ""); err != nil {
				return err
			}
		}
		run.Earlier = histories[series]
		if err := o.judge(run, fired{}, maskedAlready); err != nil {
			return err
		}
		if delete(at.Deleted, key); !run.Ended && run.Deleted != (monitor.Deletion{}) {
			at.Deleted[key] = run.Deleted
		}
		if run.Ended && a.Status == store.AttemptSucceeded {
			samples = append(samples, store.SampledRun{Series: series, Run: key, Ended: a.Ended, Sample: run.Sample()})
			histories[series] = append(run.Earlier[max(len(run.Earlier)+1-monitor.MaxSamples, 0):], run.Sample())
		}
	}
	at.Cursor = last
	return o.Store.SaveCheckpoint(ownName, at, samples...)
}

// apply adds an event to what is known of its attempt.
func (o *own) apply(run *monitor.Run, e store.AttemptEvent) {
	event, how := e.Event, strings.ToLower(string(e.Event.Type))
	switch {
	case event.Kind == history.KindAttempt:
		if run.Ended, run.Elapsed = true, o.runOf(e.WatchedAttempt, e.Ended).Elapsed; event.Code == actions.CodeGuard {
			run.Refusal = event.Message
		}
		return
	case event.Type == history.Restored:
		return
	case event.Type == history.Deleted && !event.Unchanged:
		run.Deleted.Add(event.Path, event.Files, event.Bytes)
	}
	if table := hcat.TableIn(event.Path); table != "" {
		run.Touches = append(run.Touches, monitor.Touch{How: how, Table: table})
	} else {
		run.Touches = append(run.Touches, monitor.Touch{How: how, Path: event.Path, Shallow: monitor.Shallow(how)})
	}
	if event.Target != "" {
		run.Touches = append(run.Touches, monitor.Touch{How: how, Path: event.Target})
	}
}

func (o *own) judgeRunning(ctx context.Context) error {
	attempts, err := o.Store.RunningAttempts(ctx)
	if err != nil {
		return err
	}
	now, running, children := time.Now(), make(map[string]*runningAttempt, len(attempts)), map[any]bool{}
	for _, a := range attempts {
		key, run := attemptKey(a), o.runOf(a, now)
		known := o.running[key]
		if known == nil {
			known = &runningAttempt{fired: fired{}}
			if known.earlier, err = o.Store.Samples(ctx, attemptSeries(a), key); err != nil {
				return err
			}
		}
		running[key], run.Earlier = known, known.earlier
		for _, child := range a.Placement.Children {
			o.parents.Store(child, run.Subject)
			children[child] = true
		}
		// A sub-workflow, and a program that has started jobs, wait for work that is judged by itself.
		if a.ExternalID == "" && len(a.Placement.Children) == 0 {
			run.Idle = known.pulse.idle(o.signOf(a), now)
		}
		if err := o.judge(run, known.fired, maskedAlready); err != nil {
			return err
		}
	}
	o.running = running
	for child := range o.parents.Range {
		if !children[child] {
			o.parents.Delete(child)
		}
	}
	return nil
}

// signOf changes when an attempt prints, counts, reports a status or changes a file.
func (o *own) signOf(a store.WatchedAttempt) string {
	spool, printed := launcher.Spool(o.Home.Spool(a.Job, a.Action, a.Number)), int64(0)
	for _, stream := range []launcher.Stream{launcher.Stdout, launcher.Stderr} {
		if info, err := os.Stat(spool.Log(stream)); err == nil {
			printed += info.Size()
		}
	}
	return fmt.Sprintln(printed, a.Events, a.StatusText, a.Counters)
}
