package actiontest

import (
	"context"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

// The workflow around the action. The head has no line break, so lines are the caller's.
const (
	head = `<workflow-app xmlns="uri:oozie:workflow:0.5" name="test"><start to="` + ActionName + `"/><action name="` + ActionName + `">`
	tail = `<ok to="end"/><error to="end"/></action><end name="end"/></workflow-app>`
)

// spec does what the engine does before it hands an action to a launcher.
func (k *Kit) spec(ctx context.Context, xml string) (launcher.Spec, error) {
	cluster := k.Cluster()
	dir := cluster.DefaultFS.WithName(AppDir)
	properties := workflows.Properties{}
	for name, value := range k.Properties {
		properties.Set(name, value, "the test")
	}
	properties.Set(workflows.UserProperty, cluster.User, "the test")
	properties.Set(workflows.AppPathProperty, dir.String(), "the test")

	loader := &app.Loader{Catalog: k.Catalog, Policy: k.Policy}
	a, err := loader.Open(cluster, app.Input{
		XML: []byte(head + xml + tail), File: dir.Join(app.DefinitionFile), Site: cluster.Site,
		Submission: workflows.Submission{Properties: properties},
		Protected:  []actions.Protected{{Path: dir, What: "the application's directory"}},
	})
	if err != nil {
		return launcher.Spec{}, err
	}
	action := a.Workflow.Node(ActionName).(*workflows.Action)
	if action.Type == workflows.TypeSubWorkflow {
		return launcher.Spec{}, actions.Errorf(workflows.CodeActionType, "a sub-workflow is a job, not the work of a launcher; test it with howdah test")
	}
	resolved, err := a.Resolve(action, runtime{a.Storage(ctx), k.Earlier})
	if err != nil {
		return launcher.Spec{}, err
	}
	work, err := a.Work(JobID, resolved)
	if err != nil {
		return launcher.Spec{}, err
	}
	return launcher.Spec{Job: JobID, Action: ActionName, Work: *work, Secrets: a.SecretsOf(resolved, work).With(a.Properties.All())}, nil
}

// runtime is a [workflows.Runtime] with no engine behind it.
type runtime struct {
	app.Storage
	earlier map[string]workflows.NodeFacts
}

func (runtime) ID() (string, error)                     { return JobID, nil }
func (runtime) Run() (int, error)                       { return 0, nil }
func (runtime) Now() (time.Time, error)                 { return time.Now(), nil }
func (runtime) LastErrorNode() (string, error)          { return "", nil }
func (runtime) CallbackURL(_, _ string) (string, error) { return "http://localhost/callback", nil }

func (r runtime) Node(name string) (workflows.NodeFacts, error) { return r.earlier[name], nil }
