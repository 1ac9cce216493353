package store

import (
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/howdah-project/howdah/internal/outage"
)

// writer is the process's one writing connection. Whoever finds it free runs
// everything that is waiting in one transaction, so a lone change is written at
// once and a burst shares a disk flush.
type writer struct {
	turn chan struct{} // Holds a token while the connection is in use.
	conn *connection

	mu      sync.Mutex
	waiting []*request
}

type request struct {
	work func(*transaction) error
	err  error
	done chan struct{}
}

// writerSettings keep a statement's undo log in memory, and cut back a write-ahead
// log that has grown during a long read, such as a backup.
const writerSettings = `PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 8388608`

func newWriter(conn *connection) *writer {
	return &writer{turn: make(chan struct{}, 1), conn: conn}
}

// do runs work in a transaction and returns once that is durable. If work returns
// an error it must have written nothing: the others in the transaction go on.
// Work may be called again, after what it wrote has been rolled back.
func (w *writer) do(work func(*transaction) error) error {
	r := &request{work: work, done: make(chan struct{})}
	w.mu.Lock()
	w.waiting = append(w.waiting, r)
	w.mu.Unlock()
	select {
	case <-r.done:
	case w.turn <- struct{}{}:
		w.flush()
		<-w.turn
	}
	return r.err
}

func (w *writer) flush() {
	w.mu.Lock()
	batch := w.waiting
	w.waiting = nil
	w.mu.Unlock()
	if len(batch) == 0 {
		return
	}
	if spoilt := w.write(batch); spoilt && len(batch) > 1 {
		// So that only the request at fault fails.
		for i := range batch {
			w.write(batch[i : i+1])
		}
	}
	for _, r := range batch {
		close(r.done)
	}
}

// write runs a batch as one transaction, and reports whether a request's statement spoilt it.
func (w *writer) write(batch []*request) (spoilt bool) {
	tx := &transaction{conn: w.conn}
	if tx.exec("BEGIN IMMEDIATE"); tx.err == nil {
		for _, r := range batch {
			r.err = r.work(tx)
		}
		spoilt = tx.err != nil
	}
	if tx.exec("COMMIT"); tx.err != nil {
		_, _ = w.conn.exec("ROLLBACK") // SQLite may have rolled back already.
		for _, r := range batch {
			r.err = advise(tx.err)
		}
	}
	return spoilt
}

// advise adds the next step to the errors that an operator can mend.
func advise(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xff { // The rest is detail.
		case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
			return fmt.Errorf("%w; %w", err, outage.ErrDisk)
		case sqlite3.SQLITE_BUSY:
			return fmt.Errorf("%w; look for a stopped process that has the store open", err)
		}
	}
	return err
}

func (w *writer) close() error {
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	return w.conn.close()
}

// transaction keeps its first error, and does nothing after it.
type transaction struct {
	conn *connection
	err  error
}

// exec returns the number of rows changed, and the key of the last one inserted.
func (tx *transaction) exec(query string, args ...any) (changed, inserted int64) {
	if tx.err != nil {
		return 0, 0
	}
	var result sql.Result
	if result, tx.err = tx.conn.exec(query, args...); tx.err != nil {
		return 0, 0
	}
	// SQLite always knows both.
	changed, _ = result.RowsAffected()
	inserted, _ = result.LastInsertId()
	return changed, inserted
}
