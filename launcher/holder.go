package launcher

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/internal/proc"
)

const (
	// mainGrace is how long a program has between SIGTERM and SIGKILL.
	mainGrace = 2 * time.Second
	// StopGrace is the same for a launcher, which stops its program and publishes.
	StopGrace = mainGrace + 3*time.Second
)

// Holder is the launcher that has claimed an attempt.
type Holder struct {
	Process proc.ID `json:"process"`
}

// Holder returns the attempt's holder, or nil if nobody has claimed it.
func (d Dir) Holder(ctx context.Context, a Attempt) (*Holder, error) {
	return readIfThere[Holder](ctx, d, a, holderFile)
}

// claim reports whether the attempt is now self's to run.
func (d Dir) claim(ctx context.Context, a Attempt, self Holder) (bool, error) {
	if won, err := d.begin(ctx, a, holderFile, self); won || err != nil {
		return won, err
	}
	// The claim may be our own, if an outage swallowed the answer to it.
	holder, err := d.Holder(ctx, a)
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

// Settle ends an attempt, whatever state it is in, and returns its result. One that
// nobody has claimed is withdrawn. Otherwise its holder is stopped and its processes
// are confirmed gone; if it has still published nothing, it is lost, for the reason given.
func (d Dir) Settle(ctx context.Context, a Attempt, reason string, waiting func(string)) (Result, error) {
	if result, err := d.Result(ctx, a); err != nil {
		return Result{}, err
	} else if result != nil {
		return *result, nil
	}
	lost := Result{Outcome: Lost, Failure: actions.Failure{Code: actions.CodeLost, Message: reason}, Ended: time.Now()}
	if withdrawn, err := d.begin(ctx, a, resultFile, lost); withdrawn || err != nil {
		return lost, err
	}
	holder, err := d.Holder(ctx, a)
	if err != nil {
		return Result{}, err
	}
	if holder != nil {
		if err := holder.Process.Stop(ctx, StopGrace); err != nil {
			return Result{}, err
		}
	}
	if err := (proc.Family{Mark: d.Mark(a)}).Kill(ctx, waiting); err != nil {
		return Result{}, err
	}
	if journal, err := readIfThere[driver.Journal](ctx, d, a, journalFile); err != nil {
		return Result{}, err
	} else if journal != nil {
		lost.Journal = *journal
	}
	return d.publish(ctx, a, lost)
}
