package store

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/outage"
)

const childVariable = "HOWDAH_TEST_STORE"

// child runs the calling test again, in a process where childVariable names the file.
func child(t *testing.T, file string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childVariable+"="+file)
	return cmd
}

func TestProcessesShareANewStore(t *testing.T) {
	const processes, changes = 3, 50
	if file := os.Getenv(childVariable); file != "" {
		s := openAt(t, file)
		if err := s.Commit(submission(newJob("shared"))); !errors.Is(err, ErrConflict) {
			require.NoError(t, err)
		}
		for done := 0; done < changes; {
			if err := s.Commit(Change{Job: requireJob(t, s, "shared"), Events: events(2)}); !errors.Is(err, ErrConflict) {
				require.NoError(t, err)
				done++
			}
		}
		return
	}
	file, outcomes := tempFile(t), make(chan bool)
	for range processes {
		go func() {
			output, err := child(t, file).CombinedOutput()
			outcomes <- assert.NoError(t, err, "%s", output)
		}()
	}
	for range processes {
		<-outcomes
	}
	assert.EqualValues(t, 1+2*processes*changes, requireWhole(t, openAt(t, file), "shared").Events)
}

func TestAcknowledgedChangesSurviveAKill(t *testing.T) {
	if file := os.Getenv(childVariable); file != "" {
		s := openAt(t, file)
		for job := requireJob(t, s, "a"); ; fmt.Println(job.Version) {
			require.NoError(t, s.Commit(step(job, int(job.Version))))
		}
	}
	file := tempFile(t)
	s := openAt(t, file)
	submit(t, s, newJob("a"))
	require.NoError(t, s.Close())
	for _, commits := range []int{1, 17, 150} {
		cmd := child(t, file)
		output, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		var acknowledged int64
		for lines := bufio.NewScanner(output); lines.Scan(); {
			acknowledged, err = strconv.ParseInt(lines.Text(), 10, 64)
			require.NoError(t, err)
			if commits--; commits == 0 {
				require.NoError(t, cmd.Process.Kill())
			}
		}
		require.ErrorContains(t, cmd.Wait(), "killed")
		s := openAt(t, file)
		assert.GreaterOrEqual(t, requireWhole(t, s, "a").Version, acknowledged)
		require.NoError(t, s.Close())
	}
}

// fillUp commits until there is no room, then makes room and commits the refused change again.
func fillUp(t *testing.T, s *Store, makeRoom func()) {
	job := submit(t, s, newJob("a"))
	var refused Change
	var err error
	for i := 0; err == nil; i++ {
		require.Less(t, i, 10_000, "the disk never filled")
		refused = step(job, i)
		err = s.Commit(refused)
	}
	require.NotErrorIs(t, err, ErrConflict, "the engine would give the job up")
	require.True(t, outage.Is(err), "a sub-workflow that is starting must wait, not fail: %v", err)
	assert.Equal(t, job, requireWhole(t, s, "a"))
	makeRoom()
	require.NoError(t, s.Commit(refused))
	assert.Equal(t, job, requireWhole(t, s, "a"))
	assert.Equal(t, "ok", value[string](t, s, `PRAGMA integrity_check`))
}

// SQLite's own limit fails a statement with the error of a full disk.
func TestAFullStoreStaysUsable(t *testing.T) {
	s := openTemp(t)
	run(t, s, `PRAGMA max_page_count = 60`)
	fillUp(t, s, func() { run(t, s, `PRAGMA max_page_count = 100000`) })
}

// The kernel's limit cuts a write short in the middle of a commit.
func TestAFailedWriteLeavesTheStoreUsable(t *testing.T) {
	file := os.Getenv(childVariable)
	if file == "" {
		output, err := child(t, tempFile(t)).CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}
	s := openAt(t, file)
	var before syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 500_000, Max: before.Max}))
	fillUp(t, s, func() {
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 20_000, Max: before.Max}))
		folder := t.TempDir()
		require.Error(t, s.Backup(t.Context(), filepath.Join(folder, "copy")))
		assert.Empty(t, namesIn(t, folder))
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before))
	})
}
