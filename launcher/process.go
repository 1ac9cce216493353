package launcher

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/howdah-project/howdah/internal/proc"
)

// drainLimit bounds the wait for a pipe that a process outside the attempt was handed.
const drainLimit = 5 * time.Second

// supervise runs c, handing its output to the two readers. It returns once the
// program, everything that it started and both readers have ended. Cancelling ctx
// ends the program, first by SIGTERM.
func (a *attempt) supervise(ctx context.Context, c command, stdout, stderr func(io.Reader)) (syscall.WaitStatus, error) {
	tether, err := proc.NewTether()
	if err != nil {
		return 0, err
	}
	defer tether.Close()
	stdin, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	childFiles := []*os.File{stdin}
	closeChildFiles := sync.OnceFunc(func() {
		for _, f := range childFiles {
			f.Close()
		}
	})
	var readers sync.WaitGroup
	defer readers.Wait()
	defer closeChildFiles()
	for _, read := range []func(io.Reader){stdout, stderr} {
		r, w, err := os.Pipe()
		if err != nil {
			return 0, err
		}
		childFiles = append(childFiles, w)
		readers.Go(func() { defer r.Close(); read(r) })
		defer func() { _ = r.SetReadDeadline(time.Now().Add(drainLimit)) }() // It fails if the reader is done.
	}

	pid, err := start(c, childFiles)
	if err != nil {
		return 0, err
	}
	holdErr := tether.Hold(pid)
	closeChildFiles()
	status, err := a.await(ctx, pid)
	return status, errors.Join(holdErr, err, a.killLeftovers(ctx))
}

// start gives the program a process group of its own, so that a script's "kill 0"
// does not reach the launcher.
func start(c command, files []*os.File) (int, error) {
	attributes := &syscall.ProcAttr{Dir: c.dir, Env: c.env, Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}}
	for _, f := range files {
		attributes.Files = append(attributes.Files, f.Fd())
	}
	pid, err := syscall.ForkExec(c.path, c.args, attributes)
	if errors.Is(err, syscall.ENOEXEC) { // Java hands a script with no #! line to the shell.
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", c.path}, c.args[1:]...), attributes)
	}
	if errors.Is(err, syscall.ENOENT) {
		return 0, fmt.Errorf("cannot start %s: %s", c.args[0], explainInterpreter(c.path))
	} else if err != nil {
		return 0, fmt.Errorf("cannot start %s: %w", c.args[0], err)
	}
	return pid, nil
}

// explainInterpreter is for a program that exists, though the kernel says it does not.
func explainInterpreter(script string) string {
	head := make([]byte, 256)
	if f, err := os.Open(script); err == nil {
		defer f.Close()
		n, _ := f.Read(head)
		head = head[:n]
	}
	switch line, _, _ := bytes.Cut(head, []byte("\n")); {
	case !bytes.HasPrefix(line, []byte("#!")):
		return "it needs a loader that this machine lacks"
	case bytes.HasSuffix(line, []byte("\r")):
		return "its #! line ends in a carriage return; save it with Unix line endings"
	default:
		return fmt.Sprintf("its interpreter (%s) is not installed", line)
	}
}

// await returns when the program has ended, and kills what is left of its group.
// A reaper meanwhile collects the orphans that end.
func (a *attempt) await(ctx context.Context, pid int) (syscall.WaitStatus, error) {
	grace := mainGrace
	if a.Container.ID != "" {
		grace = containerGrace
	}
	signal := func(sig syscall.Signal) { _ = syscall.Kill(-pid, sig) } // It fails if the group is empty.
	defer signal(syscall.SIGKILL)
	ended := make(chan struct{})
	defer close(ended)
	defer context.AfterFunc(ctx, func() {
		signal(syscall.SIGTERM)
		select {
		case <-time.After(grace):
			signal(syscall.SIGKILL)
		case <-ended:
		}
	})()
	whom := pid
	if a.Reaper {
		whom = -1
	}
	for {
		var status syscall.WaitStatus
		if got, err := syscall.Wait4(whom, &status, 0, nil); got == pid {
			return status, nil
		} else if err != nil && !errors.Is(err, syscall.EINTR) {
			return 0, os.NewSyscallError("wait4", err)
		}
	}
}

// killLeftovers confirms that no descendant of the program is alive, in or out of
// its group. A reaper with no children knows that without looking.
func (a *attempt) killLeftovers(ctx context.Context) error {
	family := proc.Family{Mark: a.dir.Mark(a.name)}
	if !a.Reaper {
		return family.Kill(context.WithoutCancel(ctx), a.spool.waiting)
	}
	family.Parent = os.Getpid()
	for {
		switch pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); {
		case errors.Is(err, syscall.ECHILD):
			return nil
		case pid == 0:
			if err := family.Kill(context.WithoutCancel(ctx), a.spool.waiting); err != nil {
				return err
			}
		}
	}
}
