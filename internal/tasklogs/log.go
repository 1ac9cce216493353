package tasklogs

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"path"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// Unsized is the size of a [Log] that has to be read to be measured.
const Unsized = -1

// Log is one log to fetch, from anywhere. A log only ever grows.
type Log struct {
	// Path is where it is saved, with slashes. Key tells it from others, if Path may change.
	Path, Key string
	Title     string
	// Size is what it was last seen to have, or [Unsized].
	Size int64
	// Growing says that it will be fetched again, for what has been added.
	Growing bool
	Open    func(ctx context.Context, offset int64) (io.ReadCloser, error)
}

func (l Log) key() string { return cmp.Or(l.Key, l.Path) }

// hasMore reports whether there may be anything after offset.
func (l Log) hasMore(offset int64) bool { return l.Size == Unsized || l.Size > offset }

// Logs returns the attempt's logs that are not empty, with paths below folder.
func (a *Attempt) Logs(source Source, folder string) []Log {
	var logs []Log
	for _, file := range a.Files {
		if file.Size > 0 {
			logs = append(logs, Log{
				Path: path.Join(folder, a.ID, file.Name), Key: a.Container + "/" + file.Name, Size: file.Size,
				Open: func(ctx context.Context, offset int64) (io.ReadCloser, error) {
					return source.Open(ctx, a.Place, file, offset)
				},
			})
		}
	}
	return logs
}

const (
	// retries is how often in a row a read that gets nowhere is repeated, after retryPause and then twice as long.
	retries    = 3
	retryPause = 100 * time.Millisecond
)

// Reader reads the log from offset. If that breaks off, it goes on from where it was.
func (l Log) Reader(ctx context.Context, offset int64) io.ReadCloser {
	return &resumer{ctx: ctx, log: l, offset: offset}
}

type resumer struct {
	ctx    context.Context
	log    Log
	offset int64
	body   io.ReadCloser
	// failures counts those since the last byte.
	failures int
}

func (r *resumer) Read(p []byte) (n int, err error) {
	for {
		opened := r.body != nil
		if !opened {
			r.body, err = r.log.Open(r.ctx, r.offset)
			opened = err == nil
		}
		if opened {
			n, err = r.body.Read(p)
		} else {
			r.body = nil
		}
		if r.offset += int64(n); n > 0 {
			r.failures = 0
		}
		if err == nil || errors.Is(err, io.EOF) || !opened && !errors.Is(err, yarn.ErrUnavailable) || r.failures == retries {
			return n, err
		}
		r.Close()
		if n > 0 {
			return n, nil
		}
		if err := pause(r.ctx, retryPause<<r.failures); err != nil {
			return 0, err
		}
		r.failures++
	}
}

func (r *resumer) Close() (err error) {
	if r.body != nil {
		err, r.body = r.body.Close(), nil
	}
	return err
}

// maxLine is the most of a line that is held. A longer one comes in pieces.
const maxLine = 64 << 10

// lines yields each line with its end, if it has one. A line is valid until the next.
func lines(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for text := bufio.NewReaderSize(r, maxLine); ; {
			line, err := text.ReadSlice('\n')
			switch {
			case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull):
				yield(nil, err)
				return
			case len(line) > 0 && !yield(line, nil) || errors.Is(err, io.EOF):
				return
			}
		}
	}
}

// tailOffset returns where the log's last n lines begin. It reads ever more of the end until it has seen them.
func (l Log) tailOffset(ctx context.Context, n int) (int64, error) {
	for window := int64(maxLine); ; window *= 8 {
		from := max(0, l.Size-window)
		var starts []int64
		body, offset, atStart := l.Reader(ctx, from), from, from == 0
		for line, err := range lines(body) {
			if err != nil {
				return 0, errors.Join(err, body.Close())
			}
			if atStart {
				starts = append(starts[max(0, len(starts)-n):], offset)
			}
			offset, atStart = offset+int64(len(line)), line[len(line)-1] == '\n'
		}
		body.Close()
		if len(starts) >= n || from == 0 {
			return append(starts, offset)[max(0, len(starts)-n)], nil
		}
	}
}
