package dfs

import (
	"io/fs"
	"os"
	"os/user"
	"path"
	"time"

	"golang.org/x/sys/unix"
)

// Local returns this machine's disk, used as the process's user and with its
// umask. It keeps no trash, and Close does not sync: see [Syncer]. Rename needs
// a file system with renameat2's RENAME_NOREPLACE, which NFS lacks, and cannot
// cross a mount point.
func Local() Disk { return localDisk }

var localDisk = &disk{volume: host{}, root: "/", home: localHome}

// localHome is $HOME, or else the account's home.
func localHome() string {
	home := os.Getenv("HOME")
	if me, err := user.Current(); home == "" && err == nil {
		home = me.HomeDir
	}
	return path.Join("/", home)
}

// host is the whole machine as a volume.
type host struct{}

func (host) locate(name string) string                    { return name }
func (host) Stat(name string) (fs.FileInfo, error)        { return os.Stat(name) }
func (host) Lstat(name string) (fs.FileInfo, error)       { return os.Lstat(name) }
func (host) MkdirAll(name string, perm fs.FileMode) error { return os.MkdirAll(name, perm) }
func (host) Rename(from, to string) error                 { return os.Rename(from, to) }
func (host) Remove(name string) error                     { return os.Remove(name) }
func (host) RemoveAll(name string) error                  { return os.RemoveAll(name) }
func (host) Chmod(name string, perm fs.FileMode) error    { return os.Chmod(name, perm) }
func (host) Chown(name string, uid, gid int) error        { return os.Chown(name, uid, gid) }

func (host) Chtimes(name string, accessed, modified time.Time) error {
	return os.Chtimes(name, accessed, modified)
}

func (host) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}

func (host) renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}
