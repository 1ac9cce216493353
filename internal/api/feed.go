package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/feed"
	"github.com/howdah-project/howdah/internal/store"
)

const typeEvents = "text/event-stream"

// heartbeat is how often a stream shows that it is alive.
const heartbeat = 10 * time.Second

// streamEvents sends server-sent events from a cursor on, until the client or the server leaves.
func (h *Handler) streamEvents(c *call) error {
	query, err := c.feedQuery()
	if err != nil {
		return err
	}
	kinds, err := history.ParseKinds(c.query["kind"]...)
	if err != nil {
		return invalid(codeParameterValue, "%v", err)
	}
	follow, err := strconv.ParseBool(cmp.Or(c.query.Get("follow"), "true"))
	if err != nil {
		return invalid(codeParameterType, "follow takes true or false")
	}
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(h.Stopping, cancel)()
	c.w.Header().Set("X-Accel-Buffering", "no") // nginx would hold events back.
	out := history.NewSSEWriter(c.stream(typeEvents))
	for marked := (time.Time{}); ; {
		err := c.sendEvents(ctx, out, &query, history.Filter{Kinds: kinds})
		if err == nil && time.Since(marked) >= heartbeat {
			marked, err = time.Now(), out.Mark(query.After)
		}
		if err == nil {
			err = http.NewResponseController(c.w).Flush()
		}
		if !follow && err != nil && h.Stopping.Err() != nil {
			return ErrStopping
		}
		if !follow || err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-time.After(feed.Poll):
		case <-ctx.Done():
			return nil // The client comes back with its cursor.
		}
		// The token may have been revoked. The copy keeps the facts for the log as they are.
		if _, err := h.authenticate(new(*c)); err != nil {
			return err
		}
	}
}

// feedQuery prefers the header, which a client that reconnects adds to the URL that it began with.
func (c *call) feedQuery() (query store.FeedQuery, err error) {
	query.Job = c.query.Get("job")
	after := cmp.Or(c.request.Header.Get("Last-Event-ID"), c.query.Get("after"), "0")
	if after == "latest" {
		query.After = store.FromNow
	} else if query.After, err = strconv.ParseInt(after, 10, 64); err != nil {
		err = invalid(codeParameterType, `after and Last-Event-ID take an event's cursor or "latest", not %.40q`, after)
	}
	return query, err
}

func (c *call) sendEvents(ctx context.Context, out history.Writer, query *store.FeedQuery, filter history.Filter) error {
	for event, err := range c.Feed(ctx, query) {
		if errors.Is(err, store.ErrCursor) {
			return invalid(codeParameterValue, "%v", err)
		}
		if err == nil && filter.Match(event) {
			err = out.Write(event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
