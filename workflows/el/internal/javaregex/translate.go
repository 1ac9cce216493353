package javaregex

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxDepth = 100
	end      = rune(-1)
	anyRune  = `[\s\S]`
)

// translator rewrites a pattern so that it depends on no mode of the engine:
// flags, anchors and classes are all spelt out, and groups are only numbered.
// After the first mistake it sees only the end.
type translator struct {
	in []rune
	// flags has the letters of the (?flags) that are on.
	flags         string
	groups, depth int
	names         map[string]int
	err           error
}

// expandQuotes replaces each \Q...\E with its characters, escaped.
func expandQuotes(pattern string) string {
	return escapeOrQuote.ReplaceAllStringFunc(pattern, func(match string) string {
		quoted, ok := strings.CutPrefix(match, `\Q`)
		if !ok {
			return match
		}
		var out strings.Builder
		for _, r := range strings.TrimSuffix(quoted, `\E`) {
			fmt.Fprintf(&out, `\x{%x}`, r)
		}
		return out.String()
	})
}

var (
	escapeOrQuote = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|\z)|\\.`)
	repetition    = regexp.MustCompile(`^(?:[*+?]|\{\d+(?:,\d*)?\})`)
	groupKind     = regexp.MustCompile(`^\?(?:[=!>]|<[=!])`)
	groupName     = regexp.MustCompile(`^<([a-zA-Z][a-zA-Z0-9]*)>`)
	groupFlags    = regexp.MustCompile(`^([idmsuxU]*)(?:-([idmsuxU]*))?([:)])`)
)

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func (t *translator) fail(format string, args ...any) {
	if t.err == nil {
		t.in, t.err = nil, fmt.Errorf(format, args...)
	}
}

func (t *translator) on(flag rune) bool { return strings.ContainsRune(t.flags, flag) }

// peek returns the next character that counts, which under (?x) is not a blank
// or part of a comment.
func (t *translator) peek() rune {
	for comment := false; len(t.in) > 0; t.in = t.in[1:] {
		r := t.in[0]
		comment = r == '#' || comment && r != '\n'
		if !t.on('x') || !comment && !unicode.IsSpace(r) {
			return r
		}
	}
	return end
}

func (t *translator) take() rune {
	if len(t.in) == 0 {
		return end
	}
	r := t.in[0]
	t.in = t.in[1:]
	return r
}

func (t *translator) accept(r rune) bool { return t.peek() == r && t.take() == r }

// scan takes a short match of re and returns its groups, or nil.
func (t *translator) scan(re *regexp.Regexp) []string {
	const longest = 128
	match := re.FindStringSubmatch(string(t.in[:min(len(t.in), longest)]))
	if match != nil {
		t.in = t.in[utf8.RuneCountInString(match[0]):]
	}
	return match
}

// enter counts a level of brackets until the returned function is called.
func (t *translator) enter() func() {
	if t.depth++; t.depth > maxDepth {
		t.fail("its brackets are nested deeper than %d", maxDepth)
	}
	return func() { t.depth-- }
}

func (t *translator) pattern() string {
	translated := t.alternatives()
	if t.peek() != end {
		t.err = errors.New("a ) closes no group")
	}
	return translated
}

func (t *translator) alternatives() string {
	var out strings.Builder
	for t.peek() != end && t.peek() != ')' {
		if t.accept('|') {
			out.WriteByte('|')
		} else if atom := t.atom(); atom != "" {
			out.WriteString(t.repeated(atom))
		}
	}
	return out.String()
}

func (t *translator) repeated(atom string) string {
	if !strings.ContainsRune("*+?{", t.peek()) {
		return atom
	}
	times := t.scan(repetition)
	if times == nil {
		t.fail("a { begins no count")
		return ""
	}
	atom = "(?:" + atom + ")" + times[0]
	switch {
	case t.accept('?'):
		return atom + "?"
	case t.accept('+'):
		return "(?>" + atom + ")"
	}
	return atom
}

// atom returns "" for a change of flags.
func (t *translator) atom() string {
	if t.peek() == '{' {
		return "(?:)" // Java lets a count repeat nothing.
	}
	switch r := t.take(); r {
	case '(':
		return t.group()
	case '[':
		return t.folded(t.class())
	case '\\':
		return t.escape()
	case '.':
		if t.on('s') {
			return anyRune
		}
		return "[^" + t.terminators() + "]"
	case '^':
		if t.on('m') {
			return `(?:\A|(?<=[` + t.terminators() + `]))` + t.notInCRLF() + `(?!\z)`
		}
		return `\A`
	case '$':
		if t.on('m') {
			return `(?=[` + t.terminators() + `]|\z)` + t.notInCRLF()
		}
		return t.endOfText()
	case '*', '+', '?':
		t.fail("%c has nothing to repeat", r)
		return ""
	default:
		return t.literal(r)
	}
}

func (t *translator) terminators() string {
	if t.on('d') {
		return `\n`
	}
	return `\n\r\u0085\u2028\u2029`
}

func (t *translator) notInCRLF() string {
	if t.on('d') {
		return ""
	}
	return `(?!(?<=\r)\n)`
}

// endOfText also matches before a last line terminator.
func (t *translator) endOfText() string {
	if t.on('d') {
		return `(?=\n?\z)`
	}
	return `(?=(?:\r\n|[` + t.terminators() + `])?\z)` + t.notInCRLF()
}

// literal ignores case outside ASCII only under (?u).
func (t *translator) literal(r rune) string {
	if r < utf8.RuneSelf || t.on('u') || t.on('U') {
		return t.folded(quote(r))
	}
	return quote(r)
}

func (t *translator) folded(atom string) string {
	if t.on('i') {
		return "(?i:" + atom + ")"
	}
	return atom
}

func quote(r rune) string {
	if r > 0xFFFF || unicode.IsLetter(r) {
		return string(r)
	}
	return fmt.Sprintf(`\u%04X`, r)
}

func (t *translator) group() string {
	defer t.enter()()
	outer, opener := t.flags, "("
	if kind := t.scan(groupKind); kind != nil {
		opener += kind[0]
	} else if !t.accept('?') {
		t.groups++
	} else if name := t.scan(groupName); name != nil && t.names[name[1]] == 0 {
		t.groups++
		t.names[name[1]] = t.groups
	} else if flags := t.scan(groupFlags); flags != nil && name == nil {
		t.setFlags(flags[1], flags[2])
		if flags[3] == ")" {
			return ""
		}
		opener = "(?:"
	} else {
		t.fail("a (? begins no kind of group, or repeats a name")
	}
	body := t.alternatives()
	if !t.accept(')') {
		t.fail("a ( is not closed")
	}
	t.flags = outer
	return opener + body + ")"
}

func (t *translator) setFlags(on, off string) {
	t.flags = strings.Map(func(flag rune) rune {
		if strings.ContainsRune(off, flag) {
			return -1
		}
		return flag
	}, t.flags+on)
}

// escape reads what follows a backslash outside a class.
func (t *translator) escape() string {
	if set, ok := t.namedSet(); ok {
		return set
	}
	switch r := t.take(); {
	case strings.ContainsRune("AGzbB", r):
		return `\` + string(r)
	case r == 'Z':
		return t.endOfText()
	case r == 'R':
		return `(?>\r\n|[` + shorthands['v'] + `])`
	case r == 'k':
		name := t.scan(groupName)
		if name == nil || t.names[name[1]] == 0 {
			t.fail(`a \k names no group`)
			return ""
		}
		return t.backReference(t.names[name[1]])
	case isDigit(r) && r != '0':
		group := int(r - '0')
		for len(t.in) > 0 && isDigit(t.in[0]) && group*10+int(t.in[0]-'0') <= t.groups {
			group = group*10 + int(t.take()-'0')
		}
		return t.backReference(group)
	default:
		return t.literal(t.escapedRune(r))
	}
}

func (t *translator) backReference(group int) string {
	if group > t.groups {
		return "(?!)"
	}
	return t.folded(fmt.Sprintf(`\k<%d>`, group))
}
