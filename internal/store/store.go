// Package store keeps jobs and their history in SQLite. A change to a job is one
// transaction that checks the job's previous version and appends its events, so
// state and history cannot disagree. Several processes may share a store.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
	"modernc.org/sqlite"
)

// Errors that callers act on.
var (
	ErrNotFound = errors.New("no such job")
	// ErrConflict says that the job has changed, or has been removed, since it was read.
	ErrConflict = errors.New("another process has changed the job")
)

// Store is safe for concurrent use.
type Store struct {
	source *sql.DB // Opens connections, and keeps none.
	db     *readers
	writer *writer
}

// fileMode is for the owner alone: jobs' properties hold secrets.
const fileMode = 0o600

// Open opens the store in file, making or migrating it as needed.
func Open(ctx context.Context, file string) (*Store, error) {
	s, err := open(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", file, err)
	}
	return s, nil
}

func open(ctx context.Context, file string) (*Store, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	// As durable as fsync, without the wait for timestamps. A system that lacks it keeps fsync.
	_, _ = sqlite.Fdatasync(true)

	// One process at a time: SQLite does not wait its turn to switch to WAL. The lock is
	// on the folder, since closing a second descriptor of the file would drop SQLite's locks.
	folder, err := os.Open(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return nil, err
	}
	if err := ensureFile(file); err != nil {
		return nil, err
	}

	options := url.Values{"_pragma": {"busy_timeout(60000)", "synchronous(FULL)"}}
	source, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: file, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	source.SetMaxIdleConns(0)
	conn, err := connect(ctx, source, writerSettings)
	if err != nil {
		return nil, errors.Join(err, source.Close())
	}
	s := &Store{source, newReaders(source), newWriter(conn)}
	if err := migrate(ctx, conn.Conn); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// ensureFile makes the file, whose mode SQLite gives to its others. It also says why
// one cannot be used, where SQLite has only "unable to open database file".
func ensureFile(file string) error {
	created, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL|os.O_WRONLY, fileMode)
	if err == nil {
		return created.Close()
	}
	if errors.Is(err, fs.ErrExist) {
		err = unix.Access(file, unix.R_OK|unix.W_OK)
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; run this as the user who owns the folder, and see that all of its files are that user's", fs.ErrPermission)
	case errors.Is(err, fs.ErrNotExist):
		return nil // A link to a file that SQLite is about to make.
	}
	return err
}

// Close waits for the reads and the commit that are under way. Later calls of any method fail.
func (s *Store) Close() error { return errors.Join(s.db.close(), s.writer.close(), s.source.Close()) }
