// Package feed takes events from the store to listeners. Each listener reads at its own
// pace, from a cursor that is saved once it has taken a batch: so it gets events in order
// and at least once, and the engine never waits for it.
package feed

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gofrs/flock"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/store"
)

// Poll is how often the store is asked for new events. Other processes write it too, and cannot tell this one.
const Poll = 100 * time.Millisecond

const (
	maxBatch = 200
	// maxPause bounds the wait before a listener that has failed is tried again.
	maxPause = 30 * time.Second
	// stopGrace is how long a listener has to return once its context has ended. One that
	// writes to a plain [history.Writer] cannot be interrupted, and is left behind.
	stopGrace = time.Second
)

// Feed serves the listeners of one process. Of the processes that share a state
// folder and a listener's name, one at a time serves that listener.
type Feed struct {
	home      home.Home
	store     *store.Store
	logger    *slog.Logger
	listeners map[string]history.Listener

	start   sync.Once
	closing chan struct{}
	// last is the cursor that the listeners are to reach, once closing is closed.
	last    int64
	cancel  context.CancelFunc
	serving sync.WaitGroup
}

// Open enrols the listeners: a new one will get the events from now on. Their names must be fit for files.
func Open(ctx context.Context, h home.Home, s *store.Store, logger *slog.Logger, listeners map[string]history.Listener) (*Feed, error) {
	for name := range listeners {
		if err := errors.Join(os.MkdirAll(h.Path("listeners"), 0o700), s.Enrol(ctx, name)); err != nil {
			return nil, fmt.Errorf("enrol the listener %s: %w", name, err)
		}
	}
	return &Feed{home: h, store: s, logger: logger, listeners: listeners, closing: make(chan struct{})}, nil
}

// Start begins delivery, unless it has begun. It does not wait.
func (f *Feed) Start() {
	f.start.Do(func() {
		var ctx context.Context
		ctx, f.cancel = context.WithCancel(context.Background())
		for name, listener := range f.listeners {
			f.serving.Go(func() { f.serve(ctx, name, listener) })
		}
	})
}

// Close lets the listeners catch up until ctx ends. The next process delivers the rest.
func (f *Feed) Close(ctx context.Context) (err error) {
	if f.start.Do(func() {}); f.cancel == nil || len(f.listeners) == 0 {
		return nil
	}
	defer f.cancel()
	defer context.AfterFunc(ctx, f.cancel)()
	f.last, err = f.store.LatestCursor(context.WithoutCancel(ctx))
	close(f.closing)
	served := make(chan struct{})
	go func() { f.serving.Wait(); close(served) }()
	select {
	case <-served:
	case <-ctx.Done():
		select {
		case <-served:
		case <-time.After(stopGrace):
		}
	}
	for name := range f.listeners {
		if !f.caughtUp(context.WithoutCancel(ctx), name) {
			err = errors.Join(err, fmt.Errorf("the listener %s has not taken every event; the next server or run sends it the rest", name))
		}
	}
	return err
}

func (f *Feed) caughtUp(ctx context.Context, name string) bool {
	cursor, err := f.store.Cursor(ctx, name)
	return err == nil && cursor >= f.last
}

func (f *Feed) serve(ctx context.Context, name string, listener history.Listener) {
	turn := flock.New(f.home.Path("listeners", name))
	defer turn.Close()
	pauses := &backoff.ExponentialBackOff{InitialInterval: Poll, MaxInterval: maxPause, Multiplier: 2}
	for closing, failing := f.closing, false; ctx.Err() == nil; {
		mine, err := turn.TryLock()
		if mine {
			err = f.deliver(ctx, name, listener, pauses.Reset)
		}
		pause := Poll
		switch {
		case ctx.Err() != nil || closing == nil && f.caughtUp(ctx, name):
			return
		case err != nil:
			pause = pauses.NextBackOff()
			if !failing || pause == maxPause {
				f.logger.Warn("cannot deliver events; trying again until it works", "listener", name, "error", err)
			}
		case failing:
			f.logger.Info("delivering events again", "listener", name)
		}
		failing = err != nil
		select {
		case <-time.After(pause):
		case <-closing:
			closing = nil
		case <-ctx.Done():
		}
	}
}

// deliver passes on the events up to the latest, and calls taken after each batch.
func (f *Feed) deliver(ctx context.Context, name string, listener history.Listener, taken func()) error {
	saved, err := f.store.Cursor(ctx, name)
	if err != nil {
		return err
	}
	query := store.FeedQuery{After: saved}
	var batch []history.Event
	flush := func() error {
		if len(batch) > 0 {
			if err := call(ctx, listener, batch); err != nil {
				return err
			}
			taken()
		}
		if batch = nil; query.After == saved {
			return nil
		}
		saved = query.After
		return f.store.SaveCursor(name, saved)
	}
	for event, err := range f.store.Feed(ctx, &query) {
		if batch = append(batch, event); err == nil && len(batch) == maxBatch {
			err = flush()
		}
		if err != nil {
			return err
		}
	}
	return flush()
}

// call keeps a faulty listener from ending the process, and every job with it.
func call(ctx context.Context, listener history.Listener, batch []history.Event) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it has panicked: %v", cause)
		}
	}()
	return listener.Listen(ctx, batch)
}
