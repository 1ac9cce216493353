package fs

import (
	"context"
	"errors"
	"fmt"
	iofs "io/fs"
	"path"
	"slices"
	"time"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// moveToTrash tells task of effect, with its place in the trash, unless the move
// is known not to have happened: without that record there is no way back.
func (g *Group) moveToTrash(ctx context.Context, at location, trash string, effect driver.Effect, task driver.Task) error {
	watched := &renameWatcher{FS: at.fs}
	name, err := dfs.MoveToTrash(context.WithoutCancel(ctx), watched, trash, at.name)
	if err != nil {
		_, statErr := dfs.Lstat(ctx, at.fs, at.name)
		switch gone := errors.Is(statErr, iofs.ErrNotExist); {
		case watched.unanswered != "" && statErr != nil:
			name = watched.unanswered
		case gone:
			task.Done(nothingAt(at)) // Somebody else was quicker.
			return nil
		}
		err = coded(codeDelete, fmt.Errorf(`move to the trash in %s (skip-trash="true" deletes for good): %w`, trash, err))
	}
	if name != "" {
		effect.Trash = g.trashURI(at, name)
		task.Done(effect)
	}
	return err
}

// renameWatcher notes the target of a rename that may or may not have taken effect.
type renameWatcher struct {
	dfs.FS
	unanswered string
}

func (w *renameWatcher) Rename(ctx context.Context, from, to string) error {
	err := w.FS.Rename(ctx, from, to)
	if errors.Is(err, dfs.ErrUnavailable) {
		w.unanswered = to
	}
	return err
}

// trashURI names a place in the trash of at's file system. Where a mount table
// gives it no name, the URI has no scheme.
func (g *Group) trashURI(at location, name string) string {
	uri := at.sibling(name).uri
	if back, err := g.resolve(uri); err != nil || back.fs != at.fs || back.name != name {
		return name
	}
	return uri.String()
}

// Restore implements [driver.Restorer]. Empty folders in the way, which are what a
// mkdir after the delete leaves, give way.
func (g *Group) Restore(ctx context.Context, deleted driver.Effect, at time.Time) error {
	if deleted.Trash == "" {
		return fmt.Errorf("%s was not sent to the trash: %w", deleted.Path, iofs.ErrNotExist)
	}
	target, err := g.locate(prepare.Plain(deleted.Path))
	if err != nil {
		return err
	}
	trash := location{name: deleted.Trash}
	if !path.IsAbs(deleted.Trash) {
		if trash, err = g.locate(prepare.Plain(deleted.Trash)); err != nil {
			return err
		}
	}
	name, err := dfs.FindInTrash(ctx, target.fs, trash.name, at, dfs.Usage{Files: deleted.Files, Bytes: deleted.Bytes})
	if err != nil {
		return err
	}
	if err := makeRoom(ctx, target); err != nil {
		return err
	}
	return target.fs.Rename(ctx, name, target.name)
}

// makeRoom leaves nothing at a name, in a folder that exists. It removes only
// folders, one at a time, so a file that arrives meanwhile is safe.
func makeRoom(ctx context.Context, at location) error {
	occupied := &iofs.PathError{Op: "restore", Path: at.name, Err: iofs.ErrExist}
	var folders []string
	err := dfs.Walk(ctx, at.fs, at.name, func(name string, info dfs.Info) error {
		if folders = append(folders, name); !info.IsDir() {
			return occupied
		}
		return nil
	})
	if err != nil && !errors.Is(err, iofs.ErrNotExist) {
		return err
	}
	for _, folder := range slices.Backward(folders) {
		if err := at.fs.Remove(ctx, folder); errors.Is(err, dfs.ErrNotEmpty) {
			return occupied
		} else if err != nil {
			return err
		}
	}
	if err = at.fs.MkdirAll(ctx, path.Dir(at.name), iofs.ModePerm); errors.Is(err, dfs.ErrNotDir) {
		return occupied
	}
	return err
}
