package history

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// maxLine is far above any event. It keeps a file of another sort from filling the memory.
const maxLine = 64 << 20

// lines splits a stream that may grow after its end has been met.
type lines struct {
	source *bufio.Reader
	// partial is the start of a line whose end has not been read.
	partial []byte
	// number is that of the last line that was returned, and open says that it had no end yet.
	number int
	open   bool
}

func newLines(r io.Reader) lines { return lines{source: bufio.NewReaderSize(r, 64<<10)} }

// next returns a whole line, which is valid until the next call.
func (l *lines) next() ([]byte, error) {
	for {
		line, err := l.source.ReadSlice('\n')
		if err != nil || len(l.partial) > 0 {
			l.partial = append(l.partial, line...)
			line = l.partial
		}
		switch {
		case len(line) > maxLine:
			l.partial = nil
			return nil, fmt.Errorf("line %d is not a history event: it has more than %d MiB", l.number+1, maxLine>>20)
		case err == nil:
			if !l.open {
				l.number++
			}
			l.partial, l.open = l.partial[:0], false
			return line, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
}

// rest returns the partial line as if it were whole.
func (l *lines) rest() []byte {
	line := l.partial
	l.partial, l.number, l.open = l.partial[:0], l.number+1, true
	return line
}
