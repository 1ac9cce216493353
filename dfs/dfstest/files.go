package dfstest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
)

func (c client) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return c.OpenAt(ctx, name, 0)
}

func (c client) OpenAt(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	r := &reader{openFile: openFile{ctx, c.HDFS, name}}
	err := c.on(ctx, OpOpen, name, func(n *node) error {
		if n.info.IsDir() {
			return errors.New("it is a folder, not a file")
		}
		r.rest.Reset(n.data[min(offset, n.info.Size):])
		return c.may(read, n)
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (c client) Create(ctx context.Context, name string, perm fs.FileMode) (io.WriteCloser, error) {
	w := &writer{openFile: openFile{ctx, c.HDFS, name}}
	if err := c.call(ctx, OpCreate, name, func() (err error) {
		w.file, err = c.create(name, perm)
		return err
	}); err != nil {
		return nil, err
	}
	return w, nil
}

func (c client) create(name string, perm fs.FileMode) (*node, error) {
	dir, old, err := c.findEntry(name)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkNewName(name), c.may(write, dir)); err != nil {
		return nil, err
	}
	if old != nil {
		return nil, fs.ErrExist
	}
	file := c.newNode(path.Base(name), perm.Perm()&^c.umask, c.user, dir.info.Group)
	dir.link(file)
	return file, nil
}

func (c client) PartSize(ctx context.Context, dir string) (size int64, err error) {
	err = c.on(ctx, OpStat, dir, func(*node) error {
		size = c.blockSize
		return nil
	})
	return size, err
}

func (c client) Join(ctx context.Context, name string, parts []string) error {
	return c.on(ctx, OpJoin, name, func(file *node) error {
		data, nodes := slices.Clone(file.data), make([]*node, len(parts))
		var dir *node
		for i, part := range parts {
			var err error
			if dir, nodes[i], err = c.findRemovable(part); err != nil {
				return err
			}
			if path.Dir(part) != path.Dir(name) || nodes[i].info.Size == 0 || int64(len(data))%c.blockSize != 0 {
				return fmt.Errorf("%w: %s is empty, in another folder or after a part of a block", fs.ErrInvalid, part)
			}
			data = append(data, nodes[i].data...)
		}
		if err := c.may(write, file); err != nil {
			return err
		}
		for _, part := range nodes {
			dir.unlink(part)
		}
		file.fill(data)
		return nil
	})
}

func (n *node) fill(data []byte) {
	n.data, n.info.Size = data, int64(len(data))
	n.touch()
}

type openFile struct {
	ctx     context.Context
	cluster *HDFS
	name    string
}

func (f openFile) call(op Op, effect func() error) error {
	return f.cluster.call(f.ctx, op, f.name, effect)
}

type reader struct {
	openFile
	rest bytes.Reader
}

func (r *reader) Read(p []byte) (n int, err error) {
	if r.rest.Len() == 0 {
		return 0, io.EOF
	}
	err = r.call(OpRead, func() (err error) {
		n, err = r.rest.Read(p)
		return err
	})
	return n, err
}

func (r *reader) Close() error { return nil }

type writer struct {
	openFile
	file *node
	data []byte
	err  error // why nothing more can be written
}

func (w *writer) Write(p []byte) (int, error) {
	if w.err == nil {
		w.err = w.call(OpWrite, func() error {
			w.data = append(w.data, p...)
			return nil
		})
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(p), nil
}

func (w *writer) Close() error {
	err := w.err
	w.err = &fs.PathError{Op: "write", Path: w.name, Err: fs.ErrClosed}
	if err != nil {
		return err
	}
	return w.call(OpClose, func() error {
		w.file.fill(w.data)
		return nil
	})
}
