// Package javaprops reads and writes the format of java.util.Properties, in which
// jobs are configured and actions hand on their output. Text is UTF-8.
package javaprops

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Entry is one property.
type Entry struct {
	Key, Value string
	// Line is where the entry begins, from 1.
	Line int
}

// Error reports a malformed \u escape, the only mistake that the format allows.
type Error struct{ Line int }

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause()) }

// Cause is the message without its line.
func (*Error) Cause() string {
	return `\u must be followed by four hexadecimal digits; write \\ for a backslash`
}

const blanks = " \t\f"

// Parse returns the entries in order; of two with the same key, the later one
// counts. It follows a byte order mark, and reads bytes that are not UTF-8 as U+FFFD.
func Parse(data []byte) ([]Entry, error) {
	data, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, fmt.Errorf("decode the properties: %w", err)
	}
	var entries []Entry
	for in := (lines{rest: data}); len(in.rest) > 0; {
		number := in.count + 1
		line, ok := in.logical()
		if !ok {
			continue
		}
		rawKey, rawValue := split(line)
		key, keyOK := unescape(rawKey)
		value, valueOK := unescape(rawValue)
		if !keyOK || !valueOK {
			return nil, &Error{number}
		}
		entries = append(entries, Entry{key, value, number})
	}
	return entries, nil
}

type lines struct {
	rest  []byte
	count int
}

// natural returns the next line without its indentation and its CR, LF or CRLF.
func (l *lines) natural() []byte {
	l.count++
	line := l.rest
	l.rest = nil
	if end := bytes.IndexAny(line, "\r\n"); end >= 0 {
		line, l.rest = line[:end], bytes.TrimPrefix(bytes.TrimPrefix(line[end:], []byte("\r")), []byte("\n"))
	}
	return bytes.TrimLeft(line, blanks)
}

// logical joins continued lines. It returns false for a blank line or a comment.
func (l *lines) logical() (string, bool) {
	line := l.natural()
	if len(line) == 0 || line[0] == '#' || line[0] == '!' {
		return "", false
	}
	var joined []byte
	for (len(line)-len(bytes.TrimRight(line, `\`)))%2 == 1 {
		joined = append(joined, line[:len(line)-1]...)
		line = l.natural()
	}
	joined = append(joined, line...)
	return string(joined), len(joined) > 0
}

// split cuts a line at its first unescaped blank, '=' or ':'.
func split(line string) (key, value string) {
	for i := 0; i < len(line); i++ {
		if line[i] == '\\' {
			i++
		} else if strings.IndexByte("=:"+blanks, line[i]) >= 0 {
			value = strings.TrimLeft(line[i:], blanks)
			if value != "" && (value[0] == '=' || value[0] == ':') {
				value = strings.TrimLeft(value[1:], blanks)
			}
			return line[:i], value
		}
	}
	return line, ""
}

var controls = map[rune]rune{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f'}

func unescape(s string) (string, bool) {
	if !strings.Contains(s, `\`) {
		return s, true
	}
	var units []uint16
	runes := []rune(s)
	for i := 0; i < len(runes); i++ {
		r := runes[i]
		if r == '\\' && i+1 < len(runes) {
			i++
			r = runes[i]
			if r == 'u' {
				digits := string(runes[i+1 : min(i+5, len(runes))])
				unit, err := strconv.ParseUint(digits, 16, 16)
				if err != nil || len(digits) < 4 {
					return "", false
				}
				units, i = append(units, uint16(unit)), i+4
				continue
			}
			if control, ok := controls[r]; ok {
				r = control
			}
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units)), true
}

var escaper = strings.NewReplacer(
	`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\f", `\f`,
	"=", `\=`, ":", `\:`, "#", `\#`, "!", `\!`, "\uFEFF", `\uFEFF`,
)

// Format writes one line for each property, in order of key, escaped as
// Properties.store does for a Writer.
func Format(properties map[string]string) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		value := escaper.Replace(properties[key])
		if strings.HasPrefix(value, " ") {
			value = `\` + value
		}
		fmt.Fprintf(&text, "%s=%s\n", strings.ReplaceAll(escaper.Replace(key), " ", `\ `), value)
	}
	return text.String()
}
