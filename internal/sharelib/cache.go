package sharelib

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
)

const (
	// unusedFor is how long a copy is kept after an action last started with it.
	unusedFor = 30 * 24 * time.Hour
	lockFile  = ".lock"
	lockPoll  = 50 * time.Millisecond
	workers   = 8
)

// Cache keeps copies of libraries in a local folder, which processes may share.
// Each state of a library has a folder of its own, so a running program's jars never
// change. So has each user, who thus gets only what the file system lets them read.
type Cache struct {
	Dir, User string
	// Supplied, if set, returns a copy that the machine has already, or "".
	Supplied func(File) string
}

// Get returns a folder that has each of the library's files under its [File.Within].
// It fetches only those that are missing, or that a program has changed.
func (c Cache) Get(ctx context.Context, library Library) (string, error) {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q\n", c.User, library.version.Path)
	for _, file := range library.Files {
		fmt.Fprintln(sum, file.Within, file.Size, file.ModTime.UnixNano())
	}
	folder := filepath.Join(c.Dir, fmt.Sprintf("%.16x", sum.Sum(nil)))
	if err := errors.Join(os.MkdirAll(folder, 0o700), os.Chtimes(folder, time.Time{}, time.Now())); err != nil {
		return "", err
	}
	if len(missing(folder, library)) == 0 {
		return folder, nil
	}
	lock := flock.New(filepath.Join(folder, lockFile))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return "", err
	}
	defer lock.Close()
	c.prune()
	pool, ctx := errgroup.WithContext(ctx)
	pool.SetLimit(workers)
	for _, file := range missing(folder, library) {
		pool.Go(func() error {
			if err := c.fetch(ctx, library.version, file, filepath.Join(folder, file.Within)); err != nil {
				return fmt.Errorf("fetch %s: %w", file.Path, err)
			}
			return nil
		})
	}
	return folder, pool.Wait()
}

// missing goes by size and time. A link leads to a supplied copy, whose time is its own.
func missing(folder string, library Library) []File {
	return slices.DeleteFunc(slices.Clone(library.Files), func(file File) bool {
		info, err := os.Lstat(filepath.Join(folder, file.Within))
		return err == nil && (info.Mode()&fs.ModeSymlink != 0 || info.Size() == file.Size && info.ModTime().Unix() == file.ModTime.Unix())
	})
}

// fetch is called under the folder's lock. The copy appears whole or not at all.
func (c Cache) fetch(ctx context.Context, v *Version, file File, local string) error {
	partial := local + ".partial"
	if err := errors.Join(os.MkdirAll(filepath.Dir(local), 0o700), os.RemoveAll(partial)); err != nil {
		return err
	}
	if c.Supplied != nil {
		if supplied := c.Supplied(file); supplied != "" {
			return os.Symlink(supplied, local)
		}
	}
	source, err := v.fs.Open(ctx, path.Join(v.name, file.Within))
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(partial, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o500)
	if err != nil {
		return err
	}
	size, err := io.Copy(target, source)
	if err = errors.Join(err, target.Sync(), target.Close()); err != nil {
		return err
	}
	if size != file.Size {
		return errors.New("it changed while it was read; run the action again once the sharelib is complete")
	}
	if err := os.Chtimes(partial, time.Time{}, file.ModTime); err != nil {
		return err
	}
	return os.Rename(partial, local)
}

// prune does what it can: a copy that stays wastes space, and no more.
func (c Cache) prune() {
	entries, _ := os.ReadDir(c.Dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > unusedFor {
			_ = os.RemoveAll(filepath.Join(c.Dir, entry.Name()))
		}
	}
}
