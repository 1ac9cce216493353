package client

import (
	"context"
	"iter"
	"net/url"
	"strconv"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
)

// Feed implements [service.Service].
func (c *Client) Feed(ctx context.Context, q *store.FeedQuery) iter.Seq2[history.Event, error] {
	return func(yield func(history.Event, error) bool) {
		if err := c.persist(ctx, func() error {
			frames, err := c.send(ctx, get("/howdah/v1/events", url.Values{"after": {strconv.FormatInt(q.After, 10)}, "job": {q.Job}, "follow": {"false"}}))
			if err != nil {
				return err
			}
			defer frames.Close()
			events := history.NewSSEReader(frames)
			for event, err := range history.All(events) {
				if err != nil {
					return err
				}
				if q.After = event.Cursor; !yield(event, nil) {
					return nil
				}
			}
			q.After = events.Cursor() // The reply ends with a mark.
			return nil
		}); err != nil {
			yield(history.Event{}, err)
		}
	}
}
