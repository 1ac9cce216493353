package notify

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

// The job properties that hold the URLs.
const (
	WorkflowProperty = "oozie.wf.workflow.notification.url"
	ActionProperty   = "oozie.wf.action.notification.url"
)

// notice is one request to make.
type notice struct {
	// property is the name of the URL, and template its value.
	property, template string
	job, parent        string
	// node is empty in a notice about the job.
	node, status string
	sandboxed    bool
}

// noticesOf returns what Oozie would send for a change.
func noticesOf(u engine.Update) []notice {
	base := notice{job: u.Job.ID, parent: u.Job.Parent, sandboxed: u.App.Site.Sandbox != ""}
	workflowURL, actionURL := u.App.Properties.Get(WorkflowProperty), u.App.Properties.Get(ActionProperty)
	if u.App.Submission.Depth > 0 {
		workflowURL = "" // SubWorkflowActionExecutor takes it for itself, whoever has set it.
	}
	if workflowURL == "" && actionURL == "" {
		return nil
	}
	var notices []notice
	for _, event := range u.Events {
		n := base
		if event.Kind == history.KindJob {
			n.property, n.template, n.status = WorkflowProperty, workflowURL, jobStatus(event)
		} else {
			n.property, n.template, n.node, n.status = ActionProperty, actionURL, event.Action, nodeStatus(event, u.App.Workflow)
		}
		if n.template != "" && n.status != "" {
			notices = append(notices, n)
		}
	}
	return notices
}

// jobStatus is empty for an event that nobody is told of.
func jobStatus(event history.Event) string {
	switch event.Type {
	case history.Started, history.Resumed:
		return string(store.JobRunning)
	case history.Suspended:
		return string(store.JobSuspended)
	case history.Finished:
		return event.Status
	}
	return ""
}

// nodeStatus follows WorkflowNotificationXCommand, which does not count FAILED as
// complete, and writes no transition as Java's null. A node that Oozie runs in its
// server, such as an <fs> action, has no notice of its start.
func nodeStatus(event history.Event, workflow *workflows.Workflow) string {
	switch {
	case event.Kind == history.KindAttempt && event.Type == history.Started:
		if action, ok := workflow.Node(event.Action).(*workflows.Action); ok && action.Type != workflows.TypeFS && action.Type != workflows.TypeEmail {
			return "S:" + string(store.ActionRunning)
		}
	case event.Kind == history.KindAction && event.Type == history.Finished:
		if event.Status == string(store.ActionFailed) {
			return "S:" + event.Status
		}
		return "T:" + cmp.Or(event.Transition, "null")
	}
	return ""
}

// url replaces the tokens that Oozie does in this kind of notice, and leaves the others.
func (n notice) url() string {
	tokens := []string{"$jobId", n.job, "$status", n.status, "$parentId", n.parent}
	if n.node != "" {
		tokens[4], tokens[5] = "$nodeName", n.node
	}
	for i := 1; i < len(tokens); i += 2 {
		tokens[i] = strings.ReplaceAll(url.QueryEscape(tokens[i]), "+", "%20") // Right in a path too.
	}
	return strings.NewReplacer(tokens...).Replace(strings.TrimSpace(n.template))
}
