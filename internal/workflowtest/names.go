package workflowtest

import (
	"context"
	"errors"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/workflows"
)

// named is an action that a test file names.
type named struct {
	app    *app.App
	action *workflows.Action
}

// lookUp finds "outer/inner" below a. Where only a running job can read a
// sub-workflow, that comes from started; if it is not there, nothing is found and
// nothing is wrong.
func (c *Case) lookUp(ctx context.Context, a *app.App, started map[string]*app.App, keys []string) (*named, error) {
	segments := strings.Split(keys[len(keys)-1], "/")
	for i, name := range segments {
		action, ok := a.Workflow.Node(name).(*workflows.Action)
		switch {
		case !ok:
			return nil, c.errorAt(keys, "%s has no action %q; its actions are %s", a.Name, name, strings.Join(actionNames(a.Workflow), ", "))
		case i == len(segments)-1:
			return &named{a, action}, nil
		case action.Type == standinType:
			return nil, c.errorAt(keys, "%s is stubbed whole, so nothing in it runs; remove one of the two", name)
		case action.Type != workflows.TypeSubWorkflow:
			return nil, c.errorAt(keys, "%s is a %s action; only a sub-workflow has actions of its own", name, action.Type)
		}
		if child := started[path.Join(segments[:i+1]...)]; child != nil {
			a = child
		} else if a = readChild(ctx, a, action); a == nil {
			break
		}
	}
	return nil, nil
}

// readChild returns nil for a sub-workflow that cannot be read before the job runs.
func readChild(ctx context.Context, parent *app.App, action *workflows.Action) *app.App {
	for _, stop := range parent.Survey(ctx).Stops {
		if stop.Node != action || stop.Resolved == nil {
			continue
		}
		if submission, err := parent.ChildSubmission("", stop.Resolved); err == nil {
			if child, _, err := parent.LoadChild(ctx, submission); err == nil {
				return child
			}
		}
	}
	return nil
}

func actionNames(w *workflows.Workflow) (names []string) {
	for _, node := range w.Nodes {
		if _, ok := node.(*workflows.Action); ok {
			names = append(names, node.Head().Name)
		}
	}
	return names
}

// installStandins stubs the actions that no launcher would run, and reports whether there were any.
func (c *Case) installStandins(ctx context.Context, w *world, a *app.App) (installed bool, err error) {
	for name := range sorted(c.Stubs) {
		keys := at("stubs", name)
		found, err := c.lookUp(ctx, a, nil, keys)
		if err != nil {
			return false, err
		}
		if found == nil || !runsInEngine(found.action) {
			continue
		}
		file := found.app.File
		definition, err := dfs.ReadFile(ctx, w.open(file), file.Name, math.MaxInt64)
		if err == nil {
			definition, err = replaceBody(definition, found.action.Name)
		}
		if err == nil {
			err = w.put(ctx, file, string(definition))
		}
		if err != nil {
			return false, c.errorAt(keys, "%w", err)
		}
		installed = true
	}
	return installed, nil
}

// checkActions refuses a stub or an expectation that could have no effect.
func (c *Case) checkActions(ctx context.Context, started map[string]*app.App) error {
	var errs []error
	for name, stubs := range sorted(c.Stubs) {
		keys := at("stubs", name)
		switch found, err := c.lookUp(ctx, started[""], started, keys); {
		case found == nil:
			errs = append(errs, err)
		case runsInEngine(found.action):
			errs = append(errs, c.errorAt(keys, "a %s action cannot be stubbed in a sub-workflow that is found only at run time; stub that sub-workflow whole", found.action.Type))
		case dropsOutput(found.action) && slices.ContainsFunc(stubs, func(s Stub) bool { return s.Output != nil }):
			errs = append(errs, c.errorAt(keys, "%s has no <capture-output/>, so a real run would drop this output; add it to the action", name))
		}
	}
	for name := range sorted(c.Expect.Actions) {
		_, err := c.lookUp(ctx, started[""], started, at("expect", "actions", name))
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func dropsOutput(action *workflows.Action) bool {
	switch body := action.Body.(type) {
	case *workflows.Shell:
		return !body.CaptureOutput
	case *workflows.Java:
		return !body.CaptureOutput
	case *workflows.SSH:
		return !body.CaptureOutput
	}
	return false
}
