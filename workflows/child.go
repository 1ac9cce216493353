package workflows

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/prepare"
)

// MaxDepth is how many levels of sub-workflows may lie below a job.
const MaxDepth = 50

const (
	topParentProperty = "oozie.wf.superparent.id"
	depthProperty     = "oozie.action.subworkflow.depth"
)

// parentOnly are properties that Oozie replaces in a sub-workflow with its own plumbing.
var parentOnly = []string{"oozie.wf.workflow.notification.url", "oozie.wf.external.id"}

// Child returns the submission of a resolved sub-workflow action, less its Defaults.
// As in SubWorkflowActionExecutor its properties are, weakest first: all the
// parent's if the action propagates them, or else only the user, the group and
// every oozie.* one; then the action's configuration. A dry run gives an empty
// parentID, which makes it pending. Any error is an [*Error].
func (j *Job) Child(sub *Resolved, parentID string) (Submission, error) {
	at := j.Workflow.place(sub.Action.Line)
	body, ok := sub.Body.(*SubWorkflow)
	if !ok {
		return Submission{}, at.errorf(CodeActionType, "%s is a %s action, not a sub-workflow", sub.Action.Name, sub.Action.Type)
	}
	child := Submission{Properties: Properties{}, Inherited: j.submission.Inherited, Depth: j.submission.Depth + 1, Site: j.submission.Site}
	if child.Depth > MaxDepth {
		return Submission{}, at.errorf(CodeDepth, "%s would nest sub-workflows deeper than %d; see whether a workflow calls itself without end", sub.Action.Name, MaxDepth)
	}
	for _, name := range slices.Concat(userProperties, reservedProperties) {
		if p, set := sub.Configuration[name]; set {
			return Submission{}, j.placeOfSetting(name, p).errorf(CodeReservedProperty, "a sub-workflow's configuration may not set %s; remove or rename it", name)
		}
	}
	// One propagating action hands <global> to every child (LiteWorkflowAppParser).
	if j.Workflow.propagates && j.Workflow.Global != nil {
		child.Inherited = &j.global
	}
	for name, p := range j.Properties {
		if body.Propagate || name == UserProperty || name == groupProperty || strings.HasPrefix(name, "oozie.") {
			child.Properties[name] = p
		}
	}
	child.Properties.overlay(sub.Configuration)
	for _, name := range parentOnly {
		delete(child.Properties, name)
	}
	origin := at.String()
	child.Properties[AppPathProperty] = Property{body.AppPath, origin}
	parent := Property{prepare.Text{Value: cmp.Or(parentID, "${wf:id()}"), Pending: parentID == ""}, origin}
	child.Properties[ParentProperty] = parent
	child.Properties.Set(depthProperty, strconv.Itoa(child.Depth), origin)
	if j.Properties.Get(topParentProperty) == "" {
		child.Properties[topParentProperty] = parent
	}
	return child, nil
}
