package fs

import (
	"context"
	"errors"
	"fmt"
	iofs "io/fs"
	"path"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/howdah-project/howdah/dfs/treecopy"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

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
	if err := prepare.CheckHoles(op.Target); err != nil {
		return nil, err
	}
	target, err := g.locate(op.Target)
	if err != nil {
		return nil, err
	}
	_, literal := source.glob.Literal()
	step := copyStep{transfer{g, source, target}, op.Overwrite, !literal || strings.HasSuffix(op.Target.Value, "/"), !literal}
	_, err = step.pairs(ctx)
	return step, err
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
		if s.overwrite {
			if err := s.group.guard(to); err != nil {
				return nil, err
			}
		}
		pairs[i] = treecopy.Pair{From: treecopy.Endpoint{FS: m.fs, Name: m.name}, To: treecopy.Endpoint{FS: to.fs, Name: to.name}}
	}
	return pairs, nil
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
	// Overwrite, since an earlier operation of the block may clear the target.
	stats, err := treecopy.Preview(ctx, treecopy.Job{Pairs: pairs, Overwrite: true})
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
	if err := s.target.fs.MkdirAll(ctx, path.Dir(pairs[0].To.Name), iofs.ModePerm); err != nil {
		return coded(codeMkdir, err)
	}
	job := treecopy.Job{Pairs: pairs, Overwrite: s.overwrite, Progress: func(done treecopy.Stats) {
		task.Progress(fmt.Sprintf("copied %d files, %s, to %s", done.Files, humanize.IBytes(uint64(done.Bytes)), s.target))
	}}
	if trash, err := s.target.fs.TrashRoot(ctx, s.target.name); err != nil {
		return err
	} else if trash != "" && !s.group.Policy.SkipTrash {
		job.Discard = func(ctx context.Context, name string) error {
			return discard(ctx, s.target.sibling(name), false, task)
		}
	}
	stats, err := treecopy.Run(ctx, job)
	if errors.Is(err, treecopy.ErrDiffers) {
		err = fmt.Errorf(`%w; add overwrite="true" to replace it`, err)
	}
	if err != nil {
		return coded("", err)
	}
	task.Done(s.effect(stats))
	return nil
}
