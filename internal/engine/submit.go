package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

// Refusal is the error for a job that was not accepted because of what it is.
// Nothing has been done.
type Refusal struct{ Err error } //nolint:errname // The noun says it.

func (r *Refusal) Error() string { return r.Err.Error() }
func (r *Refusal) Unwrap() error { return r.Err }

// Survey reads an application and looks it over. With it come warnings. The error
// for an application that cannot be started is a [*Refusal].
func (e *Engine) Survey(ctx context.Context, site actions.Site, submission workflows.Submission) (*app.Survey, workflows.Problems, error) {
	cluster, err := e.Cluster(site)
	if err != nil {
		return nil, nil, &Refusal{err}
	}
	survey, warnings, err := e.Loader.Vet(ctx, cluster, submission)
	if err != nil {
		return nil, nil, &Refusal{err}
	}
	return survey, warnings, nil
}

// Submission says how a job is to be accepted.
type Submission struct {
	// Start starts the job; otherwise it waits in PREP.
	Start bool
}

// Submit returns the id of a new job once that job is durable.
func (e *Engine) Submit(ctx context.Context, application *app.App, submission Submission) (string, error) {
	if err := e.admit(); err != nil {
		return "", err
	}
	id := e.newID()
	// Not to be cut short: a job that is stored must be acknowledged, or nobody knows of it.
	return id, e.create(context.WithoutCancel(ctx), application, store.Job{
		ID: id, Root: id, ExternalID: application.Properties.Get("oozie.wf.external.id"),
	}, submission.Start)
}

// ErrBusy refuses a job that may be submitted again later.
var ErrBusy = errors.New("too many jobs are unfinished")

func (e *Engine) admit() error {
	if e.MaxJobs > 0 && e.Counts().Unfinished >= e.MaxJobs {
		return fmt.Errorf("%w (the limit is %d); try again when some have ended", ErrBusy, e.MaxJobs)
	}
	return nil
}

func (e *Engine) create(ctx context.Context, application *app.App, record store.Job, start bool, inherited ...store.Action) error {
	record.User, record.Status, record.Created = application.Site.User, store.JobPrep, time.Now()
	j := e.newJob(record, application)
	for _, action := range inherited {
		j.nodes[action.Name] = &node{Action: action}
		j.touch(j.nodes[action.Name])
	}
	accepted := j.ask(func() error {
		j.takeInput(history.Event{Kind: history.KindJob, Type: history.Submitted})
		if start {
			j.begin()
		}
		return nil
	})
	if err := e.launch(j); err != nil {
		return err
	}
	return accepted(ctx)
}

// takeInput stores the job's application, and records the event that brought it.
func (j *job) takeInput(event history.Event) {
	secrets := j.app.Secrets
	j.change.Input = &j.app.Input
	j.Name, j.Group, j.App = secrets.Hide(j.app.Name), j.app.Group, secrets.Hide(j.app.Path())
	event.Application = history.Application{Name: j.Name, App: j.App, User: j.User, Parent: j.Parent}
	j.emit(event)
	j.emit(history.Event{Kind: history.KindJob, Type: history.Configured, Config: secrets.HideAll(j.app.Properties.All())})
}
