package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// writer is the process's one writing connection. Whoever finds it free runs
// everything that is waiting in one transaction, so a lone change is written at
// once and a burst shares a disk flush.
type writer struct {
	turn chan struct{} // Holds a token while the connection is in use.
	tx   transaction

	mu      sync.Mutex
	waiting []*request
}

type request struct {
	work func(*transaction) error
	err  error
	done chan struct{}
}

func newWriter(ctx context.Context, db *sql.DB) (*writer, error) {
	conn, err := db.Conn(ctx)
	return &writer{turn: make(chan struct{}, 1), tx: transaction{conn: conn, statements: map[string]*sql.Stmt{}}}, err
}

// do runs work in a transaction and returns once that is durable. If work returns
// an error it must have written nothing: the others in the transaction go on.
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
	tx := &w.tx
	tx.err = nil
	tx.exec("BEGIN IMMEDIATE")
	for _, r := range batch {
		r.err = r.work(tx)
	}
	tx.exec("COMMIT")
	if failure := tx.err; failure != nil {
		tx.err = nil
		tx.exec("ROLLBACK") // SQLite may have rolled back already.
		for _, r := range batch {
			r.err = failure
		}
	}
	for _, r := range batch {
		close(r.done)
	}
}

func (w *writer) close() error {
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	var errs []error
	for _, statement := range w.tx.statements {
		errs = append(errs, statement.Close())
	}
	return errors.Join(append(errs, w.tx.conn.Close())...)
}

// transaction keeps its first error, and does nothing after it.
type transaction struct {
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	err        error
}

// exec returns the number of rows changed, and the key of the last one inserted.
func (tx *transaction) exec(query string, args ...any) (changed, inserted int64) {
	if tx.err != nil {
		return 0, 0
	}
	statement, ok := tx.statements[query]
	if !ok {
		if statement, tx.err = tx.conn.PrepareContext(context.Background(), query); tx.err != nil {
			return 0, 0
		}
		tx.statements[query] = statement
	}
	var result sql.Result
	if result, tx.err = statement.Exec(args...); tx.err != nil {
		return 0, 0
	}
	// SQLite always knows both.
	changed, _ = result.RowsAffected()
	inserted, _ = result.LastInsertId()
	return changed, inserted
}
