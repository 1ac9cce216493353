package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-isatty"
	"github.com/schollz/progressbar/v3"

	"github.com/howdah-project/howdah/internal/tasklogs"
)

// logOutput is where the logs command puts what it finds.
type logOutput interface {
	// add fetches the attempts' logs, or what has been added to them.
	add(context.Context, []*loggedAttempt) error
	finish() error
}

func (c *cli) newLogOutput(o logOptions, finder *logFinder) (logOutput, error) {
	failed := func(log tasklogs.Log, err error) { finder.report("%s: %v", log.Title, err) }
	var bar io.Writer
	if isTerminal(c.stderr) && !o.follow && (o.save != "" || !isTerminal(c.stdout)) {
		bar = c.stderr
	}
	if o.save != "" {
		saver, err := tasklogs.NewSaver(o.save)
		if err != nil {
			return nil, fmt.Errorf("--save needs a folder that you can write to: %w", err)
		}
		saver.Failed, c.closers = failed, append(c.closers, saver.Close)
		return &savedLogs{Saver: saver, c: c, folder: o.save, bar: bar}, nil
	}
	printer := &tasklogs.Printer{Tail: o.tail, Grep: o.grep, Failed: failed}
	if c.json {
		return &jsonLogs{Printer: printer, c: c}, nil
	}
	text := &textLogs{Printer: printer, out: bufio.NewWriterSize(c.stdout, 64<<10), headings: o.headings, bar: bar}
	printer.Write = text.write
	printer.Failed = func(log tasklogs.Log, err error) {
		_ = text.out.Flush() // The buffer keeps the error.
		failed(log, err)
	}
	return text, nil
}

func logsOf(attempts []*loggedAttempt) (logs []tasklogs.Log) {
	for _, attempt := range attempts {
		logs = append(logs, attempt.logs...)
	}
	return logs
}

type textLogs struct {
	*tasklogs.Printer
	out      *bufio.Writer
	bar      io.Writer
	headings bool
	// current is the path of the log under the last heading, and midLine says that it stopped within a line.
	current string
	midLine bool
}

func (t *textLogs) add(ctx context.Context, attempts []*loggedAttempt) error {
	defer showBar(t.bar, &t.Progress)()
	err := t.Print(ctx, logsOf(attempts))
	if err == nil {
		err = t.out.Flush()
	}
	return err
}

func (t *textLogs) write(log tasklogs.Log, text []byte) error {
	if t.headings && t.current != log.Path {
		if t.current = log.Path; t.midLine {
			fmt.Fprintln(t.out)
		}
		fmt.Fprintf(t.out, "==> %s <==\n", printable(log.Title))
	}
	t.midLine = text[len(text)-1] != '\n'
	_, err := t.out.Write(text)
	return err
}

func (*textLogs) finish() error { return nil }

// maxJSONLogs bounds what --json holds in memory.
const maxJSONLogs = 64 << 20

type jsonLogs struct {
	*tasklogs.Printer
	c        *cli
	attempts []*loggedAttempt
}

func (j *jsonLogs) add(ctx context.Context, attempts []*loggedAttempt) error {
	texts, size := map[string][]byte{}, 0
	j.Write = func(log tasklogs.Log, text []byte) error {
		if size += len(text); size > maxJSONLogs {
			return fmt.Errorf("the logs are over %d MiB; use a filter, --tail or --save, or read them without --json", maxJSONLogs>>20)
		}
		texts[log.Path] = append(texts[log.Path], text...)
		return nil
	}
	err := j.Print(ctx, logsOf(attempts))
	j.attempts = append([]*loggedAttempt{}, attempts...)
	for _, attempt := range attempts {
		attempt.Logs = map[string]string{}
		for _, log := range attempt.logs {
			attempt.Logs[path.Base(log.Path)] = string(texts[log.Path])
		}
	}
	return err
}

func (j *jsonLogs) finish() error { return j.c.result(j.attempts, nil) }

type savedLogs struct {
	*tasklogs.Saver
	c      *cli
	folder string
	bar    io.Writer
}

func (s *savedLogs) add(ctx context.Context, attempts []*loggedAttempt) error {
	defer showBar(s.bar, &s.Progress)()
	if err := s.Save(ctx, logsOf(attempts)); err != nil {
		return errors.Join(err, errors.New("the same command goes on from there"))
	}
	return nil
}

func (s *savedLogs) finish() error {
	saved := struct {
		Folder  string `json:"folder"`
		Fetched int64  `json:"fetchedBytes"`
	}{s.folder, s.Fetched.Load()}
	return s.c.result(saved, func(out *printer) {
		out.line(0, "Fetched %s into %s", humanize.IBytes(uint64(saved.Fetched)), s.folder)
	})
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

// showBar draws a download's progress on a terminal, unless that is nil, until stop is called.
func showBar(terminal io.Writer, p *tasklogs.Progress) (stop func()) {
	if terminal == nil {
		return func() {}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		bar := progressbar.NewOptions64(1, progressbar.OptionSetWriter(terminal), progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true),
			progressbar.OptionShowCount(), progressbar.OptionSetWidth(20))
		for ticks := time.Tick(progressInterval); ; {
			select {
			case <-stopping:
				_ = bar.Clear() // Nothing depends on the terminal.
				return
			case <-ticks:
				// One byte more, since a bar that is full draws no more.
				bar.ChangeMax64(p.Bytes.Load() + 1)
				bar.Describe(fmt.Sprintf("%d of %s", p.LogsDone.Load(), count(p.Logs.Load(), "log")))
				_ = bar.Set64(p.BytesDone.Load())
			}
		}
	}()
	return func() { close(stopping); <-stopped }
}
