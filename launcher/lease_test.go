package launcher

import (
	"context"
	"io/fs"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
)

func TestLease(t *testing.T) {
	for name, c := range map[string]struct {
		answer        error
		after         time.Duration
		cause         error
		mayStillClean bool
	}{
		"renewed":                {nil, time.Hour, nil, true},
		"a short outage":         {dfs.ErrUnavailable, 45 * time.Second, nil, true},
		"an outage near its end": {dfs.ErrUnavailable, 50 * time.Second, errExpired, false},
		"revoked":                {fs.ErrNotExist, 2 * time.Second, errRevoked, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := newLease(t.Context(), time.Minute)
				defer l.release()
				l.keep(func(context.Context) error { return c.answer })
				time.Sleep(c.after)
				assert.Equal(t, c.cause, context.Cause(l))
				assert.Equal(t, c.mayStillClean, l.outlives.Err() == nil)
			})
		})
	}
}

// The launcher stalls between its claim and its first delete, while another party takes over.
func TestALauncherWhoseLeaseRanOutDeletesNothing(t *testing.T) {
	r := newRig(t, clean, `echo ran >"$LOCAL/runs"`)
	r.Container = Container{Application: "application_1_0001", ID: "container_1_0001_01_000001", Lease: 200 * time.Millisecond}
	var stalled atomic.Bool
	r.hdfs.After(func(op dfstest.Op, name string) error {
		if op == dfstest.OpOpen && name == r.dir.at(blockFile) && !stalled.Swap(true) {
			lost, err := r.dir.Settle(t.Context(), first, "taken over", func(string) {})
			assert.Equal(t, Lost, lost.Outcome)
			r.hdfs.Seed(dfstest.Tree{"/out/part-0": "the successor's"})
			return err
		}
		return nil
	})
	_, err := r.try(t.Context(), first)
	require.ErrorIs(t, err, errExpired)
	assert.Len(t, r.hdfs.Dump("/out"), 1)
	assert.Empty(t, r.read("runs"))
}
