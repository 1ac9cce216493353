package launcher

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"

	"github.com/howdah-project/howdah/history"
)

func report(stderr io.Reader) (p Progress, log string) {
	var out bytes.Buffer
	filterLines(&out, stderr, func(line []byte) bool { return applyReporterLine(&p, string(line)) })
	return p, out.String()
}

func TestReporterLines(t *testing.T) {
	long := strings.Repeat("x", maxReporterLine) + "reporter:status:no\n"
	for _, c := range []struct {
		stderr, log string
		want        Progress
	}{
		{"a\nreporter:counter:g,n,2\nb\nreporter:counter: g,n,-5, \n", "a\nb\n", Progress{Counters: history.Counters{"g": {"n": -3}}}},
		{"reporter:status: one \r\nreporter:status:two\rrest", "rest", Progress{StatusText: "two"}},
		{"reporter:status:no newline", "", Progress{StatusText: "no newline"}},
		{"reporter:status:" + strings.Repeat("é", 600), "", Progress{StatusText: strings.Repeat("é", 512)}},
		{" reporter:status:indented\n", " reporter:status:indented\n", Progress{}},
		{"reporter:counter:g,n\nreporter:counter:g,n,1.5\n", "reporter:counter:g,n\nreporter:counter:g,n,1.5\n", Progress{}},
		{long, long, Progress{}},
	} {
		for _, r := range []io.Reader{strings.NewReader(c.stderr), iotest.HalfReader(strings.NewReader(c.stderr))} {
			got, log := report(r)
			assert.Equal(t, c.want, got)
			assert.Equal(t, c.log, log)
		}
	}
}

func TestCountersPastTheLimitStayInTheLog(t *testing.T) {
	var stderr strings.Builder
	for i := range MaxCounters + 1 {
		fmt.Fprintf(&stderr, "reporter:counter:g,%d,1\n", i)
	}
	p, log := report(strings.NewReader(stderr.String() + "reporter:counter:g,0,1\n"))
	assert.Len(t, p.Counters["g"], MaxCounters)
	assert.EqualValues(t, 2, p.Counters["g"]["0"])
	assert.Equal(t, fmt.Sprintf("reporter:counter:g,%d,1\n", MaxCounters), log)
}

func FuzzReporter(f *testing.F) {
	f.Add("a\r\nreporter:counter:g,n,1\r\nreporter:status:s\nb")
	f.Fuzz(func(t *testing.T, stderr string) {
		whole, log := report(strings.NewReader(stderr))
		bytewise, sameLog := report(iotest.OneByteReader(strings.NewReader(stderr)))
		assert.Equal(t, whole, bytewise)
		assert.Equal(t, log, sameLog)
		if !strings.Contains(stderr, "reporter:") {
			assert.Equal(t, stderr, log)
		}
	})
}
