package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/internal/proc"
	"github.com/howdah-project/howdah/prepare"
)

// runRoutine runs a main step that is written in Go.
func (a *attempt) runRoutine(ctx context.Context) error {
	out := output{attempt: a, captured: head{limit: a.spec.Main.CaptureLimit}}
	var readers sync.WaitGroup
	stdout, stderr := pipeTo(&readers, out.readStdout), pipeTo(&readers, out.readStderr)
	env := a.environment("")
	env["PATH"] = os.Getenv("PATH") // Without the current folder, which may be a stranger's.
	err := a.Catalog.Run(ctx, actions.Call{
		Work: &a.spec.Work, Cluster: a.Cluster, ID: a.dir.ChildTag(), Dir: a.workDir, Stdout: stdout, Stderr: stderr,
		Apply: a.apply, Env: env.list(), Exec: a.execForRoutine, Patiently: a.patiently,
	})
	_, _ = stdout.Close(), stderr.Close()
	readers.Wait()
	if exit, ok := errors.AsType[exitError](err); ok && ctx.Err() == nil {
		a.result.ExitCode = new(exit.ExitCode())
	}
	switch last := out.tail.String(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errOutlasted):
		return err
	case err == nil:
		out.finish()
	case last == "":
		a.fail(actions.FailureOf(err))
	default:
		a.fail(actions.FailureOf(fmt.Errorf("%w: %s", err, last)))
	}
	return nil
}

// exitError is the failure of a process, here or on another host.
type exitError interface {
	error
	ExitCode() int
}

// execForRoutine is [actions.Call.Exec].
func (a *attempt) execForRoutine(ctx context.Context, cmd *exec.Cmd) error {
	tether, err := proc.NewTether()
	if err != nil {
		return err
	}
	defer tether.Close()
	cmd.Env, cmd.WaitDelay = append(cmd.Environ(), a.dir.Mark(a.name)), drainLimit
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return err
	}
	holdErr := tether.Hold(cmd.Process.Pid)
	stop := context.AfterFunc(ctx, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }) // It fails if the group is empty.
	if err = cmd.Wait(); errors.Is(err, exec.ErrWaitDelay) {                                       // It succeeded, and left something holding its output.
		err = nil
	}
	stop()
	return errors.Join(holdErr, err, a.killLeftovers(ctx))
}

// apply is [actions.Call.Apply].
func (a *attempt) apply(ctx context.Context, block prepare.Block) error {
	cluster := *a.Cluster
	cluster.Files = withWorkDir{cluster.Files, a.workDir}
	groups := a.Catalog.Driver(&cluster, &a.spec.Work)
	defer a.spool.update(func(p *Progress) { p.StatusText = "" })
	return a.patiently(ctx, func() error {
		_, err := groups.Run(ctx, block, driver.Journal{}, unjournalled{blockRecorder{a, ctx}})
		return err
	})
}

// withWorkDir finds the working folder on the real disk, whatever the job's resolver
// makes of local paths. Its names may be quoted for a glob.
type withWorkDir struct {
	dfs.Resolver
	dir string
}

func (r withWorkDir) Resolve(p dfs.Path) (dfs.FS, string, error) {
	if p.IsLocal() && (dfs.Within(p.Name, r.dir) || dfs.Within(p.Name, dfs.QuoteGlob(r.dir))) {
		return dfs.Local(), p.Name, nil
	}
	return r.Resolver.Resolve(p)
}

// unjournalled leaves the attempt's journal to its prepare block.
type unjournalled struct{ blockRecorder }

func (unjournalled) Save(context.Context, driver.Journal) error { return nil }
