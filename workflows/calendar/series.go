package calendar

import "time"

// Tick is one time of a series. Numbers count from 1.
type Tick struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
}

// Series is a rising sequence of times. Its methods return false where it has ended.
type Series interface {
	// Tick returns the time with a number.
	Tick(number int) (Tick, bool)
	// Next returns the time after one of the series' own.
	Next(after Tick) (Tick, bool)
	// Seek returns the first time at or after t, without visiting those before.
	Seek(t time.Time) (Tick, bool)
}

// Interval is the series of Start plus each multiple of Count units, in Start's zone.
type Interval struct {
	Start time.Time
	// Count is above 0.
	Count int
	Unit  Unit
}

// At returns Start plus index intervals, so At(0) is the first tick.
func (v Interval) At(index int) time.Time { return Add(v.Start, index*v.Count, v.Unit) }

// Floor returns the index of the last time at or before t. It is negative before Start.
func (v Interval) Floor(t time.Time) int {
	index := int((t.Unix() - v.Start.Unix()) / v.seconds())
	for v.At(index).After(t) {
		index--
	}
	for !v.At(index + 1).After(t) {
		index++
	}
	return index
}

// Ceiling returns the index of the first time at or after t.
func (v Interval) Ceiling(t time.Time) int { return v.Floor(t.Add(-time.Nanosecond)) + 1 }

func (v Interval) seconds() int64 { return int64(v.Count) * v.Unit.Seconds() }

func (v Interval) Tick(number int) (Tick, bool) {
	if number < 1 || int64(number-1) > MaxYear*Year.Seconds()/v.seconds() {
		return Tick{}, false
	}
	t := v.At(number - 1).UTC()
	return Tick{number, t}, t.Year() <= MaxYear
}

func (v Interval) Next(after Tick) (Tick, bool)  { return v.Tick(after.Number + 1) }
func (v Interval) Seek(t time.Time) (Tick, bool) { return v.Tick(max(v.Ceiling(t), 0) + 1) }
