package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
)

// The types of a schedule's events, besides those of a workflow's.
const (
	eventChanged history.Type = "CHANGED"
	eventUpdated history.Type = "UPDATED"
	eventKilled  history.Type = "KILLED"
	eventIgnored history.Type = "IGNORED"
)

func (s *Scheduler) steerCoordinator(ctx context.Context, id string, order Order, outcome *Outcome) error {
	switch order.Command {
	case Update:
		return s.update(ctx, id, order, outcome)
	case Backfill:
		return s.backfill(id, order, outcome)
	}
	var chosen []*store.Run
	var p *program
	err := s.with(id, func(c *coordinator) error {
		runs, carryOut, err := c.consider(order)
		if chosen, p = runs, c.program; err == nil && !order.DryRun {
			carryOut()
		}
		return err
	})
	if err != nil {
		return err
	}
	foreseen := map[string]bool{}
	for _, r := range chosen {
		if outcome.Runs[id] = append(outcome.Runs[id], *r); order.DryRun && order.cleansUp() {
			deletes, err := s.foresee(ctx, p, r)
			if err != nil {
				return err
			}
			for _, deleted := range deletes {
				if !foreseen[deleted.Path] || deleted.Path == "" { // An output that runs share is deleted once.
					outcome.Deletes, foreseen[deleted.Path] = append(outcome.Deletes, deleted), true
				}
			}
		}
	}
	return nil
}

// consider checks an order, and changes nothing. Carrying it out updates the copies of the runs that it has chosen.
func (c *coordinator) consider(order Order) (chosen []*store.Run, carryOut func(), err error) {
	switch {
	case order.Command == Change:
		return nil, func() { c.alter(order) }, c.mayAlter(order)
	case order.Command == Ignore && len(order.Runs) == 0:
		return c.consider(Order{Command: Change, Status: store.JobIgnored, By: order.By})
	case order.Command != Rerun && len(order.Runs) == 0:
		return nil, func() { c.obey(order) }, c.mayObey(order.Command)
	}
	if chosen, err = c.choose(order); err == nil && order.Command == Rerun {
		err = c.unclaimed(func(from, end time.Time) bool {
			return slices.ContainsFunc(chosen, func(r *store.Run) bool { return !r.Nominal.Before(from) && r.Nominal.Before(end) })
		})
	}
	if err == nil && order.Command == Rerun && order.cleansUp() {
		err = c.unnested(chosen)
	}
	if err != nil {
		return nil, nil, err
	}
	return chosen, func() {
		for _, record := range chosen {
			r := c.admit(*record)
			switch r.By = order.By; order.Command {
			case Rerun:
				c.rerun(r, order, record.WorkflowRun)
			case Ignore:
				c.finish(r, store.RunIgnored, history.Outcome{Code: r.Code, Message: r.Message, By: order.By})
			default:
				c.kill(r, order.By)
			}
			*record = r.Run
		}
		if order.Command == Rerun && order.cleansUp() {
			c.share(chosen)
		}
	}, nil
}

// maxChosen bounds the runs of one order, which are one transaction.
const maxChosen = 10_000

var errNoRuns = errors.New("none of its runs is among those chosen")

// choose returns copies of an order's runs, if it applies to every one.
func (c *coordinator) choose(order Order) ([]*store.Run, error) {
	s, filter := c.scheduler, store.RunFilter{Spans: order.Runs}
	switch {
	case order.Command == engine.Kill:
		filter.Statuses = store.UnfinishedRunStatuses
	case c.Status == store.JobIgnored:
		return nil, stateError(&c.Schedule, order.Command)
	}
	runs, total, err := s.store.Runs(s.ctx, &c.Schedule, filter, store.Page{Limit: maxChosen})
	switch {
	case err != nil:
		return nil, err
	case total == 0:
		return nil, refuse(c.id, codeRerun, "nothing to %s: %w; howdah status lists them, and howdah backfill runs other times", order.Command, errNoRuns)
	case total > maxChosen:
		return nil, refuse(c.id, codeRerun, "%d runs are chosen, and the limit is %d; narrow the range", total, maxChosen)
	}
	for _, r := range runs {
		switch id := store.RunID(c.id, r.Number); {
		case order.Command == Rerun && !r.Status.Ended():
			return nil, refuse(id, codeRerun, "the run is %s, so nothing was rerun; kill it, wait for its end, or leave it out", r.Status)
		case order.Command == Ignore && r.Status != store.RunKilled && r.Status != store.RunFailed && r.Status != store.RunTimedOut:
			return nil, refuse(id, codeIgnore, "the run is %s, so nothing was ignored; choose runs that are KILLED, FAILED or TIMEDOUT", r.Status)
		case order.FailedOnly && r.Workflow != "":
			job, err := s.store.Job(s.ctx, r.Workflow)
			if err != nil {
				return nil, fmt.Errorf("find the workflow of %s: %w", id, err)
			}
			r.WorkflowRun = job.Run
		}
	}
	return runs, nil
}

func (c *coordinator) mayObey(command engine.Command) error {
	var applies bool
	switch command {
	case engine.Start:
		applies = c.Kickoff.After(c.now)
	case engine.Suspend:
		applies = !c.Suspended && c.Status != store.JobKilled
	case engine.Resume:
		applies = c.Suspended
	case engine.Kill:
		applies = true
	default:
		return refuse(c.id, codeParameter, "there is no command %q", command)
	}
	if !applies || !c.Ended.IsZero() {
		return stateError(&c.Schedule, command)
	}
	return nil
}

// obey passes the command on to the workflows, as Oozie does.
func (c *coordinator) obey(order Order) {
	event := history.Event{Outcome: history.Outcome{By: order.By}}
	switch order.Command {
	case engine.Start:
		c.Kickoff, event.Type = time.Time{}, history.Started
	case engine.Suspend:
		c.Suspended, event.Type = true, history.Suspended
	case engine.Resume:
		c.Suspended, event.Type = false, history.Resumed
	case engine.Kill:
		c.Suspended, c.Revived, c.Ending, event.Type = false, false, &store.Ending{Status: store.JobKilled, By: order.By}, eventKilled
	}
	c.emit(event)
	for _, r := range c.runs {
		if order.Command == engine.Kill {
			c.kill(r, order.By)
		} else if r.Status.Active() && r.Order != string(engine.Kill) {
			c.relay(r, order.Command, order.By)
		}
	}
}

func (c *coordinator) kill(r *run, by string) {
	if r.Status.Active() {
		c.relay(r, engine.Kill, by)
	} else {
		c.finish(r, store.RunKilled, history.Outcome{By: by})
	}
}

func (c *coordinator) relay(r *run, command engine.Command, by string) {
	r.Order, r.By, r.retry = string(command), by, time.Time{}
	c.touch(r)
}

func (c *coordinator) mayAlter(order Order) error {
	stopped := c.Status == store.JobKilled || c.Status == store.JobFailed
	switch times := order.End != nil || order.Pause != nil || order.Concurrency != nil; {
	case times == (order.Status != ""):
		return refuse(c.id, codeChange, "a change sets either the status, or any of endtime, pausetime and concurrency")
	case order.Status == store.JobRunning && c.Ending == nil, order.Status == store.JobIgnored && (!stopped || c.Ended.IsZero()), times && c.Ending != nil:
		return stateError(&c.Schedule, Change)
	case order.Status != "" && order.Status != store.JobRunning && order.Status != store.JobIgnored:
		return refuse(c.id, codeChange, "the status can be set to RUNNING or IGNORED, not %q", order.Status)
	case order.End != nil && !order.End.After(c.LastTime):
		return refuse(c.id, codeChange, "the run for %s has been made; give a later end, and kill the runs that are not wanted", view.Stamp(c.LastTime))
	case order.End != nil && order.End.After(c.End) && c.Backfills != "":
		return refuse(c.id, codeChange, "a backfill's range cannot grow; backfill %s again for the rest", c.Backfills)
	case order.End != nil || order.Status == store.JobRunning:
		last := *cmp.Or(order.End, &c.End)
		return c.unclaimed(func(from, end time.Time) bool {
			return !c.Next.IsZero() && c.Next.Before(last) && c.Next.Before(end) && from.Before(last)
		})
	}
	return nil
}

func (c *coordinator) alter(order Order) {
	var settings []string
	if order.End != nil {
		c.End, settings = *order.End, append(settings, "endtime="+view.Stamp(*order.End))
	}
	if order.Pause != nil {
		if c.Pause, settings = *order.Pause, append(settings, "pausetime="); !c.Pause.IsZero() {
			settings[len(settings)-1] += view.Stamp(c.Pause)
		}
	}
	if order.Concurrency != nil {
		c.Concurrency, settings = *order.Concurrency, append(settings, fmt.Sprint("concurrency=", *order.Concurrency))
	}
	event := history.Event{Type: eventChanged, Outcome: history.Outcome{By: order.By, Status: string(order.Status), Message: strings.Join(settings, ";")}}
	switch order.Status {
	case store.JobRunning:
		c.Ending = nil
	case store.JobIgnored:
		c.Ending, event.Type = &store.Ending{Status: store.JobIgnored, By: order.By}, eventIgnored
	}
	c.emit(event)
}
