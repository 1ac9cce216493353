package proc

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"
)

// Family describes a set of processes, and takes in all their descendants.
type Family struct {
	// Mark is a NAME=value pair in the environment that they were started with.
	Mark string
	// Parent, if not 0, is a process whose children belong too.
	Parent int
}

// Kill kills the family, and returns nil once none of it is left. If that takes
// long, as with a process of another user, it tells waiting why.
func (f Family) Kill(ctx context.Context, waiting func(reason string)) error {
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		members, err := f.members()
		if err != nil || len(members) == 0 {
			return err
		}
		for _, id := range members {
			id.Signal(syscall.SIGKILL)
		}
		if pause == time.Second {
			waiting(fmt.Sprintf("process %d of the attempt does not die", members[0].PID))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (f Family) members() ([]ID, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var members []ID
	others := map[int][]ID{} // By parent.
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		switch s, err := readStat(pid); {
		case err != nil || s.dead:
		case f.Parent != 0 && s.parent == f.Parent || f.marks(pid):
			members = append(members, s.id)
		default:
			others[s.parent] = append(others[s.parent], s.id)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, others[members[i].PID]...)
	}
	return members, nil
}

func (f Family) marks(pid int) bool {
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // Unreadable: gone, or not ours.
	for pair := range bytes.SplitSeq(environment, []byte{0}) {
		if f.Mark != "" && string(pair) == f.Mark {
			return true
		}
	}
	return false
}

// Stop asks the process to end, kills it if it has not after grace, and returns
// nil once it is gone.
func (id ID) Stop(ctx context.Context, grace time.Duration) error {
	id.Signal(syscall.SIGTERM)
	for deadline := time.Now().Add(grace); id.Alive(); {
		if time.Now().After(deadline) {
			id.Signal(syscall.SIGKILL)
		}
		select {
		case <-time.After(2 * time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
