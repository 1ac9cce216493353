package retention

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// uploadsFolder, in the state folder, has a folder for each uploaded application.
const uploadsFolder = "uploads"

// clearUploads removes the uploads that hold no stored job's definition, and were
// last modified before the given time.
func (s *Sweeper) clearUploads(ctx context.Context, before time.Time) (removed int, stuck error) {
	uploads := s.Home.Path(uploadsFolder)
	entries, err := os.ReadDir(uploads)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	used, err := s.usedUploads(ctx)
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		if ctx.Err() != nil {
			return removed, context.Cause(ctx)
		}
		if used[entry.Name()] || !entry.IsDir() {
			continue
		}
		if info, err := entry.Info(); err != nil || !info.ModTime().Before(before) {
			continue
		}
		if err := remove(filepath.Join(uploads, entry.Name())); err != nil {
			stuck = cmp.Or(stuck, err)
		} else {
			removed++
		}
	}
	return removed, stuck
}

// usedUploads disregards what comes before "uploads" in a path, since a job may
// have been submitted when the state folder went by another name, such as a link's.
func (s *Sweeper) usedUploads(ctx context.Context) (map[string]bool, error) {
	files, err := s.Store.DefinitionFiles(ctx, "/"+uploadsFolder+"/")
	scheduled, other := s.Store.ScheduleFiles(ctx, "/"+uploadsFolder+"/")
	used := map[string]bool{}
	for _, file := range append(files, scheduled...) {
		var parent string
		for segment := range strings.SplitSeq(file, "/") {
			if parent == uploadsFolder {
				used[segment] = true
			}
			parent = segment
		}
	}
	return used, errors.Join(err, other)
}
