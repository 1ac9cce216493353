package dfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/dustin/go-humanize"
)

// ErrTooLarge is the error of [ReadFile] for a file beyond its limit.
var ErrTooLarge = errors.New("the file is too large")

// ReadFile returns the content of a file of at most limit bytes.
func ReadFile(ctx context.Context, fsys FS, name string, limit int64) ([]byte, error) {
	r, err := fsys.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, max(limit, limit+1))) // max guards against overflow
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, pathError("read", name, fmt.Errorf("%w: the limit is %s", ErrTooLarge, humanize.IBytes(uint64(limit))))
	}
	return data, nil
}

// WriteFile makes a file that must not exist, in a folder that must. A reader
// may see it incomplete, and a failure may leave it so: to publish a file, write
// it under another name and rename it.
func WriteFile(ctx context.Context, fsys FS, name string, data []byte, perm fs.FileMode) error {
	w, err := fsys.Create(ctx, name, perm)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return cmp.Or(err, w.Close())
}

// Exists reports whether Stat finds name.
func Exists(ctx context.Context, fsys FS, name string) (bool, error) {
	_, err := fsys.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Lstat is [Disk.Lstat] where there are symbolic links, and Stat elsewhere.
func Lstat(ctx context.Context, fsys FS, name string) (Info, error) {
	if disk, ok := fsys.(Disk); ok {
		return disk.Lstat(ctx, name)
	}
	return fsys.Stat(ctx, name)
}

// Walk calls visit for root and all below it, in order of name, a folder before
// its entries. It follows no symbolic link, not even at root. When visit returns
// [fs.SkipDir] the walk goes on without that entry's content; any other error ends it.
func Walk(ctx context.Context, fsys FS, root string, visit func(name string, info Info) error) error {
	info, err := Lstat(ctx, fsys, root)
	if err != nil {
		return err
	}
	return walk(ctx, fsys, root, info, visit)
}

func walk(ctx context.Context, fsys FS, name string, info Info, visit func(string, Info) error) error {
	err := visit(name, info)
	if errors.Is(err, fs.SkipDir) {
		return nil
	}
	if err != nil || !info.IsDir() {
		return err
	}
	entries, err := fsys.List(ctx, name)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := walk(ctx, fsys, path.Join(name, entry.Name), entry, visit); err != nil {
			return err
		}
	}
	return nil
}

func sortByName(infos []Info) {
	slices.SortFunc(infos, func(a, b Info) int { return cmp.Compare(a.Name, b.Name) })
}

// Add counts one more file or folder.
func (u *Usage) Add(info Info) {
	if info.IsDir() {
		u.Folders++
		return
	}
	u.Files++
	u.Bytes += info.Size
}
