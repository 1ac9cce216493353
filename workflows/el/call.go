package el

import (
	"errors"
	"fmt"
	"maps"
	"strings"
)

// call is a call of a function by name.
type call struct {
	span
	name string
	args []node
}

func (n *call) prefixed() bool { return strings.Contains(n.name, ":") }

// check finds what Jasper refuses even in a branch that is not taken. A name
// with no prefix may yet be a lambda's parameter.
func (n *call) check(scope Scope) error {
	f, err := scope.Function(n.name)
	switch {
	case err != nil && n.prefixed():
		return err
	case err == nil && len(f.Params) != len(n.args):
		return fmt.Errorf("%s takes %d argument(s) but is given %d; correct the call", n.name, len(f.Params), len(n.args))
	}
	return nil
}

func (n *call) eval(e *evaluator) (Value, error) {
	f, err := e.scope.Function(n.name)
	if err != nil {
		if c, ok := e.locals[n.name].(closure); ok {
			return c.call(e, n.args)
		}
		return nil, err
	}
	args, _, err := e.all(n.args...)
	if err != nil {
		return nil, err
	}
	for i, param := range f.Params {
		switch {
		case param == Any:
		case param == Piece:
			args[i] = e.piece(args[i], n.args[i])
		case IsUnknown(args[i]):
			return Unknown{}, nil
		case param == Filler && is[*literal](n.args[i]):
			args[i] = ToText(args[i])
		default:
			args[i] = operandText(args[i], n.args[i])
		}
	}
	v, err := f.Call(args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", n.name, err)
	}
	return v, nil
}

// application is a call of anything but a name: a lambda, or a Java method.
type application struct {
	span
	callee node
	args   []node
}

func (n *application) eval(e *evaluator) (Value, error) {
	if method, ok := n.callee.(*index); ok {
		return n.method(e, method.base)
	}
	callee, err := e.eval(n.callee)
	if err != nil || IsUnknown(callee) {
		return Unknown{}, err
	}
	if c, ok := callee.(closure); ok {
		return c.call(e, n.args)
	}
	return nil, fmt.Errorf("%s cannot be called; put an operator before the bracket", describe(callee))
}

// method keeps an oddity of Jasper's ExpressionEvaluatorImpl, which cannot call
// methods: on a variable the call gives null, and on anything else it fails.
func (n *application) method(e *evaluator, receiver node) (Value, error) {
	if _, _, err := e.all(append([]node{receiver}, n.args...)...); err != nil {
		return nil, err
	}
	if again, ok := receiver.(*application); !is[*variable](receiver) && (!ok || !is[*index](again.callee)) {
		return nil, errors.New("methods cannot be called; use a function")
	}
	e.note("a method call gives nothing; use a function")
	return nil, nil
}

type lambda struct {
	span
	params []string
	body   node
}

// closure is a lambda's value.
type closure struct {
	*lambda
	locals map[string]Value
}

func (n *lambda) eval(e *evaluator) (Value, error) { return closure{n, e.locals}, nil }

func (c closure) call(e *evaluator, args []node) (Value, error) {
	values, _, err := e.all(args...)
	if err != nil {
		return nil, err
	}
	if len(values) < len(c.params) {
		return nil, fmt.Errorf("the lambda takes %d argument(s) but is given %d; correct the call", len(c.params), len(values))
	}
	defer func(outer map[string]Value) { e.locals = outer }(e.locals)
	e.locals = map[string]Value{}
	maps.Copy(e.locals, c.locals)
	for i, name := range c.params {
		e.locals[name] = values[i]
	}
	return e.eval(c.body)
}
