package el

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf16"

	"github.com/howdah-project/howdah/prepare"
)

// both converts two operands alike.
func both[T any](a, b Value, convert func(Value) (T, error)) (x, y T, err error) {
	if x, err = convert(a); err != nil {
		return x, y, err
	}
	y, err = convert(b)
	return x, y, err
}

// arithmetic follows Jasper's ELArithmetic. Whole numbers wrap around, and
// division is always floating.
func arithmetic(operator string, a, b Value) (Value, error) {
	if a == nil && b == nil {
		return int64(0), nil
	}
	if operator == "/" || isDecimal(a) || isDecimal(b) {
		x, y, err := both(a, b, toDouble)
		if operator == "%" {
			return math.Mod(x, y), err
		}
		return apply(operator, x, y), err
	}
	x, y, err := both(a, b, toLong)
	switch {
	case err != nil:
		return nil, err
	case operator != "%":
		return apply(operator, x, y), nil
	case y == 0:
		return nil, errors.New("a division by zero has no remainder; test the divisor first")
	}
	return x % y, nil
}

func apply[N int64 | float64](operator string, x, y N) N {
	switch operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	}
	return x / y
}

func negate(v Value) (Value, error) {
	if isDecimal(v) {
		f, err := toDouble(v)
		return -f, err
	}
	if is[prepare.Text](v) && isEmpty(v) {
		return nil, notNumber(v)
	}
	n, err := toLong(v)
	return -n, err
}

// compareNumbers applies when either operand is a number; text alone never is one.
func compareNumbers(a, b Value) (int, error) {
	if !either[float64](a, b) {
		x, y, err := both(a, b, toLong)
		return cmp.Compare(x, y), err
	}
	x, y, err := both(a, b, toDouble)
	// As in Double.compare, NaN is above everything and -0.0 is below 0.0.
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return compareBools(math.IsNaN(x), math.IsNaN(y)), err
	case x == y:
		return compareBools(math.Signbit(y), math.Signbit(x)), err
	}
	return cmp.Compare(x, y), err
}

func compareBools(x, y bool) int {
	switch {
	case x == y:
		return 0
	case x:
		return 1
	}
	return -1
}

func eitherNumber(a, b Value) bool { return either[int64](a, b) || either[float64](a, b) }

// equal follows Jasper's ELSupport.equals.
func equal(a, b Value) (bool, error) {
	switch {
	case a == nil || b == nil:
		return a == nil && b == nil, nil
	case eitherNumber(a, b):
		order, err := compareNumbers(a, b)
		return order == 0, err
	case either[bool](a, b):
		x, y, err := both(a, b, toBool)
		return x == y, err
	}
	return ToText(a).Value == ToText(b).Value, nil
}

// compare follows Jasper's ELSupport.compare, for operands that are not null.
func compare(a, b Value) (int, error) {
	if eitherNumber(a, b) {
		return compareNumbers(a, b)
	}
	if same, err := equal(a, b); same || err != nil {
		return 0, err
	}
	if !either[prepare.Text](a, b) && !either[bool](a, b) {
		return 0, fmt.Errorf("%s and %s have no order; compare their items", describe(a), describe(b))
	}
	units := func(v Value) []uint16 { return utf16.Encode([]rune(ToText(v).Value)) }
	return slices.Compare(units(a), units(b)), nil
}

// relate applies a comparison. Null has no order, but is "le" and "ge" itself.
func relate(operator string, a, b Value) (bool, error) {
	switch {
	case operator == "==" || operator == "!=":
		same, err := equal(a, b)
		return same == (operator == "=="), err
	case a == nil || b == nil:
		return a == nil && b == nil && (operator == "<=" || operator == ">="), nil
	}
	order, err := compare(a, b)
	switch operator {
	case "<":
		return order < 0, err
	case "<=":
		return order <= 0, err
	case ">":
		return order > 0, err
	}
	return order >= 0, err
}

// differsAsNumbers reports whether two texts both look like numbers, and would
// compare otherwise if they were.
func differsAsNumbers(operator string, a, b Value, result bool) bool {
	if !is[prepare.Text](a) || !is[prepare.Text](b) {
		return false
	}
	x, xOK := parseDouble(ToText(a).Value)
	y, yOK := parseDouble(ToText(b).Value)
	numeric, _ := relate(operator, x, y)
	return xOK && yOK && numeric != result
}

// item returns base[key], which is null where a map or list has no such item.
func item(base, key Value) (Value, error) {
	if key == nil {
		return nil, nil
	}
	switch base := base.(type) {
	case Map:
		return base[ToText(key).Value], nil
	case List:
		if f, ok := key.(float64); ok {
			key = int64(f)
		}
		i, err := toLong(key)
		if err != nil || i < 0 || i >= int64(len(base)) {
			return nil, err
		}
		return base[i], nil
	}
	return nil, fmt.Errorf("%s has no part named %q", describe(base), abridge(ToText(key).Value))
}
