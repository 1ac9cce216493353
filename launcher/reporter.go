package launcher

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/history"
)

// Limits of the reporter protocol. Hadoop streaming's are 120 counters and 512 characters.
const (
	MaxCounters     = 1000
	maxReporterLine = 16 << 10
	maxStatusLength = 512
)

// applyReporterLine applies one line of Hadoop streaming's protocol:
//
//	reporter:counter:GROUP,NAME,AMOUNT    adds to a counter
//	reporter:status:TEXT                  sets the status
//
// It reports false, and changes nothing, for any other line and for a new counter
// past the limit. Such a line stays in the log.
func applyReporterLine(p *Progress, line string) bool {
	if text, ok := strings.CutPrefix(line, "reporter:status:"); ok {
		status := []rune(strings.TrimSpace(text))
		p.StatusText = string(status[:min(len(status), maxStatusLength)])
		return true
	}
	text, ok := strings.CutPrefix(line, "reporter:counter:")
	fields := strings.Split(strings.TrimRight(strings.TrimSpace(text), ","), ",")
	if !ok || len(fields) != 3 {
		return false
	}
	group, name := fields[0], fields[1]
	amount, err := strconv.ParseInt(fields[2], 10, 64)
	if _, known := p.Counters[group][name]; err != nil || !known && count(p.Counters) >= MaxCounters {
		return false
	}
	p.add(group, name, amount)
	return true
}

// add adds to a counter.
func (p *Progress) add(group, name string, amount int64) {
	if p.Counters == nil {
		p.Counters = history.Counters{}
	}
	if p.Counters[group] == nil {
		p.Counters[group] = map[string]int64{}
	}
	p.Counters[group][name] += amount
}

func count(counters history.Counters) (n int) {
	for _, group := range counters {
		n += len(group)
	}
	return n
}

// relay passes reporter lines on to Hadoop streaming, which fails a task that has more
// than 120 counters or 50 groups, its own included. So it passes on only the first few.
type relay struct{ counters map[[2]string]bool }

const maxRelayed = 40

func (r *relay) pass(to io.Writer, line string) {
	if text, ok := strings.CutPrefix(line, "reporter:counter:"); ok {
		counter := [2]string(strings.Split(strings.TrimSpace(text), ","))
		if r.counters == nil {
			r.counters = map[[2]string]bool{}
		}
		if !r.counters[counter] && len(r.counters) >= maxRelayed {
			return
		}
		r.counters[counter] = true
	}
	fmt.Fprintln(to, line)
}

// filterLines copies r to w, less the lines that take accepts. A line ends at a
// newline or a carriage return; one that is too long is passed on unseen.
func filterLines(w io.Writer, r io.Reader, take func(line []byte) bool) {
	out := bufio.NewWriter(w)
	lines := bufio.NewScanner(flushingReader{r, out})
	lines.Buffer(nil, maxReporterLine)
	lines.Split(splitLines)
	var midLine, tookCR bool
	for lines.Scan() {
		piece := lines.Bytes()
		last := piece[len(piece)-1]
		whole := len(piece) < maxReporterLine || last == '\n' || last == '\r'
		switch {
		case tookCR && string(piece) == "\n":
			tookCR = false
		case !midLine && whole && take(bytes.TrimRight(piece, "\r\n")):
			tookCR = last == '\r'
		default:
			tookCR = false
			_, _ = out.Write(piece) // A log keeps its own errors.
		}
		midLine = !whole
	}
	_ = out.Flush()
}

// splitLines keeps each line's ending, and cuts a long line into pieces.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	n := bytes.IndexAny(data, "\r\n") + 1
	if n == 0 && (atEOF || len(data) >= maxReporterLine) {
		n = len(data)
	}
	if n == 0 {
		return 0, nil, nil
	}
	return n, data[:n], nil
}

// flushingReader empties a buffer before each read, which may block.
type flushingReader struct {
	io.Reader
	buffer *bufio.Writer
}

func (r flushingReader) Read(p []byte) (int, error) {
	_ = r.buffer.Flush()
	return r.Reader.Read(p)
}
