package cli

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/howdah-project/howdah/history"
)

// printer writes results for people: lines, and runs of rows with aligned columns.
type printer struct {
	buffer *bufio.Writer
	table  *tabwriter.Writer
}

func newPrinter(w io.Writer) *printer {
	buffer := bufio.NewWriter(w)
	return &printer{buffer, tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0)}
}

// row keeps each cell to one line.
func (p *printer) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = strings.Join(strings.FieldsFunc(printable(cell), func(r rune) bool { return r == '\n' || r == '\t' }), " ")
	}
	fmt.Fprintln(p.table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

// line indents text, which may have several lines.
func (p *printer) line(depth int, format string, args ...any) {
	_ = p.table.Flush() // The buffer keeps the error.
	for line := range strings.SplitSeq(printable(fmt.Sprintf(format, args...)), "\n") {
		fmt.Fprintln(p.buffer, strings.TrimRight(strings.Repeat("  ", depth)+line, " "))
	}
}

func (p *printer) flush() error {
	_ = p.table.Flush() // The buffer keeps the error.
	return p.buffer.Flush()
}

// printable keeps a name or a message from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func duration(millis int64) string {
	d := time.Duration(millis) * time.Millisecond
	switch {
	case d >= time.Minute:
		d = d.Round(time.Second)
	case d >= time.Second:
		d = d.Round(100 * time.Millisecond)
	case d == 0:
		return "0ms"
	}
	return d.String()
}

func clock(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format("2006-01-02 15:04:05")
}

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return humanize.Comma(n) + " " + noun + "s"
}

// describeChange says what an operation did or would do: "hdfs://nn/a (3 files, 2.0 KiB) to the trash".
func describeChange(isDelete bool, c history.Change) string {
	text := c.Path
	if c.Target != "" && !isDelete {
		text += " -> " + c.Target
	}
	var sizes []string
	if c.Partitions > 0 {
		sizes = append(sizes, count(c.Partitions, "partition"))
	}
	if c.Files > 0 || isDelete && c.Partitions == 0 {
		sizes = append(sizes, count(c.Files, "file"))
	}
	if c.Bytes > 0 {
		sizes = append(sizes, humanize.IBytes(uint64(c.Bytes)))
	}
	switch {
	case c.Unchanged && isDelete:
		return text + " (nothing there)"
	case c.Unchanged:
		return text + " (nothing to do)"
	case len(sizes) > 0:
		text += " (" + strings.Join(sizes, ", ") + ")"
	}
	if c.Trash != "" {
		text += " to the trash"
	}
	return text
}

// describeCounters gives "group.name=3" for each, in order.
func describeCounters(counters history.Counters) []string {
	var all []string
	for _, group := range slices.Sorted(maps.Keys(counters)) {
		for _, name := range slices.Sorted(maps.Keys(counters[group])) {
			all = append(all, fmt.Sprintf("%s.%s=%d", group, name, counters[group][name]))
		}
	}
	return all
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}
