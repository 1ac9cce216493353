package dfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// volume is the part of [os.Root] that a disk uses, and a rename that never overwrites.
type volume interface {
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	MkdirAll(name string, perm fs.FileMode) error
	Rename(from, to string) error
	Remove(name string) error
	RemoveAll(name string) error
	Chmod(name string, perm fs.FileMode) error
	Chown(name string, uid, gid int) error
	Chtimes(name string, accessed, modified time.Time) error

	renameExclusive(from, to string) error
	// locate turns a name of the FS into one of the volume.
	locate(name string) string
}

// disk is the [Disk] of both [Local] and [Sandbox].
type disk struct {
	volume volume
	root   string
	home   func() string
}

func (d *disk) HostPath(name string) string { return path.Join(d.root, name) }
func (d *disk) Home() string                { return d.home() }

func (d *disk) TrashRoot(context.Context, string) (string, error) { return "", nil }

// do runs a call on the volume's name for name, and gives its error this package's form.
func (d *disk) do(ctx context.Context, op, name string, call func(located string) error) error {
	if err := CheckCall(ctx, name); err != nil {
		return pathError(op, name, err)
	}
	return pathError(op, name, diskError(call(d.volume.locate(name))))
}

func (d *disk) Stat(ctx context.Context, name string) (Info, error) {
	return d.stat(ctx, name, d.volume.Stat)
}

func (d *disk) Lstat(ctx context.Context, name string) (Info, error) {
	return d.stat(ctx, name, d.volume.Lstat)
}

func (d *disk) stat(ctx context.Context, name string, stat func(string) (fs.FileInfo, error)) (info Info, err error) {
	err = d.do(ctx, "stat", name, func(located string) error {
		found, err := stat(located)
		if err == nil {
			info = diskInfo(path.Base(name), found)
		}
		return err
	})
	return info, err
}

func (d *disk) List(ctx context.Context, name string) (infos []Info, err error) {
	err = d.do(ctx, "list", name, func(located string) error {
		dir, err := d.volume.OpenFile(located, os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if errors.Is(err, syscall.ENOTDIR) && d.has(located) {
			return ErrNotDir
		}
		if err != nil {
			return err
		}
		defer dir.Close()
		entries, err := dir.Readdir(0)
		for _, entry := range entries {
			infos = append(infos, diskInfo(entry.Name(), entry))
		}
		return err
	})
	sortByName(infos)
	return infos, err
}

func (d *disk) has(located string) bool {
	_, err := d.volume.Lstat(located)
	return err == nil
}

func (d *disk) Usage(ctx context.Context, name string) (usage Usage, err error) {
	err = Walk(ctx, d, name, func(_ string, info Info) error {
		usage.Add(info)
		return nil
	})
	return usage, err
}

func (d *disk) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return d.OpenAt(ctx, name, 0)
}

func (d *disk) OpenAt(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	return d.open(ctx, "open", name, os.O_RDONLY, 0, offset)
}

func (d *disk) Create(ctx context.Context, name string, perm fs.FileMode) (io.WriteCloser, error) {
	return d.open(ctx, "create", name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm.Perm(), 0)
}

func (d *disk) open(ctx context.Context, op, name string, flag int, perm fs.FileMode, offset int64) (opened io.ReadWriteCloser, err error) {
	err = d.do(ctx, op, name, func(located string) error {
		file, err := d.volume.OpenFile(located, flag, perm)
		if err != nil {
			return err
		}
		info, err := file.Stat()
		if err == nil && info.IsDir() {
			err = hadoop.ErrIsDir
		}
		if err == nil && offset > 0 {
			_, err = file.Seek(offset, io.SeekStart)
		}
		if err != nil {
			file.Close()
			return err
		}
		opened = &diskFile{ctx, name, file}
		return nil
	})
	return opened, err
}

func (d *disk) MkdirAll(ctx context.Context, name string, perm fs.FileMode) error {
	return d.do(ctx, "mkdir", name, func(located string) error {
		err := d.volume.MkdirAll(located, perm.Perm())
		switch {
		case !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, syscall.EEXIST):
			return err
		case d.has(located):
			return syscall.EEXIST
		}
		return errParentNotDir
	})
}

func (d *disk) Rename(ctx context.Context, from, to string) error {
	return d.rename(ctx, from, to, d.volume.renameExclusive)
}

func (d *disk) Replace(ctx context.Context, from, to string) error {
	return d.rename(ctx, from, to, d.volume.Rename)
}

func (d *disk) rename(ctx context.Context, from, to string, rename func(from, to string) error) error {
	err := CheckCall(ctx, from, to)
	if err == nil {
		err = diskError(rename(d.volume.locate(from), d.volume.locate(to)))
	}
	return renameError(from, to, err)
}

func (d *disk) Remove(ctx context.Context, name string) error {
	return d.do(ctx, "remove", name, d.volume.Remove)
}

func (d *disk) RemoveAll(ctx context.Context, name string) error {
	return d.do(ctx, "remove", name, func(located string) error {
		if name == "/" {
			return errKeepRoot
		}
		err := d.volume.RemoveAll(located)
		if errors.Is(err, syscall.ENOTDIR) && !d.has(located) {
			return nil
		}
		return err
	})
}

func (d *disk) Chmod(ctx context.Context, name string, perm fs.FileMode) error {
	return d.do(ctx, "chmod", name, func(located string) error {
		return d.volume.Chmod(located, perm&(fs.ModePerm|fs.ModeSticky))
	})
}

func (d *disk) Chown(ctx context.Context, name, owner, group string) error {
	return d.do(ctx, "chown", name, func(located string) error {
		uid, gid, err := accountIDs(owner, group)
		if err != nil {
			return err
		}
		return d.volume.Chown(located, uid, gid)
	})
}

func (d *disk) SetModTime(ctx context.Context, name string, t time.Time) error {
	return d.do(ctx, "set time of", name, func(located string) error {
		return d.volume.Chtimes(located, time.Time{}, t.Truncate(time.Millisecond))
	})
}

func (d *disk) SetReplication(ctx context.Context, name string, _ int) error {
	_, err := d.Stat(ctx, name)
	return err
}

// diskError returns the cause of an error of package os, as the kind that [FS] promises.
func diskError(err error) error {
	var errno syscall.Errno
	if !errors.As(err, &errno) {
		return sandboxError(err)
	}
	switch errno {
	case syscall.ENOTDIR:
		return errBelowFile
	case syscall.ENOTEMPTY:
		return ErrNotEmpty
	case syscall.ENOSPC, syscall.EDQUOT:
		return reasonError{ErrUnavailable, errno.Error() + "; free some space"}
	}
	return errno
}

// diskFile is an open file that obeys its context.
type diskFile struct {
	ctx  context.Context
	name string
	file *os.File
}

func (f *diskFile) Read(p []byte) (int, error)  { return f.transfer("read", f.file.Read, p) }
func (f *diskFile) Write(p []byte) (int, error) { return f.transfer("write", f.file.Write, p) }

func (f *diskFile) transfer(op string, move func([]byte) (int, error), p []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, pathError(op, f.name, err)
	}
	n, err := move(p)
	return n, streamError(op, f.name, diskError(err))
}

// Sync implements [Syncer].
func (f *diskFile) Sync() error { return pathError("sync", f.name, diskError(f.file.Sync())) }

func (f *diskFile) Close() error { return pathError("close", f.name, diskError(f.file.Close())) }
