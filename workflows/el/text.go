package el

import (
	"net/url"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows/el/internal/javaregex"
)

// TextFunctions returns, by name, Oozie's functions that need nothing but their
// arguments. Each keeps the holes of its arguments in their place.
func TextFunctions() map[string]Function {
	return map[string]Function{
		"firstNotNull": {[]Param{Any, Any}, firstNotNull},
		"concat":       {[]Param{Piece, Piece}, concat},
		"trim":         {[]Param{Piece}, trim},
		"urlEncode":    {[]Param{String}, urlEncode},
		"replaceAll":   {[]Param{String, String, Filler}, replaceAll},
		"appendAll":    {[]Param{String, Filler, Filler}, appendAll},
	}
}

func firstNotNull(args Args) (Value, error) {
	if args[0] != nil {
		return args[0], nil
	}
	return args[1], nil
}

func concat(args Args) (Value, error) { return prepare.Concat(args.Text(0), args.Text(1)), nil }
func trim(args Args) (Value, error)   { return args.Text(0).Trim(), nil }

// asURLEncoder covers the two characters on which Java and Go disagree.
var asURLEncoder = strings.NewReplacer("%2A", "*", "~", "%7E")

func urlEncode(args Args) (Value, error) {
	text := args.Text(0)
	var encoded prepare.Text
	var out strings.Builder
	at := 0
	encodeUpTo := func(end int) {
		out.WriteString(asURLEncoder.Replace(url.QueryEscape(text.Value[at:end])))
		at = end
	}
	for _, hole := range text.Holes {
		encodeUpTo(hole.Offset)
		encoded.Holes = append(encoded.Holes, prepare.Hole{Offset: out.Len(), Expression: hole.Expression})
	}
	encodeUpTo(len(text.Value))
	encoded.Value = out.String()
	return encoded, nil
}

// joiner gathers pieces of text, within MaxSize.
type joiner struct {
	pieces []prepare.Text
	size   int
}

func (j *joiner) add(pieces ...prepare.Text) {
	for _, piece := range pieces {
		if j.size += 1 + len(piece.Value) + len(piece.Holes); j.size <= MaxSize {
			j.pieces = append(j.pieces, piece)
		}
	}
}

func (j *joiner) value() (Value, error) {
	if j.size > MaxSize {
		return nil, ErrTooLarge
	}
	text := prepare.Concat(j.pieces...)
	// A hole where two slices meet came with both.
	text.Holes = slices.Compact(slices.Clone(text.Holes))
	return text, nil
}

// holesWithin returns empty text with the holes strictly inside a span of text,
// which would be lost with it.
func holesWithin(text prepare.Text, s javaregex.Span) prepare.Text {
	var lost prepare.Text
	for _, hole := range text.Holes {
		if s.Start < hole.Offset && hole.Offset < s.End {
			lost.Holes = append(lost.Holes, prepare.Hole{Expression: hole.Expression})
		}
	}
	return lost
}

// replaceAll is String.replaceAll. A hole inside a match goes with the group that
// holds it; if the replacement uses no such group, it follows the replacement.
func replaceAll(args Args) (Value, error) {
	source, replacement := args.Text(0), args.Text(2)
	re, err := javaregex.Compile(args.String(1))
	if err != nil {
		return nil, err
	}
	matches, err := re.FindAll(source.Value)
	if err != nil || len(matches) == 0 {
		return source, err
	}
	pieces, err := re.Replacement(replacement.Value)
	if err != nil {
		return nil, err
	}
	if len(matches)*len(pieces)*(1+len(source.Holes)+len(replacement.Holes)) > maxBuilt {
		return nil, errTooLong
	}
	var out joiner
	at := 0
	for _, groups := range matches {
		out.add(source.Slice(at, groups[0].Start))
		lost := holesWithin(source, groups[0])
		for _, piece := range pieces {
			if !piece.IsGroup {
				out.add(replacement.Slice(piece.Start, piece.End))
			} else if group := groups[piece.Group]; group.Start >= 0 {
				kept := source.Slice(group.Start, group.End)
				lost.Holes = slices.DeleteFunc(lost.Holes, func(h prepare.Hole) bool {
					return slices.ContainsFunc(kept.Holes, func(k prepare.Hole) bool { return k.Expression == h.Expression })
				})
				out.add(kept)
			}
		}
		out.add(lost)
		at = groups[0].End
	}
	out.add(source.Slice(at, len(source.Value)))
	return out.value()
}

// appendAll follows ELConstantsFunctions: it splits on the delimiter as a regular
// expression, and joins with the delimiter as it was written.
func appendAll(args Args) (Value, error) {
	source, suffix, delimiter := args.Text(0), args.Text(1), args.Text(2)
	re, err := javaregex.Compile(delimiter.Value)
	if err != nil {
		return nil, err
	}
	fields, err := re.Split(source.Value)
	if err != nil {
		return nil, err
	}
	if len(fields)*len(source.Holes) > maxBuilt {
		return nil, errTooLong
	}
	var out joiner
	if len(fields) > 0 && fields[0].End > 0 && strings.HasPrefix(source.Value, delimiter.Value) {
		out.add(suffix)
	}
	at := 0
	for i, field := range fields {
		if i > 0 {
			out.add(holesWithin(source, javaregex.Span{Start: at, End: field.Start}), delimiter)
		}
		out.add(source.Slice(field.Start, field.End), suffix)
		at = field.End
	}
	return out.value()
}
