package tasklogs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"sync"
)

// AllLines is the [Printer.Tail] that leaves nothing out.
const AllLines = -1

// readAhead is how much of a log is fetched before its turn.
const readAhead = 256 << 10

// Printer passes logs on in order, while it fetches the next few. A later call passes
// on what has been added to them.
type Printer struct {
	Progress
	// Write is given each piece of a log, and never an empty one.
	Write func(Log, []byte) error
	// Failed hears of each log that cannot be read. The rest are still printed.
	Failed func(Log, error)
	// Tail is how many last lines of each log the first call prints, or [AllLines].
	Tail int
	// Grep, if set, chooses among those and later lines.
	Grep *regexp.Regexp

	// offsets holds, by key, how far each log has been printed.
	offsets map[string]int64
	// buffers holds readers of the size readAhead.
	buffers sync.Pool
}

// fetch is a log on its way. Its other fields are set once ready is closed.
type fetch struct {
	Log
	ready  chan struct{}
	offset int64
	body   io.ReadCloser
	text   *bufio.Reader
	err    error
}

// Print stops at the first error of Write.
func (p *Printer) Print(ctx context.Context, logs []Log) error {
	tail := p.offsets == nil && p.Tail != AllLines
	if p.offsets == nil {
		p.offsets = map[string]int64{}
	}
	p.begin(logs)
	ctx, cancel := context.WithCancel(ctx)
	var queue []*fetch
	defer func() {
		cancel()
		for _, f := range queue {
			p.release(f)
		}
	}()
	for len(logs) > 0 || len(queue) > 0 {
		for ; len(logs) > 0 && len(queue) < parallel; logs = logs[1:] {
			if offset := p.offsets[logs[0].key()]; logs[0].hasMore(offset) {
				f := &fetch{Log: logs[0], ready: make(chan struct{}), offset: offset}
				queue = append(queue, f)
				go p.start(ctx, f, tail)
			} else {
				p.meter(logs[0]).done()
			}
		}
		if len(queue) > 0 {
			if err := p.print(ctx, queue[0]); err != nil {
				return err
			}
			p.release(queue[0])
			queue = queue[1:]
		}
	}
	return nil
}

func (p *Printer) start(ctx context.Context, f *fetch, tail bool) {
	defer close(f.ready)
	if tail {
		if f.offset, f.err = f.tailOffset(ctx, p.Tail); f.err != nil {
			return
		}
	}
	if f.text, _ = p.buffers.Get().(*bufio.Reader); f.text == nil {
		f.text = bufio.NewReaderSize(nil, readAhead)
	}
	f.body = f.Reader(ctx, f.offset)
	f.text.Reset(f.body)
	if _, err := f.text.Peek(readAhead); !errors.Is(err, io.EOF) {
		f.err = err
	}
}

func (p *Printer) release(f *fetch) {
	if <-f.ready; f.body != nil {
		f.body.Close()
		p.buffers.Put(f.text)
	}
}

func (p *Printer) print(ctx context.Context, f *fetch) error {
	<-f.ready
	meter := p.meter(f.Log)
	defer meter.done()
	if f.body != nil {
		meter.pass(f.offset)
		text := io.Reader(f.text)
		if f.err != nil { // What did arrive is still shown.
			text = io.LimitReader(text, int64(f.text.Buffered()))
		}
		err := p.pass(f, text, meter)
		if p.offsets[f.key()] = f.offset; err != nil {
			return err
		}
	}
	if f.err != nil && ctx.Err() == nil {
		p.Failed(f.Log, f.err)
	}
	return ctx.Err()
}

// pass returns an error of Write, and leaves one of reading in f.
func (p *Printer) pass(f *fetch, text io.Reader, meter *meter) error {
	for line, err := range lines(text) {
		if err != nil {
			f.err = err
			break
		}
		whole := line[len(line)-1] == '\n' || len(line) >= maxLine
		if p.Grep != nil && !whole && f.Growing {
			break // The rest of it may decide.
		}
		f.offset += int64(len(line))
		meter.pass(int64(len(line)))
		if p.Grep == nil || p.Grep.Match(bytes.TrimRight(line, "\r\n")) {
			if err := p.Write(f.Log, line); err != nil {
				return err
			}
		}
	}
	return nil
}
