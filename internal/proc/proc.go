// Package proc finds and ends processes on Linux, by identities that a reused
// process id cannot be mistaken for.
package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// ID identifies a process for all time.
type ID struct {
	Boot string `json:"boot"`
	PID  int    `json:"pid"`
	// Start is in clock ticks since the boot.
	Start uint64 `json:"start"`
}

var bootID = sync.OnceValues(func() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id)), err
})

// Identify returns the ID of a process that exists now.
func Identify(pid int) (ID, error) {
	s, err := readStat(pid)
	return s.id, err
}

// Alive reports whether the process is still running. A zombie is not.
func (id ID) Alive() bool {
	s, err := readStat(id.PID)
	return err == nil && s.id == id && !s.dead
}

// Signal sends sig if the process is alive.
func (id ID) Signal(sig syscall.Signal) {
	// The handle is taken before the check, so it cannot be that of a successor.
	p, err := os.FindProcess(id.PID)
	if err != nil {
		return
	}
	defer p.Release() //nolint:errcheck // It only closes the handle.
	if id.Alive() {
		_ = p.Signal(sig) // Callers go by Alive, which covers every way that this can fail.
	}
}

type stat struct {
	id     ID
	parent int
	dead   bool
}

func readStat(pid int) (stat, error) {
	boot, err := bootID()
	if err != nil {
		return stat{}, err
	}
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return stat{}, err
	}
	// The name, in brackets, may hold anything; the fields after it start at number 3.
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) < 20 {
		return stat{}, fmt.Errorf("/proc/%d/stat is cut short", pid)
	}
	parent, parentErr := strconv.Atoi(fields[1])
	start, startErr := strconv.ParseUint(fields[19], 10, 64)
	// A leader that has exited shows as a zombie while its other threads run on.
	dead := (fields[0] == "Z" || fields[0] == "X") && (fields[17] == "0" || fields[17] == "1")
	return stat{ID{boot, pid, start}, parent, dead}, errors.Join(parentErr, startErr)
}
