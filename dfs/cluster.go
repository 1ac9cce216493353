package dfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"path"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// cluster is the [FS] of HDFS, over its own protocols or over WebHDFS.
type cluster struct {
	hdfs hadoop.HDFS
	site *hadoop.Site
	user string
}

// do makes a call about name, and gives its error this package's form.
func (c *cluster) do(ctx context.Context, op, name string, call func() error) error {
	if err := CheckCall(ctx, name); err != nil {
		return pathError(op, name, err)
	}
	return pathError(op, name, clusterError(call()))
}

func clusterInfo(name string, status hadoop.FileStatus) Info {
	return Info{
		Name: name, Size: status.Length, Mode: status.Mode, ModTime: status.ModTime, Owner: status.Owner, Group: status.Group,
		BlockSize: status.BlockSize, Replication: status.Replication, ID: ID{Inode: status.Inode},
	}
}

func (c *cluster) Stat(ctx context.Context, name string) (info Info, err error) {
	err = c.do(ctx, "stat", name, func() error {
		status, err := c.hdfs.Status(ctx, name)
		if err == nil {
			info = clusterInfo(path.Base(name), status)
		}
		return err
	})
	return info, err
}

func (c *cluster) List(ctx context.Context, name string) (infos []Info, err error) {
	err = c.do(ctx, "list", name, func() error {
		for after := ""; ; {
			page, more, err := c.hdfs.List(ctx, name, after)
			if len(page) > 0 && after != "" && page[len(page)-1].Name == after {
				return errors.New("the NameNode's listing repeats itself after " + after)
			}
			for _, status := range page {
				if after = status.Name; after == "" {
					return ErrNotDir
				}
				infos = append(infos, clusterInfo(status.Name, status))
			}
			if err != nil || !more || len(page) == 0 {
				return err
			}
		}
	})
	if err != nil {
		return nil, err
	}
	sortByName(infos) // the NameNode compares signed bytes
	return infos, nil
}

func (c *cluster) Usage(ctx context.Context, name string) (usage Usage, err error) {
	err = c.do(ctx, "measure", name, func() error {
		s, err := c.hdfs.Summary(ctx, name)
		usage = Usage{Files: s.FileCount - s.SnapshotFileCount, Folders: s.DirectoryCount - s.SnapshotDirectoryCount, Bytes: s.Length - s.SnapshotLength}
		return err
	})
	return usage, err
}

func (c *cluster) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return c.OpenAt(ctx, name, 0)
}

func (c *cluster) OpenAt(ctx context.Context, name string, offset int64) (file io.ReadCloser, err error) {
	err = c.do(ctx, "open", name, func() error {
		r, err := c.hdfs.Open(ctx, name, offset)
		if err == nil {
			file = clusterReader{name, r}
		}
		return err
	})
	return file, err
}

func (c *cluster) Create(ctx context.Context, name string, perm fs.FileMode) (file io.WriteCloser, err error) {
	err = c.do(ctx, "create", name, func() error {
		w, err := c.hdfs.Create(ctx, name, perm.Perm())
		if err == nil {
			file = clusterWriter{name, w}
		}
		return err
	})
	return file, err
}

func (c *cluster) MkdirAll(ctx context.Context, name string, perm fs.FileMode) error {
	return c.do(ctx, "mkdir", name, func() error {
		err := c.hdfs.Mkdirs(ctx, name, perm.Perm())
		if belowFile(err) {
			return errParentNotDir
		}
		return err
	})
}

func (c *cluster) Rename(ctx context.Context, from, to string) error {
	if IsTrashName(to) {
		return c.rename(ctx, from, to, hadoop.RenameToTrash)
	}
	return c.rename(ctx, from, to, hadoop.RenameExclusive)
}

func (c *cluster) Replace(ctx context.Context, from, to string) error {
	return c.rename(ctx, from, to, hadoop.RenameOverwrite)
}

func (c *cluster) rename(ctx context.Context, from, to string, mode hadoop.RenameMode) error {
	err := CheckCall(ctx, from, to)
	if err == nil {
		err = clusterError(c.hdfs.Rename(ctx, from, to, mode))
	}
	return renameError(from, to, err)
}

func (c *cluster) Remove(ctx context.Context, name string) error { return c.remove(ctx, name, false) }

func (c *cluster) RemoveAll(ctx context.Context, name string) error {
	return unlessAbsent(c.remove(ctx, name, true))
}

func (c *cluster) remove(ctx context.Context, name string, recursive bool) error {
	return c.do(ctx, "remove", name, func() error {
		if name == "/" {
			return errKeepRoot
		}
		found, err := c.hdfs.Delete(ctx, name, recursive)
		if errors.Is(clusterError(err), fs.ErrPermission) { // the NameNode checks the parent before it looks for name
			_, missing := c.hdfs.Status(ctx, name)
			return cmp.Or(missing, err)
		}
		if err == nil && !found {
			return fs.ErrNotExist
		}
		return err
	})
}

func (c *cluster) Chmod(ctx context.Context, name string, perm fs.FileMode) error {
	return c.do(ctx, "chmod", name, func() error { return c.hdfs.SetPermission(ctx, name, perm) })
}

func (c *cluster) Chown(ctx context.Context, name, owner, group string) error {
	if owner == "" && group == "" {
		_, err := c.Stat(ctx, name)
		return err
	}
	return c.do(ctx, "chown", name, func() error { return c.hdfs.SetOwner(ctx, name, owner, group) })
}

func (c *cluster) SetModTime(ctx context.Context, name string, t time.Time) error {
	return c.do(ctx, "set time of", name, func() error { return c.hdfs.SetModTime(ctx, name, t) })
}

func (c *cluster) SetReplication(ctx context.Context, name string, replicas int) error {
	return c.do(ctx, "set replication of", name, func() error {
		if replicas < 1 || replicas > math.MaxInt16 { // the NameNode would keep only the low bits
			return reasonError{fs.ErrInvalid, "the number of replicas must be from 1 to the cluster's dfs.replication.max"}
		}
		changed, err := c.hdfs.SetReplication(ctx, name, replicas)
		if err == nil && !changed {
			_, err = c.hdfs.Status(ctx, name)
		}
		return err
	})
}

func (c *cluster) Home() string { return path.Join("/", c.site.HomePrefix, c.user) }

// TrashRoot makes no call, after the first, unless the cluster can have encryption zones.
func (c *cluster) TrashRoot(ctx context.Context, name string) (root string, err error) {
	err = c.do(ctx, "find the trash of", name, func() error {
		defaults, err := c.hdfs.Defaults(ctx)
		if err != nil || defaults.TrashMinutes == 0 && !c.site.Trash {
			return err
		}
		if defaults.KeyProvider != "" || c.site.KeyProvider {
			root, err = c.hdfs.ZoneTrashRoot(ctx, name)
		}
		if err == nil && root == "" {
			root = path.Join(c.Home(), ".Trash")
		}
		return err
	})
	return root, err
}

type clusterReader struct {
	name string
	io.ReadCloser
}

func (r clusterReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	return n, streamError("read", r.name, clusterError(err))
}

type clusterWriter struct {
	name string
	file io.WriteCloser
}

func (w clusterWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	return n, pathError("write", w.name, clusterError(err))
}

func (w clusterWriter) Close() error { return pathError("close", w.name, clusterError(w.file.Close())) }
