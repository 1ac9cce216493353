package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/javaprops"
)

// Summary returns a job as a list shows it.
func Summary(job *store.Job) Job {
	return Job{
		ID: job.ID, AppName: job.Name, AppPath: job.App, ExternalID: Text(job.ExternalID), ParentID: Text(job.Parent),
		Status: job.Status, CreatedTime: Time{Time: job.Created},
		StartTime: Time{Time: job.Started}, EndTime: Time{Time: job.Ended}, LastModTime: Time{Time: job.Modified},
		User: job.User, Group: Text(job.Group), ACL: Text(job.Group), Run: job.Run, Actions: []Action{},
		ToString: fmt.Sprintf("Workflow id[%s] status[%s]", job.ID, job.Status),
		Millis:   millis(job.Started, job.Ended), Ending: job.Ending, Served: job.Served,
	}
}

// millis runs up to now for something that has not ended.
func millis(start, end time.Time) int64 {
	if start.IsZero() {
		return 0
	}
	return cmp.Or(end, time.Now()).Sub(start).Milliseconds()
}

// Conf returns properties as Hadoop's XML, with secrets masked.
func Conf(properties workflows.Properties, secrets secret.Set) Text {
	return Text(workflows.MarshalConfiguration(func(yield func(string, string) bool) {
		for name, value := range properties.All() {
			if !yield(name, secrets.HideValue(name, value)) {
				return
			}
		}
	}))
}

// Detail returns a job with its properties and the nodes of its current run.
func Detail(snapshot *store.Snapshot, properties workflows.Properties) *Job {
	job, secrets := Summary(snapshot.Job), snapshot.Input.Secrets
	job.Sandbox = snapshot.Input.Site.Sandbox
	job.Conf = Conf(properties, secrets)
	attempts := map[string][]*store.Attempt{}
	for _, attempt := range snapshot.Attempts {
		attempts[attempt.Action] = append(attempts[attempt.Action], attempt)
	}
	for _, action := range slices.SortedFunc(slices.Values(snapshot.Actions), func(a, b *store.Action) int {
		return cmp.Or(b.Run-a.Run, a.Order-b.Order)
	}) {
		if action.In(job.Run) {
			job.Actions = append(job.Actions, actionOf(job.ID, action, attempts[action.Name], secrets))
		}
	}
	return &job
}

func actionOf(jobID string, a *store.Action, attempts []*store.Attempt, secrets secret.Set) Action {
	v := Action{
		ID: jobID + "@" + a.Name, Name: a.Name, Type: a.Type, Status: a.Status, Retries: a.Losses,
		StartTime: Time{Time: a.Started}, EndTime: Time{Time: a.Ended}, Transition: Text(a.Transition),
		ExternalID: Text(a.ExternalID), ExternalStatus: Text(a.ExternalStatus), TrackerURI: Text(a.TrackerURI()),
		ErrorCode: Text(a.Code), ErrorMessage: Text(a.Message),
		UserRetryCount: a.Retries, UserRetryMax: a.RetryMax, UserRetryInterval: int(a.RetryInterval / time.Minute),
		ToString: fmt.Sprintf("Action name[%s] status[%s]", a.Name, a.Status),
		Millis:   millis(a.Started, a.Ended), Counters: a.Counters, Waiting: a.Waiting,
	}
	if len(a.Data) > 0 {
		v.Data = Text(javaprops.Format(secrets.HideAll(maps.All(a.Data))))
	}
	if a.Status == store.ActionRetry {
		v.Waiting = cmp.Or(a.Waiting, "the retry at "+a.NextTry.UTC().Format(time.RFC3339))
	}
	for _, attempt := range attempts {
		if attempt.Status == store.AttemptRunning {
			v.Counters, v.Waiting = attempt.Counters, attempt.Waiting
		}
		v.ExternalChildIDs = Text(strings.Join(attempt.Placement.Children, ","))
		v.Attempts = append(v.Attempts, Attempt{
			Number: attempt.Number, Run: attempt.Run, Status: attempt.Status,
			Queued: attempt.Queued, Started: attempt.Started, MainStarted: attempt.MainStarted, Ended: attempt.Ended,
			Millis: millis(attempt.Queued, attempt.Ended), Code: attempt.Code, Message: attempt.Message, ExitCode: attempt.ExitCode,
			ExternalID: attempt.ExternalID, Counters: attempt.Counters, StatusText: attempt.StatusText, Placement: attempt.Placement,
			Causes: attempt.Causes,
		})
	}
	if len(v.Counters) > 0 {
		stats, _ := json.Marshal(v.Counters) // Maps of strings and numbers always can be.
		v.Stats = Text(stats)
	}
	return v
}
