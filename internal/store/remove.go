package store

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"math"
	"time"
)

// A job is removed in two stages. Expire makes its whole family vanish at once, and
// leaves their Remains. Erase then deletes those a little at a time.
const (
	// removalBatch is how many families or definitions one transaction removes, and
	// erasureRows how many other rows. A commit of the engine waits for at most one such.
	removalBatch = 16
	erasureRows  = 250
)

// batches yields the rows of a query, reading each batch only when the last has been
// dealt with. Its arguments are those that after gives for the last row, then the limit.
func batches[T any](ctx context.Context, q querier, scan func(*sql.Rows) (T, error), query string, last T, after func(T) []any) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		for {
			batch, err := collect(ctx, q, scan, query, append(after(last), removalBatch)...)
			if err == nil && len(batch) == 0 || !yield(batch, err) || err != nil {
				return
			}
			last = batch[len(batch)-1]
		}
	}
}

// tidy runs work as a transaction, then rests for as long as that took: SQLite has
// no queue, so a process that wrote without pause would starve the others.
func (s *Store) tidy(ctx context.Context, work func(*transaction)) error {
	start := time.Now()
	if err := s.writer.do(func(tx *transaction) error { work(tx); return nil }); err != nil {
		return fmt.Errorf("remove old jobs from the store: %w", err)
	}
	select {
	case <-time.After(time.Since(start)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Expire removes each job that is no sub-workflow, together with all its sub-workflows,
// if every one of them ended before the given time. The transaction that removes a
// family checks this, so a rerun either keeps the family or gets [ErrConflict].
func (s *Store) Expire(ctx context.Context, before time.Time) error {
	type root struct{ ended, serial int64 }
	scan := func(rows *sql.Rows) (r root, err error) {
		err = rows.Scan(&r.ended, &r.serial)
		return r, err
	}
	for roots, err := range batches(ctx, s.db, scan,
		`SELECT ended_ms, serial FROM jobs WHERE (ended_ms, serial) > (?, ?) AND ended_ms < ? AND (parent_id IS NULL OR instr(parent_id, '@') > 0) ORDER BY ended_ms, serial LIMIT ?`,
		root{ended: math.MinInt64}, func(r root) []any { return []any{r.ended, r.serial, before.UnixMilli()} }) {
		if err != nil {
			return err
		}
		if err := s.tidy(ctx, func(tx *transaction) {
			for _, root := range roots {
				tx.exec(`WITH RECURSIVE family AS (
						SELECT serial, id, ended_ms FROM jobs WHERE serial = ?
						UNION ALL SELECT j.serial, j.id, j.ended_ms FROM family f JOIN jobs j ON j.parent_id = f.id)
					DELETE FROM jobs WHERE serial IN (SELECT serial FROM family
						WHERE NOT EXISTS (SELECT 1 FROM family WHERE ended_ms IS NULL OR ended_ms >= ?))`, root.serial, before.UnixMilli())
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

// Remains stands for a job that has expired, until it is erased.
type Remains struct {
	Serial int64
	ID     string
}

// Remains yields, in small batches, the jobs that have expired and are not yet erased. An error comes last.
func (s *Store) Remains(ctx context.Context) iter.Seq2[[]Remains, error] {
	scan := func(rows *sql.Rows) (r Remains, err error) {
		err = rows.Scan(&r.Serial, &r.ID)
		return r, err
	}
	return batches(ctx, s.db, scan, `SELECT job, id FROM remains WHERE job > ? ORDER BY job LIMIT ?`,
		Remains{}, func(r Remains) []any { return []any{r.Serial} })
}

// erasures each delete some of the rows of job $1, and no more than $2. The last forgets the job.
var erasures = []string{
	`DELETE FROM events WHERE position IN (SELECT position FROM events WHERE job = $1 LIMIT $2)`,
	`DELETE FROM attempts WHERE (job, action, number) IN (SELECT job, action, number FROM attempts WHERE job = $1 LIMIT $2)`,
	`DELETE FROM actions WHERE (job, name) IN (SELECT job, name FROM actions WHERE job = $1 LIMIT $2)`,
	`DELETE FROM inputs WHERE job IN (SELECT job FROM inputs WHERE job = $1 LIMIT $2)`,
	`DELETE FROM remains WHERE job IN (SELECT job FROM remains WHERE job = $1 LIMIT $2)`,
}

// Erase deletes the rows of jobs that [Store.Remains] has yielded. What it does not get to is yielded again.
func (s *Store) Erase(ctx context.Context, remains []Remains) error {
	for len(remains) > 0 {
		var erased int
		if err := s.tidy(ctx, func(tx *transaction) { erased = eraseSome(tx, remains) }); err != nil {
			return err
		}
		remains = remains[erased:]
	}
	return nil
}

// eraseSome returns how many of the jobs it has finished with.
func eraseSome(tx *transaction, remains []Remains) int {
	budget := int64(erasureRows)
	for i, job := range remains {
		for _, erasure := range erasures {
			deleted, _ := tx.exec(erasure, job.Serial, budget)
			if budget -= deleted; budget == 0 {
				return i
			}
		}
	}
	return len(remains)
}

// PruneDefinitions deletes the definitions that no job uses.
func (s *Store) PruneDefinitions(ctx context.Context) error {
	const unused = `NOT EXISTS (SELECT 1 FROM inputs WHERE definition = definitions.id)`
	for ids, err := range batches(ctx, s.db, column[int64], `SELECT id FROM definitions WHERE id > ? AND `+unused+` ORDER BY id LIMIT ?`,
		0, func(id int64) []any { return []any{id} }) {
		if err != nil {
			return err
		}
		if err := s.tidy(ctx, func(tx *transaction) {
			for _, id := range ids {
				tx.exec(`DELETE FROM definitions WHERE id = ? AND `+unused, id)
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

// DefinitionFiles returns the paths, less scheme and authority, that the stored
// definitions were read from and that contain the given text.
func (s *Store) DefinitionFiles(ctx context.Context, containing string) ([]string, error) {
	return collect(ctx, s.db, column[string], `SELECT DISTINCT file FROM definitions WHERE `+contains("file", "?"), containing)
}
