// Package notify calls the notification URLs that jobs name, as Oozie does. A job's
// notices arrive in order. They wait in memory, so those that are undelivered when
// the process ends are lost.
package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/howdah-project/howdah/internal/engine"
)

// Options configure [New]. Every field but Logger has a default.
type Options struct {
	Logger *slog.Logger
	// Timeout bounds one request. The default is 10 s, as in Oozie.
	Timeout time.Duration
	// Retries says when a notice that was not answered with 200 is sent again,
	// counted from the change that it tells of, so that a backlog does not add up
	// its waits. The default is three times within three minutes, as in Oozie.
	Retries []time.Duration
	// Queue bounds the notices that wait; further ones are dropped. The last quarter
	// is kept for notices about jobs. The default is 4,096.
	Queue int
	// Workers bounds the requests under way. One host gets a quarter of them, so a
	// slow receiver delays few others. The default is 32.
	Workers int
}

// Notifier is safe for concurrent use.
type Notifier struct {
	options Options
	client  *http.Client
	slots   *slots

	// closing ends the waits between tries, and ctx the tries themselves.
	closing, ctx  context.Context
	hurry, cancel context.CancelFunc
	senders       sync.WaitGroup

	mu sync.Mutex
	// queues has an entry for each job that has a sender.
	queues map[string][]queued
	// waiting counts the notices that are queued or being sent, and dropped those
	// that were turned away since the queue was last empty.
	waiting, dropped int
}

type queued struct {
	notice
	since time.Time
}

// New returns a notifier, which costs nothing until a job names a URL.
func New(options Options) *Notifier {
	options.Timeout = cmp.Or(options.Timeout, 10*time.Second)
	options.Queue, options.Workers = cmp.Or(options.Queue, 4096), cmp.Or(options.Workers, 32)
	if options.Retries == nil {
		options.Retries = []time.Duration{2 * time.Second, 30 * time.Second, 3 * time.Minute}
	}
	n := &Notifier{options: options, client: newClient(options), slots: newSlots(options.Workers), queues: map[string][]queued{}}
	n.closing, n.hurry = context.WithCancel(context.Background())
	n.ctx, n.cancel = context.WithCancel(context.Background())
	return n
}

// Observe is for [engine.Options]. It never waits for a receiver.
func (n *Notifier) Observe(update engine.Update) {
	for _, notice := range noticesOf(update) {
		if firstDrop := n.enqueue(notice); firstDrop {
			n.options.Logger.Warn("too many notifications are waiting, so some are dropped; see which receiver is slow or down",
				"job", notice.job, "limit", n.options.Queue)
		}
	}
}

func (n *Notifier) enqueue(notice notice) (firstDrop bool) {
	limit := n.options.Queue
	if notice.node != "" {
		limit -= limit / 4
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closing.Err() != nil {
		return false
	}
	if n.waiting >= limit {
		n.dropped++
		return n.dropped == 1
	}
	n.waiting++
	queue, hasSender := n.queues[notice.job]
	if q := (queued{notice, time.Now()}); hasSender {
		n.queues[q.job] = append(queue, q)
	} else {
		n.queues[q.job] = nil
		n.senders.Go(func() { n.drain(q) })
	}
	return false
}

// drain is a job's sender: it delivers q, and whatever is queued behind it.
func (n *Notifier) drain(q queued) {
	for more := true; more; q, more = n.next(q.job) {
		if err := n.deliver(q); err != nil && n.ctx.Err() != nil {
			return // Close reports what is left.
		} else if err != nil {
			n.options.Logger.Warn("gave up a notification", "job", q.job, "node", q.node, "status", q.status, "property", q.property, "error", err)
		}
	}
}

// next counts a notice of the job as done, and takes the one after it.
func (n *Notifier) next(job string) (queued, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.waiting--; n.waiting == 0 && n.dropped > 0 {
		n.options.Logger.Warn("notifications have caught up", "dropped", n.dropped)
		n.dropped = 0
	}
	queue := n.queues[job]
	if len(queue) == 0 {
		delete(n.queues, job)
		return queued{}, false
	}
	n.queues[job] = queue[1:]
	return queue[0], true
}

func (n *Notifier) deliver(q queued) error {
	err := n.send(q.notice)
	for _, after := range n.options.Retries {
		if err == nil || errors.Is(err, errRefused) {
			break
		}
		select {
		case <-time.After(time.Until(q.since.Add(after))):
		case <-n.closing.Done():
		}
		err = n.send(q.notice)
	}
	return err
}

// Close takes no more notices, and sends those that wait with no pause between
// tries. If ctx ends first, the error says how many are left unsent.
func (n *Notifier) Close(ctx context.Context) error {
	n.mu.Lock()
	n.hurry()
	n.mu.Unlock()
	defer n.client.CloseIdleConnections()
	defer n.cancel()
	defer context.AfterFunc(ctx, n.cancel)()
	n.senders.Wait()

	n.mu.Lock()
	defer n.mu.Unlock()
	if n.waiting > 0 {
		return fmt.Errorf("%d notifications were not sent in time; see whether their receivers are up", n.waiting)
	}
	return nil
}
