package hcat

import (
	"strings"

	"github.com/howdah-project/howdah/prepare"
)

// checkBlanks refuses a URI from which something is missing that would have made
// it name less, or something else. A hole that only shortens a name is harmless.
func checkBlanks(uri prepare.Text) error {
	head := len(servers.FindString(uri.Value))
	if authority := uri.Slice(len(scheme), head); authority.Value == "//" && len(authority.Holes) > 0 {
		return refuseBlank(authority, "the metastore is not named")
	}
	var names []prepare.Text
	var specWritten bool
	for _, segment := range split(uri.Slice(head, len(uri.Value)), "/")[1:] {
		switch {
		case len(names) == 2:
			if err := checkPairs(segment); err != nil {
				return err
			}
			specWritten = true
		case segment.Value != "":
			names = append(names, segment)
		case len(segment.Holes) > 0:
			return refuseBlank(segment, "the "+[]string{"database", "table"}[len(names)]+" is not named")
		}
	}
	end := uri.Slice(len(uri.Value), len(uri.Value))
	if !specWritten && len(end.Holes) > 0 {
		return refuseBlank(end, "the URI may have lost its partition spec and names the whole table")
	}
	if parsed, err := ParseURI(uri.Value); err == nil && specWritten && len(parsed.Spec) == 0 {
		return prepare.Refuse(prepare.RuleEmptyValue, "the partition spec is empty, so the URI names the whole table; write key=value, or end the URI at the table's name if the table is meant")
	}
	return nil
}

func checkPairs(spec prepare.Text) error {
	for _, pair := range split(spec, ";") {
		key, value, assigned := strings.Cut(pair.Value, "=")
		switch blank := strings.TrimSpace(key) == ""; {
		case blank && len(pair.Holes) > 0:
			return refuseBlank(pair, "the partition spec has lost a key")
		case assigned && strings.TrimSpace(value) == "":
			return refuseBlank(pair.Slice(len(key)+1, len(pair.Value)), "the partition key "+key+" has no value")
		}
	}
	return nil
}

// checkPartialSpec refuses a spec that leaves keys out and has a hole at either
// end of a pair ("dt=1${more}"), where a further pair may have stood.
func checkPartialSpec(uri prepare.Text) error {
	uri = uri.Slice(0, len(strings.TrimRight(uri.Value, "/")))
	for _, pair := range split(uri.Slice(strings.LastIndexByte(uri.Value, '/')+1, len(uri.Value)), ";") {
		for _, edge := range []int{0, len(pair.Value)} {
			if at := pair.Slice(edge, edge); len(at.Holes) > 0 {
				return refuseBlank(at, "the partition spec, which does not give every key, may have lost one")
			}
		}
	}
	return nil
}

// refuseBlank blames the expression, if there is one, that left a hole in part.
func refuseBlank(part prepare.Text, consequence string) error {
	if len(part.Holes) == 0 {
		return prepare.Refuse(prepare.RuleEmptyValue, "%s; give it one", consequence)
	}
	return prepare.Refuse(prepare.RuleEmptyValue, "%s is empty, so %s; give it a value", part.Holes[0].Expression, consequence)
}

// split cuts text at each separator, keeping the holes.
func split(text prepare.Text, separator string) []prepare.Text {
	var parts []prepare.Text
	start := 0
	for part := range strings.SplitSeq(text.Value, separator) {
		parts = append(parts, text.Slice(start, start+len(part)))
		start += len(part) + len(separator)
	}
	return parts
}
