package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/store"
)

// job is a job that this engine owns. Only its loop touches it, but for the fields
// that never change and the methods that say otherwise.
type job struct {
	store.Job
	engine *Engine
	app    *app.App
	nodes  map[string]*node
	// captured holds the secrets that actions have output.
	captured secret.Set

	// ready holds the nodes that can be started.
	ready []*node
	// open counts the nodes that have not ended, and busy the attempts that are running.
	open, busy int

	// What has changed since the last commit, and what to do after the next.
	change  store.Change
	dirty   map[*node]bool
	effects []func()
	// committed says whether the job has had a commit from this engine.
	committed bool

	// blocks ends when an operator kills the job. work also ends when the job's own
	// graph ends it, which lets an <fs> action finish, as in Oozie.
	blocks, work         context.Context
	interrupt, finishOff context.CancelCauseFunc
	// chores are the removals of action directories that are under way.
	chores sync.WaitGroup

	mail mailbox
	// done is closed when the loop is over, with err.
	done chan struct{}
	err  error
}

// node is a node that the job has entered, in this run or an earlier one.
type node struct {
	store.Action
	// task is Action.Task, decoded, and attempt the one that is running.
	task    *task
	attempt *store.Attempt
	timer   *time.Timer
}

var errKilled = errors.New("the job is ending")

func (e *Engine) newJob(record store.Job, application *app.App) *job {
	j := &job{
		Job: record, engine: e, app: application, nodes: map[string]*node{}, dirty: map[*node]bool{},
		done: make(chan struct{}),
	}
	j.Owner, j.Served = e.owner.ID, j.Served || e.Served
	j.blocks, j.interrupt = context.WithCancelCause(e.ctx)
	j.work, j.finishOff = context.WithCancelCause(j.blocks)
	return j
}

// loop returns when there is no mail, or when it is over for this engine.
func (j *job) loop() (over bool, err error) {
	for {
		for _, message := range j.mail.take() {
			message()
		}
		j.advance()
		switch err := j.commit(); {
		case err != nil || j.Status.Ended():
			return true, err
		case j.engine.ctx.Err() != nil:
			return true, context.Cause(j.engine.ctx)
		case j.mail.rest():
			return false, nil
		}
	}
}

func (j *job) secrets() secret.Set { return j.app.Secrets.Plus(j.captured...) }

// touch marks a node to be committed.
func (j *job) touch(n *node) { j.dirty[n] = true }

// touchAttempt marks an attempt to be committed.
func (j *job) touchAttempt(a *store.Attempt) {
	if !slices.Contains(j.change.Attempts[max(0, len(j.change.Attempts)-4):], a) { // Writing one twice is harmless.
		j.change.Attempts = append(j.change.Attempts, a)
	}
}

func (j *job) setStatus(status store.JobStatus) { j.Status, j.change.Relisted = status, true }

// emit adds an event to the next commit.
func (j *job) emit(event history.Event) {
	if event.Time.IsZero() {
		event.Time = time.Now()
	}
	event.Job, event.Run = j.ID, j.Run
	j.change.Events = append(j.change.Events, event)
}

// afterCommit runs f, on the loop, once everything so far is durable.
func (j *job) afterCommit(f func()) { j.effects = append(j.effects, f) }

// commitRetry is the pause before a failed commit, as on a full disk, is tried again.
const commitRetry = 500 * time.Millisecond

func (j *job) commit() error {
	change := j.change
	if !j.committed || change.Relisted || len(j.dirty)+len(change.Attempts)+len(change.Events) > 0 {
		j.Modified, change.Job = time.Now(), &j.Job
		for n := range j.dirty {
			change.Actions = append(change.Actions, &n.Action)
		}
		if err := j.persist(change); err != nil {
			return err
		}
		j.change, j.dirty, j.committed = store.Change{}, map[*node]bool{}, true
		if j.engine.Observe != nil {
			j.engine.Observe(Update{change, j.app})
		}
	}
	effects := j.effects
	j.effects = nil
	for _, effect := range effects {
		effect()
	}
	return nil
}

// persist keeps trying, except for a job's first commit, which somebody waits for
// and can be refused.
func (j *job) persist(change store.Change) error {
	for failures := 0; ; failures++ {
		err := j.engine.Store.Commit(change)
		if err == nil || errors.Is(err, store.ErrConflict) || change.Input != nil {
			return err
		}
		if failures%120 == 0 {
			j.engine.Logger.Error("cannot write the store; the job waits until it can", "job", j.ID, "error", err)
		}
		select {
		case <-time.After(commitRetry):
		case <-j.engine.ctx.Done():
			return context.Cause(j.engine.ctx)
		}
	}
}

// ask queues f for the loop, and returns a function that waits until what f did
// is durable. Any goroutine may call it.
func (j *job) ask(f func() error) (wait func(context.Context) error) {
	answer := make(chan error, 1)
	j.mail.post(func() {
		err := f()
		j.afterCommit(func() { answer <- err })
	})
	return func(ctx context.Context) error {
		select {
		case err := <-answer:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-j.done:
		}
		select {
		case err := <-answer:
			return err
		default:
			return cmp.Or(j.err, errGone)
		}
	}
}

// errGone says that the job ended before it saw a request.
var errGone = errors.New("the job has ended")
