package history_test

import (
	"bytes"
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
	for _, err := range history.All(history.NewJSONReader(strings.NewReader("{}\nnot json\n{}\n"))) {
		errs = append(errs, err)
	}
	require.Len(t, errs, 2)
	assert.ErrorContains(t, errs[1], "line 2")
}
