package dfstest

import (
	"context"
	"io/fs"
	"strings"

	"github.com/howdah-project/howdah/dfs"
)

// Op is the name of a method of [dfs.FS] or [dfs.Joiner], or of a reader or writer.
type Op string

// The calls that a [Hook] sees. OpClose is a writer's.
const (
	OpStat           Op = "Stat"
	OpList           Op = "List"
	OpUsage          Op = "Usage"
	OpTrashRoot      Op = "TrashRoot"
	OpOpen           Op = "Open"
	OpRead           Op = "Read"
	OpCreate         Op = "Create"
	OpWrite          Op = "Write"
	OpClose          Op = "Close"
	OpJoin           Op = "Join"
	OpMkdirAll       Op = "MkdirAll"
	OpRename         Op = "Rename"
	OpReplace        Op = "Replace"
	OpRemove         Op = "Remove"
	OpRemoveAll      Op = "RemoveAll"
	OpChmod          Op = "Chmod"
	OpChown          Op = "Chown"
	OpSetModTime     Op = "SetModTime"
	OpSetReplication Op = "SetReplication"
)

// Changes reports whether the call can change the file system.
func (op Op) Changes() bool {
	switch op {
	case OpStat, OpList, OpUsage, OpTrashRoot, OpOpen, OpRead:
		return false
	}
	return true
}

// Hook watches calls, and fails one by returning an error. For a rename, name is
// the source. It runs in the caller's goroutine with no lock held, so it may
// block or use the cluster, and must be safe for concurrent use.
type Hook func(op Op, name string) error

// Before sets the hook that runs before each call; its error prevents the call.
// Nil removes it.
func (h *HDFS) Before(hook Hook) { h.change(func() { h.before = hook }) }

// After sets the hook that runs after each successful call; its error is a lost
// reply: the caller gets it though the call took effect. Nil removes it.
func (h *HDFS) After(hook Hook) { h.change(func() { h.after = hook }) }

// FailOn returns a hook that gives err for every op on dir or below it.
func FailOn(op Op, dir string, err error) Hook {
	return func(called Op, name string) error {
		if called == op && dfs.Within(name, dir) {
			return err
		}
		return nil
	}
}

// call runs effect under the lock, between the hooks.
func (h *HDFS) call(ctx context.Context, op Op, name string, effect func() error) error {
	var before, after Hook
	h.change(func() { before, after = h.before, h.after })
	err := dfs.CheckCall(ctx, name)
	if err == nil && before != nil {
		err = before(op, name)
	}
	if err == nil {
		h.change(func() { err = effect() })
	}
	if err == nil && after != nil {
		err = after(op, name)
	}
	if err != nil {
		return &fs.PathError{Op: strings.ToLower(string(op)), Path: name, Err: err}
	}
	return nil
}
