package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	maxReaders = 4
	// Any commit empties a reader's cache, so a large one would only hold memory.
	readerSettings = `PRAGMA cache_size = -512`
)

// readers are the connections that only read, opened as they are needed.
type readers struct {
	source *sql.DB
	slots  *semaphore.Weighted

	mu     sync.Mutex
	idle   []*connection
	closed bool
}

func newReaders(source *sql.DB) *readers {
	return &readers{source: source, slots: semaphore.NewWeighted(maxReaders)}
}

// use lends f a connection.
func (r *readers) use(ctx context.Context, f func(*connection) error) error {
	if err := r.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.slots.Release(1)
	conn, err := r.take(ctx)
	if err != nil {
		return err
	}
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.idle = append(r.idle, conn)
	}()
	return f(conn)
}

func (r *readers) take(ctx context.Context) (*connection, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, sql.ErrConnDone
	}
	if len(r.idle) == 0 {
		return connect(ctx, r.source, readerSettings)
	}
	last := len(r.idle) - 1
	conn := r.idle[last]
	r.idle = r.idle[:last]
	return conn, nil
}

// each implements [querier].
func (r *readers) each(ctx context.Context, visit func(*sql.Rows) error, query string, args ...any) error {
	return r.use(ctx, func(conn *connection) error { return conn.each(ctx, visit, query, args...) })
}

// atOnce has f read one moment of the store.
func (r *readers) atOnce(ctx context.Context, f func(querier) error) error {
	return r.use(ctx, func(conn *connection) error {
		if _, err := conn.exec("BEGIN"); err != nil {
			return fmt.Errorf("read the store: %w", err)
		}
		defer conn.exec("ROLLBACK") //nolint:errcheck // It has only read.
		return f(conn)
	})
}

func (r *readers) close() error {
	if err := r.slots.Acquire(context.Background(), maxReaders); err != nil {
		return err
	}
	defer r.slots.Release(maxReaders)
	var errs []error
	for _, conn := range r.idle {
		errs = append(errs, conn.close())
	}
	r.idle, r.closed = nil, true
	return errors.Join(errs...)
}
