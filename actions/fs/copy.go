package fs

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/treecopy"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

const overwriteHint = `overwrite="true" replaces such files`

type copyStep struct {
	transfer
	overwrite bool
	// intoFolder is set by a glob, or by a target that ends in a slash.
	intoFolder bool
	isGlob     bool
}

func (g *Group) checkCopy(ctx context.Context, op prepare.Copy) (driver.Step, error) {
	source, err := g.locatePattern(op.Source)
	if err != nil {
		return nil, err
	}
	target, err := g.locate(op.Target)
	if err != nil {
		return nil, err
	}
	_, literal := source.glob.Literal()
	step := copyStep{transfer{g, source, target}, op.Overwrite, !literal || strings.HasSuffix(op.Target.Value, "/"), !literal}
	pairs, err := step.pairs(ctx)
	if err == nil && len(pairs) == 0 && op.Overwrite {
		// An earlier operation may make the source. Whatever that is, it would reach this far.
		err = g.guard(target.child(path.Base(source.name)))
	}
	if err != nil {
		return nil, err
	}
	return step, step.guardOwnSource(ctx, pairs)
}

// guardOwnSource refuses a copy into itself, whether or not its source exists yet.
func (s copyStep) guardOwnSource(ctx context.Context, pairs []treecopy.Pair) error {
	if s.source.fs == s.target.fs && s.source.covers(s.target.name) {
		return s.refuseOwnSource()
	}
	// Links, or two addresses of one cluster, can hide it. That takes a survey to tell.
	if onDisk := isDisk(s.source.fs) && isDisk(s.target.fs); !onDisk && !s.source.mayMatchAlong(s.target.name) {
		return nil
	}
	_, err := treecopy.Preview(ctx, treecopy.Job{Pairs: pairs, Overwrite: true})
	if errors.Is(err, treecopy.ErrIntoItself) {
		return s.refuseOwnSource()
	}
	if errors.Is(err, dfs.ErrUnavailable) {
		return err
	}
	return nil // An earlier operation may put anything else right.
}

func (s copyStep) refuseOwnSource() error {
	return prepare.Refuse(prepare.RuleOwnSource, "the target %s is, or lies in, the source; choose a target outside it", s.target)
}

// pairs says where each source goes, by a rule that gives the same answer before
// and after the copy. A folder named outright becomes the target, and is never
// put inside it. The matches of a glob go inside. So does a file, if the target
// is a folder.
func (s copyStep) pairs(ctx context.Context) ([]treecopy.Pair, error) {
	matches, err := s.source.expand(ctx)
	if err != nil {
		return nil, err
	}
	isFolder, err := s.targetIsFolder(ctx)
	if err != nil {
		return nil, err
	}
	pairs := make([]treecopy.Pair, len(matches))
	taken := make(map[string]string, len(matches))
	for i, m := range matches {
		to := s.target
		if s.isGlob || !m.info.IsDir() && (s.intoFolder || isFolder) {
			to = to.child(path.Base(m.name))
		}
		if other, ok := taken[to.name]; ok {
			return nil, fmt.Errorf("both %s and %s would become %s; copy them to separate targets", other, m.name, to)
		}
		taken[to.name] = m.name
		if err := s.guardOverwrite(ctx, to); err != nil {
			return nil, err
		}
		pairs[i] = treecopy.Pair{From: treecopy.Endpoint{FS: m.fs, Name: m.name}, To: treecopy.Endpoint{FS: to.fs, Name: to.name}}
	}
	return pairs, nil
}

// guardOverwrite allows for a link to a folder, which a copy follows.
func (s copyStep) guardOverwrite(ctx context.Context, to location) error {
	if !s.overwrite {
		return nil
	}
	if err := s.group.guard(to); err != nil || !isDisk(to.fs) {
		return err
	}
	if info, err := to.fs.Stat(ctx, to.name); err == nil && !info.IsDir() {
		return nil
	}
	return s.group.guardContent(to)
}

func (s copyStep) effect(stats treecopy.Stats) driver.Effect {
	return driver.Effect{
		Op: prepare.KindCopy, Path: s.source.String(), Target: s.target.String(),
		Files: stats.Files, Bytes: stats.Bytes, Unchanged: stats.Files == 0 && stats.SkippedFiles > 0,
	}
}

func (s copyStep) Preview(ctx context.Context) ([]driver.Effect, error) {
	pairs, err := s.pairs(ctx)
	if err != nil || len(pairs) == 0 {
		return nil, err
	}
	// Overwrite, to get the counts all the same: an earlier operation may clear the target.
	stats, err := treecopy.Preview(ctx, treecopy.Job{Pairs: pairs, Overwrite: true})
	if stats.ReplacedFiles > 0 && !s.overwrite {
		err = fmt.Errorf("%d of the files are at the target and differ; %s", stats.ReplacedFiles, overwriteHint)
	}
	return []driver.Effect{s.effect(stats)}, err
}

func (s copyStep) Apply(ctx context.Context, task driver.Task) error {
	pairs, err := s.pairs(ctx)
	if err != nil {
		return err
	}
	if len(pairs) == 0 {
		return errNoSource
	}
	job := treecopy.Job{Pairs: pairs, Overwrite: s.overwrite, Progress: func(done treecopy.Stats) {
		task.Progress(fmt.Sprintf("copied %d files, %s, to %s", done.Files, humanize.IBytes(uint64(done.Bytes)), s.target))
	}}
	if trash, err := s.target.fs.TrashRoot(ctx, s.target.name); err != nil {
		return err
	} else if trash != "" && !s.group.Policy.SkipTrash {
		job.Discard = func(ctx context.Context, name string) error {
			return s.group.discard(ctx, s.target.sibling(name), false, task)
		}
	}
	stats, err := treecopy.Run(ctx, job)
	if errors.Is(err, treecopy.ErrIntoItself) { // An earlier operation made the source, after the check.
		return s.refuseOwnSource()
	}
	if errors.Is(err, treecopy.ErrDiffers) {
		err = fmt.Errorf("%w; %s", err, overwriteHint)
	}
	if err != nil {
		return coded("", err)
	}
	task.Done(s.effect(stats))
	return nil
}
