package service

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/chronicle"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
)

// Feed implements [Service].
func (l Local) Feed(ctx context.Context, q *store.FeedQuery) iter.Seq2[history.Event, error] {
	return func(yield func(history.Event, error) bool) {
		var err error
		q.VisibleTo, err = l.Caller.VisibleTo()
		if _, onYARN := mapreduce.ApplicationID(q.Job); err == nil && q.Job != "" && !onYARN {
			_, err = l.Record(ctx, q.Job)
			q.VisibleTo = "" // Whoever may read a job may read its alerts.
		}
		if err != nil {
			yield(history.Event{}, err)
			return
		}
		l.Store.Feed(ctx, q)(yield)
	}
}

// hadoopHistory is [Service.History] for a job on YARN, which is read from the cluster.
// Its events are numbered afresh at each call, and keep their numbers once it has ended.
func (l Local) hadoopHistory(ctx context.Context, id string, after int64) iter.Seq2[history.Event, error] {
	return func(yield func(history.Event, error) bool) {
		var secrets secret.Set
		job, err := l.openOnYARN(ctx, id)
		if err == nil {
			_, secrets, err = l.starterOf(ctx, job.Application())
		}
		if err != nil {
			yield(history.Event{}, err)
			return
		}
		var seq int64
		for event := range job.Events(ctx, history.KindJob, secrets) {
			seq++
			if event.Seq = seq; seq > after && !yield(event, nil) {
				return
			}
		}
	}
}

// openOnYARN checks the caller's rights itself, since most clusters let anybody read any job.
func (l Local) openOnYARN(ctx context.Context, id string) (*chronicle.Job, error) {
	site := l.Site
	site.User = l.Caller.User
	cluster, err := l.Cluster(site)
	if err != nil {
		return nil, err
	}
	job, err := chronicle.Open(ctx, cluster, id)
	if errors.Is(err, chronicle.ErrUnknown) || errors.Is(err, chronicle.ErrNoCluster) {
		return nil, &engine.Refusal{Err: fmt.Errorf("cannot read %s: %w", id, err)}
	} else if err != nil {
		return nil, err
	}
	if l.Caller.MayUse(&store.Job{User: job.Application().User}) != nil {
		return nil, fmt.Errorf("%s is %w for %s, which only its own user and admins may read", l.Caller.User, auth.ErrNotYours, id)
	}
	return job, nil
}

// starterOf returns the workflow job that started an application, if one did, and its secrets.
// The application may have them under names that do not give them away. Until its starter
// has noted it, there is no job, and the secrets are those of every job that may be the one.
func (l Local) starterOf(ctx context.Context, app yarn.Application) (job string, _ secret.Set, _ error) {
	if app.State != "" && !slices.Contains(app.Tags, launcher.Tag) {
		return "", nil, nil
	}
	var snapshot *store.Snapshot
	starter, err := l.Store.ByApplication(ctx, app.ID, app.User)
	if err == nil {
		snapshot, err = l.Store.Snapshot(ctx, starter.ID)
	}
	switch unnoted := errors.Is(err, store.ErrNotFound); {
	case unnoted && app.State == "":
		return "", nil, nil
	case unnoted:
		secrets, err := l.Store.SecretsSince(ctx, app.User, app.Started)
		return "", secrets, err
	case err != nil:
		return "", nil, err
	}
	secrets := snapshot.Input.Secrets
	for _, attempt := range snapshot.Attempts {
		secrets = secrets.Plus(attempt.Secrets...)
	}
	return starter.ID, secrets, nil
}
