package el

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/prepare"
)

// node is a piece of an expression's syntax tree.
type node interface {
	source() string
	// eval is for evaluator.eval to call, which enforces the limits.
	eval(*evaluator) (Value, error)
}

// span is a node as it was written.
type span string

func (s span) source() string { return string(s) }

type literal struct {
	span
	value Value
}

func textLiteral(s string) node { return &literal{span(s), prepare.Plain(s)} }

func (n *literal) eval(*evaluator) (Value, error) { return n.value, nil }

type variable struct {
	span
	// onward is the template from the variable's name on.
	onward string
}

func (n *variable) eval(e *evaluator) (Value, error) {
	if v, ok := e.locals[n.source()]; ok {
		return v, nil
	}
	if v, ok := e.scope.Variable(n.source()); ok {
		return v, nil
	}
	return nil, fmt.Errorf("the variable %s is not defined; %s", n.source(), e.scope.Advice(n.meant()))
}

// meant returns the name with any dotted or hyphenated parts that follow it.
func (n *variable) meant() string {
	rest := strings.TrimLeftFunc(n.onward, func(r rune) bool { return isNamePart(r) || r == '.' || r == '-' })
	return strings.TrimRight(n.onward[:len(n.onward)-len(rest)], ".-")
}

type unary struct {
	span
	operator string
	operand  node
}

func (n *unary) eval(e *evaluator) (Value, error) {
	v, err := e.eval(n.operand)
	switch {
	case err != nil || IsUnknown(v):
		return Unknown{}, err
	case n.operator == "empty":
		return isEmpty(v), nil
	case n.operator == "-":
		return negate(v)
	}
	b, err := toBool(v)
	return !b, err
}

type binary struct {
	span
	operator    string
	left, right node
}

func (n *binary) eval(e *evaluator) (Value, error) {
	if n.operator == "&&" || n.operator == "||" {
		return n.logic(e)
	}
	a, err := e.eval(n.left)
	if err != nil || a == nil && (n.operator == "<" || n.operator == ">") {
		return false, err // Jasper does not evaluate what null is compared with.
	}
	b, err := e.eval(n.right)
	switch {
	case err != nil || n.operator == ";":
		return b, err
	case n.operator == "+=":
		return prepare.Concat(e.piece(a, n.left), e.piece(b, n.right)), nil
	case IsUnknown(a) || IsUnknown(b):
		return Unknown{}, nil
	case strings.ContainsAny(n.operator, "+-*/%"):
		return arithmetic(n.operator, a, b)
	}
	result, err := relate(n.operator, a, b)
	if differsAsNumbers(n.operator, a, b, result) {
		e.note("%s and %s are compared as text, which gives %t; add 0 to one side to compare numbers", ToText(a), ToText(b), result)
	}
	return result, err
}

// logic is three-valued: "unknown and false" is false.
func (n *binary) logic(e *evaluator) (Value, error) {
	deciding := n.operator == "||"
	left, err := e.condition(n.left)
	if err != nil || left == deciding {
		return left, err
	}
	right, err := e.condition(n.right)
	if !IsUnknown(left) || err == nil && right == deciding {
		return right, err
	}
	e.doubt(err)
	return Unknown{}, nil
}

type choice struct {
	span
	condition, yes, no node
}

func (n *choice) eval(e *evaluator) (Value, error) {
	condition, err := e.condition(n.condition)
	switch {
	case err != nil:
		return nil, err
	case condition == true:
		return e.eval(n.yes)
	case condition == false:
		return e.eval(n.no)
	}
	_, yesErr := e.eval(n.yes)
	_, noErr := e.eval(n.no)
	if yesErr != nil && noErr != nil {
		return nil, yesErr
	}
	e.doubt(errors.Join(yesErr, noErr))
	return Unknown{}, nil
}

// index is base.key or base[key].
type index struct {
	span
	base, key node
}

func (n *index) eval(e *evaluator) (Value, error) {
	base, err := e.eval(n.base)
	if err != nil || base == nil && is[*index](n.base) {
		return nil, err // A chain stops at the first item that is missing.
	}
	key, err := e.eval(n.key)
	if err != nil || IsUnknown(base) || IsUnknown(key) {
		return Unknown{}, err
	}
	v, err := item(base, key)
	if name, ok := n.base.(*variable); ok && err != nil {
		return nil, fmt.Errorf("%w; %s", err, e.scope.Advice(name.meant()))
	}
	return v, err
}

// collection is a list, a set if distinct, or a map if it has keys.
type collection struct {
	span
	keys, items []node
	distinct    bool
}

func (n *collection) eval(e *evaluator) (Value, error) {
	values, known, err := e.all(slices.Concat(n.keys, n.items)...)
	if !known {
		return Unknown{}, err
	}
	keys, items := values[:len(n.keys)], values[len(n.keys):]
	if len(keys) > 0 {
		m := Map{}
		for i, key := range keys {
			m[ToText(key).Value] = items[i]
		}
		return m, nil
	}
	if n.distinct {
		seen := map[string]bool{}
		items = slices.DeleteFunc(items, func(v Value) bool {
			key := fmt.Sprintf("%T %s", v, ToText(v))
			repeated := seen[key]
			seen[key] = true
			return repeated
		})
	}
	return List(items), nil
}
