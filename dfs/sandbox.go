package dfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Sandbox returns the folder dir, which it makes if need be, as a whole file
// system: the name /a is dir/a. Following a symbolic link that is absolute or
// leads out of dir is [fs.ErrPermission]. Home is /user/NAME for the process's
// user. In all else it is like [Local].
func Sandbox(dir string) (Disk, error) {
	sandbox, _, err := openSandbox(dir, "")
	return sandbox, err
}

// openSandbox also returns the handle on dir, for a caller that will not leave
// closing it to the garbage collector.
func openSandbox(dir, user string) (Disk, *os.Root, error) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(abs, 0o777)
	}
	var root *os.Root
	if err == nil {
		root, err = os.OpenRoot(abs)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot use %s as a sandbox: %w", dir, err)
	}
	home := path.Join("/user", cmp.Or(user, userNames.of(uint32(os.Getuid()))))
	return &disk{volume: confined{root}, root: abs, home: func() string { return home }}, root, nil
}

// confined is a folder as a volume.
type confined struct{ *os.Root }

func (confined) locate(name string) string { return cmp.Or(name[1:], ".") }

func (c confined) renameExclusive(from, to string) error {
	fromDir, err := c.OpenFile(path.Dir(from), unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer fromDir.Close()
	toDir, err := c.OpenFile(path.Dir(to), unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer toDir.Close()
	return unix.Renameat2(int(fromDir.Fd()), path.Base(from), int(toDir.Fd()), path.Base(to), unix.RENAME_NOREPLACE)
}

var errLeavesSandbox = reasonError{fs.ErrPermission,
	"a symbolic link on the way is absolute or leads out of the sandbox; put a copy of its target there"}

// sandboxError recognises the refusal of [os.Root], which package os does not export.
func sandboxError(err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if cause.Error() == "path escapes from parent" {
			return errLeavesSandbox
		}
	}
	return err
}
