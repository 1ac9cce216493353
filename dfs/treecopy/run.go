package treecopy

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// How much runs at once. A small file is mostly waiting for the NameNode, which
// syncs the edits of many together; a large one holds buffers.
const (
	metadataCalls = 16
	smallFiles    = 64
	largeFiles    = 16
)

// each calls do for the items, limit at a time, until one fails.
func each[T any](ctx context.Context, limit int, items []T, do func(context.Context, T) error) error {
	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(limit)
	for _, item := range items {
		if working.Err() != nil {
			break
		}
		workers.Go(func() error { return do(working, item) })
	}
	return cmp.Or(workers.Wait(), ctx.Err())
}

// run carries out a plan.
type run struct {
	job   Job
	tally *tally
	// streams holds a token for each large file or part in transfer.
	streams chan struct{}
	// unmasked holds a permKey for each kind of file that needs no chmod once created.
	unmasked sync.Map
}

func (r *run) execute(ctx context.Context, p *plan) error {
	if err := each(ctx, metadataCalls, p.leftovers, remove); err != nil {
		return err
	}
	if err := each(ctx, metadataCalls, p.parents, func(ctx context.Context, dir Endpoint) error {
		return dir.FS.MkdirAll(ctx, dir.Name, fs.ModePerm)
	}); err != nil {
		return err
	}
	levels := byDepth(p.folders)
	for _, level := range levels {
		if err := each(ctx, smallFiles, level, r.makeFolder); err != nil {
			return err
		}
	}
	slices.SortFunc(p.files, func(a, b *file) int { return cmp.Compare(b.size, a.size) })
	large, _ := slices.BinarySearchFunc(p.files, bufferSize, func(f *file, size int64) int { return cmp.Compare(size, f.size) })
	if err := each(ctx, largeFiles, p.files[:large], r.copyFile); err != nil {
		return err
	}
	if err := each(ctx, smallFiles, p.files[large:], r.copyFile); err != nil {
		return err
	}
	for _, level := range slices.Backward(levels) {
		if err := each(ctx, metadataCalls, level, finishFolder); err != nil {
			return err
		}
	}
	return nil
}

func byDepth(folders []folder) (levels [][]folder) {
	for _, f := range folders {
		depth := strings.Count(f.relative, "/")
		for len(levels) <= depth {
			levels = append(levels, nil)
		}
		levels[depth] = append(levels[depth], f)
	}
	return levels
}

// makeFolder stages a folder too, since a second run could not tell one that
// still lacks its permissions from one that was there before.
func (r *run) makeFolder(ctx context.Context, f folder) error {
	if f.exists {
		return nil
	}
	to := f.to()
	staged := f.pair.tag.stage(to)
	err := to.FS.MkdirAll(ctx, staged.Name, f.workingPerm())
	if err == nil {
		err = to.FS.Chmod(ctx, staged.Name, f.workingPerm())
	}
	if err == nil {
		err = to.FS.Rename(ctx, staged.Name, to.Name)
	}
	if err != nil {
		abandon(ctx, staged)
	}
	if errors.Is(err, fs.ErrExist) { // another copy is merging into the same target
		return to.FS.MkdirAll(ctx, to.Name, f.workingPerm())
	}
	if err == nil {
		r.tally.add(func(s *Stats) { s.Folders++ })
	}
	return err
}

func finishFolder(ctx context.Context, f folder) error {
	if f.perm == f.workingPerm() {
		return nil
	}
	return f.pair.To.FS.Chmod(ctx, f.to().Name, f.perm)
}

func remove(ctx context.Context, e Endpoint) error {
	if err := e.FS.Remove(ctx, e.Name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// abandon tries briefly to remove what was staged, even after ctx has ended. What
// it cannot, the next run will.
func abandon(ctx context.Context, staged ...Endpoint) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = each(ctx, metadataCalls, staged, remove)
}
