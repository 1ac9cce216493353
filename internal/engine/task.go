package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/actions"
	fsgroup "github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/workflows"
)

// task is an action as it was evaluated, once, for all its attempts in a run. It
// has either Work or Child, and does not change.
type task struct {
	Work  *actions.Work         `json:"work,omitempty"`
	Child *workflows.Submission `json:"child,omitempty"`
	// Dir is the action directory of work that needs a launcher.
	Dir     dfs.Path   `json:"dir,omitzero"`
	Secrets secret.Set `json:"secrets,omitempty"`
}

// evaluate gives the node its task.
func (j *job) evaluate(n *node, action *workflows.Action) error {
	resolved, err := j.app.Resolve(action, j.runtime())
	if err != nil {
		return err
	}
	t := new(task)
	if action.Type == workflows.TypeSubWorkflow {
		submission, err := j.app.ChildSubmission(j.ID, resolved)
		if err != nil {
			return err
		}
		t.Child = &submission
	} else if t.Work, err = j.app.Work(j.ID, resolved); err != nil {
		return err
	} else if amend := j.engine.Amend; amend != nil {
		if err := amend(j.work, &j.Job, n.Name, t.Work); err != nil {
			return &actions.Error{Code: actions.CodeIO, Err: err}
		}
	}
	t.Secrets = j.app.SecretsOf(resolved, t.Work).Plus(j.captured...)
	if t.Work != nil && !t.Work.Light() {
		if t.Dir, err = j.actionDir(n, t.Work.NameNode); err != nil {
			return &actions.Error{Code: actions.CodeIO, Err: err}
		}
	}
	j.Launched = j.Launched || t.Work == nil || !t.Work.Light()
	if n.Task, err = json.Marshal(t); err != nil {
		return &actions.Error{Code: actions.CodeLauncher, Err: cmp.Or(errors.Unwrap(err), err)}
	}
	n.task = t
	return nil
}

// actionDir is in the user's home directory on a cluster, and otherwise in Howdah's state.
func (j *job) actionDir(n *node, nameNode dfs.Path) (dfs.Path, error) {
	folder := dfs.LocalPath(j.engine.Home.Actions()).Join(j.ID)
	if j.app.Site.OnYARN() { // One place for all, where its launchers' inboxes are too.
		nameNode = j.app.Cluster.DefaultFS
	}
	if !nameNode.IsLocal() && j.app.Site.Sandbox == "" {
		fsys, _, err := j.app.Cluster.Files.Resolve(nameNode.WithName("/user"))
		if err != nil {
			return dfs.Path{}, err
		}
		folder = nameNode.WithName(fsys.Home()).Join(fsgroup.StateFolder, j.ID)
	}
	if !slices.Contains(j.Folders, folder) && !j.keepsDirs() {
		j.Folders = append(j.Folders, folder)
	}
	return folder.Join(fmt.Sprintf("%d-%s", j.Run, n.Name)), nil
}

func (j *job) keepsDirs() bool {
	return strings.EqualFold(j.app.Properties.Get("oozie.action.keep.action.dir"), "true")
}

// discardTask forgets the task of a node that has ended, and removes its action
// directory once that end is durable.
func (j *job) discardTask(n *node) {
	if n.task != nil && n.task.Dir != (dfs.Path{}) && !j.keepsDirs() {
		dir := n.task.Dir
		j.afterCommit(func() { j.chores.Go(func() { j.removeDir(dir) }) })
	}
	n.task, n.Task = nil, nil
}
