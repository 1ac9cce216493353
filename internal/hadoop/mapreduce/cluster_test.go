//go:build cluster

package mapreduce_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/testcluster"
)

const patience, poll = 2 * time.Minute, 100 * time.Millisecond

func newReader(t *testing.T) *mapreduce.Reader {
	t.Helper()
	reader, err := mapreduce.NewReader(testcluster.Site(t, testcluster.ConfDir(t)), testcluster.User(t))
	require.NoError(t, err)
	return reader
}

// mapper fails its first attempt. The second reports, then stays silent and holds
// as much address space as a Go program does, until it is told to leave.
const mapper = `#!/bin/bash
echo "reporter:counter:Test,attempts,1" >&2
[ "${mapreduce_task_attempt_id##*_}" = 0 ] && exit 3
echo "reporter:counter:Test,rows,42" >&2
echo "reporter:status:$2|$3|$(cat 'a, b')" >&2
exec perl -e 'syscall($ARGV[1], 0, 1300 << 20, 0, 0x4022, -1, 0) != -1 or die $!; select(undef, undef, undef, 0.05) until -e $ARGV[0]' "$1/leave" "$(case $HOSTTYPE in x86_64) echo 9;; *) echo 222;; esac)"
`

func TestStreamingJob(t *testing.T) {
	t.Parallel()
	ctx, client, reader, dir := t.Context(), testcluster.YARN(t), newReader(t), t.TempDir()
	program := testcluster.Upload(t, "m", mapper)
	program.Visibility = yarn.Public
	id := testcluster.SubmitStreamingJob(t, mapreduce.StreamingJob{
		Name: "a <job> ${mapreduce.job.name}", Tags: []string{"streaming-test"}, MaxAttempts: 2,
		Command: []string{"mapper", dir, `two "words"`, "it's $HOME ${x}+%"},
		Files:   map[string]yarn.LocalResource{"mapper": program, "a, b": testcluster.Upload(t, "c, d", "cached")},
	})
	_, err := reader.Counters(ctx, id)
	require.ErrorIs(t, err, mapreduce.ErrNoReport, "its master is not up")

	reported := func(state string) func(*assert.CollectT) {
		return func(t *assert.CollectT) {
			attempts, err := reader.Attempts(ctx, id)
			require.NoError(t, err)
			require.Len(t, attempts, 2)
			assert.Equal(t, "FAILED", attempts[0].State)
			assert.Contains(t, attempts[0].Diagnostics, "subprocess failed with code 3")
			assert.Equal(t, []string{state, `two "words"|it's $HOME ${x}+%|cached`, "localhost:8042"}, []string{attempts[1].State, attempts[1].Status, attempts[1].Node})
			counters, err := reader.Counters(ctx, id)
			require.NoError(t, err)
			assert.Equal(t, map[string]int64{"attempts": 1, "rows": 42}, counters["Test"])
		}
	}
	require.EventuallyWithT(t, reported("RUNNING"), patience, poll)
	testcluster.Await(t, client, id, func(a yarn.Application) bool {
		return a.AllocatedMB == mapreduce.MasterMemoryMB+mapreduce.StreamingJob{}.TaskMemoryMB()
	})
	awaitMemoryCheck(t, client)

	require.NoError(t, os.WriteFile(dir+"/leave", nil, 0o600))
	app := testcluster.Await(t, client, id, yarn.Application.Ended)
	require.Equal(t, yarn.Succeeded, app.FinalStatus, app.Diagnostics)
	assert.Contains(t, app.MasterContainer, "_01_", "the first master lasted")
	require.EventuallyWithT(t, reported("SUCCEEDED"), patience, poll)

	fsys, _ := testcluster.Scratch(t)
	staging, err := mapreduce.StagingDir(testcluster.Site(t, testcluster.ConfDir(t)), app.User, id)
	require.NoError(t, err)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := fsys.Stat(ctx, strings.TrimPrefix(staging, testcluster.NameNode(t)))
		assert.ErrorIs(c, err, os.ErrNotExist)
	}, patience, poll, "the master removes the staging folder")
}

// awaitMemoryCheck returns once the node has checked the containers that run now,
// as shown by its killing a later one.
func awaitMemoryCheck(t *testing.T, client *yarn.Client) {
	t.Helper()
	id := testcluster.NewApplication(t, client)
	require.NoError(t, client.Submit(t.Context(), yarn.Submission{
		ID: id, Name: "too large", MaxAttempts: 1, Resources: yarn.Resources{MemoryMB: 64}, Command: "dd bs=200M if=/dev/zero | sleep 300",
	}))
	require.Contains(t, testcluster.Await(t, client, id, yarn.Application.Ended).Diagnostics, "memory limit")
}

func TestStopEndsTheTaskOfAJob(t *testing.T) {
	t.Parallel()
	dir, client := t.TempDir(), testcluster.YARN(t)
	id := testcluster.SubmitStreamingJob(t, mapreduce.StreamingJob{
		Command: []string{"/bin/bash", "-c", `trap "" TERM; ln -s /proc/$$/cwd $0/task; exec sleep 300`, dir},
	})
	alive := func() bool {
		_, err := os.Stat(dir + "/task")
		return err == nil
	}
	require.Eventually(t, alive, patience, poll)
	require.NoError(t, client.Stop(t.Context(), id))
	assert.False(t, alive())
	_, err := newReader(t).Attempts(t.Context(), id)
	require.ErrorIs(t, err, mapreduce.ErrNoReport, "a killed job leaves no history")
}

func BenchmarkBareStreamingJob(b *testing.B) {
	for b.Loop() {
		testcluster.RunBareStreamingJob(b)
	}
}
