// Package scheduler runs coordinators and bundles, and judges SLAs, in a state folder's one server.
//
// A coordinator changes only under its own lock: it takes the news, does what is due, commits,
// and only then acts. Whatever may block, such as looking for inputs or starting a workflow,
// happens outside the lock and comes back as news. If a commit fails, the coordinator is read
// from the store again, so nothing is ever done on the strength of memory alone.
//
// There are no timers. Each tick reads the wall clock, so a clock that jumps needs no care.
package scheduler

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

const (
	tickInterval = 100 * time.Millisecond
	// retryPause follows a fault of the store, or of a cluster when a run is started.
	retryPause = 5 * time.Second
	// stepWidth is how many coordinators share a write to the store.
	stepWidth = 32
)

// Scheduler is safe for concurrent use. It takes orders at once, and keeps time while [Scheduler.Run] runs.
type Scheduler struct {
	engine *engine.Engine
	store  *store.Store
	now    func() time.Time
	// ctx ends when Run does.
	ctx  context.Context
	stop context.CancelFunc

	lookups *lookups
	// work counts the goroutines that are under way. steps has a token for each that is a step.
	work  sync.WaitGroup
	steps chan struct{}
	// watching is set while the watcher is at work.
	watching atomic.Bool
	watcher  watcher
	lastTick time.Time
	// bundling is held while a bundle's record is changed.
	bundling sync.Mutex
	// backfilling is held from the check of a backfill's range until it is stored.
	backfilling sync.Mutex

	mu           sync.Mutex
	coordinators map[string]*coordinator
	// staleBundles may have another status than the one that is stored.
	staleBundles map[string]bool
}

// New returns a scheduler that has taken over the store's unfinished coordinators and bundles.
// Its clock is now.
func New(ctx context.Context, e *engine.Engine, now func() time.Time) (*Scheduler, error) {
	s := &Scheduler{
		engine: e, store: e.Store, now: now, lookups: newLookups(now), steps: make(chan struct{}, stepWidth),
		coordinators: map[string]*coordinator{}, staleBundles: map[string]bool{},
	}
	ids, err := s.store.UnfinishedSchedules(ctx)
	if err != nil {
		return nil, err
	}
	if s.watcher, err = newWatcher(ctx, s); err != nil {
		return nil, err
	}
	for _, id := range ids {
		if store.KindOf(id) == workflows.KindBundle {
			s.staleBundles[id] = true
		} else {
			s.coordinator(id)
		}
	}
	s.ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	return s, nil
}

// Run keeps time until ctx ends, and returns once all that it has begun has stopped.
func (s *Scheduler) Run(ctx context.Context) {
	defer s.work.Wait()
	context.AfterFunc(ctx, s.halt)
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		s.tick()
		select {
		case <-ticker.C:
		case <-s.ctx.Done():
			return
		}
	}
}

// halt takes the lock, so that nothing is spawned once the wait for work has begun.
func (s *Scheduler) halt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop()
}

// spawn runs f unless the scheduler has stopped.
func (s *Scheduler) spawn(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.work.Go(f)
	}
}

// wall is the time without Go's monotonic reading, which would hide a jump of the clock.
func (s *Scheduler) wall() time.Time { return s.now().Round(0) }

// tick sets going all that is due.
func (s *Scheduler) tick() {
	now := s.wall()
	wentBack := now.Before(s.lastTick)
	s.lastTick = now
	s.lookups.tick(now)
	if !s.watching.Swap(true) {
		s.spawn(func() {
			defer s.watching.Store(false)
			s.complain("cannot follow jobs and their SLAs", "", s.watcher.watch(now))
			s.refreshBundles()
		})
	}
	var due []*coordinator
	s.mu.Lock()
	for _, c := range s.coordinators {
		if wentBack {
			c.poke()
		}
		if (c.poked.Load() || c.due.Load() <= now.UnixMilli()) && !c.stepping.Swap(true) {
			due = append(due, c)
		}
	}
	s.mu.Unlock()
	for _, c := range due {
		select {
		case s.steps <- struct{}{}:
		case <-s.ctx.Done():
			return
		}
		s.spawn(func() {
			c.tell(func() {})
			c.stepping.Store(false)
			<-s.steps
		})
	}
}

// complain logs an error that will be tried again.
func (s *Scheduler) complain(what, job string, err error) {
	if err != nil && s.ctx.Err() == nil {
		s.engine.Logger.Error(what+"; it will be tried again", "job", job, "error", err)
	}
}

// coordinator returns the one with the given id, which reads the store when it is first used.
func (s *Scheduler) coordinator(id string) *coordinator {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.coordinators[id]
	if c == nil {
		c = &coordinator{scheduler: s, id: id, attended: map[int]bool{}}
		s.coordinators[id] = c
	}
	return c
}

// with runs f on a coordinator, and returns once what it did is durable. If f
// returns an error it must have changed nothing.
func (s *Scheduler) with(id string, f func(*coordinator) error) error {
	for {
		c := s.coordinator(id)
		if err := c.do(func() error { return f(c) }); !errors.Is(err, errRetired) {
			return err
		}
	}
}

func (s *Scheduler) markStale(bundle string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.staleBundles[bundle] = true
}

func (s *Scheduler) takeStale() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer clear(s.staleBundles)
	return slices.Collect(maps.Keys(s.staleBundles))
}

// Steer returns once the order is durable. What it asks of running workflows follows
// at once, or after a restart.
func (s *Scheduler) Steer(ctx context.Context, id string, order Order) (Outcome, error) {
	outcome := Outcome{ID: id, Runs: map[string][]store.Run{}}
	if err := order.check(id); err != nil {
		return outcome, err
	}
	if store.KindOf(id) == workflows.KindBundle {
		err := s.steerBundle(ctx, id, order, &outcome)
		return outcome, err
	}
	err := s.steerCoordinator(ctx, id, order, &outcome)
	s.refreshBundles()
	return outcome, err
}
