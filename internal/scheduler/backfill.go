package scheduler

import (
	"slices"
	"time"

	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
)

// backfill makes a coordinator of its own for a range of another's times.
func (s *Scheduler) backfill(id string, order Order, outcome *Outcome) error {
	if len(order.Runs) != 1 || order.Runs[0].From.IsZero() {
		return refuse(id, codeParameter, "a backfill takes one range of times")
	}
	from, to, d := order.Runs[0].From, order.Runs[0].To, new(draft)
	s.backfilling.Lock()
	defer s.backfilling.Unlock()
	if err := s.with(id, func(c *coordinator) error {
		if c.Backfills != "" {
			return refuse(id, codeParameter, "it is itself a backfill; give the id of its coordinator, %s", c.Backfills)
		}
		within := func(r *run) bool { return !r.Nominal.Before(from) && !r.Nominal.After(to) }
		if i := slices.IndexFunc(c.runs, within); i >= 0 {
			return refuse(id, codeRerun, "its own run for %s is %s; kill it, wait for its end, or leave it out", view.Stamp(c.runs[i].Nominal), c.runs[i].Status)
		} else if c.HasMore() && !to.Before(c.Next) && from.Before(c.End) {
			return refuse(id, codeRerun, "it is yet to run %s itself; end the range before that", view.Stamp(c.Next))
		}
		if err := c.unclaimed(func(start, end time.Time) bool { return from.Before(end) && !to.Before(start) }); err != nil {
			return err
		}
		record := &store.Schedule{Name: c.Name, Backfills: id, Start: from, End: to.Truncate(time.Minute).Add(time.Minute), Concurrency: 1}
		if order.Concurrency != nil {
			record.Concurrency = *order.Concurrency
		}
		if err := s.add(d, c.program.Coordinator, c.program.cluster, record); err != nil || record.HasMore() {
			return err
		}
		return refuse(id, codeRerun, "it has no nominal time from %s to %s; widen the range", view.Stamp(from), view.Stamp(to))
	}); err != nil {
		return err
	}
	outcome.ID, d.changes[0].Events[0].By = d.changes[0].Schedule.ID, order.By
	return s.enrol(d.changes...)
}

// unclaimed refuses times that one of the coordinator's unfinished backfills has. Its
// argument says whether any of them lies in a range, whose end is not included.
func (c *coordinator) unclaimed(overlaps func(from, end time.Time) bool) error {
	backfills, err := c.scheduler.store.Backfills(c.scheduler.ctx, c.id)
	for _, b := range backfills {
		if overlaps(b.Start, b.End) {
			return refuse(c.id, codeRerun, "the backfill %s has the times from %s to %s; kill it, wait for its end, or leave them out",
				b.ID, view.Stamp(b.Start), view.Stamp(b.End.Add(-time.Minute)))
		}
	}
	return err
}
