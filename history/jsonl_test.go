package history_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
)

func ExampleJSONWriter() {
	_ = history.NewJSONWriter(os.Stdout).Write(history.Event{
		Seq: 7, Time: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC), Kind: history.KindAttempt, Type: history.Finished,
		Job: "J", Action: "load", Attempt: 2, Outcome: history.Outcome{Status: "FAILED", Message: "two\n<lines>"},
	})
	// Output: {"v":1,"seq":7,"time":"2027-01-02T03:04:05Z","kind":"ATTEMPT","type":"FINISHED","job":"J","action":"load","attempt":2,"status":"FAILED","message":"two\n<lines>"}
}

func TestReaderFollowsAGrowingFile(t *testing.T) {
	file := bytes.NewBufferString(`{"seq":1,"type":"FROM_THE_FUTURE","novel":[1]}` + "\r\n\n" + `{"seq":2,"jo`)
	r := history.NewJSONReader(file)
	event, err := r.Read()
	require.NoError(t, err)
	assert.Equal(t, history.Event{Seq: 1, Type: "FROM_THE_FUTURE"}, event)
	_, err = r.Read()
	require.ErrorIs(t, err, io.EOF, "a torn line is the end")

	file.WriteString(`b":"J"}`)
	event, err = r.Read()
	require.NoError(t, err)
	assert.Equal(t, history.Event{Seq: 2, Job: "J"}, event)
}

func TestReaderNamesABrokenLine(t *testing.T) {
	var errs []error
	for _, err := range history.All(history.NewJSONReader(strings.NewReader("{}\n{} not json\n{}\n"))) {
		errs = append(errs, err)
	}
	require.Len(t, errs, 2)
	assert.ErrorContains(t, errs[1], "line 2")
}

func TestEveryFormatKeepsEveryField(t *testing.T) {
	long := fullEvent()
	long.Message = strings.Repeat("longer than the reader's buffer\n", 10_000)
	want := []history.Event{fullEvent(), long, fullEvent()}
	var lines, frames bytes.Buffer
	sse := history.NewSSEWriter(&frames)
	require.NoError(t, sse.Mark(0))
	for _, w := range []history.Writer{history.NewJSONWriter(&lines), sse} {
		require.NoError(t, history.WriteTo(w).Listen(t.Context(), want))
	}
	assert.Equal(t, len(want), strings.Count(lines.String(), "\n"))
	assert.True(t, strings.HasPrefix(frames.String(), "id: 0\n\nid: 1\ndata: {"))
	for _, r := range []history.Reader{history.NewJSONReader(&lines), history.NewSSEReader(&frames)} {
		var got []history.Event
		for event, err := range history.All(r) {
			require.NoError(t, err)
			got = append(got, event)
		}
		assert.Equal(t, want, got)
	}
}

func TestAFileMayBeTornAnywhere(t *testing.T) {
	var whole bytes.Buffer
	require.NoError(t, history.NewJSONWriter(&whole).Write(fullEvent()))
	line := strings.TrimSpace(whole.String())
	for cut := range len(line) {
		file := bytes.NewBufferString(line[:cut])
		r := history.NewJSONReader(file)
		_, err := r.Read()
		require.ErrorIs(t, err, io.EOF)
		require.Equal(t, cut > 0, r.Torn())

		file.WriteString(line[cut:])
		event, err := r.Read()
		require.NoError(t, err)
		require.Equal(t, fullEvent(), event)
		file.WriteString("\nnull\n{}\n")
		_, err = r.Read()
		require.ErrorContains(t, err, "line 2 is not")
		_, err = r.Read()
		require.NoError(t, err, "it goes on after a broken line")
	}
}

// endless repeats its text.
type endless struct {
	text []byte
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestReaderRefusesAnEndlessLine(t *testing.T) {
	_, err := history.NewJSONReader(&endless{text: make([]byte, 1<<16)}).Read()
	require.ErrorContains(t, err, "more than 64 MiB")
}

func FuzzReaderAgreesWithTheStandardLibrary(f *testing.F) {
	f.Add(`{"seq":1,"time":"2027-01-02T03:04:05.5Z","message":"\ud83d\ude00\n","counters":{"a":{"b":-1}},"new":{"x":[null]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var event history.Event
		var line bytes.Buffer
		if json.Unmarshal([]byte(text), &event) != nil || history.NewJSONWriter(&line).Write(event) != nil {
			return
		}
		var want history.Event
		require.NoError(t, json.Unmarshal(line.Bytes(), &want))
		got, err := history.NewJSONReader(&line).Read()
		require.NoError(t, err)
		assert.Equal(t, want, got)
	})
}
