package el

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/prepare"
)

// Value is nil for null, or a bool, int64, float64, [prepare.Text], [List], [Map]
// or [Unknown]. A pending Text counts as unknown.
type Value any

// List is a list, or a set in the order written.
type List []Value

// Map prints in order of key.
type Map map[string]Value

// Unknown is a value that only a running job has. Whatever depends on it is unknown too.
type Unknown struct{}

// IsUnknown reports whether v is [Unknown] or pending text.
func IsUnknown(v Value) bool {
	switch v := v.(type) {
	case Unknown:
		return true
	case prepare.Text:
		return v.Pending
	}
	return false
}

// ToText returns a known value as Java prints it; null is empty.
func ToText(v Value) prepare.Text {
	switch v := v.(type) {
	case nil:
		return prepare.Text{}
	case prepare.Text:
		return v
	}
	var out strings.Builder
	write(&out, v)
	return prepare.Plain(out.String())
}

// write stops once past MaxSize, since lists that share items can print without bound.
func write(out *strings.Builder, v Value) {
	if out.Len() > MaxSize {
		return
	}
	switch v := v.(type) {
	case nil:
		out.WriteString("null")
	case bool:
		out.WriteString(strconv.FormatBool(v))
	case int64:
		out.WriteString(strconv.FormatInt(v, 10))
	case float64:
		out.WriteString(formatDouble(v))
	case prepare.Text:
		out.WriteString(v.Value)
	case List:
		out.WriteByte('[')
		for i, item := range v {
			separate(out, i)
			write(out, item)
		}
		out.WriteByte(']')
	case Map:
		out.WriteByte('{')
		for i, key := range slices.Sorted(maps.Keys(v)) {
			separate(out, i)
			out.WriteString(key + "=")
			write(out, v[key])
		}
		out.WriteByte('}')
	case closure:
		out.WriteString(v.source())
	}
}

func separate(out *strings.Builder, i int) {
	if i > 0 {
		out.WriteString(", ")
	}
}

// describe names a value in a message.
func describe(v Value) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case prepare.Text:
		return fmt.Sprintf("the text %q", abridge(v.Value))
	}
	return abridge(ToText(v).Value)
}

// toBool takes any text but "true", in any case, as false.
func toBool(v Value) (bool, error) {
	switch v := v.(type) {
	case nil:
		return false, nil
	case bool:
		return v, nil
	case prepare.Text:
		return strings.EqualFold(v.Value, "true"), nil
	}
	return false, fmt.Errorf("%s is neither true nor false; compare it with something", describe(v))
}

func isEmpty(v Value) bool {
	switch v := v.(type) {
	case prepare.Text:
		return v.Value == ""
	case List:
		return len(v) == 0
	case Map:
		return len(v) == 0
	}
	return v == nil
}

func is[T any](v Value) bool {
	_, ok := v.(T)
	return ok
}

func either[T any](a, b Value) bool { return is[T](a) || is[T](b) }
