package dfs

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// Bounds on brace expansion, which is exponential in the length of a pattern.
const (
	maxAlternatives = 10000
	maxExpansion    = 16 << 20 // bytes, over all steps
)

// alternative is a clean pattern in which every slash separates two segments.
type alternative []segment

// segment is the pattern of one name in a folder.
type segment struct {
	source   string
	literal  string         // the name, if there is no wildcard
	wildcard *regexp.Regexp // or nil
}

func (s segment) matches(name string) bool {
	if s.wildcard == nil {
		return name == s.literal
	}
	return s.wildcard.MatchString(name)
}

// fixed joins the segments before the first wildcard to dir, and returns the rest.
func (a alternative) fixed(dir string) (string, alternative) {
	for len(a) > 0 && a[0].wildcard == nil {
		dir, a = path.Join(dir, a[0].literal), a[1:]
	}
	return dir, a
}

func (a alternative) String() string {
	sources := make([]string, len(a))
	for i, s := range a {
		sources[i] = s.source
	}
	return "/" + strings.Join(sources, "/")
}

func parseAlternatives(pattern string) ([]alternative, error) {
	if !path.IsAbs(pattern) {
		return nil, errors.New("it is not absolute")
	}
	var alternatives []alternative
	seen := map[string]bool{}
	pending, count, size := []string{pattern}, 1, 0
	for len(pending) > 0 {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if before, choices, after := cutSlashBraces(next); choices != nil {
			count += len(choices) - 1
			size += len(choices)*(len(before)+len(after)) + len(next)
			if count > maxAlternatives || size > maxExpansion {
				return nil, errors.New("its braces expand to too many patterns; split it up")
			}
			for i := range choices {
				pending = append(pending, before+choices[len(choices)-1-i]+after)
			}
			continue
		}
		alt, err := parseAlternative(next)
		if err != nil {
			return nil, err
		}
		if text := alt.String(); !seen[text] {
			seen[text] = true
			alternatives = append(alternatives, alt)
		}
	}
	return alternatives, nil
}

// cutSlashBraces splits pattern around its first outer braces that hold a slash.
// Without any, choices is nil.
func cutSlashBraces(pattern string) (before string, choices []string, after string) {
	var depth, open, start int
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				open, start, choices = i, i+1, nil
			}
		case c == ',' && depth == 1:
			choices, start = append(choices, pattern[start:i]), i+1
		case c == '}' && depth > 0:
			if depth--; depth == 0 && strings.Contains(pattern[open:i], "/") {
				return pattern[:open], append(choices, pattern[start:i]), pattern[i+1:]
			}
		}
	}
	return "", nil, ""
}

// parseAlternative cleans by what segments mean, so that \.\. climbs as .. does.
func parseAlternative(pattern string) (alternative, error) {
	var alt alternative
	for _, source := range splitName(pattern) {
		s, err := parseSegment(source)
		switch {
		case err != nil:
			return nil, err
		case s.literal == "..":
			alt = alt[:max(0, len(alt)-1)]
		case s.literal != ".":
			alt = append(alt, s)
		}
	}
	return alt, nil
}

func parseSegment(source string) (segment, error) {
	if !strings.ContainsAny(source, globSpecials) {
		return segment{source: source, literal: source}, nil
	}
	var t translator
	for rest := source; rest != ""; {
		escaped := rest[0] == '\\'
		if escaped {
			if rest = rest[1:]; rest == "" {
				return segment{}, errors.New(`a \ has nothing to escape; write \\ for the character`)
			}
		}
		_, size := utf8.DecodeRuneInString(rest)
		if escaped || !t.special(rest[0]) {
			t.ordinary(rest[:size], escaped)
		}
		rest = rest[size:]
	}
	return t.segment(source)
}

// translator turns the characters of a segment into a regular expression, and
// into the name they spell in case none is a wildcard.
type translator struct {
	expr, literal strings.Builder
	wild          bool
	braces        int
	setStart      int // the length of expr just after an open [, or 0
	nestedSet     bool
}

// special translates c if it has a meaning where it stands.
func (t *translator) special(c byte) bool {
	if t.setStart > 0 {
		return t.specialInSet(c)
	}
	switch {
	case c == '*':
		t.expr.WriteString(".*")
	case c == '?':
		t.expr.WriteByte('.')
	case c == '[':
		t.expr.WriteByte('[')
		t.setStart = t.expr.Len()
	case c == '{':
		t.expr.WriteString("(?:")
		t.braces++
	case c == ',' && t.braces > 0:
		t.expr.WriteByte('|')
	case c == '}' && t.braces > 0:
		t.expr.WriteByte(')')
		t.braces--
	default:
		return false
	}
	t.wild = true
	return true
}

func (t *translator) specialInSet(c byte) bool {
	switch {
	case (c == '!' || c == '^') && t.expr.Len() == t.setStart:
		t.expr.WriteByte('^')
	case c == ']':
		t.expr.WriteByte(']')
		t.setStart = 0
	case c == '[':
		t.nestedSet = true
	default:
		return false
	}
	return true
}

func (t *translator) ordinary(char string, escaped bool) {
	t.literal.WriteString(char)
	switch {
	case char == "-" && escaped:
		t.expr.WriteString(`\-`)
	case char == "]" && !escaped:
		t.expr.WriteByte(']') // it closes a set that began with a ], as in []a]
	default:
		t.expr.WriteString(regexp.QuoteMeta(char))
	}
}

func (t *translator) segment(source string) (segment, error) {
	switch {
	case t.setStart > 0 || t.nestedSet:
		return segment{}, errors.New(`a [ is not closed; write \[ for the character`)
	case t.braces > 0:
		return segment{}, errors.New(`a { is not closed; write \{ for the character`)
	case !t.wild:
		return segment{source: source, literal: t.literal.String()}, nil
	}
	wildcard, err := regexp.Compile(`(?s)^(?:` + t.expr.String() + `)$`)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		err = fmt.Errorf("%s in %s", bad.Code, source)
	}
	return segment{source: source, wildcard: wildcard}, err
}
