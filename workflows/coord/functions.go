package coord

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/calendar"
	"github.com/howdah-project/howdah/workflows/el"
)

type function struct {
	where place
	arity int
	call  call
}

type call func(*context, *arguments) (el.Value, error)

const (
	inRun     = inValue | inSLA
	withDates = inInstance | inRun
)

var functions = map[string]function{
	"coord:minutes":     {inFrequency | inTimeout, 1, frequency(period{unit: calendar.Minute}, 1)},
	"coord:hours":       {inFrequency | inTimeout, 1, frequency(period{unit: calendar.Minute}, 60)},
	"coord:days":        {inFrequency | inTimeout, 1, frequency(period{unit: calendar.Day}, 1)},
	"coord:months":      {inFrequency | inTimeout, 1, frequency(period{unit: calendar.Month}, 1)},
	"coord:endOfDays":   {inFrequency | inInstance, 1, boundary(calendar.Day)},
	"coord:endOfWeeks":  {inFrequency | inInstance, 1, boundary(calendar.Week)},
	"coord:endOfMonths": {inFrequency | inInstance, 1, boundary(calendar.Month)},

	"coord:current":      {inInstance, 1, ofRun(current)},
	"coord:currentRange": {inInstance, 2, ofRun(current)},
	"coord:offset":       {inInstance, 2, ofRun(offset)},
	"coord:absolute":     {inInstance, 1, ofRun(echo)},
	"coord:latest":       {inInstance, 1, ofRun(echo)},
	"coord:latestRange":  {inInstance, 2, ofRun(echo)},
	"coord:future":       {inInstance, 2, ofRun(echo)},
	"coord:futureRange":  {inInstance, 3, ofRun(echo)},
	"coord:hoursInDay":   {inInstance, 1, ofRun(measure(calendar.HoursInDay))},
	"coord:daysInMonth":  {inInstance, 1, ofRun(measure(calendar.DaysInMonth))},
	"coord:tzOffset":     {inInstance, 0, ofRun(zoneOffset)},

	"coord:dateOffset": {withDates | inInitial, 3, func(x *context, a *arguments) (el.Value, error) {
		return x.date(calendar.Add(a.date().In(x.c.processing), a.number(1), a.unit(2))), nil
	}},
	"coord:dateTzOffset": {withDates | inInitial, 2, func(x *context, a *arguments) (el.Value, error) {
		zone, err := calendar.LoadZone(a.String(1))
		if err != nil {
			return nil, err
		}
		return x.date(calendar.Relabel(a.date().In(zone), x.c.processing)), nil
	}},
	"coord:formatTime": {withDates, 2, func(x *context, a *arguments) (el.Value, error) {
		text, err := calendar.Format(a.date().In(x.c.processing), a.String(1))
		return prepare.Plain(text), err
	}},
	"coord:epochTime": {withDates, 2, func(_ *context, a *arguments) (el.Value, error) {
		count := a.date().Unix()
		if strings.EqualFold(a.String(1), "true") {
			count *= 1000
		}
		return prepare.Plain(strconv.FormatInt(count, 10)), nil
	}},

	"coord:nominalTime": {withDates, 0, ofRun(func(x *context, _ *arguments) (el.Value, error) { return x.date(x.run.Nominal), nil })},
	"coord:actualTime":  {inRun, 0, ofRun(func(x *context, _ *arguments) (el.Value, error) { return x.date(x.run.Created), nil })},
	"coord:name":        {inRun, 0, ofRun(func(x *context, _ *arguments) (el.Value, error) { return prepare.Plain(x.c.Name), nil })},
	"coord:actionId": {inRun, 0, func(x *context, _ *arguments) (el.Value, error) {
		if x.facts.ID == "" {
			return el.Unknown{}, nil
		}
		return prepare.Plain(x.facts.ID), nil
	}},
	"coord:conf": {anywhere, 1, func(x *context, a *arguments) (el.Value, error) { return x.c.scope.Property(a.String(0)), nil }},
	"coord:user": {anywhere, 0, func(x *context, _ *arguments) (el.Value, error) {
		return x.c.scope.Property(workflows.UserProperty), nil
	}},
	"hadoop:conf": {anywhere, 2, func(x *context, a *arguments) (el.Value, error) {
		if x.c.hadoop == nil {
			return el.Unknown{}, nil
		}
		return prepare.Plain(x.c.hadoop(a.String(1))), nil
	}},

	"coord:dataIn":                {inValue, 1, ofInput(joined)},
	"coord:databaseIn":            {inValue, 1, ofInput(ofPartitions(database))},
	"coord:tableIn":               {inValue, 1, ofInput(ofPartitions(table))},
	"coord:dataInPartitionFilter": {inValue, 2, ofInput(ofPartitions(filter))},
	"coord:dataInPartitions":      {inValue, 2, ofInput(ofPartitions(export))},
	"coord:dataInPartitionMin":    {inValue, 2, ofInput(ofPartitions(extreme(-1)))},
	"coord:dataInPartitionMax":    {inValue, 2, ofInput(ofPartitions(extreme(+1)))},
	"coord:dataOut":               {inRun, 1, ofOutput(joined)},
	"coord:databaseOut":           {inRun, 1, ofOutput(ofPartitions(database))},
	"coord:tableOut":              {inRun, 1, ofOutput(ofPartitions(table))},
	"coord:dataOutPartitions":     {inRun, 1, ofOutput(ofPartitions(quotedSpec))},
	"coord:dataOutPartitionValue": {inRun, 2, ofOutput(ofPartitions(keyValue))},
}

// arguments converts those of a call, and keeps the first that is wrong.
type arguments struct {
	el.Args
	// name is the function's, less its prefix.
	name string
	err  error
}

func (a *arguments) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *arguments) texts() []string {
	texts := make([]string, len(a.Args))
	for i := range texts {
		texts[i] = a.String(i)
	}
	return texts
}

// number cuts off a fraction, and takes nothing as 0, as Java's expressions do.
func (a *arguments) number(i int) int {
	f, err := strconv.ParseFloat(strings.TrimSpace(a.String(i)), 64)
	if inRange := math.Abs(f) <= math.MaxInt32; !inRange || err != nil && a.String(i) != "" {
		a.fail(fmt.Errorf("%.60q is not a number below 2^31; give it one", a.String(i)))
		return 0
	}
	return int(f)
}

// date reads the first argument.
func (a *arguments) date() time.Time {
	t, err := parseTime(a.String(0))
	a.fail(err)
	return t
}

func (a *arguments) unit(i int) calendar.Unit {
	unit := calendar.Unit(strings.TrimPrefix(a.String(i), "END_OF_"))
	if unit.Seconds() == 0 {
		a.fail(fmt.Errorf("%.60q is not a unit; write MINUTE, HOUR, DAY, WEEK, MONTH or YEAR", a.String(i)))
	}
	return unit
}

func (x *context) date(t time.Time) prepare.Text { return prepare.Plain(x.c.format(t)) }

// ofRun makes a function's value unknown while there is no run.
func ofRun(f call) call {
	return func(x *context, a *arguments) (el.Value, error) {
		if x.run == nil {
			return el.Unknown{}, nil
		}
		return f(x, a)
	}
}

func frequency(every period, scale int) call {
	return func(x *context, a *arguments) (el.Value, error) {
		n := a.number(0)
		if x.every = every; n < 1 {
			return nil, fmt.Errorf("the count is %d; give 1 or more", n)
		}
		return int64(n * scale), nil
	}
}

// boundary makes an endOf function, which is a frequency or the start of a range.
func boundary(unit calendar.Unit) call {
	return func(x *context, a *arguments) (el.Value, error) {
		if x.where == inFrequency {
			return frequency(period{unit: unit, fromEnd: true}, 1)(x, a)
		}
		return ofRun(echo)(x, a)
	}
}

// measure makes a function of the day that lies n instances from the nominal time.
func measure(of func(time.Time) int) call {
	return func(x *context, a *arguments) (el.Value, error) {
		d := x.dataset
		if x.run.Nominal.Before(d.Start) {
			return int64(-1), nil
		}
		return int64(of(calendar.Add(x.run.Nominal.In(d.Start.Location()), a.number(0)*d.Count, d.Unit))), nil
	}
}

func zoneOffset(x *context, _ *arguments) (el.Value, error) {
	_, dataset := x.run.Nominal.In(x.dataset.Start.Location()).Zone()
	_, job := x.run.Nominal.In(x.c.Zone).Zone()
	return int64(dataset-job) / 60, nil
}
