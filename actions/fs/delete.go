package fs

import (
	"context"
	"errors"
	"fmt"
	iofs "io/fs"
	"path"
	"time"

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
	_, err = step.victims(ctx)
	return step, err
}

// Reach implements [driver.Confined]. On a disk, links let any two names overlap.
func (s deleteStep) Reach() string { return reach(s.pattern.fs, s.pattern.glob.Root()) }

func reach(fsys dfs.FS, name string) string {
	if _, ok := fsys.(dfs.Disk); ok {
		return "/"
	}
	return name
}

// victims returns what may be there to delete, guarded. It is asked again at Apply,
// since the operations in between may have changed what a glob or a link means.
func (s deleteStep) victims(ctx context.Context) ([]location, error) {
	if name, ok := s.pattern.glob.Literal(); ok {
		at := s.pattern.sibling(name)
		return []location{at}, s.group.guard(at)
	}
	matches, err := s.group.guardAll(ctx, s.pattern)
	victims := make([]location, len(matches))
	for i, m := range matches {
		victims[i] = m.location
	}
	return victims, err
}

func (s deleteStep) Preview(ctx context.Context) ([]driver.Effect, error) {
	victims, err := s.victims(ctx)
	if err != nil {
		return nil, err
	}
	if len(victims) == 0 {
		return []driver.Effect{unchanged(prepare.KindDelete, s.pattern.location)}, nil
	}
	effects := make([]driver.Effect, len(victims))
	for i, at := range victims {
		var trash string
		if effects[i], trash, err = measure(ctx, at, s.skipTrash); err != nil {
			return nil, err
		}
		if trash != "" {
			effects[i].Trash = at.sibling(dfs.TrashName(trash, at.name)).String()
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
		task.Done(unchanged(prepare.KindDelete, s.pattern.location))
		return nil
	case len(victims) == 1:
		return discard(ctx, victims[0], s.skipTrash, task)
	}
	// A failure stops further deletes, but not those under way: each that happens is recorded.
	pool, failed := errgroup.WithContext(ctx)
	pool.SetLimit(matchWorkers)
	for _, at := range victims {
		pool.Go(func() error {
			if failed.Err() != nil {
				return context.Cause(failed)
			}
			return discard(ctx, at, s.skipTrash, task)
		})
	}
	return pool.Wait()
}

func unchanged(kind prepare.Kind, at location) driver.Effect {
	return driver.Effect{Op: kind, Path: at.String(), Unchanged: true}
}

// measure returns the effect of deleting at, and the trash that would take it.
func measure(ctx context.Context, at location, skipTrash bool) (effect driver.Effect, trash string, err error) {
	usage, err := at.fs.Usage(ctx, at.name)
	if errors.Is(err, iofs.ErrNotExist) {
		return unchanged(prepare.KindDelete, at), "", nil
	}
	if err == nil && !skipTrash {
		if trash, err = at.fs.TrashRoot(ctx, at.name); trash != "" && dfs.Within(at.name, trash) {
			trash = "" // Deleting from the trash is final, as in Hadoop.
		}
	}
	return driver.Effect{Op: prepare.KindDelete, Path: at.String(), Files: usage.Files, Bytes: usage.Bytes}, trash, coded(codeDelete, err)
}

// discard deletes one name, to the trash if there is one.
func discard(ctx context.Context, at location, skipTrash bool, task driver.Task) error {
	effect, trash, err := measure(ctx, at, skipTrash)
	switch {
	case err != nil:
		return err
	case effect.Unchanged:
	case trash == "":
		if err := at.fs.RemoveAll(ctx, at.name); err != nil {
			return coded(codeDelete, err)
		}
	default:
		// Not to be cancelled half-way: a move with no record could not be restored.
		name, err := dfs.MoveToTrash(context.WithoutCancel(ctx), at.fs, trash, at.name)
		if err == nil {
			effect.Trash = at.sibling(name).String()
		} else if there, statErr := dfs.Exists(ctx, at.fs, at.name); statErr == nil && !there {
			effect = unchanged(prepare.KindDelete, at) // Somebody else was quicker.
		} else {
			return coded(codeDelete, fmt.Errorf(`move to the trash in %s (skip-trash="true" deletes for good): %w`, trash, err))
		}
	}
	task.Done(effect)
	return nil
}

// Restore implements [driver.Restorer]. An empty folder in the way, which is what
// a mkdir after the delete leaves, gives way.
func (g *Group) Restore(ctx context.Context, deleted driver.Effect, at time.Time) error {
	if deleted.Trash == "" {
		return fmt.Errorf("%s was not sent to the trash: %w", deleted.Path, iofs.ErrNotExist)
	}
	target, err := g.locate(prepare.Plain(deleted.Path))
	if err != nil {
		return err
	}
	trash, err := dfs.ParsePath(deleted.Trash)
	if err != nil {
		return err
	}
	name, err := dfs.FindInTrash(ctx, target.fs, trash.Name, at)
	if err != nil {
		return err
	}
	if info, err := target.fs.Stat(ctx, target.name); err == nil && info.IsDir() {
		if err := target.fs.Remove(ctx, target.name); err != nil && !errors.Is(err, dfs.ErrNotEmpty) {
			return err
		}
	}
	if err := target.fs.MkdirAll(ctx, path.Dir(target.name), iofs.ModePerm); err != nil {
		return err
	}
	return target.fs.Rename(ctx, name, target.name)
}
