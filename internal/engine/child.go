package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/outage"
	"github.com/howdah-project/howdah/internal/runner"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

// runChild runs a sub-workflow. Its id was stored with the attempt, so after a
// crash the same child is found, or started if it never was.
func (a *attempt) runChild(ctx context.Context) (launcher.Result, error) {
	e, id := a.job.engine, a.record.ExternalID
	var exists bool
	err := outage.Wait(ctx, a.Waiting, func() (err error) {
		exists, err = a.startChild(ctx)
		return err
	})
	switch {
	case !exists && ctx.Err() != nil:
		return launcher.Result{Outcome: launcher.Killed}, nil //nolint:nilerr // A kill is an outcome.
	case err != nil:
		return launcher.Result{Outcome: launcher.Failed, Failure: actions.Failure{Code: app.CodeOf(err, actions.CodeIO), Message: err.Error()}}, nil
	}
	a.uncertain = true
	child, err := e.Wait(ctx, id)
	if err != nil && ctx.Err() != nil && !errors.Is(context.Cause(ctx), runner.ErrDetached) {
		if err := e.Control(e.ctx, id, Kill, "job "+a.job.ID); err != nil && !errors.Is(err, ErrState) {
			return launcher.Result{}, err
		}
		child, err = e.Wait(e.ctx, id)
	}
	if err != nil {
		return launcher.Result{}, err
	}
	return childResult(child, ctx.Err() != nil), nil
}

// childResult has no error code, as in Oozie.
func childResult(child *store.Job, stopping bool) launcher.Result {
	result := launcher.Result{Outcome: launcher.Failed, Progress: launcher.Progress{StatusText: string(child.Status)}}
	switch ending := child.Ending; {
	case child.Status == store.JobSucceeded:
		result.Outcome = launcher.Succeeded
	case stopping && ending.By != "":
		result.Outcome = launcher.Killed
	case ending.By != "":
		result.Message, result.Final = fmt.Sprintf("the sub-workflow %s was killed by %s", child.ID, ending.By), true
	default:
		result.Message = fmt.Sprintf("the sub-workflow %s ended %s: %s", child.ID, child.Status, ending.Message)
	}
	return result
}

// startChild reports whether the attempt's child exists now.
func (a *attempt) startChild(ctx context.Context) (bool, error) {
	parent, e := a.job, a.job.engine
	earlier, err := e.Store.Job(e.ctx, a.record.ExternalID)
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return false, err
	case err == nil && (earlier.ParentAttempt == a.record.Number || !earlier.Status.Ended()):
		// If the parent is being killed, the child must start nothing on the way.
		var first func(*job) error
		if ctx.Err() != nil {
			first = func(child *job) error { return child.obey(Kill, "job "+parent.ID) }
		}
		if err := e.reach(e.ctx, earlier.ID, first); err != nil && !errors.Is(err, ErrState) {
			return false, err
		}
		return true, nil
	case ctx.Err() != nil:
		return false, nil //nolint:nilerr // Once killed, the attempt starts no child.
	}
	application, _, err := parent.app.LoadChild(ctx, *a.task.Child)
	if err != nil {
		return false, err
	}
	if err := unsupported(application.Survey(ctx)); err != nil {
		return false, err
	}
	if earlier != nil {
		err = e.rerun(e.ctx, earlier.ID, application, Rerun{FailedOnly: true, By: "job " + parent.ID}, a.record.Number)
	} else {
		err = a.createChild(application)
	}
	return err == nil, err
}

// noRun is the run of a node's record that only waits for the node to be entered.
const noRun = -1

// createChild starts a new job, which knows what the blocks of the one before it
// have done: they would otherwise delete the data that they moved.
func (a *attempt) createChild(application *app.App) error {
	parent, e := a.job, a.job.engine
	var inherited []store.Action
	if a.former != "" {
		former, err := e.Store.Snapshot(e.ctx, a.former)
		if err != nil {
			return fmt.Errorf("read the sub-workflow's last job: %w", err)
		}
		for _, n := range former.Actions {
			if n.Journal.Reached > 0 || len(n.Journal.Notes) > 0 || n.Former != "" {
				inherited = append(inherited, store.Action{Name: n.Name, Type: n.Type, Run: noRun, Status: store.ActionKilled, Journal: n.Journal, Former: n.Former})
			}
		}
	}
	record := store.Job{ID: a.record.ExternalID, Parent: parent.ID, Root: parent.Root, ParentAttempt: a.record.Number, Served: parent.Served}
	return e.create(e.ctx, application, record, true, inherited...)
}

// unsupported leaves out errors in expressions: in Oozie a sub-workflow runs up to one.
func unsupported(survey *app.Survey) error {
	return slices.DeleteFunc(survey.Problems(), func(p workflows.Problem) bool { return p.Code == workflows.CodeExpression }).Err()
}
