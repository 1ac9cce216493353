// Package sharelib reads an Oozie sharelib, and keeps copies of its libraries on the
// local disk. A sharelib is a folder with one subfolder for each library, or a folder
// of such folders, each named lib_TIMESTAMP.
package sharelib

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/dfs"
)

// DefaultRoot is where a server that runs as the user oozie has its sharelib.
const DefaultRoot = "/user/oozie/share/lib"

// maxDepth ends a loop of symbolic links.
const maxDepth = 16

var versionName = regexp.MustCompile(`^lib_\d{14}$`)

// Version is one installed sharelib.
type Version struct {
	Path dfs.Path
	// Names are those of its libraries, sorted.
	Names []string

	fs   dfs.FS
	name string
}

// Newest returns the newest version under root. If root does not exist, it has no libraries.
func Newest(ctx context.Context, files dfs.Resolver, root dfs.Path) (*Version, error) {
	fsys, name, err := files.Resolve(root)
	if err != nil {
		return nil, err
	}
	v := &Version{Path: root, fs: fsys, name: name}
	if err := v.listNames(ctx); err != nil {
		return nil, err
	}
	for _, folder := range slices.Backward(v.Names) {
		if versionName.MatchString(folder) {
			v = &Version{Path: root.Join(folder), fs: fsys, name: path.Join(name, folder)}
			return v, v.listNames(ctx)
		}
	}
	return v, nil
}

func (v *Version) listNames(ctx context.Context) error {
	entries, err := v.fs.List(ctx, v.name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("list the sharelib %s: %w", v.Path, err)
	}
	for _, entry := range entries {
		if entry, err := v.follow(ctx, "", entry); err == nil && entry.IsDir() {
			v.Names = append(v.Names, entry.Name)
		}
	}
	slices.Sort(v.Names)
	return nil
}

// follow describes what an entry of folder links to, or the entry itself.
func (v *Version) follow(ctx context.Context, folder string, entry dfs.Info) (dfs.Info, error) {
	if !entry.IsLink() {
		return entry, nil
	}
	target, err := v.fs.Stat(ctx, path.Join(v.name, folder, entry.Name))
	target.Name = entry.Name
	return target, err
}

// Library is the files of one folder of a [Version], those of its subfolders included.
type Library struct {
	Name  string
	Files []File

	version *Version
}

// File is a file of a [Library].
type File struct {
	dfs.Info
	Path dfs.Path
	// Within is its path within the version, such as spark/spark-core.jar.
	Within string
}

// Library lists a library. As in Oozie, one that the version lacks is empty.
func (v *Version) Library(ctx context.Context, name string) (Library, error) {
	library := Library{Name: name, version: v}
	if !slices.Contains(v.Names, name) {
		return library, nil
	}
	if err := library.add(ctx, name); err != nil {
		return Library{}, fmt.Errorf("list the sharelib %s: %w", v.Path.Join(name), err)
	}
	slices.SortFunc(library.Files, func(a, b File) int { return strings.Compare(a.Within, b.Within) })
	return library, nil
}

func (l *Library) add(ctx context.Context, folder string) error {
	if strings.Count(folder, "/") > maxDepth {
		return fmt.Errorf("%s is nested more than %d deep", folder, maxDepth)
	}
	v := l.version
	entries, err := v.fs.List(ctx, path.Join(v.name, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry, err = v.follow(ctx, folder, entry); err != nil {
			return err
		}
		if within := path.Join(folder, entry.Name); !entry.IsDir() {
			l.Files = append(l.Files, File{entry, v.Path.Join(within), within})
		} else if err := l.add(ctx, within); err != nil {
			return err
		}
	}
	return nil
}
