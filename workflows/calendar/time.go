// Package calendar owns time as Oozie has it: the form of a date, Java's zone
// names, calendar arithmetic and date patterns, and the two kinds of [Series].
// The zones are the machine's, unless the program imports time/tzdata.
package calendar

import (
	"fmt"
	"strings"
	"time"
)

// MaxYear is the last year that a date can name. No series goes beyond it.
const MaxYear = 9999

const wallLayout = "2006-01-02T15:04"

// ParseTime reads yyyy-MM-ddTHH:mm, followed by Z or an offset, and returns it in
// zone. As in Java, a number may have any count of digits.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	var year, month, day, hour, minute int
	var suffix string
	text = strings.TrimSpace(text)
	_, err := fmt.Sscanf(text, "%d-%d-%dT%d:%d%s", &year, &month, &day, &hour, &minute, &suffix)
	offset, ok := parseOffset(suffix)
	if err != nil || !ok && suffix != "Z" || strings.ContainsAny(text, " \t\n") {
		return time.Time{}, fmt.Errorf("%.60q is not a date; write it as 2024-01-31T23:59Z, with no seconds", text)
	}
	t := time.Date(year, time.Month(month), day, hour, minute, 0, 0, time.UTC)
	if year < 1 || year > MaxYear || int(t.Month()) != month || t.Day() != day || t.Hour() != hour || t.Minute() != minute || t.Year() != year {
		return time.Time{}, fmt.Errorf("%.60q is not on the calendar; correct the date or the time", text)
	}
	return t.Add(-time.Duration(offset) * time.Second).In(zone), nil
}

// parseOffset reads +hhmm or +hh:mm, as seconds.
func parseOffset(text string) (int, bool) {
	for _, layout := range []string{"-0700", "-07:00"} {
		if t, err := time.Parse(layout, text); err == nil {
			_, offset := t.Zone()
			return offset, -24*3600 < offset && offset < 24*3600
		}
	}
	return 0, false
}

// FormatTime writes t as Oozie does when zone is its processing zone.
func FormatTime(t time.Time, zone *time.Location) string {
	if zone == time.UTC {
		return t.UTC().Format(wallLayout + "Z")
	}
	return t.In(zone).Format(wallLayout + "-0700")
}

// Relabel returns the time at which the clocks of zone show what those of t's own zone show at t.
func Relabel(t time.Time, zone *time.Location) time.Time {
	return byWall(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), zone)
}
