package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/workflows"
)

var _ service.Service = (*Client)(nil)

const jobsPath = "/howdah/v1/jobs"

// segment keeps any text to one segment of a path. In Oozie's API an @ would name an action.
func segment(text string) string {
	return strings.NewReplacer(".", "%2E", "@", "%2540").Replace(url.PathEscape(text))
}

func ooziePath(id string) string      { return "/oozie/v2/job/" + segment(id) }
func jobPath(id, below string) string { return jobsPath + "/" + segment(id) + "/" + below }

func (c *Client) read(ctx context.Context, r request, result any) error {
	return c.persist(ctx, func() error { return c.call(ctx, r, result) })
}

// Job implements [service.Service].
func (c *Client) Job(ctx context.Context, id string) (*view.Job, error) {
	job := new(view.Job)
	if err := c.read(ctx, get(ooziePath(id), nil), job); err != nil {
		return nil, err
	}
	return job, nil
}

// Jobs implements [service.Service]. A page has at most [api.MaxPage] jobs.
func (c *Client) Jobs(ctx context.Context, filter store.Filter, page store.Page) (*view.Jobs, error) {
	query, list := withPage(api.WriteFilter(filter), page), new(view.Jobs)
	return list, c.read(ctx, get(jobsPath, query), list)
}

// History implements [service.Service].
func (c *Client) History(ctx context.Context, id string, after int64) iter.Seq2[history.Event, error] {
	return func(yield func(history.Event, error) bool) {
		seen := after
		if err := c.persist(ctx, func() error {
			lines, err := c.send(ctx, get(jobPath(id, "history"), url.Values{"after": {strconv.FormatInt(seen, 10)}}))
			if err != nil {
				return err
			}
			defer lines.Close()
			for event, err := range history.All(history.NewJSONReader(lines)) {
				if err != nil || !yield(event, nil) {
					return err
				}
				seen = event.Seq
			}
			return nil
		}); err != nil {
			yield(history.Event{}, err)
		}
	}
}

// Log implements [service.Service].
func (c *Client) Log(ctx context.Context, log service.Log, offset int64) (io.ReadCloser, error) {
	path := jobPath(log.Job, fmt.Sprintf("logs/%s/%d/%s", segment(log.Action), log.Attempt, segment(string(log.Stream))))
	r := &logReader{client: c, ctx: ctx, path: path, offset: offset}
	if err := r.open(); err != nil {
		return nil, err
	}
	return r, nil
}

// logReader asks again for the rest of a log that broke off.
type logReader struct {
	io.ReadCloser
	client *Client
	ctx    context.Context
	path   string
	offset int64
}

func (r *logReader) open() error {
	return r.client.persist(r.ctx, func() error {
		rest, err := r.client.send(r.ctx, get(r.path, url.Values{"offset": {strconv.FormatInt(r.offset, 10)}}))
		if err == nil {
			r.ReadCloser = rest
		}
		return err
	})
}

func (r *logReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if r.offset += int64(n); errors.Is(err, ErrUnreachable) {
		r.Close()
		err = r.open()
	}
	return n, err
}

// Wait implements [service.Service].
func (c *Client) Wait(ctx context.Context, id string) error {
	for {
		var waited api.Waited
		if err := c.read(ctx, get(jobPath(id, "wait"), nil), &waited); err != nil || waited.Done {
			return err
		}
	}
}

// Submit implements [service.Service].
func (c *Client) Submit(ctx context.Context, submission service.Submission) (accepted service.Accepted, err error) {
	err = c.call(ctx, post(jobsPath, submission), &accepted)
	return accepted, err
}

// Control implements [service.Service].
func (c *Client) Control(ctx context.Context, id string, command engine.Command) error {
	return c.call(ctx, request{method: http.MethodPut, path: ooziePath(id), query: url.Values{"action": {string(command)}}}, nil)
}

// Rerun implements [service.Service].
func (c *Client) Rerun(ctx context.Context, id string, rerun engine.Rerun) (workflows.Problems, error) {
	var accepted service.Accepted
	err := c.call(ctx, post(jobPath(id, "rerun"), api.Rerun{FailedOnly: rerun.FailedOnly, Skip: rerun.Skip, Properties: rerun.Properties}), &accepted)
	return accepted.Warnings, err
}

// Restore implements [service.Service].
func (c *Client) Restore(ctx context.Context, id, action string) ([]view.Restored, error) {
	var done api.Restoration
	err := c.call(ctx, request{method: http.MethodPost, path: jobPath(id, "restore"), query: url.Values{"action": {action}}}, &done)
	if done.Error != nil {
		err = done.Error
	}
	return done.Paths, err
}
