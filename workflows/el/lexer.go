package el

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/howdah-project/howdah/prepare"
)

type tokenKind int

const (
	tokenEnd tokenKind = iota
	tokenName
	tokenLiteral
	tokenSymbol
)

type token struct {
	kind tokenKind
	// text is a name, or a symbol in its usual spelling: "&&" for "and" too.
	text       string
	value      Value
	start, end int
}

var (
	// symbols has the longer before its prefix.
	symbols      = strings.Fields("-> += == != <= >= && || + - * / % < > ! ? : . , ; ( ) [ ] { }")
	wordLiterals = map[string]Value{"true": true, "false": false, "null": nil}
	wordSymbols  = map[string]string{
		"eq": "==", "ne": "!=", "lt": "<", "gt": ">", "le": "<=", "ge": ">=",
		"and": "&&", "or": "||", "not": "!", "div": "/", "mod": "%",
		"empty": "empty", "instanceof": "instanceof",
	}
	numberLiteral = regexp.MustCompile(`^(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`)
)

// tokenize reads from the offset at through the brace that closes the expression.
func tokenize(text string, at int) ([]token, error) {
	var tokens []token
	for depth := 1; depth > 0; {
		at = len(text) - len(strings.TrimLeft(text[at:], " \t\r\n"))
		if at == len(text) {
			return nil, errors.New(`the closing brace is missing; add it, or write \${ for plain text`)
		}
		t, err := scan(text[at:])
		if err != nil {
			return nil, err
		}
		t.start, t.end = at, at+t.end
		tokens, at = append(tokens, t), t.end
		switch t.text {
		case "{":
			depth++
		case "}":
			depth--
		}
	}
	return tokens, nil
}

// scan reads the token with which rest begins, and sets its end.
func scan(rest string) (token, error) {
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case first == '\'' || first == '"':
		return scanString(rest)
	case strings.HasPrefix(rest, "${"):
		return token{}, errors.New("expressions do not nest; leave out the inner ${ and }")
	case isNameStart(first):
		return scanWord(rest), nil
	}
	if digits := numberLiteral.FindString(rest); digits != "" {
		return scanNumber(digits)
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			return token{kind: tokenSymbol, text: symbol, end: len(symbol)}, nil
		}
	}
	if first == '=' {
		return token{}, errors.New("an expression cannot assign; compare with eq or ==")
	}
	return token{}, fmt.Errorf("%q has no meaning in an expression; put text in quotes", first)
}

func isNameStart(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) }
func isNamePart(r rune) bool  { return isNameStart(r) || unicode.IsDigit(r) }

func scanWord(rest string) token {
	word := rest[:len(rest)-len(strings.TrimLeftFunc(rest, isNamePart))]
	if value, ok := wordLiterals[word]; ok {
		return token{kind: tokenLiteral, value: value, end: len(word)}
	}
	if symbol, ok := wordSymbols[word]; ok {
		return token{kind: tokenSymbol, text: symbol, end: len(word)}
	}
	return token{kind: tokenName, text: word, end: len(word)}
}

func scanNumber(digits string) (token, error) {
	t := token{kind: tokenLiteral, end: len(digits)}
	if isDecimal(prepare.Plain(digits)) {
		t.value, _ = parseDouble(digits)
		return t, nil
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return t, fmt.Errorf("%s does not fit in 64 bits; put it in quotes, or add .0", abridge(digits))
	}
	t.value = n
	return t, nil
}

func scanString(rest string) (token, error) {
	var value strings.Builder
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case rest[0]:
			return token{kind: tokenLiteral, value: prepare.Plain(value.String()), end: i + 1}, nil
		case '\\':
			if i++; i == len(rest) || !strings.ContainsRune(`\'"`, rune(rest[i])) {
				return token{}, errors.New(`in quotes a backslash escapes only \, ' and "; write \\ for a backslash`)
			}
		}
		value.WriteByte(rest[i])
	}
	return token{}, fmt.Errorf("the closing quote %c is missing; add it", rest[0])
}
