package launcher

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/outage"
)

// Spool is the local folder of one attempt's logs, events and progress. A file
// that would be empty is not made, and neither is an empty folder.
type Spool string

// Stream names a log.
type Stream string

// The logs of an attempt.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

const (
	eventsFile   = "events.jsonl"
	progressFile = "progress.json"
	// progressDelay gathers changes, and spares a short attempt the file altogether.
	progressDelay = 100 * time.Millisecond
)

// Log returns the name of a log's file.
func (s Spool) Log(stream Stream) string { return s.file(string(stream)) }

func (s Spool) file(name string) string { return filepath.Join(string(s), name) }

func (s Spool) create(name string) (*os.File, error) { return s.open(name, os.O_TRUNC) }

func (s Spool) open(name string, flag int) (*os.File, error) {
	if err := os.MkdirAll(string(s), folderMode); err != nil {
		return nil, err
	}
	return os.OpenFile(s.file(name), os.O_CREATE|os.O_WRONLY|flag, fileMode)
}

// Progress returns the last progress that was written, if any.
func (s Spool) Progress() (p Progress, ok bool) {
	data, err := os.ReadFile(s.file(progressFile))
	return p, err == nil && json.Unmarshal(data, &p) == nil
}

// EventFollower reads a spool's events as they are written. Set Spool and Skip.
type EventFollower struct {
	Spool Spool
	// Skip is the number of events to pass over.
	Skip int

	file   *os.File
	reader history.Reader
}

// Next returns the events that have been written since the last call.
func (f *EventFollower) Next() ([]history.Event, error) {
	if f.file == nil {
		file, err := os.Open(f.Spool.file(eventsFile))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		f.file, f.reader = file, history.NewJSONReader(file)
	}
	var events []history.Event
	for event, err := range history.All(f.reader) {
		if err != nil {
			return events, err
		}
		if f.Skip--; f.Skip < 0 {
			events = append(events, event)
		}
	}
	return events, nil
}

// Close releases the file.
func (f *EventFollower) Close() {
	if f.file != nil {
		f.file.Close()
	}
}

// spoolWriter is the launcher's side of a spool. It is safe for concurrent use.
type spoolWriter struct {
	Spool
	changed func()

	mu       sync.Mutex
	progress Progress
	timer    *time.Timer // Set while a change waits to be written.
	closed   bool

	eventsMu sync.Mutex
	events   *os.File
	offset   int64
}

func newSpoolWriter(spool Spool, changed func()) *spoolWriter {
	return &spoolWriter{Spool: spool, changed: changed}
}

func (w *spoolWriter) start() { w.update(func(p *Progress) { p.Started = time.Now() }) }

func (w *spoolWriter) waiting(reason string) { w.update(func(p *Progress) { p.Waiting = reason }) }

func (w *spoolWriter) update(change func(*Progress)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.progress)
	if w.timer == nil {
		w.timer = time.AfterFunc(progressDelay, w.flush)
	}
}

func (w *spoolWriter) snapshot() Progress {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := w.progress
	p.Counters, p.Children, p.Waiting = p.Counters.Clone(), slices.Clone(p.Children), ""
	return p
}

// flush may fail unseen: the result carries the same progress.
func (w *spoolWriter) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer = nil; w.closed {
		return
	}
	if file, err := w.create(progressFile + ".new"); err == nil {
		if errors.Join(json.NewEncoder(file).Encode(w.progress), file.Close()) == nil {
			_ = os.Rename(file.Name(), w.file(progressFile))
		}
	}
	w.changed()
}

// record writes an event before it returns, waiting out a full disk, since the
// event may be the only record of where deleted data went.
func (w *spoolWriter) record(ctx context.Context, event history.Event) {
	w.eventsMu.Lock()
	defer w.eventsMu.Unlock()
	var line bytes.Buffer
	err := history.NewJSONWriter(&line).Write(event)
	if err == nil {
		err = outage.Wait(ctx, w.waiting, func() (err error) {
			if w.events == nil {
				if w.events, err = w.create(eventsFile); err != nil {
					return err
				}
			}
			_, err = w.events.WriteAt(line.Bytes(), w.offset)
			return err
		})
	}
	if err != nil {
		slog.Error("an event could not be recorded", "event", line.String(), "error", err)
		return
	}
	w.offset += int64(line.Len())
	w.update(func(*Progress) {})
}

func (w *spoolWriter) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed = true; w.timer != nil {
		w.timer.Stop()
	}
	if w.events != nil {
		w.events.Close()
	}
}

// logFile is a log that is made at its first write. It never fails a write, since
// that would kill the program; it keeps the error and drops what follows.
type logFile struct {
	spool  Spool
	stream Stream
	file   *os.File
	err    error
}

func (l *logFile) Write(p []byte) (int, error) {
	if l.err == nil && l.file == nil {
		l.file, l.err = l.spool.create(string(l.stream))
	}
	if l.err == nil {
		_, l.err = l.file.Write(p)
	}
	return len(p), nil
}

func (l *logFile) close() error {
	if l.file == nil {
		return l.err
	}
	return errors.Join(l.err, l.file.Close())
}
