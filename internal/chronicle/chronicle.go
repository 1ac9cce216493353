// Package chronicle makes history events of what Hadoop knows about a job: the job
// itself, its configuration, its tasks and their attempts. It writes them nowhere.
package chronicle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/secret"
)

var (
	// ErrUnknown is for an id that neither the ResourceManager nor the history server has.
	ErrUnknown = errors.New("neither the ResourceManager nor the history server knows it")
	// ErrNoCluster is for a site without YARN.
	ErrNoCluster = errors.New("no ResourceManager is known; set HADOOP_CONF_DIR to the cluster's site files, and use no sandbox")
)

// arrival is how long a job that has just ended may take to reach the history server.
const arrival = 5 * time.Second

// Job is an application on YARN, as it was when it was opened.
type Job struct {
	source mapreduce.Job
	// details are the ResourceManager's unless reported is set. missing then says why,
	// if the application is a MapReduce job that has ended.
	details  mapreduce.Details
	reported bool
	missing  error
}

// Open finds a job by its id or its application's.
func Open(ctx context.Context, cluster *actions.Cluster, id string) (*Job, error) {
	if cluster.YARN == nil {
		return nil, ErrNoCluster
	}
	reader, err := mapreduce.NewReader(hadoop.NewConf(cluster.Conf), cluster.User)
	if err != nil {
		return nil, err
	}
	source, err := reader.Open(ctx, id)
	if err != nil {
		return nil, err
	}
	app := source.Application
	job, forgotten := &Job{source: source, details: detailsOf(app)}, app.State == ""
	if !forgotten && app.Type != "MAPREDUCE" {
		return job, nil
	}
	switch details, err := report(ctx, source); {
	case err == nil:
		if source.Live() { // A master that has ended still lacks what the history server adds.
			details.Finished = 0
		}
		details.Submitted, details.Queue = cmp.Or(details.Submitted, job.details.Submitted), cmp.Or(details.Queue, app.Queue)
		job.details, job.reported = details, true
	case forgotten && errors.Is(err, mapreduce.ErrNoReport):
		return nil, ErrUnknown
	case forgotten:
		return nil, err
	case !source.Live():
		job.missing = err
	}
	if app.Type == "MAPREDUCE" && !job.reported {
		job.details.ID = source.ID()
	}
	return job, nil
}

// OpenOwn is [Open] for a job that must be the cluster's user's. A program can claim
// any application as its child, and Hadoop's servers do not check who reads it.
func OpenOwn(ctx context.Context, cluster *actions.Cluster, id string) (*Job, error) {
	job, err := Open(ctx, cluster, id)
	if err == nil && job.Application().User != cluster.User {
		return nil, fmt.Errorf("it is not %s's; its own user or an admin can give its id to howdah history", cluster.User)
	}
	return job, err
}

// report waits for a job that is on its way to the history server. One that YARN has killed or failed is not.
func report(ctx context.Context, source mapreduce.Job) (mapreduce.Details, error) {
	app := source.Application
	return backoff.Retry(ctx, func() (mapreduce.Details, error) {
		details, err := source.Details(ctx)
		if err != nil && (!errors.Is(err, mapreduce.ErrNoReport) || app.State != yarn.StateFinished || time.Since(app.Finished) > time.Minute) {
			err = backoff.Permanent(err)
		}
		return details, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)), backoff.WithMaxElapsedTime(arrival))
}

// detailsOf is the ResourceManager's account, which does not say when the master started.
func detailsOf(app yarn.Application) mapreduce.Details {
	return mapreduce.Details{
		ID: app.ID, Name: app.Name, User: app.User, Queue: app.Queue, State: string(app.FinalStatus), Diagnostics: app.Diagnostics,
		Submitted: mapreduce.Millis(app.Started.UnixMilli()), Finished: mapreduce.Millis(app.Finished.UnixMilli()),
	}
}

// Application returns the ResourceManager's view. Of one that it has forgotten, there are only the ID and the User.
func (j *Job) Application() yarn.Application {
	app := j.source.Application
	app.User = cmp.Or(app.User, j.details.User)
	return app
}

// Events yields what has happened so far: the job's start, each task with its attempts,
// and the job's end. For a job that has ended, the order is the same at each call. The
// job's own events are of the given kind. Besides the given secrets, those in its
// configuration and its name are masked.
//
// What cannot be read, even because ctx has ended, gives an [history.Incomplete] event.
func (j *Job) Events(ctx context.Context, kind history.Kind, secrets secret.Set) iter.Seq[history.Event] {
	return func(yield func(history.Event) bool) {
		d, missing := j.details, j.missing
		var conf map[string]string
		if j.reported {
			conf, missing = j.source.OwnConf(ctx)
		}
		secrets, wanted := secrets.With(maps.All(conf)).With(maps.All(map[string]string{"name": d.Name})), true
		tell := func(e history.Event) bool {
			e.Kind, e.Job, e.HadoopJob = cmp.Or(e.Kind, kind), d.ID, d.ID
			wanted = wanted && yield(masked(e, secrets))
			return wanted
		}
		submitted := cmp.Or(d.Submitted.Time(), d.Started.Time())
		tell(history.Event{Type: history.Submitted, Time: submitted, Application: history.Application{Name: d.Name, User: d.User}, Hadoop: history.Hadoop{Queue: d.Queue}})
		if conf != nil {
			tell(history.Event{Type: history.Configured, Time: submitted, Config: secrets.HideAll(maps.All(conf))})
		}
		if d.Started > 0 {
			tell(history.Event{Type: history.Started, Time: d.Started.Time()})
		}
		end := history.Event{
			Type: history.Finished, Time: d.Finished.Time(), Outcome: history.Outcome{Status: d.State, Message: d.Diagnostics},
			Hadoop: history.Hadoop{Millis: elapsed(cmp.Or(max(d.Started, 0), d.Submitted), d.Finished)},
		}
		if wanted && j.reported && missing == nil {
			var totals mapreduce.Counters
			if totals, missing = j.source.Counters(ctx); missing == nil {
				end.Counters, missing = history.Counters(totals), j.tasks(ctx, tell)
			}
		}
		if justEnded := j.source.Live() && errors.Is(missing, mapreduce.ErrNoReport); missing != nil && !justEnded {
			tell(history.Event{Type: history.Incomplete, Time: cmp.Or(end.Time, time.Now()), Outcome: history.Outcome{Message: j.explain(ctx, missing)}})
		}
		if d.Finished > 0 {
			tell(end)
		}
	}
}

func (j *Job) explain(ctx context.Context, missing error) string {
	switch {
	case j.source.Application.State == yarn.StateKilled && errors.Is(missing, mapreduce.ErrNoReport):
		missing = errors.New("none are kept for a job that was killed through YARN")
	case ctx.Err() != nil:
		missing = context.Cause(ctx)
	}
	return fmt.Sprintf("tasks or counters are missing: %v", missing)
}

func elapsed(from, to mapreduce.Millis) int64 {
	if from <= 0 || to < from {
		return 0
	}
	return int64(to - from)
}

// masked covers all the text that a job's author chooses.
func masked(e history.Event, secrets secret.Set) history.Event {
	e.Name, e.Message = secrets.Hide(e.Name), secrets.Hide(e.Message)
	if len(secrets) == 0 || e.Counters == nil {
		return e
	}
	counters := history.Counters{}
	for group, values := range e.Counters {
		hidden := make(map[string]int64, len(values))
		for name, value := range values {
			hidden[secrets.Hide(name)] += value
		}
		counters[secrets.Hide(group)] = hidden
	}
	e.Counters = counters
	return e
}
