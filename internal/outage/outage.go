// Package outage waits out the faults that pass: a NameNode that is restarting,
// a ResourceManager or metastore that cannot be reached, a full disk.
package outage

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// ErrDisk marks a write to the store that the disk refused.
var ErrDisk = errors.New("check the free space and the health of the disk that holds HOWDAH_HOME")

// Is reports whether err is a fault that passes.
func Is(err error) bool {
	return errors.Is(err, dfs.ErrUnavailable) || errors.Is(err, yarn.ErrUnavailable) ||
		errors.Is(err, ErrDisk) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// Wait calls try until it returns anything but an outage, or ctx ends. While it
// waits it tells waiting why, and at the end, with "", that it has stopped.
func Wait(ctx context.Context, waiting func(reason string), try func() error) error {
	err := try()
	if !Is(err) {
		return err
	}
	defer waiting("")
	pauses := backoff.ExponentialBackOff{
		InitialInterval: 100 * time.Millisecond, MaxInterval: 5 * time.Second, Multiplier: 2, RandomizationFactor: 0.2,
	}
	for Is(err) {
		waiting(err.Error())
		select {
		case <-time.After(pauses.NextBackOff()):
			err = try()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return err
}
