package launcher

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/internal/proc"
)

const (
	// mainGrace is how long a program has between SIGTERM and SIGKILL. In a container
	// it has less, since YARN gives the launcher itself only 250 ms.
	mainGrace      = 2 * time.Second
	containerGrace = 100 * time.Millisecond
	// StopGrace is the same for a local launcher, which stops its program and publishes.
	StopGrace = mainGrace + 3*time.Second
	// holderPoll is how often a holder on a cluster is looked at while it is being stopped.
	holderPoll = 100 * time.Millisecond
)

// Holder is the launcher that has claimed an attempt.
type Holder struct {
	Process proc.ID `json:"process"`
	// Container is zero for a launcher on the engine's machine.
	Container Container `json:"container,omitzero"`
}

// Container is where a launcher runs on YARN.
type Container struct {
	Application string `json:"application"`
	ID          string `json:"id"`
	// Node is the NodeManager's HTTP address.
	Node string `json:"node"`
	// Lease is how long the launcher may go on without having seen that its claim stands.
	Lease time.Duration `json:"lease"`
}

// Holder returns the attempt's holder, or nil if nobody has claimed it.
func (d Dir) Holder(ctx context.Context, a Attempt) (*Holder, error) {
	holder, err := readIfThere[Holder](ctx, d, a, holderFile)
	if holder != nil || err != nil {
		return holder, err
	}
	return readIfThere[Holder](ctx, d, a, revokedFile)
}

// claim reports whether the attempt is now self's to run.
func (d Dir) claim(ctx context.Context, a Attempt, self Holder) (bool, error) {
	if won, err := d.begin(ctx, a, holderFile, self); won || err != nil {
		return won, err
	}
	// The claim may be our own, if an outage swallowed the answer to it.
	holder, err := readIfThere[Holder](ctx, d, a, holderFile)
	if err != nil || holder == nil || *holder != self {
		return false, err
	}
	result, err := d.Result(ctx, a)
	return result == nil, err
}

// Mark is in the environment of every process of the attempt.
func (d Dir) Mark(a Attempt) string {
	return fmt.Sprintf("HOWDAH_ATTEMPT_ID=%.16x", sha256.Sum256([]byte(d.Path.Join(a.String()).String())))
}

func lostResult(reason string) Result {
	return Result{Outcome: Lost, Failure: actions.Failure{Code: actions.CodeLost, Message: reason}, Ended: time.Now()}
}

// Withdraw ends an attempt that nobody has claimed. It returns nil if somebody has.
func (d Dir) Withdraw(ctx context.Context, a Attempt, reason string) (*Result, error) {
	result := lostResult(reason)
	result.Withdrawn = true
	if withdrawn, err := d.begin(ctx, a, resultFile, result); !withdrawn {
		return nil, err
	}
	return &result, nil
}

// Settle ends an attempt, whatever state it is in, and returns its result. One that
// nobody has claimed is withdrawn. Otherwise its holder is stopped, and its processes
// and child applications are confirmed gone; if it has still published nothing, it is
// lost, for the reason given.
func (d Dir) Settle(ctx context.Context, a Attempt, reason string, waiting func(string)) (Result, error) {
	if result, err := d.Result(ctx, a); err != nil {
		return Result{}, err
	} else if result != nil {
		return *result, nil
	}
	if withdrawal, err := d.Withdraw(ctx, a, reason); err != nil {
		return Result{}, err
	} else if withdrawal != nil {
		return *withdrawal, nil
	}
	holder, err := d.Holder(ctx, a)
	if err == nil && holder != nil {
		err = d.stop(ctx, a, *holder, waiting)
	}
	if err != nil {
		return Result{}, err
	}
	if result, err := d.Result(ctx, a); err != nil {
		return Result{}, err
	} else if result != nil {
		return *result, nil
	}
	if err := (proc.Family{Mark: d.Mark(a)}).Kill(ctx, waiting); err != nil {
		return Result{}, err
	}
	if err := d.stopChildren(ctx, a, holder, waiting); err != nil {
		return Result{}, err
	}
	lost := lostResult(reason)
	if journal, err := readIfThere[driver.Journal](ctx, d, a, journalFile); err != nil {
		return Result{}, err
	} else if journal != nil {
		lost.Journal = *journal
	}
	return d.publish(ctx, a, lost)
}

// stop returns once the holder has published, or can do nothing more. HDFS cannot
// fence a delete, so a holder on a cluster has its claim revoked; if its node does
// not then show it dead, its lease is waited out.
func (d Dir) stop(ctx context.Context, a Attempt, holder Holder, waiting func(string)) error {
	container := holder.Container
	if container.ID == "" && d.onYARN {
		return nil // The job's user can write the file, so it must not name a process of this machine.
	} else if container.ID == "" {
		return holder.Process.Stop(ctx, StopGrace)
	}
	if err := d.fs.Rename(ctx, d.at(a.String(), holderFile), d.at(a.String(), revokedFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	revoked, told := time.Now(), false
	for time.Since(revoked) < container.Lease {
		if result, err := d.Result(ctx, a); result != nil || err != nil {
			return err
		}
		if d.yarn != nil {
			if gone, _ := d.yarn.ContainerGone(ctx, container.Node, container.ID); gone { // A node that does not answer proves nothing.
				return nil
			}
		}
		if !told && time.Since(revoked) > 3*renewal {
			told = true
			defer waiting("")
			if d.yarn != nil && container.Application != d.application {
				_ = d.yarn.Kill(ctx, container.Application) // It shortens the wait, if its node can be told.
			}
			waiting(fmt.Sprintf("the launcher of %s, in %s, does not answer; its lease of %s is being waited out", a, container.ID, container.Lease))
		}
		select {
		case <-time.After(holderPoll):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
