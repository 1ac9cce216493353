// Package secret finds the secrets among a job's properties and keeps them out
// of what people and tools are shown.
package secret

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// Mask stands where a secret was.
const Mask = "****"

// minLength keeps a value such as "1" from masking every digit 1 in a log. A
// shorter secret is masked only as its own property's value.
const minLength = 4

var (
	secretName = regexp.MustCompile(`pass(word|wd|phrase)|secret|(^|[^a-z])(pass|pwd?)$|pwd$|token$|credentials?$|(access|api|account|private)[._-]?key`)
	// pointerName ends the name of a property that only says where a secret is kept.
	pointerName = regexp.MustCompile(`(file|path|dir|alias|provider|class)$`)
	// nestedOption is a JVM's option within another's value.
	nestedOption = regexp.MustCompile(`\B-D([^\s=]+)=([^\s'"]+)`)
	// embedded finds a password or token in a URL, a JDBC string or a command line.
	embedded = regexp.MustCompile(`(?i)(?:(?:password|passwd|pwd|secret|[?&](?:access_|api_)?(?:token|key))=|--password\s+)([^\s;&'"]+)|://[^/:@\s]+:([^/@\s]+)@|https?://([^/:@\s]{12,})@`)
)

// IsName reports whether a property of this name holds a secret.
func IsName(name string) bool {
	if name == "PWD" || name == "OLDPWD" { // The shell's folders.
		return false
	}
	name = strings.ToLower(name)
	return mentions(name, "pass", "pw", "secret", "token", "credential", "key") &&
		secretName.MatchString(name) && !pointerName.MatchString(name)
}

// mentions is the quick test that spares most text a regular expression.
func mentions(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// Set holds secret values, longest first. The zero Set masks nothing.
type Set []string

// With returns s plus the secrets among the given names and values.
func (s Set) With(properties iter.Seq2[string, string]) Set {
	var found []string
	for name, value := range properties {
		if IsName(name) {
			found = append(found, strings.TrimSpace(value))
		}
		if mentions(strings.ToLower(value), "pass", "pwd", "secret", "@", "?") {
			for _, m := range embedded.FindAllStringSubmatch(value, -1) {
				found = append(found, m[1]+m[2]+m[3])
			}
		}
	}
	return s.Plus(found...)
}

// WithCommand returns s plus the secrets among a program's arguments and
// environment: "DB_PASSWORD=x", "-Dapi.key=x", or "--password" and then "x".
func (s Set) WithCommand(words []string) Set {
	return s.With(func(yield func(name, value string) bool) {
		previous := ""
		for _, word := range words {
			name, value, _ := strings.Cut(word, "=")
			if !yield(previous, word) || !strings.Contains(name, " ") && !yield(name, value) {
				return
			}
			for _, option := range nestedOption.FindAllStringSubmatch(word, -1) {
				if !yield(option[1], option[2]) {
					return
				}
			}
			if previous = ""; strings.HasPrefix(word, "-") && name == word {
				previous = word
			}
		}
	})
}

// Plus returns s plus the given secrets.
func (s Set) Plus(values ...string) Set {
	values = slices.DeleteFunc(slices.Clone(values), func(v string) bool { return len(v) < minLength || v == "true" || v == "false" })
	if len(values) == 0 {
		return s
	}
	all := slices.Concat(s, values)
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(all)
}

// Hide masks every secret in text.
func (s Set) Hide(text string) string {
	for _, value := range s {
		text = strings.ReplaceAll(text, value, Mask)
	}
	return text
}

// HideValue masks a property's value: all of it, if its name says so.
func (s Set) HideValue(name, value string) string {
	if IsName(name) {
		return Mask
	}
	return s.Hide(value)
}

// HideAll returns the properties with their values masked.
func (s Set) HideAll(properties iter.Seq2[string, string]) map[string]string {
	hidden := map[string]string{}
	for name, value := range properties {
		hidden[name] = s.HideValue(name, value)
	}
	return hidden
}

// Writer masks secrets in a stream, also those split between writes.
type Writer struct {
	set  Set
	to   io.Writer
	held []byte
}

// Writer returns a writer to w, which must be flushed at the end.
func (s Set) Writer(w io.Writer) *Writer { return &Writer{set: s, to: w} }

func (w *Writer) Write(p []byte) (int, error) {
	if len(w.set) == 0 {
		return w.to.Write(p)
	}
	w.held = append(w.held, p...)
	ready := len(w.held)
	// Hold back an end that may be the start of a secret, and any whole one that the cut would split.
	for moved := true; moved; {
		moved = false
		for _, value := range w.set {
			if start := w.straddles([]byte(value), ready); start < ready {
				ready, moved = start, true
			}
		}
	}
	if ready == 0 && len(w.held) > 64*len(w.set[0]) {
		ready = len(w.held) // Nothing but overlapping secrets: do not hold it for ever.
	}
	return len(p), w.emit(ready)
}

// straddles returns where value, or as much of it as has arrived, lies across cut; else cut.
func (w *Writer) straddles(value []byte, cut int) int {
	for start := max(0, cut-len(value)+1); start < cut; start++ {
		if rest := w.held[start:]; bytes.HasPrefix(value, rest) || bytes.HasPrefix(rest, value) {
			return start
		}
	}
	return cut
}

func (w *Writer) emit(n int) error {
	if n == 0 {
		return nil
	}
	text := w.held[:n]
	for _, value := range w.set {
		if bytes.Contains(text, []byte(value)) {
			text = bytes.ReplaceAll(text, []byte(value), []byte(Mask))
		}
	}
	_, err := w.to.Write(text)
	w.held = append(w.held[:0], w.held[n:]...)
	return err
}

// Flush writes what was held back.
func (w *Writer) Flush() error { return w.emit(len(w.held)) }
