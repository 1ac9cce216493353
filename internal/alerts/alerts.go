// Package alerts takes alerts from the store to email and to metrics. History, and
// through it webhooks and event streams, get each in the transaction that raises it.
package alerts

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/monitor"
)

// Receiver takes alerts in the order in which they fired. After an error it gets the same ones again.
type Receiver func(ctx context.Context, batch []monitor.Alert) error

// batchSize bounds a batch, and so makes one message of a storm.
const batchSize = 100

// Courier brings one receiver the alerts that fire after its first start, at least once.
type Courier struct {
	store   *store.Store
	name    string
	receive Receiver
	after   int64
	// failure is the receiver's last, at failed.
	failure error
	failed  time.Time
}

// retryPause spares a receiver that is down, or refuses, a call at every turn.
const retryPause = 15 * time.Second

// NewCourier goes on where the last courier of that name stopped. One with no name keeps no checkpoint.
func NewCourier(ctx context.Context, s *store.Store, name string, receive Receiver) (c *Courier, err error) {
	c = &Courier{store: s, name: name, receive: receive}
	if c.after, err = s.LatestAlert(ctx); err != nil || name == "" {
		return c, err
	}
	found, err := s.Checkpoint(ctx, name, &c.after)
	if err == nil && !found {
		err = s.SaveCheckpoint(name, c.after)
	}
	return c, err
}

// Deliver passes on all that are waiting.
func (c *Courier) Deliver(ctx context.Context) error {
	if time.Since(c.failed) < retryPause {
		return c.failure
	}
	for {
		batch, err := c.store.AlertsAfter(ctx, c.after, batchSize)
		if err != nil || len(batch) == 0 {
			return err
		}
		if err := c.receive(ctx, batch); err != nil {
			c.failure, c.failed = err, time.Now()
			return err
		}
		if c.after = batch[len(batch)-1].Serial; c.name != "" {
			if err := c.store.SaveCheckpoint(c.name, c.after); err != nil {
				return err
			}
		}
	}
}

// Email returns a receiver that sends each batch as one message. id is the same if a batch is sent again.
func Email(send func(ctx context.Context, id, subject, body string) error) Receiver {
	return func(ctx context.Context, batch []monitor.Alert) error {
		first := batch[0]
		subject := "Howdah: " + headline(first)
		if len(batch) > 1 {
			subject += fmt.Sprintf(", and %d more", len(batch)-1)
		}
		var body strings.Builder
		for _, alert := range batch {
			fmt.Fprintf(&body, "%s\n%s\n\n  time: %s\n  name: %s\n  user: %s\n", headline(alert), alert.Message, alert.Time.Format(time.RFC3339), alert.Name, alert.User)
			for _, name := range slices.Sorted(maps.Keys(alert.Evidence)) {
				fmt.Fprintf(&body, "  %s: %s\n", name, alert.Evidence[name])
			}
			body.WriteString("\n")
		}
		return send(ctx, fmt.Sprintf("alert-%d-%d-%d", first.Time.Unix(), first.Serial, len(batch)), subject, body.String())
	}
}

func headline(alert monitor.Alert) string {
	return fmt.Sprintf("%s %s alert on %s", alert.Severity, alert.Rule, alert.ID())
}
