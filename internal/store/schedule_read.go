package store

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/workflows"
)

const selectSchedules = `SELECT record, serial, version FROM schedules t `

func scanSchedule(rows *sql.Rows) (*Schedule, error) {
	s := new(Schedule)
	return s, scanRecord(rows, s, &s.Serial, &s.Version)
}

// only returns the one row of a query about the job with the given id, or [ErrNotFound].
func only[T any](id string, rows []*T, err error) (*T, error) {
	if err != nil {
		return nil, err
	} else if len(rows) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrNotFound, id)
	}
	return rows[0], nil
}

// Schedule returns the record of a coordinator or a bundle.
func (s *Store) Schedule(ctx context.Context, id string) (*Schedule, error) {
	rows, err := collect(ctx, s.db, scanSchedule, selectSchedules+byID, id)
	return only(id, rows, err)
}

// ScheduleInput returns what a coordinator or a bundle was given.
func (s *Store) ScheduleInput(ctx context.Context, schedule *Schedule) (*app.ScheduleInput, error) {
	rows, err := collect(ctx, s.db, record[app.ScheduleInput], `SELECT record FROM schedule_inputs WHERE schedule = ?`, schedule.Serial)
	return only(schedule.ID, rows, err)
}

// UnfinishedSchedules returns the ids of those that have not ended, oldest first.
func (s *Store) UnfinishedSchedules(ctx context.Context) ([]string, error) {
	return collect(ctx, s.db, column[string], `SELECT id FROM schedules WHERE ended_ms IS NULL ORDER BY serial`)
}

// Members returns a bundle's coordinators, in the order of its definition.
func (s *Store) Members(ctx context.Context, bundle string) ([]*Schedule, error) {
	return collect(ctx, s.db, scanSchedule, selectSchedules+`WHERE bundle_id = ? ORDER BY serial`, bundle)
}

// Backfills returns the unfinished backfills of a coordinator.
func (s *Store) Backfills(ctx context.Context, coordinator string) ([]*Schedule, error) {
	return collect(ctx, s.db, scanSchedule, selectSchedules+`WHERE ended_ms IS NULL AND record ->> 'backfills' = ? ORDER BY serial`, coordinator)
}

// Schedules is [Store.Jobs] for coordinators or for bundles.
func (s *Store) Schedules(ctx context.Context, kind workflows.Kind, f Filter, page Page) ([]*Schedule, int, error) {
	var args arguments
	groups := make([]string, len(f.Groups))
	for i, group := range f.Groups {
		groups[i] = tidyGroup(group)
	}
	terms := slices.Concat(oneOf(&args, "kind", []workflows.Kind{kind}), oneOf(&args, "id", f.IDs), oneOf(&args, "name", f.Names),
		oneOf(&args, "user_name", f.Users), oneOf(&args, "group_name", groups), oneOf(&args, "status", f.Statuses),
		args.visibleTo(f.VisibleTo), args.between("created_ms", f.CreatedFrom, f.CreatedTo))
	if f.Text != "" {
		text := args.add(f.Text)
		terms = append(terms, fmt.Sprintf("(%s OR %s OR id = %s)", contains("name", text), contains("user_name", text), text))
	}
	order := "serial DESC"
	if f.SortBy == ByModified {
		order = "modified_ms DESC, " + order
	}
	return paged(ctx, s.db, scanSchedule, "record, serial, version", "schedules t WHERE "+and(terms), order, args, page)
}

// between includes its bounds, and returns no term for one that is zero.
func (a *arguments) between(column string, from, to time.Time) (terms []string) {
	if !from.IsZero() {
		terms = append(terms, column+" >= "+a.add(from.UnixMilli()))
	}
	if !to.IsZero() {
		terms = append(terms, column+" <= "+a.add(to.UnixMilli()))
	}
	return terms
}

// paged returns a page of the rows of a source, and how many it has.
func paged[T any](ctx context.Context, db *readers, scan func(*sql.Rows) (T, error), columns, source, order string, args arguments, page Page) (rows []T, total int, err error) {
	err = db.atOnce(ctx, func(q querier) error {
		counts, err := collect(ctx, q, column[int], "SELECT count(*) FROM "+source, args...)
		if err != nil {
			return err
		}
		total = counts[0]
		query := fmt.Sprintf("SELECT %s FROM %s ORDER BY %s LIMIT %s OFFSET %s", columns, source, order, args.add(page.Limit), args.add(page.Offset))
		rows, err = collect(ctx, q, scan, query, args...)
		return err
	})
	return rows, total, err
}

// Span is the runs with the numbers First to Last, or else those with the nominal times From to To.
// The bounds are included.
type Span struct {
	First int       `json:"first,omitempty"`
	Last  int       `json:"last,omitempty"`
	From  time.Time `json:"from,omitzero"`
	To    time.Time `json:"to,omitzero"`
}

// RunFilter picks the runs that are in any of its Spans, and have any of its Statuses.
// A field that is empty picks all.
type RunFilter struct {
	Spans       []Span
	Statuses    []RunStatus
	NewestFirst bool
}

// Runs returns a page of a coordinator's matching runs, and how many match.
func (s *Store) Runs(ctx context.Context, coordinator *Schedule, f RunFilter, page Page) ([]*Run, int, error) {
	var args arguments
	terms := append([]string{"schedule = " + args.add(coordinator.Serial)}, oneOf(&args, "status", f.Statuses)...)
	spans := make([]string, len(f.Spans))
	for i, span := range f.Spans {
		if span.First > 0 {
			spans[i] = "number BETWEEN " + args.add(span.First) + " AND " + args.add(span.Last)
		} else {
			spans[i] = and(append(args.between("nominal_ms", span.From, span.To), "true"))
		}
	}
	if len(spans) > 0 {
		terms = append(terms, "("+strings.Join(spans, " OR ")+")")
	}
	order := "number"
	if f.NewestFirst {
		order += " DESC"
	}
	return paged(ctx, s.db, record[Run], "record", "runs WHERE "+and(terms), order, args, page)
}

// Run returns one run of a coordinator, or [ErrNotFound].
func (s *Store) Run(ctx context.Context, coordinator *Schedule, number int) (*Run, error) {
	rows, err := collect(ctx, s.db, record[Run], `SELECT record FROM runs WHERE schedule = ? AND number = ?`, coordinator.Serial, number)
	return only(RunID(coordinator.ID, number), rows, err)
}

// UnfinishedRuns returns those of a coordinator that have not ended, oldest first.
func (s *Store) UnfinishedRuns(ctx context.Context, coordinator *Schedule) ([]*Run, error) {
	return collect(ctx, s.db, record[Run], `SELECT record FROM runs INDEXED BY runs_by_end WHERE schedule = ? AND ended_ms IS NULL ORDER BY number`, coordinator.Serial)
}

// ScheduleEvents is [Store.Events] for a coordinator or a bundle. Retention takes the oldest away.
func (s *Store) ScheduleEvents(ctx context.Context, schedule *Schedule, after int64) iter.Seq2[history.Event, error] {
	return func(yield func(history.Event, error) bool) {
		for batch, err := range batches(ctx, s.db, record[history.Event],
			`SELECT line FROM schedule_events WHERE schedule = ? AND seq > ? ORDER BY seq LIMIT ?`,
			&history.Event{Seq: after}, func(last *history.Event) []any { return []any{schedule.Serial, last.Seq} }) {
			if err != nil {
				yield(history.Event{}, err)
			}
			for _, event := range batch {
				if !yield(*event, nil) {
					return
				}
			}
		}
	}
}

// Moved returns the workflow jobs, of any process, that have had an event since the given
// position, and the position to ask with next. A negative position stands for now.
func (s *Store) Moved(ctx context.Context, since int64) (jobs []*Job, position int64, err error) {
	latest, err := collect(ctx, s.db, column[int64], `SELECT coalesce(max(position), 0) FROM events`)
	if err != nil {
		return nil, since, err
	} else if since < 0 || latest[0] <= since {
		return nil, max(since, latest[0]), nil
	}
	if jobs, err = collect(ctx, s.db, scanJob,
		selectJobs+`WHERE serial IN (SELECT job FROM events WHERE position > ? AND position <= ?)`, since, latest[0]); err != nil {
		return nil, since, err
	}
	return jobs, latest[0], nil
}
