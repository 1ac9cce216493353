package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	fastjson "github.com/segmentio/encoding/json"
)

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

// JSONReader reads JSON lines as a stream, in the memory of the longest line. It passes
// over fields that it does not know. A last line that is still being written, or was torn
// by a crash, reads as the end; if the rest of it arrives, the next Read returns it, so a
// growing file can be followed. After a line that is no event, Read goes on with the next.
type JSONReader struct{ lines lines }

// NewJSONReader returns a reader of JSON lines.
func NewJSONReader(r io.Reader) *JSONReader { return &JSONReader{newLines(r)} }

func (r *JSONReader) Read() (Event, error) {
	for {
		line, err := r.lines.next()
		if errors.Is(err, io.EOF) && fastjson.Valid(r.lines.partial) {
			line, err = r.lines.rest(), nil // It lacks only its line end.
		}
		if err != nil {
			return Event{}, err
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			return decode(line, r.lines.number)
		}
	}
}

// Torn reports whether Read has met the end in the middle of a line.
func (r *JSONReader) Torn() bool { return len(bytes.TrimSpace(r.lines.partial)) > 0 }

func decode(text []byte, line int) (event Event, err error) {
	if !bytes.HasPrefix(text, []byte("{")) {
		err = errors.New("it is not a JSON object")
	} else if err = fastjson.Unmarshal(text, &event); err == nil {
		return event, nil
	}
	return Event{}, fmt.Errorf("line %d is not a history event: %w", line, err)
}
