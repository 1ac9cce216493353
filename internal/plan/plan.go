// Package plan is the dry run of a job: what each node would do, with the real
// paths and partitions that its block would hit. Making a plan changes nothing.
package plan

import (
	"context"
	"slices"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

// Plan is the dry run of one workflow. It holds no secret.
type Plan struct {
	AppName    string     `json:"appName"`
	AppPath    string     `json:"appPath"`
	User       string     `json:"user"`
	Properties []Property `json:"properties,omitempty"`
	// Actions holds actions, decisions and kill nodes, each after those that lead to it.
	Actions []Node `json:"actions"`
	// Notes point out where an oddity kept from Oozie changes a result.
	Notes []string `json:"notes,omitempty"`
}

// Property is a value and the layer that it came from.
type Property struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Origin string `json:"origin"`
}

// Node is what one node would do.
type Node struct {
	Name    string              `json:"name"`
	Type    string              `json:"type"`
	Line    int                 `json:"line"`
	Reached workflows.Certainty `json:"reached"`
	// RunTime says that some value is known only to the running job. It is shown as its expression.
	RunTime bool `json:"runTime,omitempty"`

	NameNode      string             `json:"nameNode,omitempty"`
	Operations    []Operation        `json:"operations,omitempty"`
	Command       []string           `json:"command,omitempty"`
	Env           []string           `json:"env,omitempty"`
	Files         []actions.Resource `json:"files,omitempty"`
	Configuration []Property         `json:"configuration,omitempty"`
	RetryMax      int                `json:"retryMax,omitempty"`
	// A sub-workflow action has AppPath, and SubWorkflow if that can be read now.
	AppPath     string `json:"appPath,omitempty"`
	SubWorkflow *Plan  `json:"subWorkflow,omitempty"`
	// Transition is a decision's, if properties alone settle it. Message is a kill node's.
	Transition string `json:"transition,omitempty"`
	Message    string `json:"message,omitempty"`

	Problems workflows.Problems `json:"problems,omitempty"`
	Notes    []string           `json:"notes,omitempty"`
}

// Options choose what a plan holds.
type Options struct {
	// Origins adds every property, with where it came from.
	Origins bool
}

// Make previews every block of a survey.
func Make(ctx context.Context, survey *app.Survey, options Options) *Plan {
	a := survey.App
	p := &Plan{AppName: a.Secrets.Hide(a.Name), AppPath: a.Secrets.Hide(a.Path()), User: a.Site.User, Actions: []Node{}, Notes: hideEach(a.Secrets, a.Notes())}
	if options.Origins {
		p.Properties = propertiesOf(a.Properties, a.Secrets)
	}
	for _, stop := range survey.Stops {
		head := stop.Node.Head()
		n := Node{Name: head.Name, Line: head.Line, Reached: stop.Certainty, Problems: stop.Problems, Notes: hideEach(a.Secrets, stop.Notes)}
		switch node := stop.Node.(type) {
		case *workflows.Action:
			n.Type, n.RetryMax = string(node.Type), a.Retry(node).Max
			n.describe(ctx, a, stop, options)
		case *workflows.Decision:
			n.Type, n.Transition, n.RunTime = "decision", stop.Target, stop.Target == ""
		case *workflows.Kill:
			n.Type, n.Message, n.RunTime = "kill", a.Secrets.Hide(stop.Message.Value), stop.Message.Pending
		default:
			continue
		}
		p.Actions = append(p.Actions, n)
	}
	return p
}

func (n *Node) describe(ctx context.Context, a *app.App, stop app.Stop, options Options) {
	if stop.Resolved == nil {
		return
	}
	secrets := a.SecretsOf(stop.Resolved, stop.Work)
	n.RunTime = stop.Resolved.Pending
	if options.Origins {
		n.Configuration = propertiesOf(stop.Resolved.Configuration, secrets)
	}
	if body, ok := stop.Resolved.Body.(*workflows.SubWorkflow); ok {
		n.AppPath = secrets.Hide(body.AppPath.Value)
	}
	if stop.Child != nil {
		n.SubWorkflow = Make(ctx, stop.Child, options)
	}
	work := stop.Work
	if work == nil {
		return
	}
	n.NameNode = secrets.Hide(work.NameNode.String())
	if work.Main != nil {
		n.Command, n.Env = hideEach(secrets, work.Main.Summary()), hideEach(secrets, work.Main.Env)
		libraries, _ := work.Main.Libraries(ctx, a.Cluster.Files) // A folder that cannot be read yet may be by then.
		for _, file := range slices.Concat(work.Main.Resources, libraries) {
			file.Name, file.Source = secrets.Hide(file.Name), file.Source.WithName(secrets.Hide(file.Source.Name))
			n.Files = append(n.Files, file)
		}
	}
	n.Operations = operationsOf(a.Driver(work).Preview(ctx, work.Block, driver.Journal{}), secrets)
}

// Refusals counts the operations that a guard would refuse whatever the job does
// first. That leaves out the moved-data guard: an earlier action may make the source.
func (p *Plan) Refusals() (count int) {
	for _, n := range p.Actions {
		for _, op := range n.Operations {
			if op.Guard != "" && op.Guard != prepare.RuleMovedData {
				count++
			}
		}
		if n.SubWorkflow != nil {
			count += n.SubWorkflow.Refusals()
		}
	}
	return count
}

func propertiesOf(properties workflows.Properties, secrets secret.Set) []Property {
	var all []Property
	for name, value := range properties.All() {
		all = append(all, Property{name, secrets.HideValue(name, value), properties[name].Origin})
	}
	return all
}

func hideEach(secrets secret.Set, texts []string) []string {
	var hidden []string
	for _, text := range texts {
		hidden = append(hidden, secrets.Hide(text))
	}
	return hidden
}
