package prepare

import "strings"

// Text is evaluated text that remembers where an expression came out empty.
// "/data/${day}" with no day is "/data/" with a hole at its end, and the hole is
// what lets a guard tell it from a user who really wrote "/data/".
//
// A Text is a value: no method changes it, and its Holes must not be modified.
type Text struct {
	Value string `json:"value"`
	// Holes are in order of offset.
	Holes []Hole `json:"holes,omitempty"`
	// Pending marks a dry run's text that depends on something only a running
	// job knows. Value then shows that expression as it was written.
	Pending bool `json:"pending,omitempty"`
}

// Hole is the place of an expression that gave no text.
type Hole struct {
	// Offset is in bytes, from 0 to the length of the value.
	Offset int `json:"offset"`
	// Expression is what the user wrote, such as "${wf:conf('day')}".
	Expression string `json:"expression"`
}

// Plain returns s as a Text with no holes.
func Plain(s string) Text { return Text{Value: s} }

// Empty returns the result of an expression that gave no text.
func Empty(expression string) Text { return Text{Holes: []Hole{{Expression: expression}}} }

func (t Text) String() string { return t.Value }

// Concat joins parts, keeping every hole in its place.
func Concat(parts ...Text) Text {
	if len(parts) == 1 {
		return parts[0]
	}
	var joined Text
	var value strings.Builder
	for _, part := range parts {
		for _, hole := range part.Holes {
			joined.Holes = append(joined.Holes, Hole{value.Len() + hole.Offset, hole.Expression})
		}
		value.WriteString(part.Value)
		joined.Pending = joined.Pending || part.Pending
	}
	joined.Value = value.String()
	return joined
}

// Slice returns the bytes from start up to end, with the holes that lie between
// them or at either edge.
func (t Text) Slice(start, end int) Text {
	part := Text{Value: t.Value[start:end], Pending: t.Pending}
	for _, hole := range t.Holes {
		if start <= hole.Offset && hole.Offset <= end {
			part.Holes = append(part.Holes, Hole{hole.Offset - start, hole.Expression})
		}
	}
	return part
}

// Trim removes spaces and control characters from both ends, as Java's
// String.trim does. A hole in the removed part moves to the nearer end.
func (t Text) Trim() Text {
	blank := func(r rune) bool { return r <= ' ' }
	left := strings.TrimLeftFunc(t.Value, blank)
	trimmed := Text{Value: strings.TrimRightFunc(left, blank), Pending: t.Pending}
	for _, hole := range t.Holes {
		offset := hole.Offset - (len(t.Value) - len(left))
		trimmed.Holes = append(trimmed.Holes, Hole{min(max(offset, 0), len(trimmed.Value)), hole.Expression})
	}
	return trimmed
}
