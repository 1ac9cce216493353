package treecopy

import (
	"sync"
	"time"
)

const progressInterval = 250 * time.Millisecond

// tally is the work done so far.
type tally struct {
	mu    sync.Mutex
	stats Stats
}

// newTally starts with what the plan already settles.
func newTally(planned Stats) *tally {
	planned.Files, planned.Bytes, planned.ReplacedFiles, planned.Folders = 0, 0, 0, 0
	return &tally{stats: planned}
}

func (t *tally) add(change func(*Stats)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.stats)
}

func (t *tally) read() Stats {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.stats
}

// report calls progress, if set, until stop, which calls it a last time.
func (t *tally) report(progress func(Stats)) (stop func()) {
	if progress == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	go func() {
		for ticks := time.Tick(progressInterval); ; {
			select {
			case <-ticks:
				progress(t.read())
			case stopped <- struct{}{}:
				return
			}
		}
	}()
	return func() {
		<-stopped
		progress(t.read())
	}
}
