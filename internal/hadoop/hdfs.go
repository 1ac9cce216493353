package hadoop

import (
	"context"
	"io"
	"io/fs"
	"sync/atomic"
	"time"
)

// HDFS is the calls of Hadoop's ClientProtocol that Howdah uses, as one user.
// [NameNode] and [WebHDFS] implement it. A refusal is a [*RemoteError].
type HDFS interface {
	// Status of a missing name is a FileNotFoundException, as is its List.
	Status(ctx context.Context, name string) (FileStatus, error)
	// List returns the next page of entries after the one named. A file lists as
	// itself, with no name.
	List(ctx context.Context, name, after string) (page []FileStatus, more bool, err error)
	Summary(ctx context.Context, name string) (Summary, error)
	Defaults(ctx context.Context) (Defaults, error)
	// ZoneTrashRoot returns the trash of the encryption zone that name lies in.
	// Outside any it returns "" or the trash in the user's home.
	ZoneTrashRoot(ctx context.Context, name string) (string, error)

	Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error)
	// Create neither overwrites nor makes parents. It and Mkdirs apply the umask,
	// unless the parent has a default ACL.
	Create(ctx context.Context, name string, perm fs.FileMode) (io.WriteCloser, error)
	Mkdirs(ctx context.Context, name string, perm fs.FileMode) error
	Rename(ctx context.Context, from, to string, mode RenameMode) error
	// Delete reports false for a missing name.
	Delete(ctx context.Context, name string, recursive bool) (bool, error)

	SetPermission(ctx context.Context, name string, perm fs.FileMode) error
	// SetOwner needs at least one of owner and group.
	SetOwner(ctx context.Context, name, owner, group string) error
	SetModTime(ctx context.Context, name string, t time.Time) error
	// SetReplication reports false unless name is a replicated file.
	SetReplication(ctx context.Context, name string, replicas int) (bool, error)

	io.Closer
}

// FileStatus describes a file or folder. Name is set only in a listing.
type FileStatus struct {
	Name         string
	Mode         fs.FileMode
	Owner, Group string
	ModTime      time.Time
	Length       int64
	BlockSize    int64
	Replication  int
	Inode        uint64
}

// Summary is the size of a tree. Each Snapshot count is the part of its total
// that only snapshots hold.
type Summary struct {
	Length                 int64 `json:"length"`
	FileCount              int64 `json:"fileCount"`
	DirectoryCount         int64 `json:"directoryCount"`
	SnapshotLength         int64 `json:"snapshotLength"`
	SnapshotFileCount      int64 `json:"snapshotFileCount"`
	SnapshotDirectoryCount int64 `json:"snapshotDirectoryCount"`
}

// Defaults are the NameNode's own settings.
type Defaults struct {
	BlockSize    int64  `json:"blockSize"`
	Replication  int64  `json:"replication"`
	TrashMinutes int64  `json:"trashInterval"`
	KeyProvider  string `json:"keyProviderUri"`
}

// RenameMode is one of Hadoop's Options.Rename.
type RenameMode string

// RenameToTrash is RenameExclusive for a user who could also delete the source.
const (
	RenameExclusive RenameMode = "NONE"
	RenameOverwrite RenameMode = "OVERWRITE"
	RenameToTrash   RenameMode = "TO_TRASH"
)

const stickyBit = 0o1000

func permissionBits(mode fs.FileMode) uint64 {
	if mode&fs.ModeSticky != 0 {
		return uint64(mode.Perm()) | stickyBit
	}
	return uint64(mode.Perm())
}

func fileMode(bits uint64, isDir bool) fs.FileMode {
	mode := fs.FileMode(bits).Perm()
	if bits&stickyBit != 0 {
		mode |= fs.ModeSticky
	}
	if isDir {
		mode |= fs.ModeDir
	}
	return mode
}

// hourly keeps a server's answer for an hour, as Hadoop's client does its defaults.
type hourly[T any] struct{ kept atomic.Pointer[dated[T]] }

type dated[T any] struct {
	value T
	at    time.Time
}

func (h *hourly[T]) get(fetch func() (T, error)) (T, error) {
	if kept := h.kept.Load(); kept != nil && time.Since(kept.at) < time.Hour {
		return kept.value, nil
	}
	value, err := fetch()
	if err == nil {
		h.kept.Store(&dated[T]{value, time.Now()})
	}
	return value, err
}
