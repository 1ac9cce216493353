package launcher

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/hcat/hcattest"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/proc"
	"github.com/howdah-project/howdah/prepare"
)

// rig is an action directory on a fake HDFS, and a launcher to run it.
type rig struct {
	t    *testing.T
	hdfs *dfstest.HDFS
	dir  Dir
	*Launcher
	// local is a folder that the action's script starts in.
	local string
}

var (
	first  = Attempt{Number: 1}
	second = Attempt{Number: 2}
	clean  = prepare.Block{prepare.Delete{Path: prepare.Plain("/out")}, prepare.Mkdir{Path: prepare.Plain("/out")}}
)

func onHDFS(name string) dfs.Path { return dfs.Path{Scheme: "hdfs", Authority: "nn", Name: name} }

// newRig writes an action that runs block and then, unless it is "", script.
func newRig(t *testing.T, block prepare.Block, script string, adjust ...func(*Spec)) *rig {
	t.Helper()
	r := &rig{t: t, hdfs: dfstest.New(), local: t.TempDir()}
	cluster := &actions.Cluster{Site: actions.Site{User: dfstest.User}, Files: r.hdfs, Metastores: hcattest.New(r.hdfs)}
	r.Launcher = &Launcher{Catalog: actions.Builtin(), Cluster: cluster, Scratch: filepath.Join(t.TempDir(), "scratch")}
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	spec := Spec{Job: "job", Action: "a", Work: actions.Work{NameNode: onHDFS("/"), Block: block}}
	if script != "" {
		spec.Main = &actions.Program{
			Exec: "sh", Args: []string{"-c", script}, Env: []string{"LOCAL=" + r.local},
			FailureCode: "1", Capture: actions.CaptureStdout, CaptureLimit: 100,
		}
	}
	for _, f := range adjust {
		f(&spec)
	}
	var err error
	r.dir, err = OpenDir(cluster, onHDFS("/actions/"+filepath.Base(filepath.Dir(r.local))))
	require.NoError(t, err)
	require.NoError(t, r.dir.Write(t.Context(), spec))
	return r
}

func (r *rig) spool(a Attempt) Spool { return Spool(filepath.Join(r.local, a.String())) }

func (r *rig) try(ctx context.Context, a Attempt) (Result, error) {
	return r.Run(ctx, Assignment{r.dir.Path, a, r.spool(a)}, func() {})
}

func (r *rig) run(a Attempt) Result {
	r.t.Helper()
	result, err := r.try(r.t.Context(), a)
	require.NoError(r.t, err)
	return result
}

func (r *rig) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.local, name))
	return string(data)
}

// sleeper starts a process that nothing but a kill ends.
func sleeper(t *testing.T, env ...string) proc.ID {
	t.Helper()
	cmd := exec.Command("sleep", "600")
	cmd.Env = env
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	id, err := proc.Identify(cmd.Process.Pid)
	require.NoError(t, err)
	return id
}

func (r *rig) claimFor(a Attempt, holder proc.ID) {
	r.t.Helper()
	won, err := r.dir.claim(r.t.Context(), a, Holder{Process: holder})
	require.NoError(r.t, err)
	require.True(r.t, won)
}

func TestEveryAttemptRunsPrepareAgain(t *testing.T) {
	for name, next := range map[string]Attempt{"the engine's retry": second, "the cluster's restart": {Number: 1, Restart: 1}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, clean, "exit 1")
			require.Equal(t, Failed, r.run(first).Outcome)
			r.hdfs.Seed(dfstest.Tree{"/out/part-0": "half"})
			r.run(next)
			assert.Empty(t, r.hdfs.Dump("/out"))
		})
	}
	t.Run("after a launcher died in main", func(t *testing.T) {
		r := newRig(t, clean, "true")
		r.claimFor(first, proc.ID{})
		require.NoError(t, r.dir.saveJournal(t.Context(), first, journalAt(len(clean))))
		r.hdfs.Seed(dfstest.Tree{"/out/part-0": "half"})
		assert.Equal(t, Succeeded, r.run(second).Outcome)
		assert.Empty(t, r.hdfs.Dump("/out"))
	})
}

func TestNothingOfAnEarlierAttemptIsAliveWhenPrepareStarts(t *testing.T) {
	r := newRig(t, clean, "true")
	holder, stray, bystander := sleeper(t), sleeper(t, r.dir.Mark(first)), sleeper(t, r.dir.Mark(Attempt{Number: 9}))
	r.claimFor(first, holder)
	var calls, alive atomic.Int32
	r.hdfs.Before(func(_ dfstest.Op, name string) error {
		if dfs.Within(name, "/out") {
			if calls.Add(1); holder.Alive() || stray.Alive() {
				alive.Add(1)
			}
		}
		return nil
	})

	assert.Equal(t, Succeeded, r.run(second).Outcome)
	assert.Positive(t, calls.Load())
	assert.Zero(t, alive.Load())
	assert.True(t, bystander.Alive())
	lost, err := r.dir.Result(t.Context(), first)
	require.NoError(t, err)
	assert.Equal(t, Lost, lost.Outcome)
}

func TestAFinishedAttemptIsNeverUndone(t *testing.T) {
	for name, order := range map[string][2]Attempt{"a later launcher": {first, second}, "a stale launcher": {second, first}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, clean, `echo ran >>"$LOCAL/runs"; echo k=v`)
			require.Equal(t, Succeeded, r.run(order[0]).Outcome)
			r.hdfs.Seed(dfstest.Tree{"/out/part-0": "finished"})

			again := r.run(order[1])
			assert.Equal(t, Succeeded, again.Outcome)
			assert.Equal(t, map[string]string{"k": "v"}, again.Data)
			assert.Equal(t, dfstest.Tree{"/out/part-0": "finished"}, r.hdfs.Dump("/out"))
			assert.Equal(t, "ran\n", r.read("runs"))
		})
	}
}

func TestABlockIsCheckedWholeAndMainNeverFollowsItsFailure(t *testing.T) {
	hole := prepare.Concat(prepare.Plain("/data/"), prepare.Empty("${day}"))
	for name, c := range map[string]struct {
		last    prepare.Op
		code    string
		checked bool
	}{
		"a hole, through prepare.xml": {prepare.Delete{Path: hole}, actions.CodeGuard, true},
		"a bad glob":                  {prepare.Delete{Path: prepare.Plain("/a[1")}, actions.CodeLauncher, true},
		"a bad hcat URI":              {prepare.Delete{Path: prepare.Plain("hcat://h:1/db")}, actions.CodeLauncher, true},
		"an operation that fails":     {prepare.Mkdir{Path: prepare.Plain("/data/f/below")}, actions.CodeLauncher, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, prepare.Block{clean[0], c.last}, `echo ran >"$LOCAL/runs"`)
			r.hdfs.Seed(dfstest.Tree{"/out/old": "x", "/data/f": "x"})
			result := r.run(first)
			assert.Equal(t, Failed, result.Outcome)
			assert.Equal(t, c.code, result.Code, result.Message)
			assert.Equal(t, c.code == actions.CodeGuard, result.Final)
			assert.Equal(t, c.checked, len(r.hdfs.Dump("/out")) == 1)
			assert.Len(t, r.hdfs.Dump("/data"), 1)
			assert.Empty(t, r.read("runs"))
		})
	}
}

func TestAnAttemptHasOneHolder(t *testing.T) {
	r := newRig(t, nil, "true")
	var wins atomic.Int32
	var racers sync.WaitGroup
	for pid := range 20 {
		racers.Go(func() {
			won, err := r.dir.claim(t.Context(), first, Holder{Process: proc.ID{PID: pid + 1}})
			if assert.NoError(t, err) && won {
				wins.Add(1)
			}
		})
	}
	racers.Wait()
	assert.EqualValues(t, 1, wins.Load())
	_, err := r.try(t.Context(), first)
	assert.ErrorIs(t, err, ErrTaken)
}

func TestALateLauncherTouchesNothing(t *testing.T) {
	for name, before := range map[string]func(*rig) error{
		"the attempt was withdrawn": func(r *rig) error {
			_, err := r.dir.Settle(r.t.Context(), first, "withdrawn", nil)
			return err
		},
		"the directory was removed": func(r *rig) error { return r.dir.Remove(r.t.Context()) },
		"prepare.xml is missing":    func(r *rig) error { return r.dir.fs.Remove(r.t.Context(), r.dir.at(blockFile)) },
		"a later attempt exists":    func(r *rig) error { r.claimFor(second, proc.ID{}); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, clean, `echo ran >"$LOCAL/runs"`)
			r.hdfs.Seed(dfstest.Tree{"/out/new": "x"})
			require.NoError(t, before(r))
			result, _ := r.try(t.Context(), first)
			assert.NotEqual(t, Succeeded, result.Outcome)
			assert.Len(t, r.hdfs.Dump("/out"), 1)
			assert.Empty(t, r.read("runs"))
		})
	}
}

// Each call in turn fails once, before or after it has taken effect.
func TestAnOutageAtAnyCallIsWaitedOut(t *testing.T) {
	const calls = 30
	for n := range 2 * calls {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, clean, `echo ran >>"$LOCAL/runs"`)
			r.hdfs.Seed(dfstest.Tree{"/out/old": "x"})
			var seen atomic.Int32
			set := r.hdfs.Before
			if n >= calls {
				set = r.hdfs.After
			}
			set(func(dfstest.Op, string) error {
				if int(seen.Add(1))-1 == n%calls {
					return dfs.ErrUnavailable
				}
				return nil
			})
			result := r.run(first)
			assert.Equal(t, Succeeded, result.Outcome, result.Message)
			assert.Equal(t, "ran\n", r.read("runs"))
			assert.Empty(t, r.hdfs.Dump("/out"))
		})
	}
}

func TestAnFSActionThatWasCutOffGoesOnWhereItWas(t *testing.T) {
	publish := prepare.Block{
		prepare.Delete{Path: prepare.Plain("/target")},
		prepare.Move{Source: prepare.Plain("/source"), Target: prepare.Plain("/target")},
		prepare.Touchz{Path: prepare.Plain("/target/_SUCCESS")},
	}
	r := newRig(t, publish, "")
	r.hdfs.Seed(dfstest.Tree{"/target/data": "moved"})
	r.claimFor(first, proc.ID{})
	require.NoError(t, r.dir.saveJournal(t.Context(), first, journalAt(2)))
	assert.Equal(t, Succeeded, r.run(second).Outcome)
	assert.Equal(t, dfstest.Tree{"/target/data": "moved", "/target/_SUCCESS": ""}, r.hdfs.Dump("/target"))
}

func TestPrepareIsRecorded(t *testing.T) {
	r := newRig(t, clean, "true")
	r.hdfs.Seed(dfstest.Tree{"/out/a": "123", "/out/b": "45"})
	r.run(first)
	follower := EventFollower{Spool: r.spool(first)}
	defer follower.Close()
	events, err := follower.Next()
	require.NoError(t, err)
	require.Len(t, events, 2)
	assert.Equal(t, history.Change{
		Path: "hdfs://nn/out", Trash: "hdfs://nn/user/" + dfstest.User + "/.Trash/Current/out", Files: 2, Bytes: 5,
	}, events[0].Change)
}

func TestKillingAnAttemptEndsItsProcesses(t *testing.T) {
	r := newRig(t, nil, `trap 'exit 0' TERM; setsid sleep 600 & echo $! >"$LOCAL/pid"; wait`)
	ctx, kill := context.WithCancel(t.Context())
	var child proc.ID
	go func() {
		defer kill()
		for child.PID == 0 && ctx.Err() == nil {
			var pid int
			if _, err := fmt.Sscanln(r.read("pid"), &pid); err == nil && strings.HasSuffix(r.read("pid"), "\n") {
				child, _ = proc.Identify(pid)
			}
			time.Sleep(time.Millisecond)
		}
	}()
	result, err := r.try(ctx, first)
	require.NoError(t, err)
	assert.Equal(t, Killed, result.Outcome, "though the script exits with 0")
	assert.False(t, child.Alive())
}
