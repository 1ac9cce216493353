package proc

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Tether has the kernel kill a process group the moment this process dies, even by
// SIGKILL. It is a pipe of which this process holds both ends: when one closes,
// the kernel signals the owner of the other.
type Tether [2]int

// NewTether returns a tether that holds no group yet.
func NewTether() (Tether, error) {
	var t Tether
	if err := unix.Pipe2(t[:], unix.O_CLOEXEC); err != nil {
		return t, os.NewSyscallError("pipe2", err)
	}
	return t, errors.Join(t.set(unix.F_SETSIG, int(unix.SIGKILL)), t.set(unix.F_SETFL, unix.O_ASYNC))
}

// Hold ties the group to this process, in place of the last one. 0 holds none.
func (t Tether) Hold(group int) error { return t.set(unix.F_SETOWN, -group) }

func (t Tether) set(command, value int) error {
	for _, fd := range t {
		if _, err := unix.FcntlInt(uintptr(fd), command, value); err != nil {
			return os.NewSyscallError("fcntl", err)
		}
	}
	return nil
}

// Close kills the group that is held, if any.
func (t Tether) Close() error { return errors.Join(unix.Close(t[0]), unix.Close(t[1])) }

// AdoptOrphans makes this process the parent of any descendant whose own parent
// dies, so that none can get away.
func AdoptOrphans() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}
