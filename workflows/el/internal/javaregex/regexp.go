// Package javaregex runs java.util.regex patterns by rewriting them for regexp2,
// whose syntax and defaults are those of .NET.
package javaregex

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Limits on one search through a text.
const (
	Timeout  = 2 * time.Second
	MaxSpans = 1 << 22
)

// ErrTooSlow is returned for a search that passes a limit.
var ErrTooSlow = errors.New("the pattern takes too long on this text; simplify it")

// Regexp is a compiled pattern.
type Regexp struct {
	engine *regexp2.Regexp
	groups int
	names  map[string]int
}

// Span is a range of bytes. Start is -1 for a group that took no part in a match.
type Span struct{ Start, End int }

// Compile reads a pattern in Java's syntax.
func Compile(pattern string) (*Regexp, error) {
	t := translator{in: []rune(expandQuotes(pattern)), names: map[string]int{}}
	translated := t.pattern()
	var engine *regexp2.Regexp
	if t.err == nil {
		engine, t.err = regexp2.Compile(translated)
	}
	if t.err != nil {
		return nil, fmt.Errorf(`%q is not a valid pattern: %w; write \\ before a character to take it literally`, pattern, t.err)
	}
	engine.MatchTimeout = Timeout
	return &Regexp{engine, t.groups, t.names}, nil
}

// FindAll returns the groups of every match, the whole match first.
func (re *Regexp) FindAll(text string) ([][]Span, error) {
	var matches [][]Span
	deadline := time.Now().Add(Timeout)
	match, err := re.engine.FindStringMatch(text)
	for ; match != nil; match, err = re.engine.FindNextMatch(match) {
		if len(matches)*(re.groups+1) > MaxSpans || time.Now().After(deadline) {
			return nil, ErrTooSlow
		}
		spans := make([]Span, re.groups+1)
		for i := range spans {
			spans[i] = Span{-1, -1}
			if group := match.GroupByNumber(i); len(group.Captures) > 0 {
				start, length := group.ByteRange()
				spans[i] = Span{start, start + length}
			}
		}
		matches = append(matches, spans)
	}
	if err != nil {
		return nil, ErrTooSlow
	}
	return matches, nil
}

// Split is String.split: empty fields at the end are dropped.
func (re *Regexp) Split(text string) ([]Span, error) {
	matches, err := re.FindAll(text)
	var fields []Span
	at := 0
	for _, groups := range matches {
		if groups[0].End > 0 {
			fields, at = append(fields, Span{at, groups[0].Start}), groups[0].End
		}
	}
	fields = append(fields, Span{at, len(text)})
	for at > 0 && len(fields) > 0 && fields[len(fields)-1].Start == fields[len(fields)-1].End {
		fields = fields[:len(fields)-1]
	}
	return fields, err
}

// Piece is a span of a replacement to be copied, or a reference to a group.
type Piece struct {
	Span
	IsGroup bool
	Group   int
}

// Replacement reads the $1, ${name} and backslashes of Matcher.appendReplacement.
func (re *Regexp) Replacement(text string) ([]Piece, error) {
	var pieces []Piece
	start := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			if i+1 == len(text) {
				return nil, errors.New("the replacement ends in a backslash; double it")
			}
			pieces = append(pieces, Piece{Span: Span{start, i}})
			i++
			start = i
		case '$':
			group, length := re.reference(text[i+1:])
			if length == 0 {
				return nil, fmt.Errorf(`a $ in the replacement %q names no group of the pattern; write \\$ for a dollar sign`, text)
			}
			pieces = append(pieces, Piece{Span: Span{start, i}}, Piece{IsGroup: true, Group: group})
			i += length
			start = i + 1
		}
	}
	return append(pieces, Piece{Span: Span{start, len(text)}}), nil
}

// reference reads "{name}", or as many digits as still name a group.
func (re *Regexp) reference(text string) (group, length int) {
	if rest, ok := strings.CutPrefix(text, "{"); ok {
		name, _, closed := strings.Cut(rest, "}")
		if group, ok := re.names[name]; ok && closed {
			return group, len(name) + len("{}")
		}
		return 0, 0
	}
	for ; length < len(text) && isDigit(rune(text[length])); length++ {
		longer := group*10 + int(text[length]-'0')
		if longer > re.groups {
			break
		}
		group = longer
	}
	return group, length
}
