// Package app reads a workflow application from its file system, binds it to a
// job's properties, and looks it over before anything runs.
package app

import (
	"context"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/workflows"
)

// Input is all that a job was given, in the form that is stored. As in Oozie, the
// definition and the list of libraries are fixed at submission.
type Input struct {
	// XML is the definition, which was read from File.
	XML        []byte               `json:"-"`
	File       dfs.Path             `json:"file"`
	Submission workflows.Submission `json:"submission"`
	Libraries  []dfs.Path           `json:"libraries,omitempty"`
	Site       actions.Site         `json:"site"`
	// Uploaded is the local path of an application that was copied to the cluster.
	Uploaded dfs.Path `json:"uploaded,omitzero"`
	// Protected holds the folders of the application and its parents, and the
	// operator's paths as they were at submission.
	Protected []actions.Protected `json:"protected,omitempty"`
	// Secrets are the values to mask, a parent's included.
	Secrets secret.Set `json:"secrets,omitempty"`
}

// App is an application bound to one job's properties. It does not change.
type App struct {
	Input
	*workflows.Job
	Cluster *actions.Cluster

	loader     *Loader
	definition *definition // Keeps it in the loader's cache.
}

// Dir is the folder that holds the definition.
func (a *App) Dir() dfs.Path { return a.File.Dir() }

// Path is the application's path as it was submitted, which is what wf:appPath() gives.
func (a *App) Path() string { return a.Properties.Get(workflows.AppPathProperty) }

// DefaultFS is the file system of a path that names none, where the action has no
// name node either. The local disk is the last resort.
func (a *App) DefaultFS() dfs.Path {
	return defaultFS(a.Cluster, a.File, a.Properties)
}

func defaultFS(cluster *actions.Cluster, definition dfs.Path, properties workflows.Properties) dfs.Path {
	conventional, _ := dfs.ParsePath(properties.Get("nameNode"))
	for _, p := range []dfs.Path{cluster.DefaultFS, definition, conventional} {
		if p.Scheme != "" && !p.IsLocal() {
			return p.WithName("/")
		}
	}
	return dfs.LocalPath("/")
}

// ActionJob returns what the job with the given id gives to its actions.
func (a *App) ActionJob(id string) actions.Job {
	policy := a.loader.Policy
	policy.Protected = union(a.Protected, policy.Protected)
	return actions.Job{
		ID: id, Name: a.Secrets.Hide(a.Name), SiteLibraries: a.Submission.Site.Libraries, User: a.Site.User, AppDir: a.Dir(), DefaultFS: a.DefaultFS(),
		Libraries: a.Libraries, Properties: a.Properties, Policy: policy, OnYARN: a.Site.OnYARN(), ShareLib: a.Site.ShareLib,
		NoVirtualLimit: strings.EqualFold(strings.TrimSpace(a.Cluster.Conf["yarn.nodemanager.vmem-check-enabled"]), "false"),
	}
}

// Work describes an action of the job with the given id.
func (a *App) Work(id string, action *workflows.Resolved) (*actions.Work, error) {
	return a.loader.Catalog.Work(action, a.ActionJob(id))
}

// Driver returns the groups that run work's block.
func (a *App) Driver(work *actions.Work) driver.Driver {
	return a.loader.Catalog.Driver(a.Cluster, work)
}

// SecretsOf returns the job's secrets and those of one of its actions.
func (a *App) SecretsOf(action *workflows.Resolved, work *actions.Work) secret.Set {
	secrets := a.Secrets.With(action.Configuration.All())
	for _, credential := range action.Credentials {
		secrets = secrets.With(credential.Properties.All())
	}
	if work != nil && work.Main != nil {
		secrets = secrets.WithCommand(slices.Concat(work.Main.Summary(), work.Main.Env, work.Main.LauncherEnv)).Plus(work.Main.Secrets...)
		if routine := work.Main.Routine; routine != nil {
			secrets = secrets.Plus(routine.Secrets...)
		}
	}
	return secrets
}

// ChildSubmission returns what a sub-workflow action of the job with the given id submits.
func (a *App) ChildSubmission(id string, action *workflows.Resolved) (workflows.Submission, error) {
	submission, err := a.Child(action, id)
	if err != nil {
		return submission, err
	}
	written := submission.Properties[workflows.AppPathProperty]
	if p, err := dfs.ParsePath(written.Value); err != nil || p.Scheme != "" || written.Pending {
		return submission, nil //nolint:nilerr // Loading it says what is wrong with the path.
	}
	job := a.ActionJob(id)
	nameNode, err := job.NameNode(action.NameNode)
	if err != nil {
		return submission, err
	}
	located, err := job.Locate(written.Value, nameNode)
	submission.Properties.Set(workflows.AppPathProperty, located.String(), written.Origin)
	return submission, err
}

// LoadChild reads a sub-workflow's application.
func (a *App) LoadChild(ctx context.Context, submission workflows.Submission) (*App, workflows.Problems, error) {
	return a.loader.load(ctx, a.Cluster, submission, a)
}

// Keep makes a rerun protect and hide all that the last run did, which for a
// sub-workflow came from its parent. Call it before the application is used.
func (a *App) Keep(earlier *Input) {
	a.Protected, a.Secrets = union(a.Protected, earlier.Protected), a.Secrets.Plus(earlier.Secrets...)
}

func union(a, b []actions.Protected) []actions.Protected {
	all := slices.Clone(a)
	for _, p := range b {
		if !slices.Contains(all, p) {
			all = append(all, p)
		}
	}
	return all
}
