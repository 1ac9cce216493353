package fs

import (
	"context"
	"errors"
	iofs "io/fs"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// matchWorkers bounds the matches of one glob that are deleted at once.
const matchWorkers = 8

type deleteStep struct {
	group     *Group
	pattern   pattern
	skipTrash bool
}

func (g *Group) checkDelete(ctx context.Context, op prepare.Delete) (driver.Step, error) {
	p, err := g.locatePattern(op.Path)
	if err != nil {
		return nil, err
	}
	step := deleteStep{g, p, op.Trash == prepare.SkipTrash || op.Trash == prepare.TrashBySetting && g.Policy.SkipTrash}
	_, err = g.guardAll(ctx, p)
	return step, err
}

// Reach implements [driver.Confined]. On a disk, links let any two names overlap.
func (s deleteStep) Reach() string { return reach(s.pattern.fs, s.pattern.glob.Root()) }

func reach(fsys dfs.FS, name string) string {
	if isDisk(fsys) {
		return "/"
	}
	return name
}

// victims returns what may be there to delete. It guards them anew, since earlier
// operations may have changed what a glob or a link means.
func (s deleteStep) victims(ctx context.Context) ([]location, error) {
	return s.group.guardAll(ctx, s.pattern)
}

func (s deleteStep) Preview(ctx context.Context) ([]driver.Effect, error) {
	victims, err := s.victims(ctx)
	if err != nil {
		return nil, err
	}
	if len(victims) == 0 {
		return []driver.Effect{nothingAt(s.pattern.location)}, nil
	}
	effects := make([]driver.Effect, len(victims))
	for i, at := range victims {
		var trash string
		if effects[i], trash, err = measure(ctx, at, s.skipTrash); err != nil {
			return nil, err
		}
		if trash != "" {
			effects[i].Trash = s.group.trashURI(at, dfs.TrashName(trash, at.name))
		}
	}
	return effects, nil
}

func (s deleteStep) Apply(ctx context.Context, task driver.Task) error {
	victims, err := s.victims(ctx)
	switch {
	case err != nil:
		return err
	case len(victims) == 0:
		task.Done(nothingAt(s.pattern.location))
		return nil
	case len(victims) == 1:
		return s.group.discard(ctx, victims[0], s.skipTrash, task)
	}
	// A failure stops further deletes, but not those under way: each that happens is recorded.
	pool, failed := errgroup.WithContext(ctx)
	pool.SetLimit(matchWorkers)
	for _, at := range victims {
		pool.Go(func() error {
			if failed.Err() != nil {
				return context.Cause(failed)
			}
			return s.group.discard(ctx, at, s.skipTrash, task)
		})
	}
	return pool.Wait()
}

func nothingAt(at location) driver.Effect {
	return driver.Effect{Op: prepare.KindDelete, Path: at.String(), Unchanged: true}
}

// measure returns the effect of deleting at, and the trash that would take it.
func measure(ctx context.Context, at location, skipTrash bool) (effect driver.Effect, trash string, err error) {
	usage, err := at.fs.Usage(ctx, at.name)
	if errors.Is(err, iofs.ErrNotExist) {
		return nothingAt(at), "", nil
	}
	if err == nil && !skipTrash {
		if trash, err = at.fs.TrashRoot(ctx, at.name); trash != "" && dfs.Within(at.name, trash) {
			trash = "" // Deleting from the trash is final, as in Hadoop.
		}
	}
	return driver.Effect{Op: prepare.KindDelete, Path: at.String(), Files: usage.Files, Bytes: usage.Bytes}, trash, coded(codeDelete, err)
}

// discard deletes one name, to the trash if there is one.
func (g *Group) discard(ctx context.Context, at location, skipTrash bool, task driver.Task) error {
	effect, trash, err := measure(ctx, at, skipTrash)
	switch {
	case err != nil:
		return err
	case effect.Unchanged:
	case trash != "":
		return g.moveToTrash(ctx, at, trash, effect, task)
	default:
		if err := at.fs.RemoveAll(ctx, at.name); err != nil {
			return coded(codeDelete, err)
		}
	}
	task.Done(effect)
	return nil
}
