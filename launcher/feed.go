package launcher

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/dfs"
)

// A launcher on a cluster feeds its spool to the engine through the attempt's
// folder. What it has added to a file goes there as a piece, "NAME@OFFSET", which the
// engine writes into its own spool and then deletes. Either side can repeat a piece.
const (
	feedInterval = 500 * time.Millisecond
	maxPiece     = 64 << 20
)

var fedFiles = []string{eventsFile, string(Stderr), string(Stdout)}

// feed sends an attempt's spool.
type feed struct {
	dir      Dir
	attempt  Attempt
	spool    Spool
	sent     map[string]int64
	progress []byte
}

// startFeed sends the spool as it grows. The function that it returns stops that,
// and may then be called until it has sent the rest.
func (a *attempt) startFeed(ctx context.Context) (finish func() error) {
	f := &feed{dir: a.dir, attempt: a.name, spool: a.spool.Spool, sent: map[string]int64{}}
	running, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(feedInterval); ; {
			select {
			case <-ticks:
				_ = errors.Join(f.sendProgress(ctx), f.sendFiles(ctx)) // The next tick tries again.
			case <-running.Done():
				return
			}
		}
	}()
	return func() error {
		stop()
		<-stopped
		return f.sendFiles(ctx)
	}
}

func (f *feed) sendProgress(ctx context.Context) error {
	progress, err := os.ReadFile(f.spool.file(progressFile))
	if err != nil || bytes.Equal(progress, f.progress) {
		return err
	}
	if err = f.put(ctx, progressFile+"@0", bytes.NewReader(progress)); err == nil {
		f.progress = progress
	}
	return err
}

func (f *feed) sendFiles(ctx context.Context) error {
	for _, name := range fedFiles {
		if err := f.sendFile(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (f *feed) sendFile(ctx context.Context, name string) error {
	file, err := os.Open(f.spool.file(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	for err == nil && f.sent[name] < info.Size() {
		size := min(info.Size()-f.sent[name], maxPiece)
		if err = f.put(ctx, fmt.Sprint(name, "@", f.sent[name]), io.NewSectionReader(file, f.sent[name], size)); err == nil {
			f.sent[name] += size
		}
	}
	return err
}

func (f *feed) put(ctx context.Context, piece string, content io.Reader) error {
	temp := f.dir.at(f.attempt.String(), tempName())
	w, err := f.dir.fs.Create(ctx, temp, fileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, content)
	if err = errors.Join(err, w.Close()); err != nil {
		return err
	}
	return f.dir.fs.Replace(ctx, temp, f.dir.at(f.attempt.String(), piece))
}

// Sighting is what one look at an attempt's folder shows.
type Sighting struct {
	// Begun says that the attempt has been claimed or withdrawn, and Ended that it has a result.
	Begun, Ended bool
	// Fed says that the spool has news.
	Fed bool
}

// Collect moves what the attempt's launcher has fed into spool. If it finds the
// attempt ended, it has moved all there will be.
func (d Dir) Collect(ctx context.Context, a Attempt, spool Spool) (Sighting, error) {
	entries, err := d.fs.List(ctx, d.at(a.String()))
	if errors.Is(err, fs.ErrNotExist) {
		return Sighting{}, nil
	} else if err != nil {
		return Sighting{}, err
	}
	type piece struct {
		dfs.Info
		file   string
		offset int64
	}
	var pieces []piece
	seen := Sighting{Begun: true}
	for _, entry := range entries {
		seen.Ended = seen.Ended || entry.Name == resultFile
		file, written, _ := strings.Cut(entry.Name, "@")
		if offset, err := strconv.ParseInt(written, 10, 64); err == nil && (file == progressFile || slices.Contains(fedFiles, file)) {
			pieces = append(pieces, piece{entry, file, offset})
		}
	}
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Compare(a.offset, b.offset) })
	for _, p := range pieces {
		name := d.at(a.String(), p.Name)
		if p.file == progressFile {
			// Out of the launcher's way, or a newer one could be deleted unread. Being the
			// latest is all that matters to it, so one that is missed is no error.
			taken := d.at(a.String(), progressFile)
			if d.fs.Replace(ctx, name, taken) == nil && d.download(ctx, taken, spool, p.file, 0, os.O_TRUNC) == nil {
				seen.Fed = true
			}
			continue
		}
		if err := d.download(ctx, name, spool, p.file, p.offset, 0); err != nil {
			return seen, err
		}
		if seen.Fed = true; !seen.Ended { // Otherwise the whole directory is about to go.
			if err := d.fs.RemoveAll(ctx, name); err != nil {
				return seen, err
			}
		}
	}
	return seen, nil
}

func (d Dir) download(ctx context.Context, name string, spool Spool, file string, offset int64, flag int) error {
	source, err := d.fs.Open(ctx, name)
	if err != nil {
		return err
	}
	defer source.Close()
	local, err := spool.open(file, flag)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.NewOffsetWriter(local, offset), source)
	return errors.Join(err, local.Close())
}
