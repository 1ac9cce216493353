package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/store"
)

// Command is something that an operator asks of a job.
type Command string

// The commands.
const (
	Start   Command = "start"
	Suspend Command = "suspend"
	Resume  Command = "resume"
	Kill    Command = "kill"
)

// Errors of commands.
var (
	// ErrState is for a command that does not apply to the job as it is.
	ErrState = errors.New("the job's status does not allow this")
	// ErrOwned is for a job that another live process is running.
	ErrOwned = errors.New("another Howdah process is running the job")
)

func stateError(id string, status store.JobStatus, verb string) error {
	return fmt.Errorf("cannot %s %s, which is %s: %w", verb, id, status, ErrState)
}

// appliesTo says which statuses a command applies to.
func (c Command) appliesTo(status store.JobStatus) bool {
	switch c {
	case Start:
		return status == store.JobPrep
	case Suspend:
		return status == store.JobRunning
	case Resume:
		return status == store.JobSuspended
	}
	return !status.Ended()
}

// Control has the job's owner carry out a command, and returns once that is durable.
// A killed job goes on to end when all that it started has stopped. If the owner
// is dead, this engine takes the job over.
func (e *Engine) Control(ctx context.Context, id string, command Command, by string) error {
	if j := e.find(id); j != nil && command == Kill {
		// After the message is queued, and from here: the loop may be waiting for a file system.
		wait := j.ask(func() error { return j.obey(Kill, by) })
		j.interrupt(errKilled)
		if err := wait(ctx); !errors.Is(err, errGone) {
			return err
		}
	}
	err := e.reach(ctx, id, func(j *job) error { return j.obey(command, by) })
	if errors.Is(err, ErrOwned) {
		return e.forward(ctx, id, command, by)
	}
	return err
}

func (j *job) obey(command Command, by string) error {
	if !command.appliesTo(j.Status) {
		return stateError(j.ID, j.Status, string(command))
	}
	j.Commands++
	switch command {
	case Start:
		j.begin()
	case Suspend:
		j.suspend(by)
	case Resume:
		j.setStatus(store.JobRunning)
		j.emit(history.Event{Kind: history.KindJob, Type: history.Resumed, Outcome: history.Outcome{By: by}})
	case Kill:
		j.end(store.Ending{Status: store.JobKilled, By: by})
		j.interrupt(errKilled)
	}
	return nil
}

// suspend lets running attempts finish, and starts nothing more.
func (j *job) suspend(by string) {
	if j.Status == store.JobRunning {
		j.setStatus(store.JobSuspended)
		j.emit(history.Event{Kind: history.KindJob, Type: history.Suspended, Outcome: history.Outcome{By: by}})
	}
}

// forwardPoll is how often the store is read for the effect of a command in another process.
const forwardPoll = 10 * time.Millisecond

// forward sends a command to another process, and watches the store for its effect.
func (e *Engine) forward(ctx context.Context, id string, command Command, by string) error {
	before, err := e.Store.Job(ctx, id)
	if err != nil {
		return err
	}
	if !command.appliesTo(before.Status) {
		return stateError(id, before.Status, string(command))
	}
	alive, err := e.Home.Send(before.Owner, &home.Request{Job: id, Command: string(command), By: by})
	for ; alive && err == nil; alive, err = e.Home.Alive(before.Owner) {
		select {
		case <-time.After(forwardPoll):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		now, err := e.Store.Job(ctx, id)
		// A resumed job may be suspended again at once, so its status alone would not show.
		if err != nil || now.Ending != nil || command != Kill && now.Commands != before.Commands {
			return err
		}
	}
	if err != nil {
		return err
	}
	return e.Control(ctx, id, command, by)
}

// serveRequests carries out what other processes forward. They see the outcome in the store.
func (e *Engine) serveRequests() {
	for request := range e.owner.Requests() {
		go func() {
			if err := e.Control(e.ctx, request.Job, Command(request.Command), request.By); err != nil && e.ctx.Err() == nil {
				e.Logger.Warn("a forwarded command failed", "job", request.Job, "command", request.Command, "error", err)
			}
		}()
	}
}
