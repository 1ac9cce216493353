// Package retention removes old jobs from Howdah's state folder, with their history,
// logs and files. It never touches a cluster.
//
// A job vanishes from the store first, in one transaction with its whole family, and
// its files go after. The store remembers it until they have, so the next sweep
// finishes what a crash cut short.
package retention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
)

// The defaults. Those of age and interval are Oozie's.
const (
	DefaultAge         = 30 * 24 * time.Hour
	DefaultInterval    = time.Hour
	DefaultUploadGrace = 24 * time.Hour
)

// Sweeper removes what is old. A duration of zero stands for its default. Several
// sweepers, and any number of engines, may share a state folder.
type Sweeper struct {
	Home  home.Home
	Store *store.Store
	// Logger is for [Sweeper.Run].
	Logger *slog.Logger
	// Age is how long a job is kept after it, and every sub-workflow of its root, has ended.
	Age time.Duration
	// Interval is the pause between sweeps.
	Interval time.Duration
	// UploadGrace is how long an upload may wait for a job to be submitted from it.
	UploadGrace time.Duration
}

// Removed counts what a sweep has removed.
type Removed struct{ Jobs, Uploads int }

// Run sweeps at once, and then at each interval, until ctx ends.
func (s *Sweeper) Run(ctx context.Context) {
	for {
		removed, err := s.Sweep(ctx, time.Now())
		if removed != (Removed{}) {
			s.Logger.Info("removed old jobs", "jobs", removed.Jobs, "uploads", removed.Uploads)
		}
		if err != nil && ctx.Err() == nil {
			s.Logger.Error("cannot remove all old jobs; the next sweep tries again", "error", err)
		}
		select {
		case <-time.After(cmp.Or(s.Interval, DefaultInterval)):
		case <-ctx.Done():
			return
		}
	}
}

// Sweep removes what is old at the given time. It goes on past what it cannot remove.
func (s *Sweeper) Sweep(ctx context.Context, now time.Time) (Removed, error) {
	if s.Age < 0 || s.UploadGrace < 0 {
		return Removed{}, errors.New("a retention period is negative, which would remove everything; give a positive one")
	}
	before := now.Add(-cmp.Or(s.Age, DefaultAge))
	expiring := errors.Join(s.Store.Expire(ctx, before), s.Store.ExpireSchedules(ctx, before), s.Store.ExpireAnnouncements(ctx, before))
	jobs, clearing := s.clearRemains(ctx)
	pruning := s.Store.PruneDefinitions(ctx)
	uploads, err := s.clearUploads(ctx, now.Add(-cmp.Or(s.UploadGrace, DefaultUploadGrace)))
	return Removed{jobs, uploads}, errors.Join(expiring, clearing, pruning, err)
}

// clearRemains reports the first folder that it could not remove.
func (s *Sweeper) clearRemains(ctx context.Context) (jobs int, stuck error) {
	for batch, err := range s.Store.Remains(ctx) {
		var cleared []store.Remains
		for _, job := range batch {
			if err := s.removeFiles(job.ID); err != nil {
				stuck = cmp.Or(stuck, err)
			} else {
				cleared = append(cleared, job)
			}
		}
		if err := cmp.Or(err, s.Store.Erase(ctx, cleared)); err != nil {
			return jobs, errors.Join(stuck, err)
		}
		jobs += len(cleared)
	}
	return jobs, stuck
}

func (s *Sweeper) removeFiles(id string) error {
	if !filepath.IsLocal(id) || id == "." || id != filepath.Base(id) {
		return nil // It cannot name a folder of its own, and must not name another.
	}
	for _, folder := range []string{s.Home.Logs(id), filepath.Join(s.Home.Actions(), id), filepath.Join(s.Home.Work(), id)} {
		if err := remove(folder); err != nil {
			return err
		}
	}
	return nil
}

func remove(folder string) error {
	if err := launcher.RemoveTree(folder); err != nil {
		return fmt.Errorf("%w; remove %s by hand", err, folder)
	}
	return nil
}
