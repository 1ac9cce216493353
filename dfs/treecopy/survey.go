package treecopy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/dfs"
)

// surveyor walks sources and targets side by side.
type surveyor struct {
	walkers *errgroup.Group
	tags    map[tag]bool

	mu      sync.Mutex
	plan    plan
	overlap overlap
}

// survey returns a plan in which some targets are still undecided.
func survey(ctx context.Context, pairs []Pair) (*plan, error) {
	walkers, walking := errgroup.WithContext(ctx)
	walkers.SetLimit(metadataCalls)
	s := &surveyor{walkers: walkers, tags: map[tag]bool{}}
	roots, parents := make([]place, len(pairs)), map[Endpoint]bool{}
	for i, pair := range pairs {
		roots[i] = place{pair: &taggedPair{pair, tagOf(pair)}}
		s.tags[roots[i].pair.tag], parents[pair.To.parent()] = true, true
	}
	for _, root := range roots {
		walkers.Go(func() error { return s.root(walking, root) })
	}
	if err := walkers.Wait(); err != nil {
		return nil, err
	}
	if err := each(ctx, metadataCalls, slices.Collect(maps.Keys(parents)), s.parent); err != nil {
		return nil, err
	}
	return &s.plan, s.overlap.check(ctx)
}

func (s *surveyor) note(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// lookUp is Stat with nil for a missing name.
func lookUp(ctx context.Context, e Endpoint) (*dfs.Info, error) {
	info, err := e.FS.Stat(ctx, e.Name)
	if err == nil {
		return &info, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return nil, err
}

// root follows a link at either end: the user named it.
func (s *surveyor) root(ctx context.Context, at place) error {
	from, to := at.pair.From, at.pair.To
	source, err := from.FS.Stat(ctx, from.Name)
	if err != nil {
		return err
	}
	target, err := dfs.Lstat(ctx, to.FS, to.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return s.entry(ctx, at, source, nil, nil)
	}
	if err == nil && target.IsLink() {
		var followed *dfs.Info
		if followed, err = lookUp(ctx, to); followed != nil {
			target = *followed
		}
	}
	if err != nil {
		return err
	}
	if !source.IsDir() {
		s.note(func() {
			s.overlap.reads(from, source)
			s.overlap.writes(to, target)
		})
	}
	return s.entry(ctx, at, source, &target, nil)
}

// parent looks at the folder that holds some pair's target, or will.
func (s *surveyor) parent(ctx context.Context, parent Endpoint) error {
	nearest := parent
	info, err := lookUp(ctx, nearest)
	for err == nil && info == nil && nearest != nearest.parent() {
		nearest = nearest.parent()
		info, err = lookUp(ctx, nearest)
	}
	if err != nil {
		return err
	}
	if info == nil || !info.IsDir() {
		return fmt.Errorf("cannot copy to a name below %s: %w", nearest.Name, dfs.ErrNotDir)
	}
	s.note(func() { s.overlap.writes(nearest, *info) })
	if nearest != parent {
		s.note(func() { s.plan.parents = append(s.plan.parents, parent) })
		return nil
	}
	// The user may be allowed to write to a folder and not to list it.
	if _, err := s.listTarget(ctx, parent); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

// listTarget returns a target folder's entries, and notes the leftovers among them.
func (s *surveyor) listTarget(ctx context.Context, dir Endpoint) (map[string]*dfs.Info, error) {
	entries, err := dir.FS.List(ctx, dir.Name)
	byName := make(map[string]*dfs.Info, len(entries))
	for i, entry := range entries {
		byName[entry.Name] = &entries[i]
		if t, staged := stagedFor(entry.Name); staged && s.tags[t] {
			s.note(func() { s.plan.leftovers = append(s.plan.leftovers, dir.join(entry.Name)) })
		}
	}
	return byName, err
}

// entry plans the copy of source, to a target that may be nil. Above are the folders that led here.
func (s *surveyor) entry(ctx context.Context, at place, source dfs.Info, target *dfs.Info, above []dfs.ID) (err error) {
	if source.IsLink() {
		if source, err = at.pair.From.FS.Stat(ctx, at.from().Name); err != nil {
			return fmt.Errorf("cannot follow a symbolic link: %w; repair or remove it", err)
		}
		if slices.Contains(above, source.ID) {
			return fmt.Errorf("%s is a symbolic link to a folder that holds it; remove it", at.from().Name)
		}
	}
	switch {
	case source.Mode&fs.ModeIrregular != 0:
		return fmt.Errorf("%s is a device, pipe or socket, which cannot be copied; remove it", at.from().Name)
	case target != nil && target.IsLink() && source.IsDir():
		return fmt.Errorf("cannot copy %s through the symbolic link %s: %w; remove the link", at.from().Name, at.to().Name, ErrMismatch)
	case target != nil && target.IsDir() != source.IsDir():
		return fmt.Errorf("cannot copy %s to %s: %w; delete the target first", at.from().Name, at.to().Name, ErrMismatch)
	case !source.IsDir():
		return s.file(ctx, at, source, target)
	}
	walk := func() error { return s.folder(ctx, at, source, target, append(slices.Clip(above), source.ID)) }
	if s.walkers.TryGo(walk) {
		return nil
	}
	return walk()
}

func (s *surveyor) folder(ctx context.Context, at place, source dfs.Info, target *dfs.Info, above []dfs.ID) error {
	f := folder{at, permOf(source), target != nil}
	s.note(func() {
		s.overlap.reads(at.from(), source)
		if f.exists {
			s.overlap.writes(at.to(), *target)
		}
		if !f.exists || f.perm != f.workingPerm() && permOf(*target) == f.workingPerm() {
			s.plan.folders = append(s.plan.folders, f)
		}
	})
	var targets map[string]*dfs.Info
	sources, err := at.pair.From.FS.List(ctx, at.from().Name)
	if err == nil && f.exists {
		targets, err = s.listTarget(ctx, at.to())
	}
	for _, child := range sources {
		if _, unfinished := stagedFor(child.Name); err == nil && !unfinished {
			err = s.entry(ctx, at.join(child.Name), child, targets[child.Name], above)
		}
	}
	return err
}

func (s *surveyor) file(ctx context.Context, at place, source dfs.Info, target *dfs.Info) (err error) {
	state := absent
	if target != nil {
		if target.IsLink() {
			if target, err = lookUp(ctx, at.to()); err != nil {
				return err
			}
		}
		state = compareInfo(source, target)
	}
	s.note(func() {
		if state == same {
			s.plan.skipped.Add(source)
		} else {
			s.plan.files = append(s.plan.files, &file{at, versionOf(source), permOf(source), state})
		}
	})
	return nil
}
