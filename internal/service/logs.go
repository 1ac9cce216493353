package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/tasklogs"
)

// TaskLogs implements [Service].
func (l Local) TaskLogs(ctx context.Context, job, id string) (tasklogs.Source, error) {
	application, ok := mapreduce.ApplicationID(id)
	if !ok {
		return nil, fmt.Errorf("%w: %q is not an id such as job_1700000000000_0001 or application_1700000000000_0001", tasklogs.ErrRequest, id)
	}
	owner, err := l.Caller.VisibleTo()
	if err != nil {
		return nil, err
	}
	logs := &tasklogs.Application{ID: application, Job: job, Owner: owner}
	if job == "" {
		err = l.findJob(ctx, logs)
	}
	if err == nil && logs.Job != "" {
		err = l.joinJob(ctx, logs)
	}
	if err != nil {
		return nil, err
	}
	return logs, nil
}

// findJob sets the cluster of new jobs, and the job that started the application, if one did.
func (l Local) findJob(ctx context.Context, logs *tasklogs.Application) (err error) {
	site := l.Site
	site.User = l.Caller.User
	if logs.Cluster, err = l.ClusterLogs(site); err != nil {
		return err
	}
	app, err := logs.Describe(ctx, logs.ID)
	if err == nil {
		logs.Job, logs.Secrets, err = l.starterOf(ctx, app)
	}
	return err
}

// joinJob gives the application its job's cluster, secrets and kept logs, and opens it to those who may use that job.
func (l Local) joinJob(ctx context.Context, logs *tasklogs.Application) error {
	snapshot, err := l.snapshot(ctx, logs.Job)
	if err != nil {
		return err
	}
	logs.Secrets = snapshot.Input.Secrets
	started := false
	for _, attempt := range snapshot.Attempts {
		child := slices.Contains(attempt.Placement.Children, logs.ID)
		if child && logs.Kept == "" {
			logs.Kept = l.KeptLogs(logs.Job, attempt, logs.ID)
		}
		if child || attempt.Placement.Application == logs.ID {
			started, logs.Secrets = true, logs.Secrets.Plus(attempt.Secrets...)
		}
	}
	if !started {
		return fmt.Errorf("%w: %s did not start %s", tasklogs.ErrRequest, logs.Job, logs.ID)
	}
	// A job's program can claim any application as its child, so whose it is still counts.
	if logs.Owner != "" {
		logs.Owner = snapshot.Job.User
	}
	logs.Cluster, err = l.ClusterLogs(snapshot.Input.Site)
	return err
}
