package calendar

import "time"

// Unit is a field of the calendar, by Oozie's name.
type Unit string

// The units. Minutes and hours are fixed durations; the others keep the wall clock.
const (
	Minute Unit = "MINUTE"
	Hour   Unit = "HOUR"
	Day    Unit = "DAY"
	Week   Unit = "WEEK"
	Month  Unit = "MONTH"
	Year   Unit = "YEAR"
)

const secondsPerDay = 24 * 60 * 60

// Seconds is the usual length of the unit, or 0 if it is not one.
func (u Unit) Seconds() int64 {
	switch u {
	case Minute:
		return 60
	case Hour:
		return 60 * 60
	case Day:
		return secondsPerDay
	case Week:
		return 7 * secondsPerDay
	case Month:
		return Year.Seconds() / 12
	case Year:
		return 365.2425 * secondsPerDay
	}
	return 0
}

// Add is Java's GregorianCalendar.add in t's zone. Go's AddDate differs from it at
// the end of a month, and in the hours that daylight saving skips or repeats.
func Add(t time.Time, n int, unit Unit) time.Time {
	switch {
	case n == 0:
		return t
	case unit == Year:
		return Add(t, 12*n, Month)
	case unit == Month:
		first := time.Date(t.Year(), t.Month()+time.Month(n), 1, 0, 0, 0, 0, time.UTC)
		return byWall(first.Year(), first.Month(), min(t.Day(), DaysInMonth(first)), t.Hour(), t.Minute(), t.Location())
	}
	moved := time.Unix(t.Unix()+int64(n)*unit.Seconds(), 0).In(t.Location())
	if unit == Minute || unit == Hour {
		return moved
	}
	// Java makes up for a change of offset, unless that leads to another date.
	wanted := moved.Add(offset(t)).UTC()
	if adjusted := moved.Add(offset(t) - offset(moved)); adjusted.Day() == wanted.Day() {
		return adjusted
	}
	return moved
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// byWall reads a wall clock as Java does: a skipped time with the offset before the
// change, and a repeated one with the offset after it.
func byWall(year int, month time.Month, day, hour, minute int, zone *time.Location) time.Time {
	wall := time.Date(year, month, day, hour, minute, 0, 0, time.UTC)
	for probe := wall.Add(24 * time.Hour).In(zone); ; {
		t := wall.Add(-offset(probe)).In(zone)
		since, _ := probe.ZoneBounds()
		if since.IsZero() || !t.Before(since) {
			return t
		}
		probe = since.Add(-time.Second)
	}
}

// StartOf returns the midnight, in t's zone, that begins its day, its month, or its
// week, which begins on Sunday.
func StartOf(t time.Time, unit Unit) time.Time {
	day := t.Day()
	if unit == Week {
		day -= int(t.Weekday())
	}
	if unit == Month {
		day = 1
	}
	return byWall(t.Year(), t.Month(), day, 0, 0, t.Location())
}

// EndOf returns the start of the day, week or month after t's.
func EndOf(t time.Time, unit Unit) time.Time { return StartOf(Add(t, 1, unit), unit) }

// DaysInMonth counts the days of t's month.
func DaysInMonth(t time.Time) int {
	return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// HoursInDay is 23, 24 or 25. As Oozie's DateUtils does, it sees what the clock
// shows 24 hours after half past midnight.
func HoursInDay(t time.Time) int {
	switch byWall(t.Year(), t.Month(), t.Day(), 0, 30, t.Location()).Add(24 * time.Hour).Hour() {
	case 1:
		return 23
	case 23:
		return 25
	}
	return 24
}
