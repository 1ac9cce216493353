package store

import (
	"context"
	"database/sql"
	"strings"
)

// Filter picks jobs. A job must match every field that is set, and any of a field's values.
type Filter struct {
	Names, Users []string
	Statuses     []JobStatus
}

// Page is a part of a list. Offset counts from 0.
type Page struct{ Offset, Limit int }

// Jobs returns a page of the matching jobs, newest first, and how many match.
func (s *Store) Jobs(ctx context.Context, filter Filter, page Page) (jobs []*Job, total int, err error) {
	var w where
	oneOf(&w, "name", filter.Names)
	oneOf(&w, "user_name", filter.Users)
	oneOf(&w, "status", filter.Statuses)
	counts, err := collect(ctx, s.db, func(rows *sql.Rows) (n int, err error) { return n, rows.Scan(&n) },
		`SELECT count(*) FROM jobs `+w.String(), w.args...)
	if err != nil {
		return nil, 0, err
	}
	jobs, err = collect(ctx, s.db, scanJob, selectJobs+w.String()+` ORDER BY serial DESC LIMIT ? OFFSET ?`,
		append(w.args, page.Limit, page.Offset)...)
	return jobs, counts[0], err
}

// where builds a WHERE clause. Values reach it only as arguments.
type where struct {
	terms []string
	args  []any
}

func oneOf[T ~string](w *where, column string, values []T) {
	if len(values) == 0 {
		return
	}
	w.terms = append(w.terms, column+" IN (?"+strings.Repeat(", ?", len(values)-1)+")")
	for _, value := range values {
		w.args = append(w.args, string(value))
	}
}

func (w *where) String() string {
	if len(w.terms) == 0 {
		return ""
	}
	return "WHERE " + strings.Join(w.terms, " AND ")
}
