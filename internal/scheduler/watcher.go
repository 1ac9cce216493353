package scheduler

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
)

// watcher follows the workflow jobs of all processes through the store. It tells coordinators
// of their runs, has inputs looked for that a job may have written, and judges SLAs.
type watcher struct {
	*Scheduler
	position int64
	// moved holds the jobs that are yet to be dealt with.
	moved []*store.Job
	// promised holds, by id, the run of each unfinished job whose SLAs are stored.
	promised map[string]int
	failed   time.Time
}

func newWatcher(ctx context.Context, s *Scheduler) (w watcher, err error) {
	w = watcher{Scheduler: s, promised: map[string]int{}}
	if _, w.position, err = s.store.Moved(ctx, -1); err == nil {
		w.moved, err = s.store.Unfinished(ctx)
	}
	return w, err
}

func (w *watcher) watch(now time.Time) (err error) {
	if now.Sub(w.failed).Abs() < retryPause {
		return nil
	}
	if len(w.moved) == 0 {
		w.moved, w.position, err = w.store.Moved(w.ctx, w.position)
	}
	if err == nil && len(w.moved) > 0 {
		err = w.spread()
	}
	if err == nil {
		w.moved, err = nil, w.judge(now)
	}
	if err != nil {
		w.failed = now
	}
	return err
}

func (w *watcher) spread() error {
	w.lookups.nudge()
	var written []string
	for _, job := range w.moved {
		if id, number, ok := store.SplitRunID(job.Parent); ok {
			w.spawn(func() { w.tellRun(id, number, job) })
		}
		// A job may expire at any moment.
		if err := w.notePromises(job); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if job.Status.Ended() && w.lookups.many() {
			paths, err := w.pathsOf(job)
			if err != nil {
				return err
			}
			written = append(written, paths...)
		}
	}
	if len(written) > 0 {
		w.lookups.produced(written)
	}
	return nil
}

func (s *Scheduler) tellRun(id string, number int, job *store.Job) {
	err := s.with(id, func(c *coordinator) error {
		if job.Status.Ended() && s.lookups.many() {
			s.lookups.produced(c.outputURIs(number))
		}
		return c.notice(number, job)
	})
	if !errors.Is(err, store.ErrNotFound) {
		s.complain("cannot tell a coordinator of its workflow", id, err)
	}
}

// pathsOf returns the paths that a job has in its properties, or that its blocks have touched.
func (w *watcher) pathsOf(job *store.Job) (paths []string, _ error) {
	add := func(text string) {
		for p := range strings.SplitSeq(text, ",") {
			if strings.Contains(p, "/") {
				paths = append(paths, strings.TrimSpace(p))
			}
		}
	}
	for event, err := range w.store.Events(w.ctx, job, 0) {
		if err != nil {
			return nil, err
		}
		if event.Kind == history.KindPrepare {
			paths = append(paths, event.Path, event.Target)
		}
		for _, value := range event.Config {
			add(value)
		}
	}
	return paths, nil
}
