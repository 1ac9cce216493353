package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/feed"
)

const stdinName = "-"

// isHistoryFile tells a file from a job's id, which has no dot or slash.
func isHistoryFile(written string) bool {
	info, err := os.Stat(written)
	return written == stdinName || strings.ContainsAny(written, "./") || written != lastJob && err == nil && info.Mode().IsRegular()
}

// openHistoryFile also reports whether more may follow its end.
func (c *cli) openHistoryFile(ctx context.Context, written string) (_ io.ReadCloser, grows bool, _ error) {
	if written == stdinName {
		return os.Stdin, false, nil
	}
	fsys, name, err := c.historyPlace(written)
	if err != nil {
		return nil, false, err
	}
	if _, local := fsys.(dfs.Disk); local {
		file, err := os.Open(name) // It may be a pipe.
		return file, true, err
	}
	file, err := fsys.Open(ctx, name)
	return file, false, err
}

func (c *cli) readHistoryFile(ctx context.Context, written string, out eventSink) error {
	file, grows, err := c.openHistoryFile(ctx, written)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := history.NewJSONReader(flushingReader{file, out.flush})
	for {
		for event, err := range history.All(lines) {
			if err != nil {
				return fmt.Errorf("%s: %w; give a file that howdah history or the setting history-dir has written", written, err)
			}
			if err := out.Write(event); err != nil {
				return err
			}
		}
		if !out.follow || !grows {
			break
		}
		time.Sleep(feed.Poll)
	}
	if lines.Torn() {
		c.say("howdah: warning: %s ends in the middle of a line, which is left out", written)
	}
	return nil
}

// flushingReader lets out what has been printed before each read, which may wait.
type flushingReader struct {
	source io.Reader
	flush  func() error
}

func (r flushingReader) Read(p []byte) (int, error) {
	flushErr := r.flush()
	n, err := r.source.Read(p)
	return n, cmp.Or(flushErr, err)
}
