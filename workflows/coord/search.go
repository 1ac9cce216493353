package coord

import (
	"errors"
	"fmt"
	"strings"
)

// search is a call of latest or future, or of their ranges.
type search struct {
	future bool
	// from and to count existing instances: for latest up to 0, for future from 0.
	from, to int
	// limit is how many instances future looks beyond the current one.
	limit int
}

func searchOf(a *arguments) (search, error) {
	kind, ranged := strings.CutSuffix(a.name, "Range")
	if kind != "latest" && kind != "future" {
		return search{}, errors.New("this can only start a range; put it in <start-instance>")
	}
	s := search{future: kind == "future", from: a.number(0), to: a.number(0)}
	if ranged {
		s.to = a.number(1)
	}
	if s.future {
		s.limit = a.number(len(a.Args) - 1)
	}
	switch {
	case a.err != nil:
		return s, a.err
	case s.from > s.to:
		return s, errBackwards
	case !s.future && s.to > 0:
		return s, errors.New("latest counts back; give it 0 or less")
	case s.future && (s.from < 0 || s.limit < 1):
		return s, errors.New("future counts forward; give it 0 or more, and a limit of 1 or more")
	case max(-s.from, s.to, s.limit) >= MaxInstances:
		return s, errTooMany
	}
	return s, nil
}

// String is what [recall] and searchOf read back.
func (s search) String() string {
	switch {
	case s.future && s.from == s.to:
		return fmt.Sprintf("coord:future(%d, %d)", s.from, s.limit)
	case s.future:
		return fmt.Sprintf("coord:futureRange(%d, %d, %d)", s.from, s.to, s.limit)
	case s.from == s.to:
		return fmt.Sprintf("coord:latest(%d)", s.from)
	}
	return fmt.Sprintf("coord:latestRange(%d, %d)", s.from, s.to)
}

// look returns the instances that a search finds, and whether those are all that it
// asks for. Latest goes back from the run's creation, and future on from its nominal time.
func (k *checker) look(d *dataset, s search) (found Event, whole bool) {
	from, skip, step, candidates := k.run.Created, -s.to, -1, MaxInstances
	if s.future {
		from, skip, step, candidates = k.run.Nominal, s.from, +1, s.limit+1
	}
	index, _ := d.current(from)
	for ; index >= 0 && candidates > 0 && k.err == nil; index, candidates = index+step, candidates-1 {
		uri := k.c.uri(d, d.At(index))
		if !k.exists(Event{DoneFlag: d.doneFlag}.Marker(uri.Value)) {
			continue
		}
		if skip--; skip < 0 {
			found.add(uri)
		}
		if len(found.URIs) == s.to-s.from+1 {
			return found, true
		}
	}
	return found, false
}
