package coord

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/calendar"
	"github.com/howdah-project/howdah/workflows/el"
)

// instanceSeparator joins the dates that one expression gives.
const instanceSeparator = "#"

// echo gives a call back as text, with its arguments evaluated. That is the value of
// an end of a range, and of an instance that has to be looked for.
func echo(_ *context, a *arguments) (el.Value, error) {
	return prepare.Plain("coord:" + a.name + "(" + strings.Join(a.texts(), ", ") + ")"), nil
}

var echoed = regexp.MustCompile(`^coord:(\w+)\((.*)\)$`)

// recall reads what echo gave. It returns nil for any other text.
func recall(text string) *arguments {
	match := echoed.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	a := &arguments{name: match[1]}
	for argument := range strings.SplitSeq(match[2], ",") {
		a.Args = append(a.Args, prepare.Plain(strings.TrimSpace(argument)))
	}
	if functions["coord:"+a.name].arity != len(a.Args) {
		return nil
	}
	return a
}

func current(x *context, a *arguments) (el.Value, error) {
	if x.where&inBound != 0 {
		return echo(x, a)
	}
	times, err := x.around(a.number(0), a.number(len(a.Args)-1))
	dates := make([]string, len(times))
	for i, t := range times {
		dates[i] = x.c.format(t)
	}
	return prepare.Plain(strings.Join(dates, instanceSeparator)), err
}

func offset(x *context, a *arguments) (el.Value, error) {
	if x.where&inBound != 0 {
		return echo(x, a)
	}
	if t := x.shifted(a); !t.Before(x.dataset.Start) && !x.run.Nominal.Before(x.dataset.Start) {
		return x.date(x.dataset.At(x.dataset.Floor(t))), nil
	}
	x.early = true
	return prepare.Text{}, nil
}

// around lists the instances from current(first) to current(last).
func (x *context) around(first, last int) ([]time.Time, error) {
	now, begun := x.dataset.current(x.run.Nominal)
	if x.early = x.early || !begun || now+first < 0; !begun {
		return nil, nil
	}
	return x.dataset.span(now+first, now+last)
}

// shifted moves the current instance by the arguments of offset.
func (x *context) shifted(a *arguments) time.Time {
	return calendar.Add(x.dataset.At(x.dataset.Floor(x.run.Nominal)), a.number(0), a.unit(1))
}

// instance evaluates one. A property may hold the call, as it may in Oozie for a range.
func (x *context) instance(s workflows.Source, where place) (string, bool) {
	text := x.text(s, where)
	if !text.Pending && strings.HasPrefix(text.Value, "${coord:") {
		text = x.text(workflows.Source{Text: text.Value, At: s.At}, where)
	}
	return text.Value, !text.Pending
}

// listed resolves the <instance> elements of an event.
func (x *context) listed(e *event) (times []time.Time, searches []search) {
	for _, s := range e.instances {
		text, ok := x.instance(s, inInstance)
		if !ok || text == "" || len(times) > MaxInstances {
			continue
		}
		if a := recall(text); a != nil {
			found, err := searchOf(a)
			if searches = append(searches, found); err != nil {
				x.Fail(s.At, CodeExpression, "%s: %w", text, err)
			}
			continue
		}
		for date := range strings.SplitSeq(text, instanceSeparator) {
			t, err := parseTime(date)
			if times = append(times, t); err != nil {
				x.Fail(s.At, CodeExpression, "the instance %w", err)
			}
		}
	}
	return times, searches
}

// ranged resolves <start-instance> and <end-instance>.
func (x *context) ranged(e *event) ([]time.Time, []search) {
	from, knowsFrom := x.instance(e.instances[0], inInstance|inBound)
	to, knowsTo := x.instance(e.instances[1], inInstance|inBound)
	if !knowsFrom || !knowsTo {
		return nil, nil
	}
	times, searches, err := x.between(recall(from), recall(to))
	if err != nil {
		x.Fail(e.instances[0].At, CodeRange, "the range from %.60s to %.60s: %w", from, to, err)
	}
	return times, searches
}

var (
	errBackwards = errors.New("it ends before it starts; swap its ends")
	errMixed     = errors.New("its ends do not go together; use the same one of current, offset, latest and future for both, " +
		"or start with absolute or an endOf function and end with current")
	boundaries = map[string]calendar.Unit{"endOfDays": calendar.Day, "endOfWeeks": calendar.Week, "endOfMonths": calendar.Month}
)

func (x *context) between(from, to *arguments) (times []time.Time, searches []search, err error) {
	if from == nil || to == nil {
		return nil, nil, errMixed
	}
	d, same := x.dataset, from.name == to.name
	switch unit, toBoundary := boundaries[from.name]; {
	case toBoundary && to.name == "current":
		start := calendar.StartOf(x.run.Nominal.In(d.Start.Location()), unit)
		times, err = x.since(calendar.Add(start, from.number(0)+1, unit), to.number(0))
	case from.name == "absolute" && to.name == "current":
		times, err = x.since(from.date(), to.number(0))
	case same && from.name == "offset":
		times, err = x.within(x.shifted(from), x.shifted(to))
	case !same || !slices.Contains([]string{"current", "latest", "future"}, from.name):
		err = errMixed
	case from.number(0) > to.number(0):
		err = errBackwards
	case from.name != "current":
		searches = make([]search, 1)
		searches[0], err = searchOf(&arguments{name: from.name + "Range", Args: append(from.Args[:1:1], to.Args...)})
	default:
		times, err = x.around(from.number(0), to.number(0))
	}
	for _, wrong := range []error{from.err, to.err} {
		if wrong != nil {
			return nil, nil, wrong
		}
	}
	return times, searches, err
}

// since lists the instances from one at start up to current(last).
func (x *context) since(start time.Time, last int) ([]time.Time, error) {
	d := x.dataset
	now, begun := d.current(x.run.Nominal)
	switch first, exists := d.current(start); {
	case !begun || !exists:
		return nil, fmt.Errorf("it starts, at %s, or its run is due before the dataset's initial-instance; move that earlier", x.c.format(start))
	case !d.At(first).Equal(start):
		return nil, fmt.Errorf("it starts at %s, between two instances; bring the dataset's initial-instance into step", x.c.format(start))
	case first > now+last:
		return nil, errBackwards
	default:
		return d.span(first, now+last)
	}
}

// within lists the instances from start to end, newest first.
func (x *context) within(start, end time.Time) ([]time.Time, error) {
	d := x.dataset
	first, last := max(d.Ceiling(start), 0), d.Floor(end)
	switch {
	case start.After(end):
		return nil, errBackwards
	case last-first >= MaxInstances:
		return nil, errTooMany
	}
	x.early = d.Ceiling(start) < 0 || x.run.Nominal.Before(d.Start)
	var times []time.Time
	for i := last; i >= first && !x.run.Nominal.Before(d.Start); i-- {
		times = append(times, d.At(i))
	}
	return times, nil
}
