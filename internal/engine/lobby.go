package engine

import (
	"container/list"
	"context"
	"sync"

	"github.com/howdah-project/howdah/actions"
)

// lobbySlack is how many attempts may stand ready for a launcher, beyond those that have one.
const lobbySlack = 512

// lobby starts functions in order, a bounded number at a time. One that waits has no
// goroutine, whose stack would double the memory of a queued job.
type lobby struct {
	mu      sync.Mutex
	places  int
	waiting list.List // Of *guest.
}

// lobbyOf returns the lobby of a site's attempts that need a launcher. One user's
// backlog does not keep another's attempts from the runner.
func (e *Engine) lobbyOf(site actions.Site) *lobby {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.lobbies[site] == nil {
		e.lobbies[site] = &lobby{places: e.MaxLaunchers + lobbySlack}
	}
	return e.lobbies[site]
}

type guest struct {
	run func()
	// admit reports whether it has won against the end of the guest's context.
	admit func() bool
}

// enter starts run once there is a place, or ctx has ended. If run must wait, enter first calls queued.
func (l *lobby) enter(ctx context.Context, run, queued func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.places > 0 {
		l.places--
		go l.host(run)
		return
	}
	queued()
	g := &guest{run: run}
	element := l.waiting.PushBack(g)
	g.admit = context.AfterFunc(ctx, func() {
		l.mu.Lock()
		l.waiting.Remove(element)
		l.mu.Unlock()
		run()
	})
}

// host keeps a place filled for as long as anybody waits.
func (l *lobby) host(run func()) {
	for ; run != nil; run = l.next() {
		run()
	}
}

func (l *lobby) next() func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.waiting.Len() > 0 {
		if g := l.waiting.Remove(l.waiting.Front()).(*guest); g.admit() {
			return g.run
		}
	}
	l.places++
	return nil
}
