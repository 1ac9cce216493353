package history

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
)

// Writer takes events in order.
type Writer interface {
	Write(Event) error
}

// Reader gives events in order, and then [io.EOF].
type Reader interface {
	Read() (Event, error)
}

// All ranges over what is left in r. An error other than the end is yielded last.
func All(r Reader) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for {
			event, err := r.Read()
			if errors.Is(err, io.EOF) || !yield(event, err) || err != nil {
				return
			}
		}
	}
}

// JSONWriter writes each event as one line, in one call to the underlying writer.
type JSONWriter struct{ encoder *json.Encoder }

// NewJSONWriter returns a writer of JSON lines.
func NewJSONWriter(w io.Writer) JSONWriter {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return JSONWriter{encoder}
}

func (w JSONWriter) Write(event Event) error {
	event.V, event.Time = Version, event.Time.UTC()
	return w.encoder.Encode(event)
}

// JSONReader reads JSON lines as a stream. A last line that is still being
// written, or was torn by a crash, reads as the end; if the rest of it arrives,
// the next Read returns it, so a growing file can be followed.
type JSONReader struct {
	lines   *bufio.Reader
	partial []byte
	number  int
}

// NewJSONReader returns a reader of JSON lines.
func NewJSONReader(r io.Reader) *JSONReader { return &JSONReader{lines: bufio.NewReader(r)} }

func (r *JSONReader) Read() (Event, error) {
	for {
		line, err := r.lines.ReadBytes('\n')
		if len(r.partial) > 0 {
			line, r.partial = append(r.partial, line...), nil
		}
		if err != nil && !json.Valid(line) {
			r.partial = line
			return Event{}, err
		}
		r.number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var event Event
		if err := json.Unmarshal(line, &event); err != nil {
			return Event{}, fmt.Errorf("line %d is not a history event: %w", r.number, err)
		}
		return event, nil
	}
}
