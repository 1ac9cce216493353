// Package store keeps jobs and their history in SQLite. A change to a job is one
// transaction that checks the job's previous version and appends its events, so
// state and history cannot disagree. Several processes may share a store.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"

	_ "modernc.org/sqlite" // The driver.
)

// Errors that callers act on.
var (
	ErrNotFound = errors.New("no such job")
	// ErrConflict says that the job has changed since it was read.
	ErrConflict = errors.New("another process has changed the job")
)

// Store is safe for concurrent use.
type Store struct {
	db     *sql.DB
	writer *writer
}

// Open opens the store in file, making or migrating it as needed.
func Open(ctx context.Context, file string) (*Store, error) {
	s, err := open(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", file, err)
	}
	return s, nil
}

func open(ctx context.Context, file string) (*Store, error) {
	// It holds job properties, secrets among them. SQLite gives its other files the same mode.
	if f, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		f.Close()
	}
	options := url.Values{"_pragma": {"busy_timeout(60000)", "synchronous(FULL)"}}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: file, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	s := &Store{db: db}
	if err = migrate(ctx, db, file); err == nil {
		s.writer, err = newWriter(ctx, db)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// maxConnections is the writer's and the readers'.
const maxConnections = 1 + 4

// Close waits for a commit that is under way.
func (s *Store) Close() error { return errors.Join(s.writer.close(), s.db.Close()) }
