package javaregex

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// shorthands are the contents of \d and its kin, which in Java are ASCII unless (?U) is on.
var shorthands = map[rune]string{
	'd': `0-9`,
	'w': `a-zA-Z0-9_`,
	's': ` \t-\r`,
	'h': ` \t\u00A0\u1680\u180E\u2000-\u200A\u202F\u205F\u3000`,
	'v': `\n-\r\u0085\u2028\u2029`,
}

// properties are the names in \p{...} that are not a Unicode category or script.
var properties = map[string]string{
	"Lower": `a-z`, "Upper": `A-Z`, "Alpha": `a-zA-Z`, "Digit": `0-9`, "Alnum": `a-zA-Z0-9`,
	"XDigit": `0-9a-fA-F`, "Punct": `!-/:-@\u005B-\u0060{-~`, "Graph": `!-~`, "Print": ` -~`,
	"Blank": ` \t`, "Space": ` \t-\r`, "Cntrl": `\u0000-\u001F\u007F`,
	"ASCII": `\u0000-\u007F`, "InBasicLatin": `\u0000-\u007F`,
	"InCombiningDiacriticalMarks": `\u0300-\u036F`,

	"javaLowerCase": `\p{Ll}`, "javaUpperCase": `\p{Lu}`, "javaLetter": `\p{L}`, "javaDigit": `\p{Nd}`,
	"javaLetterOrDigit": `\p{L}\p{Nd}`, "javaWhitespace": `\s`,
	"IsLowercase": `\p{Ll}`, "IsUppercase": `\p{Lu}`, "IsLetter": `\p{L}`, "IsDigit": `\p{Nd}`,
	"IsAlphabetic": `\p{L}\p{Nl}`, "IsPunctuation": `\p{P}`, "IsWhite_Space": `\s`, "IsWhiteSpace": `\s`,
}

var (
	controls     = map[rune]rune{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f', 'a': '\a', 'e': '\x1b'}
	propertyName = regexp.MustCompile(`^(?:\{([^}]+)\}|([A-Z]))`)
	octalCode    = regexp.MustCompile(`^([0-3]?[0-7]{1,2})`)
	hexCode      = regexp.MustCompile(`^(?:([[:xdigit:]]{2})|\{([[:xdigit:]]+)\})`)
	unitCode     = regexp.MustCompile(`^([[:xdigit:]]{4})`)
	lowSurrogate = regexp.MustCompile(`^\\u([dD][c-fC-F][[:xdigit:]]{2})`)
	intersection = regexp.MustCompile(`^&&`)
)

// class reads what follows a [, and returns an expression for one character.
func (t *translator) class() string {
	defer t.enter()()
	negated := t.accept('^')
	set := t.union(true)
	for t.scan(intersection) != nil {
		if other := t.union(false); other != "" {
			set = "(?:(?=" + other + ")" + set + ")"
		}
	}
	if !t.accept(']') {
		t.fail("a [ is not closed")
	}
	if negated {
		return "(?:(?!" + set + ")" + anyRune + ")"
	}
	return set
}

// union reads members up to a ] or &&. The first of a class may itself be a ].
func (t *translator) union(first bool) string {
	var ranges strings.Builder
	var sets []string
	for ; t.peek() != end && (first || t.peek() != ']' && string(t.in[:min(2, len(t.in))]) != "&&"); first = false {
		r := t.take()
		if r == '[' {
			sets = append(sets, t.class())
			continue
		}
		if r == '\\' {
			if set, ok := t.namedSet(); ok {
				sets = append(sets, set)
				continue
			}
		}
		ranges.WriteString(t.runeRange(t.member(r)))
	}
	if ranges.Len() > 0 {
		sets = append(sets, "["+ranges.String()+"]")
	}
	if len(sets) > 1 {
		return "(?>" + strings.Join(sets, "|") + ")"
	}
	return strings.Join(sets, "")
}

func (t *translator) member(r rune) rune {
	if r == '\\' {
		return t.escapedRune(t.take())
	}
	return r
}

func (t *translator) runeRange(low rune) string {
	if t.peek() != '-' || len(t.in) < 2 || t.in[1] == ']' || t.in[1] == '[' {
		return quote(low)
	}
	t.take()
	high := t.member(t.take())
	if high < low {
		t.fail("a range runs backwards")
	}
	return quote(low) + "-" + quote(high)
}

// namedSet reads a \d, \P{Alpha} or the like, if one follows the backslash.
func (t *translator) namedSet() (string, bool) {
	if len(t.in) == 0 {
		return "", false
	}
	letter := unicode.ToLower(t.in[0])
	contents, ok := shorthands[letter]
	if !ok && letter != 'p' {
		return "", false
	}
	negated := t.take() != letter
	switch {
	case letter == 'p':
		contents = t.property()
	case t.on('U') && strings.ContainsRune("dws", letter):
		contents = `\` + string(letter)
	}
	if negated {
		return "[^" + contents + "]", true
	}
	return "[" + contents + "]", true
}

func (t *translator) property() string {
	match := t.scan(propertyName)
	if match == nil {
		t.fail(`a \p names no property`)
		return ""
	}
	name := match[1] + match[2]
	if contents, ok := properties[name]; ok {
		return contents
	}
	if bare := strings.TrimPrefix(name, "Is"); unicode.Categories[bare] != nil || bare != name && unicode.Scripts[bare] != nil {
		return `\p{` + bare + `}`
	}
	t.fail("the property %s is not supported", name)
	return ""
}

// escapedRune returns the character that a backslash, r and what follows stand for.
func (t *translator) escapedRune(r rune) rune {
	switch {
	case r == '0':
		return t.code(t.scan(octalCode), 8)
	case r == 'x':
		return t.code(t.scan(hexCode), 16)
	case r == 'u':
		unit := t.code(t.scan(unitCode), 16)
		if utf16.IsSurrogate(unit) {
			if low := t.scan(lowSurrogate); low != nil {
				return utf16.DecodeRune(unit, t.code(low, 16))
			}
		}
		return unit
	case r == 'c' && len(t.in) > 0:
		return t.take() ^ 64
	case controls[r] != 0:
		return controls[r]
	case r <= 'z' && (r == end || isDigit(r) || unicode.IsLetter(r)):
		t.fail("a backslash begins no escape")
	}
	return r
}

func (t *translator) code(match []string, base int) rune {
	if match != nil {
		if n, err := strconv.ParseInt(strings.Join(match[1:], ""), base, 32); err == nil && n <= unicode.MaxRune {
			return rune(n)
		}
	}
	t.fail("a character's code is malformed")
	return 0
}
