package workflowtest

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
)

// Tester runs cases. It is safe for concurrent use.
type Tester struct {
	Catalog actions.Catalog
	// Policy is the operator's.
	Policy fs.Policy
}

// Report is the verdict on a case.
type Report struct {
	File        string       `json:"file"`
	Line        int          `json:"line"`
	Name        string       `json:"name"`
	Passed      bool         `json:"passed"`
	Differences []Difference `json:"differences,omitempty"`

	// A job has either Refused, the reason why it was not started, or Status and Route.
	Refused string          `json:"refused,omitempty"`
	Status  store.JobStatus `json:"status,omitempty"`
	Message string          `json:"message,omitempty"`
	Route   []string        `json:"route,omitempty"`
	// Errors are those of the actions that ended in one.
	Errors []ActionError `json:"errors,omitempty"`
}

// ActionError is how an action failed.
type ActionError struct {
	Action  string `json:"action"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
}

// outcome is what came of a case.
type outcome struct {
	Report
	// actions and commands are by path.
	actions  map[string]*store.Action
	commands map[string][]string
}

// Run runs a case in a cluster and a state folder of its own. A case that fails is
// a [Report]. The error is for one that cannot be run, and gives the test file's line.
func (t Tester) Run(ctx context.Context, c *Case) (Report, error) {
	w, err := newWorld(ctx, c)
	if err != nil {
		return Report{}, err
	}
	loader := t.loader()
	survey, _, refusal := loader.Vet(ctx, w.cluster, w.submission)
	if refusal == nil {
		if installed, err := c.installStandins(ctx, w, survey.App); err != nil {
			return Report{}, err
		} else if installed {
			loader = t.loader() // The last one remembers the files as they were.
			survey, _, refusal = loader.Vet(ctx, w.cluster, w.submission)
		}
	}
	var got outcome
	if refusal != nil {
		got.Refused = w.onDisk(refusal.Error())
	} else if got, err = c.runJob(ctx, w, loader, survey.App); err != nil {
		return Report{}, err
	}
	got.File, got.Line, got.Name = c.File, c.line(), c.Name
	got.Differences, err = c.compare(ctx, w, got)
	got.Passed = len(got.Differences) == 0
	return got.Report, err
}

func (t Tester) loader() *app.Loader {
	return &app.Loader{Catalog: withStandins(t.Catalog), Policy: t.Policy}
}

func (c *Case) runJob(ctx context.Context, w *world, loader *app.Loader, application *app.App) (got outcome, err error) {
	closing := func(closer func() error) { err = errors.Join(err, closer()) }
	temp, err := os.MkdirTemp("", "howdah-test-")
	if err != nil {
		return got, err
	}
	defer closing(func() error { return launcher.RemoveTree(temp) })
	state, err := home.Open(temp)
	if err != nil {
		return got, err
	}
	records, err := store.Open(ctx, state.Store())
	if err != nil {
		return got, err
	}
	defer closing(records.Close)

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r := &stubRunner{
		Case: c, world: w, catalog: loader.Catalog, abort: abort,
		paths: map[string]string{}, jobs: map[string]string{}, apps: map[string]*app.App{}, commands: map[string][]string{},
	}
	e, err := engine.New(engine.Options{
		Home: state, Store: records, Runner: r, Loader: loader, Logger: slog.New(slog.DiscardHandler), Observe: r.observe,
		Connect:   func(actions.Site) (*actions.Cluster, error) { return w.cluster, nil },
		RetryWait: func(time.Duration) time.Duration { return 0 },
	})
	if err != nil {
		return got, err
	}
	defer closing(e.Close)
	id, err := e.Submit(ctx, application, engine.Submission{Start: true})
	if err == nil {
		_, err = e.Wait(ctx, id)
	}
	if ctx.Err() != nil {
		return got, context.Cause(ctx)
	} else if err != nil {
		return got, err
	}
	return r.outcome(ctx, records)
}

// outcome reads the records of a job that has ended.
func (r *stubRunner) outcome(ctx context.Context, records *store.Store) (outcome, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	got := outcome{actions: map[string]*store.Action{}, commands: r.commands}
	for job, id := range r.jobs {
		snapshot, err := records.Snapshot(ctx, id)
		if err != nil {
			return got, err
		}
		if job == "" {
			got.Status, got.Message = snapshot.Job.Status, r.world.onDisk(snapshot.Job.Ending.Message)
		}
		for _, action := range snapshot.Actions {
			if action.In(snapshot.Job.Run) {
				action.Message = r.world.onDisk(action.Message)
				got.actions[path.Join(job, action.Name)] = action
			}
		}
	}
	for name, action := range sorted(got.actions) {
		if action.Status == store.ActionError || action.Status == store.ActionFailed {
			got.Errors = append(got.Errors, ActionError{name, action.Code, action.Message})
		}
	}
	got.Route = routeOf(r.apps[""].Workflow, got.actions)
	return got, r.checkActions(ctx, r.apps)
}
