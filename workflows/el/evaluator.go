package el

import (
	"errors"
	"fmt"

	"github.com/howdah-project/howdah/prepare"
)

// maxSteps and maxBuilt bound the work of one expression, which lambdas could
// otherwise make exponential.
const (
	maxSteps = 100_000
	maxBuilt = 8 * MaxSize
)

var (
	errTooDeep = fmt.Errorf("the expression is nested deeper than the limit of %d; simplify it", MaxDepth)
	errTooLong = errors.New("the expression takes too much work; simplify it")
)

// evaluator runs one expression.
type evaluator struct {
	scope Scope
	part  *part
	// locals are the arguments of the lambdas being called.
	locals              map[string]Value
	depth, steps, built int
	// pieced says that an unknown value has been joined with other text.
	pieced bool
}

func (e *evaluator) run() (prepare.Text, error) {
	for _, c := range e.part.calls {
		if err := c.check(e.scope); err != nil {
			return prepare.Text{}, err
		}
	}
	v, err := e.eval(e.part.root)
	switch {
	case err != nil:
		return prepare.Text{}, err
	case is[Unknown](v), e.pieced && IsUnknown(v) && len(ToText(v).Holes) == 0:
		return prepare.Text{Value: e.part.text, Pending: true}, nil
	}
	return MarkBlank(ToText(v), e.part.text), nil
}

// MarkBlank gives text a hole that names expression if it is empty or all blanks,
// which trimming will remove. A hole that is already there names a nearer cause.
func MarkBlank(text prepare.Text, expression string) prepare.Text {
	if len(text.Holes) == 0 && text.Trim().Value == "" {
		text.Holes = prepare.Empty(expression).Holes
	}
	return text
}

func (e *evaluator) eval(n node) (Value, error) {
	switch e.steps++; {
	case e.depth >= MaxDepth:
		return nil, errTooDeep
	case e.steps > maxSteps || e.built > maxBuilt:
		return nil, errTooLong
	}
	e.depth++
	v, err := n.eval(e)
	e.depth--
	if text, ok := v.(prepare.Text); ok {
		if e.built += len(text.Value); len(text.Value)+len(text.Holes) > MaxSize {
			return nil, ErrTooLarge
		}
	}
	return v, err
}

// all evaluates nodes in order, and reports whether every value is known.
func (e *evaluator) all(nodes ...node) (values []Value, known bool, err error) {
	values, known = make([]Value, len(nodes)), true
	for i, n := range nodes {
		if values[i], err = e.eval(n); err != nil {
			return nil, false, err
		}
		known = known && !IsUnknown(values[i])
	}
	return values, known, nil
}

// condition evaluates n to a bool or to Unknown.
func (e *evaluator) condition(n node) (Value, error) {
	v, err := e.eval(n)
	if err != nil || IsUnknown(v) {
		return Unknown{}, err
	}
	return toBool(v)
}

// doubt reports a failure, if there is one, that a running job may not meet.
func (e *evaluator) doubt(err error) {
	if observer, ok := e.scope.(Observer); ok && err != nil {
		observer.Doubt(e.part.fail(err))
	}
}

func (e *evaluator) note(format string, args ...any) {
	if observer, ok := e.scope.(Observer); ok {
		observer.Note(abridge(e.part.text) + ": " + fmt.Sprintf(format, args...))
	}
}

// operandText converts the value of n for joining with other text.
func operandText(v Value, n node) prepare.Text {
	return MarkBlank(ToText(v), "${"+n.source()+"}")
}

// piece is operandText for a value that may be unknown, which then shows as it was written.
func (e *evaluator) piece(v Value, n node) prepare.Text {
	e.pieced = e.pieced || IsUnknown(v)
	if is[Unknown](v) {
		return prepare.Text{Value: "${" + n.source() + "}", Pending: true}
	}
	return operandText(v, n)
}
