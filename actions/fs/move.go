package fs

import (
	"context"
	"errors"
	"fmt"
	iofs "io/fs"
	"path"
	"slices"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// transfer is what a move and a copy have in common.
type transfer struct {
	group  *Group
	source pattern
	target location
}

func (t transfer) asTransfer() transfer { return t }

var errNoSource = driver.WithCode(codeNoSource, errors.New("nothing matches the source"))

// targetIsFolder reports whether the target exists and is a folder.
func (t transfer) targetIsFolder(ctx context.Context) (bool, error) {
	info, err := t.target.fs.Stat(ctx, t.target.name)
	if errors.Is(err, iofs.ErrNotExist) {
		return false, nil
	}
	return info.IsDir(), coded("", err)
}

type moveStep struct {
	transfer
	// done is set by the review, for a move that an unfinished attempt has made.
	done bool
}

// rename is one source of a move. The journal keeps them while the move runs.
type rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (g *Group) checkMove(ctx context.Context, op prepare.Move) (driver.Step, error) {
	source, err := g.locatePattern(op.Source)
	if err != nil {
		return nil, err
	}
	// As in Oozie, a target with no scheme is on the source's file system.
	target, err := g.locateOn(source.uri, op.Target, true)
	if errors.Is(err, dfs.ErrScheme) || err == nil && (target.fs != source.fs || target.uri.WithName("") != source.uri.WithName("")) {
		return nil, driver.WithCode(codeOtherSystem, errors.New("the target is on another file system; use <copy>, then <delete>"))
	} else if err != nil {
		return nil, err
	}
	_, err = g.guardAll(ctx, source)
	return &moveStep{transfer: transfer{g, source, target}}, err
}

// renames applies Hadoop's rule that an existing folder receives the sources
// inside it. What an interrupted run has already moved is not a source.
func (s *moveStep) renames(ctx context.Context, earlier []rename) ([]rename, error) {
	matches, err := s.group.guardAll(ctx, s.source)
	if err != nil {
		return nil, err
	}
	if name, plain := s.source.glob.Literal(); plain {
		if _, err := dfs.Lstat(ctx, s.source.fs, name); errors.Is(err, iofs.ErrNotExist) {
			return nil, nil
		} else if err != nil {
			return nil, coded("", err)
		}
	}
	moved := make(map[string]bool, len(earlier))
	for _, r := range earlier {
		moved[r.To] = r.From != r.To
	}
	matches = slices.DeleteFunc(matches, func(m location) bool { return moved[m.name] })
	intoFolder, err := s.targetIsFolder(ctx)
	if err != nil {
		return nil, err
	}
	if len(matches) > 1 && !intoFolder {
		return nil, driver.WithCode(codeManySources, fmt.Errorf("%d sources match, so the target must be an existing folder", len(matches)))
	}
	renames := make([]rename, len(matches))
	for i, m := range matches {
		if renames[i] = (rename{m.name, s.target.name}); intoFolder {
			renames[i].To = path.Join(s.target.name, path.Base(m.name))
		}
	}
	return renames, nil
}

func (s *moveStep) effect(r rename) driver.Effect {
	return driver.Effect{
		Op: prepare.KindMove, Path: s.source.sibling(r.From).String(), Target: s.target.sibling(r.To).String(),
		Unchanged: r.From == r.To,
	}
}

func (s *moveStep) Preview(ctx context.Context) ([]driver.Effect, error) {
	renames, err := s.renames(ctx, nil)
	effects := make([]driver.Effect, len(renames))
	for i, r := range renames {
		usage, err := s.source.fs.Usage(ctx, r.From)
		if err != nil {
			return nil, err
		}
		effects[i] = s.effect(r)
		effects[i].Files, effects[i].Bytes = usage.Files, usage.Bytes
	}
	return effects, err
}

func (s *moveStep) Apply(ctx context.Context, task driver.Task) error {
	var earlier []rename
	if _, err := task.Recall(&earlier); err != nil {
		return err
	}
	renames, err := s.renames(ctx, earlier)
	if err != nil {
		return err
	}
	if len(renames) == 0 {
		if s.done {
			earlier = []rename{{To: s.target.name}}
		}
		return s.confirm(ctx, earlier)
	}
	if err := task.Remember(ctx, slices.Concat(earlier, renames)); err != nil {
		return err
	}
	for i, r := range renames {
		if err := s.rename(ctx, r); err != nil {
			return errors.Join(err, keepOnly(ctx, task, slices.Concat(earlier, renames[:i]), err))
		}
		task.Done(s.effect(r))
	}
	return nil
}

// confirm settles a move that finds no source: it is done only if an earlier attempt
// made its last rename.
func (s *moveStep) confirm(ctx context.Context, earlier []rename) error {
	if len(earlier) == 0 {
		return errNoSource
	}
	for _, r := range earlier {
		if there, err := dfs.Exists(ctx, s.target.fs, r.To); err != nil {
			return err
		} else if !there {
			return errNoSource
		}
	}
	return nil
}

func (s *moveStep) rename(ctx context.Context, r rename) error {
	if r.From == r.To {
		return nil
	}
	if dfs.Within(r.To, r.From) {
		return driver.WithCode(codeRename, fmt.Errorf("%s cannot move into itself", r.From))
	}
	err := s.source.fs.Rename(ctx, r.From, r.To)
	switch {
	case errors.Is(err, iofs.ErrExist):
		err = fmt.Errorf("%s exists, and a move never overwrites; delete it first: %w", r.To, err)
	case errors.Is(err, iofs.ErrNotExist):
		err = fmt.Errorf("the target's folder must exist; make it first: %w", err)
	}
	return coded(codeRename, err)
}

// keepOnly cuts the note down to the renames that happened, if cause leaves no
// doubt that the failed one did not.
func keepOnly(ctx context.Context, task driver.Task, happened []rename, cause error) error {
	switch {
	case ctx.Err() != nil || errors.Is(cause, dfs.ErrUnavailable):
		return nil //nolint:nilerr // The note stays as it is, and the caller reports cause.
	case len(happened) == 0:
		return task.Remember(ctx, nil)
	}
	return task.Remember(ctx, happened)
}
