package el

import (
	"errors"
	"fmt"
	"strings"

	"github.com/howdah-project/howdah/prepare"
)

// Limits, far above real use.
const (
	// MaxSize bounds, in bytes, the text that evaluation may build.
	MaxSize = 16 << 20
	// MaxDepth bounds the nesting of an expression, and of its lambdas' calls.
	MaxDepth = 1000
)

// ErrTooLarge is the cause of an [*Error] for a result above [MaxSize].
var ErrTooLarge = fmt.Errorf("the result is larger than the limit of %d MiB; keep such data in a file", MaxSize>>20)

// Error is a failure of one expression. It wraps its cause, which may be an
// error that a [Function] returned.
type Error struct {
	// Expression is as written, braces included.
	Expression string
	// Offset is where the expression begins in its template, in bytes.
	Offset int
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %v", abridge(e.Expression), e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// abridge fits text on one line of a message.
func abridge(text string) string {
	const limit = 120
	if runes := []rune(text); len(runes) > limit {
		text = string(runes[:limit]) + "..."
	}
	if strings.ContainsAny(text, "\r\n") {
		return strings.Join(strings.Fields(text), " ")
	}
	return text
}

// Template is text with expressions in it. It is safe for concurrent use.
type Template struct{ parts []part }

// part is plain text, or an expression if root is set.
type part struct {
	text   string
	offset int
	root   node
	calls  []*call
}

// Syntax says what counts as an expression. The zero Syntax takes every ${...}
// and leaves #{...} as plain text.
type Syntax struct {
	// Deferred takes #{...} instead. Jasper does so in a document with no "${",
	// and refuses a document that has both.
	Deferred bool
	// Plain, if set, is given what stands between a pair of braces, and says
	// whether to leave that expression as plain text.
	Plain func(body string) bool
}

// Parse reads text with the zero [Syntax].
func Parse(text string) (*Template, error) { return Syntax{}.Parse(text) }

// IsPlain reports whether text surely evaluates to itself.
func IsPlain(text string) bool { return !strings.Contains(text, "${") && !strings.Contains(text, "#{") }

var unescapeOpeners = strings.NewReplacer(`\${`, "${", `\#{`, "#{")

// Parse reads text. Any error is an [*Error].
func (s Syntax) Parse(text string) (*Template, error) {
	var t Template
	for at := 0; at < len(text); {
		start := s.find(text, at)
		if start > at {
			t.parts = append(t.parts, part{text: unescapeOpeners.Replace(text[at:start])})
		}
		if start == len(text) {
			break
		}
		expression, err := parseExpression(text, start)
		if err != nil {
			return nil, err
		}
		t.parts = append(t.parts, expression)
		at = start + len(expression.text)
	}
	return &t, nil
}

// find returns where the next expression opens, or the length of text.
func (s Syntax) find(text string, at int) int {
	opener := "${"
	if s.Deferred {
		opener = "#{"
	}
	for {
		i := strings.Index(text[at:], opener)
		if i < 0 {
			return len(text)
		}
		start := at + i
		at = start + len(opener)
		if start > 0 && text[start-1] == '\\' {
			continue
		}
		if s.Plain == nil {
			return start
		}
		if body, _, closed := strings.Cut(text[at:], "}"); !closed || !s.Plain(body) {
			return start
		}
	}
}

// PlainParts returns the texts that stand outside the expressions.
func (t *Template) PlainParts() []string {
	var texts []string
	for _, p := range t.parts {
		if p.root == nil {
			texts = append(texts, p.text)
		}
	}
	return texts
}

// Evaluate returns the template's text. An expression that gives nothing, or only
// blanks, leaves a hole. One whose value is unknown makes the text pending, and stays
// as written unless a hole in it is known. The error joins an [*Error] for each
// expression that fails.
func (t *Template) Evaluate(scope Scope) (prepare.Text, error) {
	texts := make([]prepare.Text, len(t.parts))
	var failures []error
	size := 0
	for i := range t.parts {
		p := &t.parts[i]
		if p.root == nil {
			texts[i] = prepare.Plain(p.text)
			continue
		}
		text, err := (&evaluator{scope: scope, part: p}).run()
		if size += len(text.Value); size > MaxSize {
			failures = append(failures, p.fail(ErrTooLarge))
			break
		}
		if err != nil {
			failures = append(failures, p.fail(err))
		}
		texts[i] = text
	}
	if failures != nil {
		return prepare.Text{}, errors.Join(failures...)
	}
	return prepare.Concat(texts...), nil
}

func (p *part) fail(cause error) *Error { return &Error{p.text, p.offset, cause} }
