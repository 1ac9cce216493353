package dfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// currentTrash is the folder of a trash root that takes deletions. From time to
// time the NameNode renames it to a checkpoint, and deletes old checkpoints.
const currentTrash = "Current"

var checkpointName = regexp.MustCompile(`^\d{10}(\d\d)?(-\d+)?$`)

// Errors of [MoveToTrash] for what can only be deleted for good.
var (
	ErrInTrash    = errors.New("it is already in the trash")
	ErrHoldsTrash = errors.New("it holds the trash itself")
)

// TrashName returns where name goes in the trash folder root if nothing is in the way.
func TrashName(root, name string) string { return path.Join(root, currentTrash, name) }

// IsTrashName reports whether name is where some deletion would go. HDFS lets a
// user rename a tree to such a name only if they could delete it.
func IsTrashName(name string) bool {
	return trashName.MatchString(name)
}

var trashName = regexp.MustCompile(`/\.Trash(/[^/]+)?/` + currentTrash + `/`)

// MoveToTrash moves name into the trash folder root and returns where it now is.
// As in Hadoop, a time in milliseconds is appended to the name if that is taken,
// and to a parent's if a file has it. It is safe beside other deletions and the
// NameNode's checkpoints, and costs one call when the parent is already there.
// A missing name is [fs.ErrNotExist].
func MoveToTrash(ctx context.Context, fsys FS, root, name string) (location string, err error) {
	switch {
	case Within(name, root):
		return "", pathError("trash", name, ErrInTrash)
	case Within(root, name):
		return "", pathError("trash", name, ErrHoldsTrash)
	}
	const maxTries = 20
	dir, base := path.Dir(TrashName(root, name)), path.Base(name)
	made := false
	for range maxTries {
		location = path.Join(dir, base)
		err = fsys.Rename(ctx, name, location)
		switch {
		case err == nil:
			return location, nil
		case errors.Is(err, fs.ErrExist):
			base = path.Base(name) + trashSuffix()
			continue
		case !errors.Is(err, fs.ErrNotExist):
			return "", err
		case made: // either name is missing, or a checkpoint has just taken dir away
			if _, err := Lstat(ctx, fsys, name); err != nil {
				return "", err
			}
		}
		if dir, err = makeTrashDir(ctx, fsys, root, dir); err != nil {
			return "", err
		}
		made = true
	}
	return "", fmt.Errorf("%s found no place in the trash in %d tries; try again", name, maxTries)
}

// makeTrashDir makes dir, or a variant of it that avoids a file in its way.
func makeTrashDir(ctx context.Context, fsys FS, root, dir string) (string, error) {
	const private = 0o700
	err := fsys.MkdirAll(ctx, dir, private)
	if !errors.Is(err, fs.ErrExist) && !errors.Is(err, ErrNotDir) {
		return dir, err
	}
	for above := dir; len(above) > len(TrashName(root, "/")); above = path.Dir(above) {
		if info, err := Lstat(ctx, fsys, above); err == nil && !info.IsDir() {
			dir = above + trashSuffix() + dir[len(above):]
			break
		}
	}
	return dir, fsys.MkdirAll(ctx, dir, private)
}

var lastTrashSuffix atomic.Int64

// trashSuffix returns the time in milliseconds, never the same twice in a process.
func trashSuffix() string {
	for {
		last := lastTrashSuffix.Load()
		if next := max(time.Now().UnixMilli(), last+1); lastTrashSuffix.CompareAndSwap(last, next) {
			return strconv.FormatInt(next, 10)
		}
	}
}

// trashClockSlack is how far the time that a caller noted for a deletion may be
// ahead of the NameNode's.
const trashClockSlack = time.Minute

// ErrLaterDeletion says that the trash has the name that was asked for, but with other data.
var ErrLaterDeletion = errors.New("it seems to be from a later delete of that path; move it back yourself if you want it")

// FindInTrash returns the present name of what [MoveToTrash] put at location at
// about deletedAt, which may since have moved into a checkpoint. held is what it
// held then. If it is gone the error is [fs.ErrNotExist] or [ErrLaterDeletion].
//
// Deletions of one name can lie in several checkpoints. Their names are times in
// the NameNode's zone, which a client cannot know, so it goes by the time that a
// deletion leaves on the folder it lands in: the nearest to deletedAt, and none
// from clearly before.
func FindInTrash(ctx context.Context, fsys FS, location string, deletedAt time.Time, held Usage) (string, error) {
	root, name, ok := strings.Cut(location, "/"+currentTrash+"/")
	if !ok {
		return "", pathError("find in the trash", location, reasonError{fs.ErrInvalid, "it is not a name in the trash"})
	}
	folders, err := fsys.List(ctx, root)
	if unlessAbsent(err) != nil {
		return "", err
	}
	var best string
	var bestGap time.Duration
	for _, folder := range folders {
		if folder.Name != currentTrash && !checkpointName.MatchString(folder.Name) {
			continue
		}
		candidate := path.Join(root, folder.Name, name)
		landed, err := landingTime(ctx, fsys, candidate)
		if unlessAbsent(err) != nil {
			return "", err
		}
		if gap := landed.Sub(deletedAt); err == nil && gap >= -trashClockSlack && (best == "" || gap.Abs() < bestGap) {
			best, bestGap = candidate, gap.Abs()
		}
	}
	if best == "" {
		return "", pathError("find in the trash", location, reasonError{fs.ErrNotExist, "it has been restored, or the trash has been emptied"})
	}
	if err := checkNotLater(ctx, fsys, root, best, deletedAt.Add(trashClockSlack), held); err != nil {
		return "", err
	}
	return best, nil
}

// checkNotLater accepts a name in the trash folder root that is unchanged since limit
// and holds what it should. Later deletions from below a folder land in it and change
// it, so a folder also passes if its checkpoint had been begun by limit.
func checkNotLater(ctx context.Context, fsys FS, root, name string, limit time.Time, held Usage) error {
	info, err := Lstat(ctx, fsys, name)
	if err != nil {
		return err
	}
	usage, err := fsys.Usage(ctx, name)
	if err != nil {
		return err
	}
	same, old := usage.Files == held.Files && usage.Bytes == held.Bytes, !info.ModTime.After(limit)
	if same && old {
		return nil
	}
	for above := path.Dir(name); above != root && (same || info.IsDir()); above = path.Dir(above) {
		if dir, err := fsys.Stat(ctx, above); err != nil || !dir.ModTime.After(limit) {
			return err
		}
	}
	return pathError("restore", name, ErrLaterDeletion)
}

// landingTime returns the latest time at which name can have come into its folder.
func landingTime(ctx context.Context, fsys FS, name string) (time.Time, error) {
	if _, err := Lstat(ctx, fsys, name); err != nil {
		return time.Time{}, err
	}
	dir, err := fsys.Stat(ctx, path.Dir(name))
	return dir.ModTime, err
}
