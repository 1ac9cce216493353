package launcher

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
)

const (
	fetchWorkers = 8
	// As under YARN, what is fetched can be run and cannot be changed.
	resourceMode = 0o500
)

// fetchFiles makes a fresh working folder with a link to each resource, and sets the
// program up. It comes before prepare, so that what is missing fails the attempt with nothing deleted.
func (a *attempt) fetchFiles(ctx context.Context) error {
	if a.spec.Main == nil || a.Stub != nil {
		return nil
	}
	a.workDir = filepath.Join(a.Scratch, "work-"+rand.Text())
	if err := a.patiently(ctx, func() error { return os.MkdirAll(a.workDir, folderMode) }); err != nil {
		return err
	}
	if err := a.addLibraries(ctx); err != nil {
		return &actions.Error{Code: actions.CodeIO, Err: err}
	}
	if err := a.fetchResources(ctx); err != nil {
		return err
	}
	return a.setUp(ctx)
}

// addLibraries makes resources of the files in the action's own folders of libraries.
func (a *attempt) addLibraries(ctx context.Context) error {
	program := a.spec.Main
	return a.patiently(ctx, func() error {
		libraries, err := program.Libraries(ctx, a.Cluster.Files)
		program.Resources = append(program.Resources, libraries...)
		return err
	})
}

func (a *attempt) fetchResources(ctx context.Context) error {
	resources := a.spec.Main.Resources
	if len(resources) == 0 {
		return nil
	}
	copies := make([]string, len(resources))
	pool, ctx := errgroup.WithContext(ctx)
	pool.SetLimit(fetchWorkers)
	for i, r := range resources {
		pool.Go(func() error {
			err := a.patiently(ctx, func() (err error) {
				copies[i], err = a.files.get(ctx, a.Launcher, r)
				return err
			})
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return actions.Errorf(actions.CodeFileNotFound, "%s does not exist; put it there, or correct the <file> or <archive>", r.Source)
			case err != nil:
				return actions.Errorf(actions.CodeIO, "%s: %w", r.Source, err)
			}
			return nil
		})
	}
	if err := pool.Wait(); err != nil {
		return err
	}
	return linkAll(a.workDir, resources, copies)
}

// linkAll goes through an os.Root, so that no name can lead through another's link.
func linkAll(workDir string, resources []actions.Resource, copies []string) error {
	root, err := os.OpenRoot(workDir)
	if err != nil {
		return err
	}
	defer root.Close()
	for i, r := range resources {
		if err := errors.Join(root.MkdirAll(path.Dir(r.Name), folderMode), root.Symlink(copies[i], r.Name)); err != nil {
			return err
		}
	}
	return nil
}

// discardWorkDir does not hold up the next attempt, which has a folder of its own.
func (a *attempt) discardWorkDir() {
	if a.workDir != "" {
		a.cleaning.Go(func() { _ = RemoveTree(a.workDir) }) // Close tries again, and reports.
	}
}

// LocalizedName is the name under which YARN supplies this version of a resource to a container.
func LocalizedName(r actions.Resource, info dfs.Info) string {
	return fmt.Sprintf("resource-%.12x", sha256.Sum256(fmt.Append(nil, r.Source, r.Archive, info.Size, " ", info.ModTime.UnixMilli())))
}

// supplied returns the node's copy of a resource, or "".
func (l *Launcher) supplied(r actions.Resource, info dfs.Info) string {
	if l.Localized == "" {
		return ""
	}
	file, _ := filepath.EvalSymlinks(filepath.Join(l.Localized, LocalizedName(r, info)))
	return file
}

// cache holds what a launcher has fetched, so that it fetches nothing twice.
type cache struct {
	mu      sync.Mutex
	entries map[cacheKey]cached
}

type cacheKey struct {
	source         dfs.Path
	archive        bool
	size, modified int64
}

type cached struct {
	path string
	// stamp shows whether a program has since changed the copy, as root can.
	stamp stamp
}

func (c *cache) get(ctx context.Context, l *Launcher, r actions.Resource) (string, error) {
	fsys, name, err := l.Cluster.Files.Resolve(r.Source)
	if err != nil {
		return "", err
	}
	info, err := fsys.Stat(ctx, name)
	if err != nil {
		return "", err
	}
	if supplied := l.supplied(r, info); supplied != "" {
		return supplied, nil
	}
	key := cacheKey{r.Source, r.Archive, info.Size, info.ModTime.UnixNano()}
	c.mu.Lock()
	entry, ok := c.entries[key]
	c.mu.Unlock()
	// A folder's own time says nothing of the files in it.
	if ok && !info.IsDir() && stampOf(entry.path) == entry.stamp {
		return entry.path, nil
	}
	folder := filepath.Join(l.Scratch, "file-"+rand.Text())
	local, err := fetch(ctx, fsys, name, info, folder, r.Archive)
	if err != nil {
		return "", errors.Join(err, RemoveTree(folder))
	}
	entry = cached{local, stampOf(local)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[cacheKey]cached{}
	}
	c.entries[key] = entry
	return local, nil
}

// fetch brings a resource into folder under its own name, which a program may look at.
func fetch(ctx context.Context, fsys dfs.FS, name string, info dfs.Info, folder string, archive bool) (string, error) {
	local := filepath.Join(folder, path.Base(name))
	if err := os.Mkdir(folder, folderMode); err != nil {
		return "", err
	}
	if err := download(ctx, fsys, name, info, local, 0); err != nil {
		return "", err
	}
	if unpack := unpackerFor(name); archive && unpack != nil && !info.IsDir() {
		packed := filepath.Join(folder, ".packed-"+path.Base(name))
		if err := os.Rename(local, packed); err != nil {
			return "", err
		}
		if err := unpackInto(ctx, unpack, packed, local); err != nil {
			return "", fmt.Errorf("unpack it: %w", err)
		}
		return local, os.Remove(packed)
	}
	return local, nil
}

// maxDepth ends a loop of symbolic links in a local folder.
const maxDepth = 40

func download(ctx context.Context, fsys dfs.FS, name string, info dfs.Info, local string, depth int) error {
	if !info.IsDir() {
		source, err := fsys.Open(ctx, name)
		if err != nil {
			return err
		}
		defer source.Close()
		file, err := os.OpenFile(local, os.O_CREATE|os.O_EXCL|os.O_WRONLY, resourceMode)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, source)
		return errors.Join(err, file.Close())
	}
	if depth > maxDepth {
		return fmt.Errorf("%s is nested more than %d deep", name, maxDepth)
	}
	entries, err := fsys.List(ctx, name)
	if err != nil {
		return err
	}
	if err := os.Mkdir(local, folderMode); err != nil {
		return err
	}
	for _, entry := range entries {
		child := path.Join(name, entry.Name)
		if entry.Mode&fs.ModeSymlink != 0 {
			if entry, err = fsys.Stat(ctx, child); err != nil {
				return err
			}
		}
		if err := download(ctx, fsys, child, entry, filepath.Join(local, path.Base(child)), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// stamp sums up a tree, and differs after any change to it.
type stamp struct{ entries, bytes, times int64 }

func stampOf(tree string) (s stamp) {
	_ = filepath.Walk(tree, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			s = stamp{s.entries + 1, s.bytes + info.Size(), s.times + info.Sys().(*syscall.Stat_t).Ctim.Nano()}
		}
		return err // What cannot be read is missing from the stamp, which then differs.
	})
	return s
}

// RemoveTree removes a scratch folder, in which folders may not be writable.
func RemoveTree(tree string) error {
	if os.RemoveAll(tree) == nil {
		return nil
	}
	setFolderModes(tree, folderMode)
	return os.RemoveAll(tree)
}

// setFolderModes does what it can; its callers find out what it could not.
func setFolderModes(tree string, mode fs.FileMode) {
	_ = filepath.WalkDir(tree, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, mode)
		}
		return nil
	})
}
