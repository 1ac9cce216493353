package scheduler

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
)

// coordinator is one that is unfinished, or is being steered.
type coordinator struct {
	scheduler *Scheduler
	id        string
	// due is when, in Unix milliseconds, it next has something to do, unless it is poked.
	due             atomic.Int64
	poked, stepping atomic.Bool

	mu sync.Mutex
	// state is nil until it has been read from the store.
	*state
	// attended holds the numbers of the runs whose workflows are being seen to, and checking says
	// that inputs are being looked for. They outlast the state, so neither is ever done twice at once.
	attended map[int]bool
	checking bool
	// retired is set once the scheduler has let go of it.
	retired bool
}

// state is a coordinator's record and its unfinished runs, with what has changed since the last commit.
type state struct {
	store.Schedule
	program *program
	// runs are in order of number.
	runs []*run
	// now is the time of the present change.
	now time.Time

	change  store.ScheduleChange
	effects []func()
}

// run is a run that is unfinished, or has ended in the present change.
type run struct {
	store.Run
	dirty bool
	// absent holds what a waiting run has looked for in vain, since the tick numbered fresh.
	absent []*lookup
	fresh  int64
	// stale says that an active run's workflow may have moved on. It is not seen to before retry.
	stale bool
	retry time.Time
}

var errRetired = errors.New("the coordinator has been let go")

func (c *coordinator) poke() { c.poked.Store(true) }

// tell is do for news that nobody waits on, and that is found again if it is lost.
func (c *coordinator) tell(news func()) {
	if err := c.do(func() error { news(); return nil }); !errors.Is(err, errRetired) {
		c.scheduler.complain("cannot go on with a coordinator", c.id, err)
	}
}

// report is tell at the end of work that was done outside the lock. It calls release even if the news is lost.
func (c *coordinator) report(release, news func()) {
	if c.scheduler.ctx.Err() != nil {
		return // The work was cut short, and the next server does it again.
	}
	told := false
	c.tell(func() {
		told = true
		release()
		news()
	})
	if !told {
		c.mu.Lock()
		defer c.mu.Unlock()
		release()
		c.poke()
	}
}

// do runs f and all that is due, commits, and then acts.
func (c *coordinator) do(f func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.retired {
		return errRetired
	}
	c.poked.Store(false)
	now := c.scheduler.wall()
	if err := c.load(); err != nil {
		return c.forget(now, err)
	}
	c.now = now
	refusal := f()
	due := c.advance()
	if err := c.commit(); err != nil {
		return c.forget(now, err)
	}
	if c.due.Store(math.MaxInt64); !due.IsZero() {
		c.due.Store(due.UnixMilli())
	}
	if !c.Ended.IsZero() {
		c.retire()
	}
	return refusal
}

func (c *coordinator) load() error {
	if c.state != nil {
		return nil
	}
	s := c.scheduler
	record, err := s.store.Schedule(s.ctx, c.id)
	if err != nil {
		return err
	}
	input, err := s.store.ScheduleInput(s.ctx, record)
	if err != nil {
		return err
	}
	runs, err := s.store.UnfinishedRuns(s.ctx, record)
	if err != nil {
		return err
	}
	program, err := s.open(input, record)
	if err != nil {
		return err
	}
	c.state = &state{Schedule: *record, program: program}
	for _, record := range runs {
		c.admit(*record).stale = true
	}
	return nil
}

// forget drops what could not be stored.
func (c *coordinator) forget(now time.Time, err error) error {
	c.state = nil
	if c.due.Store(now.Add(retryPause).UnixMilli()); errors.Is(err, store.ErrNotFound) {
		c.retire()
	}
	return err
}

func (c *coordinator) retire() {
	if len(c.attended) == 0 {
		c.retired = true
		c.scheduler.mu.Lock()
		defer c.scheduler.mu.Unlock()
		delete(c.scheduler.coordinators, c.id)
	}
}

func (c *coordinator) locate(number int) (int, bool) {
	return slices.BinarySearchFunc(c.runs, number, func(r *run, number int) int { return cmp.Compare(r.Number, number) })
}

// find returns an unfinished run, or nil.
func (c *coordinator) find(number int) *run {
	if i, ok := c.locate(number); ok {
		return c.runs[i]
	}
	return nil
}

// admit returns the run with the record's number, which is made from the record unless it is at hand.
func (c *coordinator) admit(record store.Run) *run {
	i, ok := c.locate(record.Number)
	if !ok {
		c.runs = slices.Insert(c.runs, i, &run{Run: record, fresh: c.scheduler.lookups.ticks.Load()})
	}
	return c.runs[i]
}

// touch marks a run, and with it the coordinator's record, to be committed.
func (c *coordinator) touch(r *run) {
	if r.Modified = c.now; !r.dirty {
		r.dirty, c.change.Runs = true, append(c.change.Runs, &r.Run)
	}
}

func (c *coordinator) count(status store.RunStatus, n int) {
	if c.Runs == nil {
		c.Runs = map[store.RunStatus]int{}
	}
	if c.Runs[status] += n; c.Runs[status] == 0 {
		delete(c.Runs, status)
	}
}

// move gives a run its next status.
func (c *coordinator) move(r *run, status store.RunStatus) {
	if r.Status != "" {
		c.count(r.Status, -1)
	}
	c.count(status, 1)
	r.Status, r.Ended, r.absent, r.retry = status, time.Time{}, nil, time.Time{}
	c.touch(r)
}

// finish gives a run its end.
func (c *coordinator) finish(r *run, status store.RunStatus, outcome history.Outcome) {
	c.move(r, status)
	r.Ended, r.Order, r.Code, r.Message = c.now, "", outcome.Code, c.program.hide(outcome.Message)
	outcome.Status, outcome.Message = string(status), r.Message
	c.emitFor(r, history.Event{Type: history.Finished, Outcome: outcome})
}

func (c *coordinator) emit(event history.Event) {
	event.Time, event.Kind = c.now, cmp.Or(event.Kind, history.KindJob)
	c.change.Events = append(c.change.Events, event)
}

func (c *coordinator) emitFor(r *run, event history.Event) {
	event.Kind, event.Action, event.Run, event.ExternalID = cmp.Or(event.Kind, history.KindAction), strconv.Itoa(r.Number), r.Reruns, r.Workflow
	c.emit(event)
}

// afterCommit runs f, under the lock, once everything so far is durable.
func (c *coordinator) afterCommit(f func()) { c.effects = append(c.effects, f) }

func (c *coordinator) commit() error {
	before, wasOver := c.Status, !c.Ended.IsZero()
	over := c.sumUp()
	if changed := c.Status != before || over != wasOver; changed || len(c.change.Runs)+len(c.change.Events) > 0 {
		if over && changed {
			c.emit(history.Event{Type: history.Finished, Outcome: history.Outcome{Status: string(c.Status)}})
		}
		if c.Modified, c.Ended, c.change.Schedule = c.now, (time.Time{}), &c.Schedule; over {
			c.Ended = c.now
		}
		if err := c.scheduler.store.CommitSchedules(c.change); err != nil {
			return err
		}
		if changed && c.Bundle != "" {
			c.scheduler.markStale(c.Bundle)
		}
		for _, r := range c.runs {
			r.dirty = false
		}
	}
	effects := c.effects
	c.change, c.effects = store.ScheduleChange{}, nil
	for _, effect := range effects {
		effect()
	}
	return nil
}

// sumUp drops the runs that have ended, sets the status, and reports whether nothing more is to happen.
func (c *coordinator) sumUp() (over bool) {
	c.runs = slices.DeleteFunc(c.runs, func(r *run) bool { return r.Status.Ended() })
	over = len(c.runs) == 0 && !c.HasMore()
	switch {
	case c.Ending != nil && (over || !c.Revived):
		c.Status = c.Ending.Status
	case over:
		c.Status = verdict(c.Runs[store.RunSucceeded]+c.Runs[store.RunSkipped], c.Runs[store.RunKilled], c.Runs[store.RunFailed], c.Runs[store.RunTimedOut])
	case c.Suspended:
		c.Status = store.JobSuspended
	case c.PausedAt(c.now):
		c.Status = store.JobPaused
	case len(c.Runs) == 0:
		c.Status = store.JobPrep
	default:
		c.Status = store.JobRunning
	}
	return over
}

// verdict is the status of a job whose parts have all ended, from how many have ended in each way.
func verdict(succeeded, killed, failed, other int) store.JobStatus {
	switch all := succeeded + killed + failed + other; all {
	case succeeded:
		return store.JobSucceeded
	case killed:
		return store.JobKilled
	case failed:
		return store.JobFailed
	}
	return store.JobDoneWithError
}
