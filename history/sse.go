package history

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
)

// SSEWriter writes server-sent events. Each has the event's Cursor as its id, and the
// JSON line as its data. It makes one call to the underlying writer for each.
type SSEWriter struct {
	to    io.Writer
	frame bytes.Buffer
}

// NewSSEWriter returns a writer of server-sent events.
func NewSSEWriter(w io.Writer) *SSEWriter { return &SSEWriter{to: w} }

func (w *SSEWriter) Write(event Event) error {
	w.frame.Reset()
	fmt.Fprintf(&w.frame, "id: %d\ndata: ", event.Cursor)
	if err := NewJSONWriter(&w.frame).Write(event); err != nil {
		return err
	}
	w.frame.WriteByte('\n')
	_, err := w.frame.WriteTo(w.to)
	return err
}

// Mark moves the receiver's cursor, with no event. It also shows that the stream is alive.
func (w *SSEWriter) Mark(cursor int64) error {
	_, err := fmt.Fprintf(w.to, "id: %d\n\n", cursor)
	return err
}

// SSEReader reads what an [SSEWriter] has written. An event that broke off is not returned.
type SSEReader struct {
	lines lines
	// id is that of the frame that is being read.
	id, cursor int64
}

// NewSSEReader returns a reader of server-sent events.
func NewSSEReader(r io.Reader) *SSEReader { return &SSEReader{lines: newLines(r)} }

func (r *SSEReader) Read() (Event, error) {
	for {
		line, err := r.lines.next()
		if err != nil {
			return Event{}, err
		}
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			r.cursor = r.id
			return decode(bytes.TrimSpace(data), r.lines.number)
		}
		if id, ok := bytes.CutPrefix(line, []byte("id:")); ok {
			if r.id, err = strconv.ParseInt(string(bytes.TrimSpace(id)), 10, 64); err != nil {
				return Event{}, fmt.Errorf("line %d is not a cursor: %w", r.lines.number, err)
			}
		} else if len(bytes.TrimSpace(line)) == 0 {
			r.cursor = r.id
		}
	}
}

// Cursor returns where to go on from: that of the last event or mark that was read.
func (r *SSEReader) Cursor() int64 { return r.cursor }
