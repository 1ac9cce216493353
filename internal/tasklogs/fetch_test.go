package tasklogs_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/tasklogs"
	"github.com/howdah-project/howdah/internal/tasklogs/tasklogstest"
)

func textLog(name, text string) tasklogs.Log {
	return tasklogs.Log{Path: name, Size: int64(len(text)), Open: func(_ context.Context, offset int64) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(text[offset:])), nil
	}}
}

func goneLog(name string) tasklogs.Log {
	return tasklogs.Log{Path: name, Size: 1, Open: func(context.Context, int64) (io.ReadCloser, error) { return nil, tasklogs.ErrGone }}
}

func printed(t *testing.T, p *tasklogs.Printer, logs ...tasklogs.Log) string {
	t.Helper()
	var out strings.Builder
	p.Write = func(_ tasklogs.Log, text []byte) error { out.Write(text); return nil }
	p.Failed = func(log tasklogs.Log, err error) { fmt.Fprintf(&out, "[%s: %v]", log.Path, err) }
	require.NoError(t, p.Print(t.Context(), logs))
	assert.Equal(t, p.Bytes.Load(), p.BytesDone.Load())
	assert.EqualValues(t, len(logs), p.LogsDone.Load())
	return out.String()
}

func TestTailAndGrep(t *testing.T) {
	t.Parallel()
	wide := strings.Repeat("w", 600_000) + "\n"
	for _, c := range []struct {
		text, grep string
		tail       int
		want       string
	}{
		{"a\nb\nc\n", "", 2, "b\nc\n"},
		{"a\nb\nc", "", 2, "b\nc"},
		{"a\nb\n", "", 9, "a\nb\n"},
		{"a\nb\n", "", 0, ""},
		{numbers(), "", 0, ""},
		{numbers(), "", 20000, numbers()[2:]},
		{"a\n" + wide + "b\n", "", 2, wide + "b\n"},
		{"ab\r\nba\nb", "b$", tasklogs.AllLines, "ab\r\nb"},
		{"a1\nb\na2\nb\n", "a", 3, "a2\n"},
	} {
		p := &tasklogs.Printer{Tail: c.tail}
		if c.grep != "" {
			p.Grep = regexp.MustCompile(c.grep)
		}
		assert.Equal(t, c.want, printed(t, p, textLog("x", c.text)), "%.20q, tail %d", c.text, c.tail)
	}
}

func TestFollowingPrintsEachLineOnce(t *testing.T) {
	t.Parallel()
	p := &tasklogs.Printer{Tail: 2, Grep: regexp.MustCompile("error")}
	growing := textLog("x", "error 1\nerror 2\nan err")
	growing.Growing = true
	assert.Equal(t, "error 2\n", printed(t, p, growing))
	assert.Equal(t, "an error\nerror 3\nerror 4\nerror 5", printed(t, p, textLog("x", "error 1\nerror 2\nan error\n"), textLog("new", "error 3\nerror 4\nerror 5")))
}

type closer struct {
	io.Reader
	close func()
}

func (c closer) Close() error { c.close(); return nil }

func TestLogsAreFetchedSideBySideWithinABoundAndPrintedInOrder(t *testing.T) {
	t.Parallel()
	const bound = 8
	var open, opened atomic.Int64
	together := make(chan struct{})
	logs, want := []tasklogs.Log{}, ""
	for i := range 100 {
		text := fmt.Sprintln(i)
		logs, want = append(logs, tasklogs.Log{Path: text, Size: tasklogs.Unsized, Open: func(context.Context, int64) (io.ReadCloser, error) {
			assert.LessOrEqual(t, open.Add(1), int64(bound))
			if opened.Add(1) == bound {
				close(together)
			}
			<-together
			return closer{strings.NewReader(text), func() { open.Add(-1) }}, nil
		}}), want+text
	}
	assert.Equal(t, want+"[gone: no logs]end", printed(t, &tasklogs.Printer{Tail: tasklogs.AllLines}, append(logs, goneLog("gone"), textLog("z", "end"))...))

	full := errors.New("disk full")
	p := &tasklogs.Printer{Tail: tasklogs.AllLines, Write: func(tasklogs.Log, []byte) error { return full }}
	require.ErrorIs(t, p.Print(t.Context(), logs), full)
	assert.Zero(t, open.Load())
}

func TestDownloadsGoOnWhereTheyStopped(t *testing.T) {
	t.Parallel()
	r := newReplay(t)
	_, source := r.add(tasklogstest.Aggregated, "SUCCEEDED", tasklogstest.Attempt{Logs: map[string]string{"stdout": numbers(), "stderr": "done\n"}})
	logs := await(t, source, archived).Attempts[0].Logs(source, "app")
	r.Cut.Store(30_000)
	assert.Equal(t, numbers()+"done\n", printed(t, &tasklogs.Printer{Tail: tasklogs.AllLines}, logs...))

	folder := t.TempDir()
	saver, err := tasklogs.NewSaver(folder)
	require.NoError(t, err)
	defer saver.Close()
	var failed []string
	saver.Failed = func(log tasklogs.Log, _ error) { failed = append(failed, log.Path) }
	require.NoError(t, saver.Save(t.Context(), append(logs, goneLog("gone"))))
	assert.Equal(t, []string{"gone"}, failed)
	assert.NoFileExists(t, filepath.Join(folder, "gone"))

	stdout := filepath.Join(folder, logs[0].Path)
	require.NoError(t, os.Truncate(stdout, int64(len(numbers())-100)))
	saver.Fetched.Store(0)
	r.Reads.Store(0)
	require.NoError(t, saver.Save(t.Context(), logs))
	assert.EqualValues(t, 100, saver.Fetched.Load())
	assert.EqualValues(t, 1, r.Reads.Load())
	saved, err := os.ReadFile(stdout)
	require.NoError(t, err)
	assert.Equal(t, numbers(), string(saved))

	require.Error(t, saver.Save(t.Context(), []tasklogs.Log{textLog("../outside", "x")}))
}
