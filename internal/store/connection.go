package store

import (
	"context"
	"database/sql"
	"errors"
)

// connection prepares each statement once. It is for one goroutine at a time. Its
// statements are short and are never interrupted, which would cost two goroutines each.
type connection struct {
	*sql.Conn
	statements map[string]*sql.Stmt
}

func connect(ctx context.Context, source *sql.DB, settings string) (*connection, error) {
	conn, err := source.Conn(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.ExecContext(context.WithoutCancel(ctx), settings); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &connection{conn, map[string]*sql.Stmt{}}, nil
}

// maxStatements is more than the fixed statements. Lists have endless shapes.
const maxStatements = 48

func (c *connection) prepare(query string) (*sql.Stmt, error) {
	if statement, ok := c.statements[query]; ok {
		return statement, nil
	}
	if len(c.statements) == maxStatements {
		if err := c.forget(); err != nil {
			return nil, err
		}
	}
	statement, err := c.PrepareContext(context.Background(), query)
	if err == nil {
		c.statements[query] = statement
	}
	return statement, err
}

func (c *connection) exec(query string, args ...any) (sql.Result, error) {
	statement, err := c.prepare(query)
	if err != nil {
		return nil, err
	}
	return statement.Exec(args...)
}

// each implements [querier].
func (c *connection) each(ctx context.Context, visit func(*sql.Rows) error, query string, args ...any) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	statement, err := c.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (c *connection) forget() error {
	var errs []error
	for _, statement := range c.statements {
		errs = append(errs, statement.Close())
	}
	clear(c.statements)
	return errors.Join(errs...)
}

func (c *connection) close() error { return errors.Join(c.forget(), c.Close()) }
