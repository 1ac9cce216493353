package tasklogs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/secret"
)

// Cluster is the servers that know about attempts and their logs. It is safe for concurrent use.
type Cluster struct {
	yarn    *yarn.Client
	jobs    *mapreduce.Reader
	history yarn.LogServer
	nodes   *nodes
}

// NewCluster returns the cluster of the site files, as user sees it through client. It calls nothing.
func NewCluster(client *yarn.Client, site map[string]string, user string) (Cluster, error) {
	jobs, err := mapreduce.NewReader(hadoop.NewConf(site), user)
	if err != nil {
		return Cluster{}, err
	}
	return Cluster{client, jobs, client.AggregatedLogs(jobs.HistoryURL()), &nodes{yarn: client}}, nil
}

// Describe returns an application. Of one that the ResourceManager has forgotten it
// gives the ID alone, and the User if the history server knows that.
func (c Cluster) Describe(ctx context.Context, id string) (yarn.Application, error) {
	job, err := c.jobs.Open(ctx, id)
	if err != nil || job.Application.State != "" {
		return job.Application, err
	}
	details, _ := job.Details(ctx) // Only MapReduce jobs have any.
	job.Application.User, job.Application.FinalStatus = details.User, yarn.FinalStatus(details.State)
	return job.Application, nil
}

// Application is the [Source] that reads a cluster. Do not change it once it is in use.
type Application struct {
	Cluster
	ID string
	// Job is passed on in listings.
	Job string
	// Owner, if set, is the user whose application it must be. Hadoop's servers do not check.
	Owner   string
	Secrets secret.Set
	// Kept, if set, is the folder for [Application.Keep].
	Kept string

	mu    sync.Mutex
	owned bool
}

var _ Source = (*Application)(nil)

// describe is [Cluster.Describe] for an application that may be read.
func (a *Application) describe(ctx context.Context) (yarn.Application, error) {
	app, err := a.Describe(ctx, a.ID)
	switch {
	case err != nil || a.Owner == "" || a.Owner == app.User:
		return app, err
	case app.User == "":
		return app, fmt.Errorf("%w: the cluster does not know whose %s is, so only an admin may look for its logs", ErrForeign, a.ID)
	}
	return app, fmt.Errorf("%w: %s is not %s's, so only its user and admins may read its logs", ErrForeign, a.ID, a.Owner)
}

func (a *Application) checkOwner(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.Owner == "" || a.owned {
		return nil
	}
	_, err := a.describe(ctx)
	a.owned = err == nil
	return err
}

// Open implements [Source]. A log that has moved to the history server since it was listed is read there.
func (a *Application) Open(ctx context.Context, place Place, file File, offset int64) (io.ReadCloser, error) {
	if yarn.ApplicationOf(place.Container) != a.ID || streamOf(file.Name) == "" || offset < 0 {
		return nil, fmt.Errorf("%w: %s has no log %q in a container %q at offset %d", ErrRequest, a.ID, file.Name, place.Container, offset)
	}
	if place.Kept {
		return a.openKept(place.Container, file.Name, offset)
	}
	if err := a.checkOwner(ctx); err != nil {
		return nil, err
	}
	return masked(a.Secrets, offset, place.Growing, func(offset int64) (io.ReadCloser, error) {
		return a.openOnCluster(ctx, place, rangeOf(place.Container, file, offset))
	})
}

func rangeOf(container string, file File, offset int64) yarn.LogRange {
	return yarn.LogRange{Container: container, LogFile: yarn.LogFile(file), Offset: offset}
}

func (a *Application) openOnCluster(ctx context.Context, place Place, r yarn.LogRange) (log io.ReadCloser, err error) {
	var onNode error
	if place.Node != "" {
		var node yarn.LogServer
		if node, onNode = a.nodes.at(ctx, place.Node); onNode == nil {
			log, onNode = node.Open(ctx, r)
		}
		if onNode == nil {
			return log, nil
		}
	}
	r.NodeID = place.Archive
	switch log, err = a.history.Open(ctx, r); {
	case err == nil:
		return log, nil
	case onNode != nil && !errors.Is(onNode, yarn.ErrNotFound):
		return nil, onNode
	case errors.Is(err, yarn.ErrNotFound):
		return nil, fmt.Errorf("%w: %s", ErrGone, expired)
	}
	return nil, err
}

const expired = "expired or never aggregated; see yarn.log-aggregation-enable and yarn.log-aggregation.retain-seconds"
