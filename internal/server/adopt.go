package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
)

const (
	// sweepInterval is for jobs that could not be adopted at first, and those that a command took on and left.
	sweepInterval = time.Minute
	// adoptionWidth is how many adoptions share a write to the store.
	adoptionWidth = 32
)

// heir takes over the jobs of earlier servers.
type heir struct {
	*engine.Engine
	// stranded holds the ids of jobs whose last adoption failed.
	stranded sync.Map
}

// inherits leaves a job that cannot be adopted to be shown as interrupted.
func (h *heir) inherits(job *store.Job) bool {
	_, stranded := h.stranded.Load(job.ID)
	return job.Served && !stranded
}

func (h *heir) run(ctx context.Context) {
	for {
		if err := h.sweep(ctx); err != nil && ctx.Err() == nil {
			h.Logger.Error("cannot look for jobs to take over", "error", err)
		}
		select {
		case <-time.After(sweepInterval):
		case <-ctx.Done():
			return
		}
	}
}

func (h *heir) sweep(ctx context.Context) error {
	orphans, err := h.orphans(ctx)
	if len(orphans) == 0 {
		return err
	}
	h.Logger.Info("taking over unfinished jobs", "jobs", len(orphans))
	var pool errgroup.Group
	pool.SetLimit(adoptionWidth)
	for _, id := range orphans {
		pool.Go(func() error {
			// It may have ended, or found another owner, in between.
			if err := h.Adopt(ctx, id); err == nil || errors.Is(err, engine.ErrState) || errors.Is(err, engine.ErrOwned) {
				h.stranded.Delete(id)
			} else if ctx.Err() == nil {
				h.stranded.Store(id, true)
				h.Logger.Error("cannot take over a job; it will be tried again", "job", id, "error", err)
			}
			return nil
		})
	}
	return pool.Wait()
}

// orphans returns the servers' jobs whose owners are dead, oldest first.
func (h *heir) orphans(ctx context.Context) (ids []string, err error) {
	jobs, err := h.Store.Unfinished(ctx)
	if err != nil {
		return nil, err
	}
	alive, ending := map[string]bool{}, map[string]bool{}
	for _, job := range jobs {
		if _, known := alive[job.Owner]; !known {
			if alive[job.Owner], err = h.Home.Alive(job.Owner); err != nil {
				return nil, err
			}
		}
		if !job.Served || alive[job.Owner] {
			continue
		}
		// A parent that is ending takes its child over itself, so that the child starts nothing more.
		if ending[job.ID] = job.Ending != nil || ending[job.Parent]; !ending[job.Parent] {
			ids = append(ids, job.ID)
		}
	}
	return ids, nil
}
