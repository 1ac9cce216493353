package tasklogs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Logs may hold anything, so they are their reader's alone.
const (
	folderMode = 0o700
	fileMode   = 0o600
)

// Saver writes logs into a folder tree. A file that is there already is taken for the
// beginning of its log, so a download that was interrupted goes on where it stopped.
type Saver struct {
	Progress
	// Failed hears of each log that cannot be read, one at a time. The rest are still saved.
	Failed func(Log, error)
	// Fetched counts the bytes that have been added.
	Fetched atomic.Int64

	root *os.Root
	mu   sync.Mutex
}

// NewSaver makes the folder if need be. Nothing is ever written outside it.
func NewSaver(folder string) (*Saver, error) {
	if err := os.MkdirAll(folder, folderMode); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(folder)
	return &Saver{root: root}, err
}

// Close releases the folder.
func (s *Saver) Close() error { return s.root.Close() }

// Save fetches what the folder lacks of the logs. It stops at the first that cannot be written.
func (s *Saver) Save(ctx context.Context, logs []Log) error {
	s.begin(logs)
	saving, ctx := errgroup.WithContext(ctx)
	saving.SetLimit(parallel)
	for _, log := range logs {
		saving.Go(func() error {
			if err := s.save(ctx, log); err != nil {
				return fmt.Errorf("save into %s: %w", s.root.Name(), err)
			}
			return nil
		})
	}
	return saving.Wait()
}

func (s *Saver) save(ctx context.Context, log Log) error {
	meter := s.meter(log)
	defer meter.done()
	var offset int64
	if info, err := s.root.Stat(log.Path); err == nil {
		offset = info.Size()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if meter.pass(offset); !log.hasMore(offset) || ctx.Err() != nil {
		return ctx.Err()
	}
	body, file := log.Reader(ctx, offset), &lateFile{root: s.root, name: log.Path}
	defer body.Close()
	n, err := io.Copy(io.MultiWriter(file, meter), body)
	if s.Fetched.Add(n); err != nil && file.err == nil && ctx.Err() == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.Failed(log, err)
	}
	return errors.Join(file.close(), ctx.Err())
}

// lateFile is made at its first write, so that an empty or expired log leaves none.
type lateFile struct {
	root *os.Root
	name string
	file *os.File
	err  error
}

func (f *lateFile) Write(p []byte) (n int, _ error) {
	if f.file == nil {
		if f.err = f.root.MkdirAll(path.Dir(f.name), folderMode); f.err == nil {
			f.file, f.err = f.root.OpenFile(f.name, os.O_CREATE|os.O_WRONLY|os.O_APPEND, fileMode)
		}
	}
	if f.err == nil {
		n, f.err = f.file.Write(p)
	}
	return n, f.err
}

func (f *lateFile) close() error {
	if f.file == nil {
		return f.err
	}
	return errors.Join(f.err, f.file.Close())
}
