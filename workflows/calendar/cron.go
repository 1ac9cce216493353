package calendar

import (
	"iter"
	"math/bits"
	"time"
)

// maxIdleDays is longer than any wait between two times of a cron expression. The
// longest is 40 years, for the fifth of a weekday in February.
const maxIdleDays = 41 * 366

// Cron is the series of a cron expression from a start on. See [ParseCron].
type Cron struct {
	// start is a whole minute, in a zone with a fixed offset.
	start                  time.Time
	minutes, hours, months set
	// days pass a date if any of them does.
	days []dayTest
}

type dayTest func(date time.Time) bool

// set holds numbers below 64.
type set uint64

func (s set) has(n int) bool { return s>>n&1 == 1 }
func (s set) size() int      { return bits.OnesCount64(uint64(s)) }

// below counts the members that are less than n.
func (s set) below(n int) int { return (s & (1<<n - 1)).size() }

// nth returns the member that has n below it.
func (s set) nth(n int) int {
	for range n {
		s &= s - 1
	}
	return bits.TrailingZeros64(uint64(s))
}

func (c *Cron) firesOn(date time.Time) bool {
	if !c.months.has(int(date.Month())) {
		return false
	}
	for _, test := range c.days {
		if test(date) {
			return true
		}
	}
	return false
}

// dates yields the midnight of each day that fires, from t's day on.
func (c *Cron) dates(t time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		date := StartOf(t, Day)
		for idle := 0; idle < maxIdleDays && date.Year() <= MaxYear; idle++ {
			if c.firesOn(date) {
				if idle = 0; !yield(date) {
					return
				}
			}
			date = date.Add(24 * time.Hour)
		}
	}
}

func (c *Cron) perDay() int { return c.hours.size() * c.minutes.size() }

// passed counts the times that come before t on a date that fires.
func (c *Cron) passed(date, t time.Time) int {
	if !t.After(date) {
		return 0
	}
	if t.Sub(date) >= 24*time.Hour {
		return c.perDay()
	}
	minute := int((t.Sub(date) + time.Minute - 1) / time.Minute)
	count := c.hours.below(minute/60) * c.minutes.size()
	if c.hours.has(minute / 60) {
		count += c.minutes.below(minute % 60)
	}
	return count
}

// after returns the time that comes skip times after the first at or after t.
func (c *Cron) after(t time.Time, skip int) (time.Time, bool) {
	t = t.In(c.start.Location())
	for date := range c.dates(t) {
		if skip += c.passed(date, t); skip < c.perDay() {
			minute := 60*c.hours.nth(skip/c.minutes.size()) + c.minutes.nth(skip%c.minutes.size())
			return date.Add(time.Duration(minute) * time.Minute).UTC(), true
		}
		skip -= c.perDay()
	}
	return time.Time{}, false
}

func (c *Cron) Tick(number int) (Tick, bool) {
	if number < 1 || number > MaxYear*366*c.perDay() {
		return Tick{}, false
	}
	t, ok := c.after(c.start, number-1)
	return Tick{number, t}, ok
}

func (c *Cron) Next(after Tick) (Tick, bool) {
	t, ok := c.after(after.Time.Add(time.Minute), 0)
	return Tick{after.Number + 1, t}, ok
}

// Seek takes one step for each day since the start.
func (c *Cron) Seek(t time.Time) (Tick, bool) {
	if !t.After(c.start) {
		return c.Tick(1)
	}
	number := 1
	for date := range c.dates(c.start) {
		if !date.Before(t) {
			break
		}
		number += c.passed(date, t) - c.passed(date, c.start)
	}
	found, ok := c.after(t, 0)
	return Tick{number, found}, ok
}
