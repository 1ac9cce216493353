package client

import (
	"context"
	"net/url"
	"strconv"

	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/scheduler"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/workflows"
)

func withPage(query url.Values, page store.Page) url.Values {
	query.Set("offset", strconv.Itoa(page.Offset+1))
	query.Set("len", strconv.Itoa(page.Limit))
	return query
}

// Coordinator implements [service.Scheduling].
func (c *Client) Coordinator(ctx context.Context, id string, runs store.RunFilter, page store.Page) (*view.Coordinator, error) {
	coordinator := new(view.Coordinator)
	return coordinator, c.read(ctx, get(ooziePath(id), withPage(api.WriteRunFilter(runs), page)), coordinator)
}

// Bundle implements [service.Scheduling].
func (c *Client) Bundle(ctx context.Context, id string) (*view.Bundle, error) {
	bundle := new(view.Bundle)
	return bundle, c.read(ctx, get(ooziePath(id), nil), bundle)
}

// Schedules implements [service.Scheduling].
func (c *Client) Schedules(ctx context.Context, kind workflows.Kind, filter store.Filter, page store.Page) (*view.Schedules, error) {
	query, list := withPage(api.WriteFilter(filter), page), new(view.Schedules)
	query.Set("jobtype", string(kind))
	return list, c.read(ctx, get(jobsPath, query), list)
}

// Steer implements [service.Scheduling].
func (c *Client) Steer(ctx context.Context, id string, order scheduler.Order) (*view.Steered, error) {
	steered := new(view.Steered)
	return steered, c.call(ctx, post(jobPath(id, "steer"), order), steered)
}
