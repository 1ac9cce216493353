package engine

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

// Oozie's codes for a rerun that cannot be done.
const (
	codeBothChoices  = "E0404"
	codeNotEnded     = "E0805"
	codeSkipNotEnded = "E0806"
	codeSkipUnknown  = "E0807"
)

// Rerun says how a job that has ended is run again. With no choice made, every node runs.
type Rerun struct {
	// FailedOnly keeps the outcome of every node that ended OK.
	FailedOnly bool
	// Skip names the nodes whose outcome is kept.
	Skip []string
	// Properties are laid over the job's own.
	Properties workflows.Properties
	By         string
}

func refuseRerun(id, code, format string, args ...any) error {
	return &Refusal{&workflows.Error{File: id, Code: code, Err: fmt.Errorf(format, args...)}}
}

// Rerun reads the job's application again, and starts its next run under the same
// id. With the start come warnings. If it cannot be done, the error is a [*Refusal].
func (e *Engine) Rerun(ctx context.Context, id string, rerun Rerun) (workflows.Problems, error) {
	if err := e.admit(); err != nil {
		return nil, err
	}
	snapshot, err := e.Store.Snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	submission := snapshot.Input.Submission
	submission.Properties = maps.Clone(submission.Properties)
	if local := snapshot.Input.Uploaded; local.IsLocal() {
		if _, err := os.Stat(local.Name); err == nil { // Otherwise the copy on the cluster will do.
			submission.Properties.Set(workflows.AppPathProperty, local.String(), "the first run")
		}
	}
	maps.Copy(submission.Properties, rerun.Properties)
	submission.Properties.Set(workflows.UserProperty, snapshot.Job.User, "the job's user")
	survey, warnings, err := e.Survey(ctx, snapshot.Input.Site, submission)
	if err != nil {
		return nil, err
	}
	survey.App.Keep(snapshot.Input)
	return warnings, e.rerun(context.WithoutCancel(ctx), id, survey.App, rerun, snapshot.Job.ParentAttempt)
}

func (e *Engine) rerun(ctx context.Context, id string, application *app.App, rerun Rerun, parentAttempt int) error {
	// A job's loop outlasts its last commit by a moment.
	if last := e.find(id); last != nil {
		if record, err := e.Store.Job(ctx, id); err == nil && record.Status.Ended() {
			<-last.done
		}
	}
	e.adoption.Lock()
	j, err := e.nextRun(ctx, id, application, rerun)
	var accepted func(context.Context) error
	if err == nil {
		j.ParentAttempt = parentAttempt
		accepted = j.ask(func() error {
			j.takeInput(history.Event{Kind: history.KindJob, Type: history.Rerun, Outcome: history.Outcome{By: rerun.By}})
			j.begin()
			return nil
		})
		err = e.launch(j)
	}
	e.adoption.Unlock()
	if err != nil {
		return err
	}
	return accepted(ctx)
}

// nextRun returns the job with its nodes marked for a rerun.
func (e *Engine) nextRun(ctx context.Context, id string, application *app.App, rerun Rerun) (*job, error) {
	snapshot, err := e.Store.Snapshot(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case !snapshot.Job.Status.Ended() || e.find(id) != nil:
		return nil, refuseRerun(id, codeNotEnded, "the job is %s; kill it, or wait for its end", snapshot.Job.Status)
	case rerun.FailedOnly && len(rerun.Skip) > 0:
		return nil, refuseRerun(id, codeBothChoices, "a rerun takes either the failed nodes or a list to skip, not both")
	}
	record, nodes := *snapshot.Job, map[string]*node{}
	for _, action := range snapshot.Actions {
		nodes[action.Name] = &node{Action: *action}
	}
	for _, name := range rerun.Skip {
		if n := nodes[name]; application.Workflow.Node(name) == nil {
			return nil, refuseRerun(id, codeSkipUnknown, "there is no node %s to skip", name)
		} else if n == nil || !n.In(record.Run) || n.Status != store.ActionOK && n.Status != store.ActionError {
			return nil, refuseRerun(id, codeSkipNotEnded, "%s cannot be skipped, since it did not end OK or in ERROR", name)
		}
	}
	lastRun := record.Run
	record.Run, record.Ended, record.Ending, record.LastError, record.Nodes = lastRun+1, time.Time{}, nil, "", 0
	j := e.newJob(record, application)
	j.nodes = nodes
	for _, n := range nodes {
		j.captured = j.captured.With(maps.All(n.Data))
		wanted := n.In(lastRun) && (rerun.FailedOnly && n.Status == store.ActionOK || slices.Contains(rerun.Skip, n.Name))
		// As in Oozie, a sub-workflow that failed keeps its id, and its own finished nodes.
		if n.Child = ""; rerun.FailedOnly && !wanted && n.Type == string(workflows.TypeSubWorkflow) {
			n.Child = n.ExternalID
		}
		n.Skip = wanted && n.keepOutcome(application.Workflow.Node(n.Name))
		j.touch(n)
	}
	return j, nil
}

// keepOutcome reports whether the node's outcome still makes sense in a definition
// that may have been edited, and points it at the transition there.
func (n *node) keepOutcome(definition workflows.Node) bool {
	switch definition := definition.(type) {
	case *workflows.Action:
		if n.Transition = definition.OK; n.Status == store.ActionError {
			n.Transition = definition.Error
		}
		return n.Attempts > 0 || n.Status == store.ActionError
	case *workflows.Decision:
		return n.Type == typeDecision && slices.Contains(definition.Transitions(), n.Transition)
	}
	return false
}
