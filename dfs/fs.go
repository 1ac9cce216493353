// Package dfs is one file system interface with Hadoop's semantics, its back
// ends (HDFS, WebHDFS, local disk, sandbox), and what is built on it: paths,
// globs and the trash. Package dfstest has a fake HDFS and the suite that every
// back end passes.
package dfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"
)

// FS is one file system, used as one user. It is safe for concurrent use.
//
// A name is a clean absolute path with no scheme, and is never a glob. Errors
// are [*fs.PathError] values that match [fs.ErrNotExist], [fs.ErrExist],
// [fs.ErrPermission], [ErrNotDir], [ErrNotEmpty] or [ErrUnavailable] where one
// applies. A name below a file does not exist.
type FS interface {
	// Stat describes name, following symbolic links.
	Stat(ctx context.Context, name string) (Info, error)
	// List returns a folder's entries, sorted by name. For a file it is [ErrNotDir].
	List(ctx context.Context, name string) ([]Info, error)
	// Usage counts what a RemoveAll of name would remove.
	Usage(ctx context.Context, name string) (Usage, error)

	// Open reads a file. The context governs the reader too, as Create's does the writer.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Create makes a file that must not exist, in a folder that must. The content
	// is complete only once Close has returned nil. The umask applies to perm.
	Create(ctx context.Context, name string, perm fs.FileMode) (io.WriteCloser, error)
	// MkdirAll makes a folder and its missing parents. A folder already there is
	// success, a file there is [fs.ErrExist], and a file above it [ErrNotDir].
	// The umask applies to perm.
	MkdirAll(ctx context.Context, name string, perm fs.FileMode) error

	// Rename moves a file or folder to a name that must not exist, in a folder
	// that must. It is atomic: of several renames to one name, one succeeds and
	// the rest get [fs.ErrExist].
	Rename(ctx context.Context, from, to string) error
	// Replace renames a file, atomically replacing any file at to.
	Replace(ctx context.Context, from, to string) error
	// Remove deletes a file or an empty folder, which must exist.
	Remove(ctx context.Context, name string) error
	// RemoveAll deletes name and all below it, following no symbolic link. A
	// missing name is success, and the root is refused.
	RemoveAll(ctx context.Context, name string) error

	// Chmod sets the permission bits and the sticky bit, without the umask.
	Chmod(ctx context.Context, name string, perm fs.FileMode) error
	// Chown sets the owner and group. An empty one is left as it is.
	Chown(ctx context.Context, name, owner, group string) error
	// SetModTime sets the modification time, to the millisecond.
	SetModTime(ctx context.Context, name string, t time.Time) error
	// SetReplication sets a file's number of replicas, where there are any.
	SetReplication(ctx context.Context, name string, replicas int) error

	// Home returns the user's home directory, which may not exist.
	Home() string
	// TrashRoot returns the user's trash folder for name, such as
	// /user/ada/.Trash, or "" if the file system keeps no trash.
	TrashRoot(ctx context.Context, name string) (string, error)
}

// Disk is an FS on this machine, where symbolic links exist.
type Disk interface {
	FS
	// HostPath returns name as the operating system knows it, links unresolved.
	HostPath(name string) string
	// Lstat is Stat, except that it describes a symbolic link itself.
	Lstat(ctx context.Context, name string) (Info, error)
}

// Syncer is a writer whose content survives a power cut only after Sync. The
// writers of a [Disk] are Syncers.
type Syncer interface{ Sync() error }

// OffsetOpener is an FS that can start reading in the middle of a file.
type OffsetOpener interface {
	// OpenAt is Open from offset on, which must lie within the file.
	OpenAt(ctx context.Context, name string, offset int64) (io.ReadCloser, error)
}

// Joiner is an FS on which a large file can be written as parts, in parallel,
// and joined without moving data.
type Joiner interface {
	// PartSize returns the size of which every part but the last must be a
	// multiple, or 0 if files cannot be joined in the folder dir.
	PartSize(ctx context.Context, dir string) (int64, error)
	// Join atomically moves the content of parts to the end of name, and removes
	// them. All are closed files of one folder, and none is empty.
	Join(ctx context.Context, name string, parts []string) error
}

// Resolver finds the file system of a path.
type Resolver interface {
	// Resolve returns the file system that holds p, which is absolute and has a
	// scheme, and p's name there: p.Name, unless a mount table maps it. It does
	// not contact the file system. A scheme that is not served is [ErrScheme].
	Resolve(p Path) (FS, string, error)
}

// Info describes a file or folder.
type Info struct {
	// Name is the last segment of the path.
	Name string
	// Size is 0 for a folder, and so are BlockSize and Replication.
	Size int64
	// Mode holds the permission bits, [fs.ModeSticky] and [fs.ModeDir]. List
	// describes a symbolic link itself, with [fs.ModeSymlink]. A device, pipe or
	// socket has [fs.ModeIrregular].
	Mode         fs.FileMode
	ModTime      time.Time
	Owner, Group string
	BlockSize    int64
	Replication  int
	ID           ID
}

// ID tells a file or folder from the others of its machine or cluster, and
// survives a rename. HDFS has no Device, and gives a snapshot its original's ID.
type ID struct{ Device, Inode uint64 }

// IsDir reports whether the entry is a folder.
func (i Info) IsDir() bool { return i.Mode.IsDir() }

// IsLink reports whether the entry is a symbolic link.
func (i Info) IsLink() bool { return i.Mode&fs.ModeSymlink != 0 }

// Usage is the size of a tree, its root included.
type Usage struct{ Files, Folders, Bytes int64 }

// Errors beyond those of io/fs.
var (
	ErrNotDir   = errors.New("not a folder")
	ErrNotEmpty = errors.New("the folder is not empty")
	// ErrUnavailable marks a fault that passes: the service cannot be reached, is
	// in safe mode or is failing over, or the disk is full. The call may or may
	// not have taken effect.
	ErrUnavailable = errors.New("the file system is unavailable")
	ErrScheme      = errors.New("unsupported file system")
)
