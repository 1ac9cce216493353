package engine

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

// maxLosses is how often an action is run again, apart from its own retries,
// because its launcher died.
const maxLosses = 3

func (j *job) startAction(n *node, action *workflows.Action) {
	var err error
	if n.task == nil {
		if err = j.evaluate(n, action); err != nil && j.postpone(n, err) {
			return
		}
	}
	if n.Status == store.ActionPrep {
		retry := j.app.Retry(action)
		n.RetryMax, n.RetryInterval = retry.Max, retry.Interval
		j.emit(history.Event{Kind: history.KindAction, Type: history.Started, Action: n.Name, ActionType: n.Type})
	}
	n.Status, n.NextTry = store.ActionRunning, time.Time{}
	if err == nil {
		j.startAttempt(n, 0)
		return
	}
	switch code := app.CodeOf(err, actions.CodeIO); code {
	case workflows.CodeExpression, actions.CodeDescription, workflows.CodeActionType:
		j.failJob(n, err)
	default:
		j.failAction(n, actions.Failure{Code: code, Message: j.secrets().Hide(err.Error())})
	}
}

// startAttempt begins an attempt or, if restart is not 0, records one that the cluster has begun.
func (j *job) startAttempt(n *node, restart int) {
	n.Attempts++
	n.Code, n.Message, n.Counters = "", "", nil
	n.attempt = &store.Attempt{Action: n.Name, Number: n.Attempts, Run: j.Run, Restart: restart, Status: store.AttemptRunning, Queued: time.Now()}
	switch {
	case n.task.Child != nil:
		if n.ExternalID, n.Child = n.Child, ""; n.ExternalID == "" {
			n.ExternalID = j.engine.newID()
		}
		n.attempt.ExternalID, n.attempt.Started = n.ExternalID, n.attempt.Queued
	case n.task.Work.Light():
		n.ExternalID, n.attempt.Started, n.attempt.Journal = "-", n.attempt.Queued, n.Journal.Rewound()
	default:
		n.ExternalID = launcher.Attempt{Run: j.Run, Number: n.Attempts}.String()
		if j.app.Cluster.YARN != nil {
			n.attempt.Secrets = n.task.Secrets
		}
	}
	n.ExternalStatus = string(store.AttemptRunning)
	j.touchAttempt(n.attempt)
	j.emit(history.Event{Kind: history.KindAttempt, Type: history.Started, Action: n.Name, Attempt: n.Attempts, ExternalID: n.attempt.ExternalID})
	j.dispatch(n, restart > 0)
}

// dispatch runs the node's attempt once its start is durable.
func (j *job) dispatch(n *node, recovered bool) {
	j.busy++
	a := &attempt{job: j, node: n, task: n.task, record: *n.attempt, journal: n.Journal, former: n.Former, recovered: recovered}
	j.afterCommit(a.start)
}

// settle records the end of a node's attempt, and decides what follows.
func (j *job) settle(n *node, result launcher.Result) {
	j.busy--
	stopping := j.Ending != nil
	if result.Outcome == launcher.Killed && !stopping {
		result.Outcome, result.Code, result.Message = launcher.Lost, actions.CodeLost, "the launcher was told to stop, and not by this job"
	} else if result.Outcome == launcher.Lost && stopping {
		result.Outcome, result.Failure = launcher.Killed, actions.Failure{}
	}
	result.Message = n.task.Secrets.Hide(result.Message)
	restart := n.attempt.Restart + 1
	j.recordResult(n, result)

	switch action := j.app.Workflow.Node(n.Name).(*workflows.Action); {
	case result.Outcome == launcher.Succeeded:
		n.Data, j.captured = result.Data, j.captured.With(maps.All(result.Data))
		j.pass(n, action.OK)
	case result.Restarted: // Whatever the job's state, the new attempt is running and must be followed.
		n.Losses++
		j.startAttempt(n, restart)
	case result.Outcome == launcher.Killed:
		j.finish(n, store.ActionKilled)
	case result.Outcome == launcher.Lost && n.Losses < maxLosses:
		n.Losses++
		j.retryAt(n, time.Now(), result.Failure)
	case result.Again && !stopping: // The launcher bounds these.
		j.retryAt(n, time.Now(), result.Failure)
	default:
		j.failAction(n, result.Failure)
	}
}

func (j *job) recordResult(n *node, result launcher.Result) {
	a := n.attempt
	if !result.Started.IsZero() {
		setProgress(a, result.Progress)
	}
	a.Status, a.Ended, a.Waiting, a.Journal = store.AttemptStatus(result.Outcome), time.Now(), "", driver.Journal{}
	if !result.Ended.IsZero() {
		a.Ended = result.Ended
	}
	a.Code, a.Message, a.ExitCode = result.Code, result.Message, result.ExitCode
	j.touchAttempt(a)
	j.emit(history.Event{Kind: history.KindAttempt, Type: history.Finished, Action: n.Name, Attempt: a.Number, Outcome: history.Outcome{
		Status: string(a.Status), Code: a.Code, Message: a.Message, ExitCode: a.ExitCode, Counters: a.Counters,
	}})
	a.Untold = a.Placement.Children
	j.chronicle(a)
	n.attempt, n.Counters, n.ExternalStatus = nil, a.Counters, externalStatus(n.task, result)
	if result.HasJournal() {
		n.Journal = result.Journal
	}
	if n.task.Child != nil && result.StatusText != "" { // The child got as far as having a status.
		n.Former = n.ExternalID
	}
	j.touch(n)
}

func setProgress(a *store.Attempt, p launcher.Progress) {
	a.Started, a.MainStarted, a.Counters, a.StatusText, a.Waiting = p.Started, p.MainStarted, p.Counters, p.StatusText, p.Waiting
	a.Placement.Children = union(a.Placement.Children, p.Children)
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// externalStatus is what wf:actionExternalStatus() gives in Oozie.
func externalStatus(t *task, result launcher.Result) string {
	succeeded := result.Outcome == launcher.Succeeded
	switch {
	case result.Outcome == launcher.Killed:
		return string(launcher.Killed)
	case t.Child != nil && result.StatusText != "":
		return result.StatusText
	case t.Work != nil && (t.Work.Main == nil || t.Work.Light()) && succeeded:
		return string(store.ActionOK)
	case t.Child != nil || t.Work.Main == nil || t.Work.Light():
		return string(store.ActionError)
	case succeeded:
		return string(launcher.Succeeded)
	}
	return "FAILED/KILLED"
}

// failAction retries an action if it may be, and otherwise takes its error transition.
func (j *job) failAction(n *node, failure actions.Failure) {
	action := j.app.Workflow.Node(n.Name).(*workflows.Action)
	if n.Retries < n.RetryMax && !failure.Final && j.Ending == nil {
		wait := n.RetryInterval
		if j.app.Retry(action).Exponential {
			wait = time.Duration(min(math.Ldexp(float64(wait), n.Retries), float64(maxRetryWait)))
		}
		if j.engine.RetryWait != nil {
			wait = j.engine.RetryWait(wait)
		}
		n.Retries++
		j.retryAt(n, time.Now().Add(wait), failure)
		return
	}
	n.Code, n.Message, n.Transition = failure.Code, failure.Message, action.Error
	j.finish(n, store.ActionError)
	j.follow(n)
}

// maxRetryWait keeps a doubled wait from overflowing.
const maxRetryWait = 100 * 365 * 24 * time.Hour

func (j *job) retryAt(n *node, when time.Time, failure actions.Failure) {
	n.Status, n.NextTry, n.Code, n.Message = store.ActionRetry, when, failure.Code, failure.Message
	j.touch(n)
	j.emit(history.Event{Kind: history.KindAction, Type: history.Retrying, Action: n.Name, ActionType: n.Type, Outcome: history.Outcome{
		Code: n.Code, Message: fmt.Sprintf("attempt %d starts at %s", n.Attempts+1, when.UTC().Format(time.RFC3339)),
	}})
	j.startAt(n, when)
}
