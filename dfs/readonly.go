package dfs

import (
	"context"
	"io"
	"io/fs"
	"time"
)

var errOutsideSandbox = reasonError{fs.ErrPermission,
	"file://localhost is the real disk, which a run in a sandbox may only read; write to any other path, which is kept in the sandbox"}

// readOnly is the real disk as a sandboxed run sees it.
type readOnly struct{ FS }

func (readOnly) Create(_ context.Context, name string, _ fs.FileMode) (io.WriteCloser, error) {
	return nil, pathError("create", name, errOutsideSandbox)
}

func (readOnly) MkdirAll(_ context.Context, name string, _ fs.FileMode) error {
	return pathError("mkdir", name, errOutsideSandbox)
}

func (readOnly) Rename(_ context.Context, from, to string) error {
	return renameError(from, to, errOutsideSandbox)
}

func (r readOnly) Replace(ctx context.Context, from, to string) error { return r.Rename(ctx, from, to) }

func (readOnly) Remove(_ context.Context, name string) error {
	return pathError("remove", name, errOutsideSandbox)
}

func (r readOnly) RemoveAll(ctx context.Context, name string) error { return r.Remove(ctx, name) }

func (readOnly) Chmod(_ context.Context, name string, _ fs.FileMode) error {
	return pathError("chmod", name, errOutsideSandbox)
}

func (readOnly) Chown(_ context.Context, name, _, _ string) error {
	return pathError("chown", name, errOutsideSandbox)
}

func (readOnly) SetModTime(_ context.Context, name string, _ time.Time) error {
	return pathError("set time of", name, errOutsideSandbox)
}

func (readOnly) SetReplication(_ context.Context, name string, _ int) error {
	return pathError("set replication of", name, errOutsideSandbox)
}
