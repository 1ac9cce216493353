package store

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFilesAreForTheOwnerAlone(t *testing.T) {
	file := tempFile(t)
	submit(t, openAt(t, file), newJob("a"))
	for _, suffix := range []string{"", "-wal", "-shm"} {
		info, err := os.Stat(file + suffix)
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0o600), info.Mode(), suffix)
	}
}

func TestCommitsAreSynchronous(t *testing.T) {
	file := tempFile(t)
	for range 2 { // New, then existing.
		var mode string
		var synchronous int
		require.NoError(t, openAt(t, file).writer.conn.QueryRowContext(t.Context(),
			`SELECT * FROM pragma_journal_mode, pragma_synchronous`).Scan(&mode, &synchronous))
		assert.Equal(t, "wal", mode)
		assert.Equal(t, 2, synchronous, "FULL")
	}
}

func TestOddPaths(t *testing.T) {
	for _, name := range []string{"a b", "a?mode=memory", "a#b", "100%41", "a&b=c", "it's", "ünï", "file:a", ":memory:", "a\nb"} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			s := openAt(t, name)
			submit(t, s, newJob("a"))
			require.NoError(t, s.Backup(t.Context(), name+".copy"))
			require.NoError(t, s.Close())
			assert.Equal(t, []string{name, name + ".copy"}, namesIn(t, "."))
			requireWhole(t, openAt(t, name), "a")
			requireWhole(t, openAt(t, name+".copy"), "a")
		})
	}
}

func namesIn(t *testing.T, folder string) []string {
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestWhatCannotBeOpenedIsLeftAsItIs(t *testing.T) {
	for want, spoil := range map[string]func(file string){
		"upgrade Howdah": func(file string) {
			s := openAt(t, file)
			run(t, s, `PRAGMA user_version = 1000`)
			require.NoError(t, s.Close())
		},
		"not a database": func(file string) {
			require.NoError(t, os.WriteFile(file, []byte(strings.Repeat("text\n", 500)), 0o600))
		},
	} {
		file := tempFile(t)
		spoil(file)
		before, err := os.ReadFile(file)
		require.NoError(t, err)
		_, err = Open(t.Context(), file)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, file)
		after, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Equal(t, before, after)
	}
}

func TestTheSystemsReasonForRefusingTheFileIsGiven(t *testing.T) {
	_, err := Open(t.Context(), filepath.Join(t.TempDir(), strings.Repeat("x", 300)))
	require.ErrorIs(t, err, syscall.ENAMETOOLONG)
}

// A store's version is a count of migrations, so a gap that was filled later would be skipped.
func TestMigrationsAreNumberedWithNoGap(t *testing.T) {
	steps, err := fs.Glob(migrations, "migrations/*")
	require.NoError(t, err)
	require.NotEmpty(t, steps)
	for i, step := range steps {
		assert.Regexp(t, fmt.Sprintf(`^%03d_\w+\.sql$`, i+1), path.Base(step))
	}
}

func TestAFailedMigrationChangesNothing(t *testing.T) {
	file := tempFile(t)
	db := raw(t, file)
	_, err := db.Exec(`CREATE TABLE tallies (in_the_way)`)
	require.NoError(t, err)
	_, err = Open(t.Context(), file)
	require.ErrorContains(t, err, "stays at version 0")
	var objects int
	require.NoError(t, db.QueryRow(`SELECT count(*) FROM sqlite_schema`).Scan(&objects))
	assert.Equal(t, 1, objects)
}

func TestAClosedStoreFails(t *testing.T) {
	s := openTemp(t)
	job := requireWhole(t, s, submit(t, s, newJob("a")).ID)
	require.NoError(t, s.Close())
	require.Error(t, s.Commit(Change{Job: job}))
	_, err := s.Job(t.Context(), "a")
	require.Error(t, err)
	assert.NotErrorIs(t, err, ErrNotFound)
}

func TestACancelledReadLeavesReadersUsable(t *testing.T) {
	s := openTemp(t)
	submit(t, s, newJob("a"))
	for range 2 * maxReaders {
		ctx, cancel := context.WithCancel(t.Context())
		require.ErrorIs(t, s.db.atOnce(ctx, func(q querier) error {
			cancel()
			_, err := readSnapshot(ctx, q, "a")
			return err
		}), context.Canceled)
	}
	requireWhole(t, s, "a")
}

func TestBackupWhileJobsGoOn(t *testing.T) {
	s, folder := openTemp(t), t.TempDir()
	job := submit(t, s, newJob("a"))
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for i := 0; ctx.Err() == nil && assert.NoError(t, s.Commit(step(job, i))); i++ {
		}
	})
	for i := range 5 {
		acknowledged, file := requireJob(t, s, "a").Events, filepath.Join(folder, fmt.Sprint(i))
		require.NoError(t, s.Backup(t.Context(), file))
		info, err := os.Stat(file)
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0o600), info.Mode())
		restored := openAt(t, file)
		assert.GreaterOrEqual(t, requireWhole(t, restored, "a").Events, acknowledged)
		assert.Equal(t, "ok", value[string](t, restored, `PRAGMA integrity_check`))
		submit(t, restored, newJob("b"))
	}
}

func TestBackupThatCannotBeMade(t *testing.T) {
	s, folder := openTemp(t), t.TempDir()
	taken, link := filepath.Join(folder, "taken"), filepath.Join(folder, "link")
	require.NoError(t, os.WriteFile(taken, nil, 0o600))
	require.NoError(t, os.Symlink("nowhere", link))
	require.ErrorIs(t, s.Backup(t.Context(), taken), fs.ErrExist)
	require.ErrorIs(t, s.Backup(t.Context(), link), fs.ErrExist)
	require.ErrorIs(t, s.Backup(t.Context(), filepath.Join(folder, "no", "folder")), fs.ErrNotExist)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, s.Backup(ctx, filepath.Join(folder, "cancelled")), context.Canceled)
	assert.Equal(t, []string{"link", "taken"}, namesIn(t, folder))
	data, err := os.ReadFile(taken)
	require.NoError(t, err)
	assert.Empty(t, data)
}
