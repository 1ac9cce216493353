package history

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Filter matches the events that meet every field that is set, by any of its values.
type Filter struct {
	Kinds []Kind
	// Types and Statuses match in either case.
	Types    []string
	Statuses []string
	Actions  []string
	// Since leaves out earlier events.
	Since time.Time
}

// Match reports whether the event is wanted.
func (f Filter) Match(e Event) bool {
	return (len(f.Kinds) == 0 || slices.Contains(f.Kinds, e.Kind)) &&
		(len(f.Actions) == 0 || slices.Contains(f.Actions, e.Action)) &&
		among(f.Types, string(e.Type)) && among(f.Statuses, e.Status) && !e.Time.Before(f.Since)
}

func among(wanted []string, value string) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(w, value) })
}

// ParseKinds reads lists such as "job,task", in either case.
func ParseKinds(lists ...string) (kinds []Kind, _ error) {
	for name := range strings.FieldsFuncSeq(strings.Join(lists, ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		kind := Kind(strings.ToUpper(name))
		if !slices.Contains(Kinds, kind) {
			return nil, fmt.Errorf("there is no kind of event %q; the kinds are %v", name, Kinds)
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}
