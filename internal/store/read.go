package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
)

// querier is any reader, or one that reads a single moment.
type querier interface {
	each(ctx context.Context, visit func(*sql.Rows) error, query string, args ...any) error
}

// collect runs a query and has scan read each row.
func collect[T any](ctx context.Context, q querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	err := q.each(ctx, func(rows *sql.Rows) error {
		item, err := scan(rows)
		all = append(all, item)
		return err
	}, query, args...)
	if err != nil {
		return nil, fmt.Errorf("read the store: %w", err)
	}
	return all, nil
}

// column reads a row of one value.
func column[T any](rows *sql.Rows) (T, error) {
	var value T
	err := rows.Scan(&value)
	return value, err
}

// scanRecord reads a row that is a JSON record followed by the given columns.
func scanRecord(rows *sql.Rows, record any, columns ...any) error {
	var data sql.RawBytes
	if err := rows.Scan(append([]any{&data}, columns...)...); err != nil {
		return err
	}
	return json.Unmarshal(data, record)
}

func record[T any](rows *sql.Rows) (*T, error) {
	item := new(T)
	return item, scanRecord(rows, item)
}

const selectJobs = `SELECT record, serial, version FROM jobs `

func scanJob(rows *sql.Rows) (*Job, error) {
	job := new(Job)
	return job, scanRecord(rows, job, &job.Serial, &job.Version)
}

// findJob returns the job that a clause picks. The first argument is what the caller calls it.
func findJob(ctx context.Context, q querier, clause string, args ...any) (*Job, error) {
	jobs, err := collect(ctx, q, scanJob, selectJobs+clause, args...)
	if err != nil {
		return nil, err
	}
	if len(jobs) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrNotFound, args[0])
	}
	return jobs[0], nil
}

const byID = `WHERE id = ?`

// Job returns a job's own record.
func (s *Store) Job(ctx context.Context, id string) (*Job, error) {
	return findJob(ctx, s.db, byID, id)
}

// ByExternalID returns the newest job that was submitted with the given
// oozie.wf.external.id, or [ErrNotFound]. For visibleTo, see [Filter]. That user's own
// jobs come first, since anybody can share a job that has the same id with them.
func (s *Store) ByExternalID(ctx context.Context, externalID, visibleTo string) (*Job, error) {
	var args arguments
	terms := append([]string{"t.external_id = " + args.add(externalID)}, args.visibleTo(visibleTo)...)
	order := "serial DESC"
	if visibleTo != "" {
		order = "t.user_name = " + args.add(visibleTo) + " DESC, " + order
	}
	return findJob(ctx, s.db, `t WHERE `+and(terms)+` ORDER BY `+order+` LIMIT 1`, args...)
}

// ByApplication returns the job whose launcher or child a YARN application is, or
// [ErrNotFound]. It reads through the attempts of the user's jobs, or of all if user is "".
func (s *Store) ByApplication(ctx context.Context, application, user string) (*Job, error) {
	placed := contains("json_extract(a.record, '$.placement')", `'"' || $1 || '"'`)
	return findJob(ctx, s.db, `t WHERE $2 IN ('', t.user_name) AND EXISTS (SELECT 1 FROM attempts a WHERE a.job = t.serial AND `+
		contains("a.record", "$1")+` AND `+placed+`) ORDER BY serial DESC LIMIT 1`, application, user)
}

// Unfinished returns the jobs that have not ended, oldest first.
func (s *Store) Unfinished(ctx context.Context) ([]*Job, error) {
	return collect(ctx, s.db, scanJob, selectJobs+`WHERE ended_ms IS NULL ORDER BY serial`)
}

// Children returns the sub-workflows that a job has started, oldest first.
func (s *Store) Children(ctx context.Context, id string) ([]*Job, error) {
	return collect(ctx, s.db, scanJob, selectJobs+`WHERE parent_id = ? ORDER BY serial`, id)
}

// Snapshot is all of a job but its history, at one moment.
type Snapshot struct {
	Job   *Job
	Input *app.Input
	// Actions are by name, and Attempts by action and number.
	Actions  []*Action
	Attempts []*Attempt
}

// Snapshot reads a job.
func (s *Store) Snapshot(ctx context.Context, id string) (snap *Snapshot, err error) {
	err = s.db.atOnce(ctx, func(q querier) error {
		snap, err = readSnapshot(ctx, q, id)
		return err
	})
	return snap, err
}

func readSnapshot(ctx context.Context, q querier, id string) (*Snapshot, error) {
	job, err := findJob(ctx, q, byID, id)
	if err != nil {
		return nil, err
	}
	snap, serial := &Snapshot{Job: job}, job.Serial
	inputs, err := collect(ctx, q, scanInput, `SELECT record, xml FROM inputs JOIN definitions ON id = definition WHERE job = ?`, serial)
	if err != nil {
		return nil, err
	}
	if len(inputs) != 1 {
		return nil, fmt.Errorf("the store has lost the definition of %s; restore it from a backup", id)
	}
	snap.Input = inputs[0]
	if snap.Actions, err = collect(ctx, q, record[Action], `SELECT record FROM actions WHERE job = ? ORDER BY name`, serial); err != nil {
		return nil, err
	}
	snap.Attempts, err = collect(ctx, q, record[Attempt], `SELECT record FROM attempts WHERE job = ? ORDER BY action, number`, serial)
	return snap, err
}

func scanInput(rows *sql.Rows) (*app.Input, error) {
	input := new(app.Input)
	return input, scanRecord(rows, input, &input.XML)
}

// eventPage is how many events are read at once. No connection is held between pages.
const eventPage = 1000

// Events yields a job's history after the event numbered after. An error comes last.
func (s *Store) Events(ctx context.Context, job *Job, after int64) iter.Seq2[history.Event, error] {
	return func(yield func(history.Event, error) bool) {
		for {
			page, err := collect(ctx, s.db, record[history.Event],
				`SELECT line FROM events WHERE job = ? AND seq > ? ORDER BY seq LIMIT ?`, job.Serial, after, eventPage)
			if err != nil {
				yield(history.Event{}, err)
				return
			}
			for _, event := range page {
				if after = event.Seq; !yield(*event, nil) {
					return
				}
			}
			if len(page) < eventPage {
				return
			}
		}
	}
}
