package local

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/launcher"
)

// Starting a launcher costs more than a short action does. So once a job has a
// launcher for each core, its next attempt waits for one to come free, for as long
// as they keep coming free and no longer than maxWait.
const (
	stallWait = 25 * time.Millisecond
	maxWait   = 250 * time.Millisecond
)

// pool holds the launchers of every job.
type pool struct {
	Options

	mu    sync.Mutex
	crews map[string]*crew
	// idle is oldest first.
	idle []*process
	// size counts the launchers that are idle or have an attempt.
	size   int
	closed bool
	// leaving counts the idle launchers that have been dismissed and have yet to exit.
	leaving sync.WaitGroup
}

// crew is the launchers of one root job.
type crew struct {
	size    int
	freed   time.Time
	waiting []chan *process
	running sync.WaitGroup
}

func newPool(options Options) *pool {
	return &pool{Options: options, crews: map[string]*crew{}}
}

// take returns a launcher that is free, to be handed back with give unless it exits.
func (p *pool) take(ctx context.Context, root string, site actions.Site) (*process, error) {
	p.mu.Lock()
	c := p.crews[root]
	if c == nil {
		c = new(crew)
		p.crews[root] = c
	}
	free := p.takeIdle(c)
	if free == nil && c.size >= runtime.GOMAXPROCS(0) {
		free = p.await(ctx, c)
	}
	if free != nil {
		p.mu.Unlock()
		return free, nil
	}
	if ctx.Err() != nil {
		p.mu.Unlock()
		return nil, ctx.Err()
	}
	if p.size >= p.MaxLaunchers && len(p.idle) > 0 {
		p.retire(p.idle[0])
	}
	p.size++
	c.size++
	c.running.Add(1)
	p.mu.Unlock()

	started := &process{crew: c}
	err := started.start(p.Launcher, launcher.Hello{Version: launcher.FormatVersion, Site: site, Cache: p.Cache}, filepath.Join(p.Scratch, root), func() { p.exited(started) })
	if err != nil {
		p.exited(started)
		return nil, err
	}
	return started, nil
}

func (p *pool) takeIdle(c *crew) *process {
	for _, free := range slices.Backward(p.idle) {
		if free.crew == c {
			p.removeIdle(free)
			return free
		}
	}
	return nil
}

func (p *pool) removeIdle(free *process) {
	if i := slices.Index(p.idle, free); i >= 0 {
		free.idleTimer.Stop()
		p.idle = slices.Delete(p.idle, i, i+1)
	}
}

// await returns the next launcher that comes free, or nil if it is time to start
// another. It is called with the lock held, which it gives up while it waits.
func (p *pool) await(ctx context.Context, c *crew) *process {
	turn := make(chan *process, 1)
	c.waiting = append(c.waiting, turn)
	for began := time.Now(); ; {
		p.mu.Unlock()
		var free *process
		select {
		case free = <-turn:
		case <-time.After(stallWait):
		case <-ctx.Done():
		}
		p.mu.Lock()
		i := slices.Index(c.waiting, turn)
		switch {
		case free != nil:
			return free
		case i < 0:
			return <-turn
		case ctx.Err() != nil || time.Since(c.freed) >= stallWait || time.Since(began) >= maxWait:
			c.waiting = slices.Delete(c.waiting, i, i+1)
			return nil
		}
	}
}

// give hands back a launcher that has published.
func (p *pool) give(free *process, reusable bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := free.crew
	c.freed = time.Now()
	switch {
	case !reusable || p.closed || free.gone:
		p.retire(free)
	case len(c.waiting) > 0:
		c.waiting[0] <- free
		c.waiting = c.waiting[1:]
	default:
		p.idle = append(p.idle, free)
		free.idleTimer = time.AfterFunc(launcher.IdleLimit, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			if slices.Contains(p.idle, free) {
				p.retire(free)
			}
		})
	}
}

// retire dismisses a launcher that has no attempt.
func (p *pool) retire(free *process) {
	p.removeIdle(free)
	p.strike(free)
	free.dismiss()
	if !p.closed {
		p.leaving.Go(func() { <-free.exited })
	}
}

func (p *pool) strike(member *process) {
	if !member.gone {
		member.gone = true
		member.crew.size--
		p.size--
	}
}

func (p *pool) exited(member *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.removeIdle(member)
	p.strike(member)
	member.crew.running.Done()
}

// release dismisses a job's launchers and removes its scratch folder, which holds
// what any that were killed left behind.
func (p *pool) release(root string) {
	p.mu.Lock()
	c := p.crews[root]
	delete(p.crews, root)
	for free := p.takeIdle(c); free != nil; free = p.takeIdle(c) {
		p.retire(free)
	}
	p.mu.Unlock()
	if c != nil {
		c.running.Wait()
	}
	_ = launcher.RemoveTree(filepath.Join(p.Scratch, root)) // What stays wastes space, and no more.
}

func (p *pool) close() error {
	p.mu.Lock()
	for len(p.idle) > 0 {
		p.retire(p.idle[0])
	}
	p.closed = true
	p.mu.Unlock()
	p.leaving.Wait()
	return nil
}
