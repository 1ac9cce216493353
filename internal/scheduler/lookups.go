package scheduler

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/howdah-project/howdah/actions"
)

const (
	// An input that is missing is looked for after firstPause, and then half as often each time, down to maxPause.
	firstPause = time.Second
	maxPause   = time.Minute
	// lookupLimit bounds one look-up, and lookupWidth those under way on one file system or metastore.
	lookupLimit = 30 * time.Second
	lookupWidth = 8
	// lookupGrace is how long an answer is remembered after it has run out.
	lookupGrace = maxPause
	// Up to fewLookups are all repeated when any job has moved, but no more often than each nudgePause.
	fewLookups = 256
	nudgePause = 400 * time.Millisecond
)

// lookups answers whether inputs exist. Runs that wait for the same one share its look-ups and its back-off.
type lookups struct {
	now func() time.Time
	// ticks orders look-ups and runs, which the clock cannot.
	ticks atomic.Int64

	mu            sync.Mutex
	all           map[lookupKey]*lookup
	gates         map[lookupKey]chan struct{}
	swept, nudged time.Time
	// nudging says that a job has moved since the last nudge.
	nudging bool
}

// lookupKey has the cluster, since what one user may see another may not.
type lookupKey struct {
	cluster *actions.Cluster
	uri     string
}

type lookup struct {
	lookupKey
	// next is when the answer runs out, in Unix milliseconds. wakes counts the times that it was cut short.
	next, wakes atomic.Int64
	exists      atomic.Bool
	// waiters is guarded by the mutex of lookups.
	waiters []*coordinator

	mu    sync.Mutex
	tick  int64
	pause time.Duration
	err   error
}

func newLookups(now func() time.Time) *lookups {
	return &lookups{now: now, all: map[lookupKey]*lookup{}, gates: map[lookupKey]chan struct{}{}}
}

// due is when the answer runs out. One from before the clock was set back has.
func (l *lookup) due(now time.Time) time.Time {
	if next := time.UnixMilli(l.next.Load()); next.Sub(now) <= 2*maxPause {
		return next
	}
	return now
}

// ask answers from a look-up that began in the tick numbered fresh or later.
func (ls *lookups) ask(ctx context.Context, c *coordinator, p *program, uri string, fresh int64) (*lookup, bool, error) {
	l, gate := ls.enter(lookupKey{p.cluster, p.qualify(uri)}, c)
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := ls.now(); l.tick >= fresh && l.due(now).After(now) {
		return l, l.exists.Load(), l.err
	}
	gate <- struct{}{}
	defer func() { <-gate }()
	ctx, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	if l.tick < fresh { // A run has just begun to wait.
		l.pause = 0
	}
	wakes := l.wakes.Load()
	l.tick = ls.ticks.Load()
	exists, err := p.exists(ctx, uri)
	if l.err = err; l.exists.Swap(exists) != exists {
		ls.mu.Lock()
		l.tellWaiters()
		ls.mu.Unlock()
	}
	if l.pause = min(max(2*l.pause, firstPause), maxPause); exists {
		l.pause = firstPause
	}
	if l.next.Store(ls.now().Add(l.pause).UnixMilli()); l.wakes.Load() != wakes {
		l.next.Store(ls.now().UnixMilli())
	}
	return l, l.exists.Load(), l.err
}

func (ls *lookups) enter(key lookupKey, waiter *coordinator) (*lookup, chan struct{}) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.all[key]
	if l == nil {
		l = &lookup{lookupKey: key, tick: -1}
		l.next.Store(ls.now().UnixMilli())
		ls.all[key] = l
	}
	if !slices.Contains(l.waiters, waiter) {
		l.waiters = append(l.waiters, waiter)
	}
	host := lookupKey{uri: strings.TrimSuffix(key.uri, nameOf(key.uri))}
	if ls.gates[host] == nil {
		ls.gates[host] = make(chan struct{}, lookupWidth)
	}
	return l, ls.gates[host]
}

// nameOf is a URI less its scheme and authority, which one file system has several spellings of.
func nameOf(uri string) string {
	if _, rest, ok := strings.Cut(uri, "://"); ok {
		return rest[max(strings.IndexByte(rest, '/'), 0):]
	}
	return strings.TrimPrefix(uri, "file:")
}

func (l *lookup) wake(now time.Time) {
	l.wakes.Add(1)
	l.next.Store(min(l.next.Load(), now.UnixMilli()))
	l.tellWaiters()
}

func (l *lookup) tellWaiters() {
	for _, c := range l.waiters {
		c.poke()
	}
}

// many reports whether there are too many look-ups for a nudge to repeat them.
func (ls *lookups) many() bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return len(ls.all) > fewLookups
}

// nudge says that a job has moved, and so may have written anything.
func (ls *lookups) nudge() {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.nudging = true
}

// produced repeats the look-ups of the given paths, and of what is directly in them, such as a done flag.
func (ls *lookups) produced(uris []string) {
	names := make(map[string]bool, len(uris))
	for _, uri := range uris {
		names[path.Clean(nameOf(uri))] = true
	}
	ls.mu.Lock()
	defer ls.mu.Unlock()
	now := ls.now()
	for key, l := range ls.all {
		name := strings.TrimSuffix(nameOf(key.uri), "/")
		if names[name] || names[strings.TrimSuffix(name[:max(strings.LastIndexByte(name, '/'), 0)], "/")] {
			l.wake(now)
		}
	}
}

func (ls *lookups) tick(now time.Time) {
	ls.ticks.Add(1)
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.nudging && len(ls.all) <= fewLookups && now.Sub(ls.nudged).Abs() >= nudgePause {
		ls.nudging, ls.nudged = false, now
		for _, l := range ls.all {
			l.wake(now)
		}
	}
	if now.Sub(ls.swept).Abs() >= lookupGrace {
		ls.swept = now
		maps.DeleteFunc(ls.all, func(_ lookupKey, l *lookup) bool { return now.Sub(l.due(now)) > lookupGrace })
	}
}
