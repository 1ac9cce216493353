package scheduler

import (
	"fmt"
	"slices"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/calendar"
	"github.com/howdah-project/howdah/workflows/coord"
)

const (
	// tolerance is how late a run may be under NONE.
	tolerance = time.Minute
	// maxSkips is how many runs get a record when a longer stretch of them is skipped.
	maxSkips = 100
)

// alarm is the earliest of some times, or zero.
type alarm struct{ time.Time }

func (a *alarm) set(t time.Time) {
	if !t.IsZero() && (a.IsZero() || t.Before(a.Time)) {
		a.Time = t
	}
}

// advance does all that is due, and returns when more will be, or zero.
func (c *coordinator) advance() time.Time {
	var next alarm
	if !c.Suspended {
		c.makeRuns(&next)
		c.skipLate(&next)
		c.checkInputs(&next)
		c.startReady()
	}
	c.attendAll(&next)
	if c.Pause.After(c.now) {
		next.set(c.Pause)
	}
	return next.Time
}

func (c *coordinator) skips() bool { return c.Execution == coord.LastOnly || c.Execution == coord.None }

// makeRuns makes those whose time has come, as far as the throttle allows. As in
// Oozie, that does not hold for the orders which skip.
func (c *coordinator) makeRuns(next *alarm) {
	if c.Kickoff.After(c.now) {
		next.set(c.Kickoff)
		return
	}
	if c.skips() && c.HasMore() {
		c.leap()
	}
	for c.HasMore() && !c.PausedAt(c.Next) && (c.skips() || !c.Throttled()) {
		if c.Next.After(c.now) {
			next.set(c.Next)
			return
		}
		r := c.admit(store.Run{Number: c.Last + 1, Nominal: c.Next, Created: c.now, Queued: c.now})
		c.move(r, store.RunWaiting)
		c.pass(calendar.Tick{Number: r.Number, Time: r.Nominal})
		c.promise(r)
	}
}

// pass makes a tick the last that has been dealt with.
func (c *coordinator) pass(tick calendar.Tick) {
	c.Last, c.LastTime, c.Next = tick.Number, tick.Time, time.Time{}
	if following, ok := c.program.series.Next(tick); ok {
		c.Next = following.Time
	}
}

// leap skips all but the last few of a long stretch of times that have passed, without visiting them.
func (c *coordinator) leap() {
	horizon := alarm{c.now}
	horizon.set(c.End)
	horizon.set(c.Pause)
	if horizon.Sub(c.Next) <= maxSkips*time.Minute { // No schedule is more frequent.
		return
	}
	coming, ok := c.program.series.Seek(horizon.Time)
	if !ok || coming.Number-maxSkips <= c.Last {
		return
	}
	if tick, ok := c.program.series.Tick(coming.Number - maxSkips); ok {
		c.count(store.RunSkipped, tick.Number-c.Last)
		c.emit(history.Event{Kind: history.KindAction, Type: history.Finished, Outcome: history.Outcome{
			Status: string(store.RunSkipped), Message: fmt.Sprintf("the times of the runs %d to %d had passed", c.Last+1, tick.Number),
		}})
		c.pass(tick)
	}
}

// skipLate spares a rerun, which somebody has asked for although it is late.
func (c *coordinator) skipLate(next *alarm) {
	if !c.skips() {
		return
	}
	for _, r := range c.runs {
		switch limit := r.Nominal.Add(tolerance); {
		case !r.Status.Pending() || r.Reruns > 0:
		case c.Execution == coord.LastOnly && r.Number < c.Last:
			c.finish(r, store.RunSkipped, history.Outcome{Message: "the time of the next run has come"})
		case c.Execution == coord.None && c.now.After(limit):
			c.finish(r, store.RunSkipped, history.Outcome{Message: "it is over a minute late"})
		case c.Execution == coord.None:
			next.set(limit)
		}
	}
}

// startReady fills the places that the concurrency leaves.
func (c *coordinator) startReady() {
	taken := c.Runs[store.RunSubmitted] + c.Runs[store.RunRunning]
	cleaning := false // Runs that share an output are cleaned up one at a time.
	for _, r := range c.runs {
		if r.Status == store.RunSuspended && r.Order == string(engine.Resume) {
			taken++
		}
		cleaning = cleaning || r.Status == store.RunSubmitted && len(r.Shared) > 0
	}
	runs := slices.All(c.runs)
	if c.Execution == coord.LIFO {
		runs = slices.Backward(c.runs)
	}
	for _, r := range runs {
		if c.Concurrency >= 0 && taken >= c.Concurrency {
			return
		}
		if r.Status == store.RunReady {
			if cleaning && len(r.Shared) > 0 {
				return
			}
			if cleaning = cleaning || len(r.Shared) > 0; !r.FailedOnly {
				r.Workflow, r.WorkflowRun = c.scheduler.engine.NewID(workflows.KindWorkflow), 0
			}
			c.move(r, store.RunSubmitted)
			taken++
			c.poke() // There may be room for another run now.
		}
	}
}
