package dfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
)

var (
	errBelowFile    = reasonError{fs.ErrNotExist, "no such file or directory: one of its parents is not a folder"}
	errParentNotDir = reasonError{ErrNotDir, "one of its parents is not a folder"}
	errBadName      = reasonError{fs.ErrInvalid, "the name is not a clean absolute path"}
	errKeepRoot     = reasonError{fs.ErrPermission, "the root cannot be removed"}
)

// reasonError matches one of the package's errors and reads as the specific reason.
type reasonError struct {
	kind   error
	reason string
}

func (e reasonError) Error() string { return e.reason }
func (e reasonError) Unwrap() error { return e.kind }

// pathError returns nil for a nil err.
func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// CheckCall returns why no [FS] may act on names: the context has ended, or a
// name is not clean and absolute, which is [fs.ErrInvalid].
func CheckCall(ctx context.Context, names ...string) error {
	for _, name := range names {
		if !path.IsAbs(name) || path.Clean(name) != name {
			return errBadName
		}
	}
	return ctx.Err()
}

// streamError is pathError for a Read or Write, whose [io.EOF] must stay bare.
func streamError(op, name string, err error) error {
	if errors.Is(err, io.EOF) {
		return io.EOF
	}
	return pathError(op, name, err)
}

func renameError(from, to string, err error) error {
	return pathError("rename "+from+" to", to, err)
}
