package service

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/workflows"
)

// MaySubmit says whether the caller may bring in code to run. Under the local runner
// an action has all the rights of this process, its disk and its state included.
func (l Local) MaySubmit() error {
	if l.Site.OnYARN() && l.Caller.User != "" {
		return nil
	}
	return l.Caller.MustBeAdmin("submit or rerun under the local runner, where actions have the server's own rights")
}

// mayRerun is stricter, since a rerun's properties can bring in any code, which then
// has the rights of the job and not the caller's.
func (l Local) mayRerun(site actions.Site) error {
	if site.ClusterOnly && site.User == l.Caller.User {
		return nil
	}
	return l.Caller.MustBeAdmin("rerun a job that is another user's, or that an admin submitted")
}

// Vet does all that Submit does but make a job. With the application come warnings.
func (l Local) Vet(ctx context.Context, properties workflows.Properties) (*app.App, workflows.Problems, error) {
	if err := l.MaySubmit(); err != nil {
		return nil, nil, err
	}
	site := l.Site
	site.User, site.ClusterOnly = l.Caller.User, !l.Caller.Admin
	survey, warnings, err := l.Survey(ctx, site, workflows.Submission{Properties: asUser(properties, site.User), Site: l.Defaults})
	if err != nil {
		return nil, nil, mask(err, secret.Set{}.With(properties.All()))
	}
	return survey.App, warnings, nil
}

// Submit implements [Service].
func (l Local) Submit(ctx context.Context, submission Submission) (Accepted, error) {
	if kind, err := app.KindOfSubmission(submission.Properties); err != nil {
		return Accepted{}, &engine.Refusal{Err: err}
	} else if kind != workflows.KindWorkflow {
		return l.submitSchedule(ctx, kind, submission)
	}
	application, warnings, err := l.Vet(ctx, submission.Properties)
	if err != nil {
		return Accepted{}, err
	}
	id, err := l.Engine.Submit(ctx, application, engine.Submission{Start: submission.Start})
	if err != nil {
		return Accepted{}, err
	}
	return Accepted{id, warnings}, nil
}

// RefuseOtherKinds is for properties that name a coordinator or a bundle, and no workflow.
func RefuseOtherKinds(properties workflows.Properties) error {
	for kind, key := range map[workflows.Kind]string{
		workflows.KindCoordinator: "oozie.coord.application.path", workflows.KindBundle: "oozie.bundle.application.path",
	} {
		if properties.Get(key) != "" && properties.Get(workflows.AppPathProperty) == "" {
			return &engine.Refusal{Err: fmt.Errorf("%s names a %s, which needs a server; give it to howdah submit, or name a workflow's folder", key, kind)}
		}
	}
	return nil
}

// asUser overwrites user.name. As in BaseJobsServlet, references to it keep the value
// that the client gave, so that a path such as /user/${user.name}/app stays the same.
func asUser(properties workflows.Properties, user string) workflows.Properties {
	owned := make(workflows.Properties, len(properties)+1)
	claimed := strings.TrimSpace(properties.Get(workflows.UserProperty))
	for name, p := range properties {
		if claimed != "" && claimed != user {
			p.Value = strings.ReplaceAll(p.Value, "${"+workflows.UserProperty+"}", claimed)
		}
		owned.Set(name, p.Value, p.Origin)
	}
	owned.Set(workflows.UserProperty, user, "the caller")
	return owned
}

// Rerun implements [Service]. The job keeps its user.
func (l Local) Rerun(ctx context.Context, id string, rerun engine.Rerun) (workflows.Problems, error) {
	snapshot, err := l.snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := l.mayRerun(snapshot.Input.Site); err != nil {
		return nil, err
	}
	secrets := snapshot.Input.Secrets
	rerun.By, rerun.Properties = l.Caller.User, asUser(rerun.Properties, snapshot.Job.User)
	dropMasks(rerun.Properties, l.properties(snapshot.Input), secrets)
	warnings, err := l.Engine.Rerun(ctx, id, rerun)
	if err != nil {
		return nil, mask(err, secrets.With(rerun.Properties.All()))
	}
	return warnings, nil
}

// dropMasks is for tools that send back the properties that they were shown: a mask must not replace its secret.
func dropMasks(given, present workflows.Properties, secrets secret.Set) {
	maps.DeleteFunc(given, func(name string, p workflows.Property) bool {
		return strings.Contains(p.Value, secret.Mask) && p.Value == secrets.HideValue(name, present.Get(name))
	})
}

// maskedError is an error whose text has lost its secrets.
type maskedError struct {
	cause error
	text  string
}

func mask(err error, secrets secret.Set) error { return maskedError{err, secrets.Hide(err.Error())} }

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }
