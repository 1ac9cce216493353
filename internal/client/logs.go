package client

import (
	"context"
	"io"
	"net/url"
	"sync/atomic"

	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/tasklogs"
)

// TaskLogs implements [service.Service]. The server is first asked when the source is.
func (c *Client) TaskLogs(_ context.Context, job, id string) (tasklogs.Source, error) {
	logs := &taskLogs{client: c, path: "/howdah/v1/applications/" + segment(id) + "/logs"}
	logs.job.Store(job)
	return logs, nil
}

type taskLogs struct {
	client *Client
	path   string
	// job is learned from a listing, which spares the server the search for it.
	job atomic.Value
}

func (t *taskLogs) get(path string, query url.Values) request {
	query.Set("job", t.job.Load().(string))
	return get(t.path+path, query)
}

func (t *taskLogs) List(ctx context.Context, filter tasklogs.Filter) (*tasklogs.Listing, error) {
	listing := new(tasklogs.Listing)
	if err := t.client.read(ctx, t.get("", api.WriteLogFilter(filter)), listing); err != nil {
		return nil, err
	}
	t.job.Store(listing.Job)
	return listing, nil
}

func (t *taskLogs) Open(ctx context.Context, place tasklogs.Place, file tasklogs.File, offset int64) (log io.ReadCloser, err error) {
	r := t.get("/"+segment(place.Container)+"/"+segment(file.Name), api.WriteLogRange(place, file, offset))
	err = t.client.persist(ctx, func() (err error) {
		log, err = t.client.send(ctx, r)
		return err
	})
	return log, err
}
