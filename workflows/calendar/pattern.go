package calendar

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Format writes t, whose zone has a fixed offset, by a pattern of Java's
// SimpleDateFormat in the US locale.
func Format(t time.Time, pattern string) (string, error) {
	var out strings.Builder
	quoted := false
	for rest := pattern; rest != ""; {
		c, width := rest[0], 1
		switch {
		case strings.HasPrefix(rest, "''"):
			out.WriteByte(c)
			width = 2
		case c == '\'':
			quoted = !quoted
		case quoted || c|0x20 < 'a' || c|0x20 > 'z':
			out.WriteByte(c)
		default:
			width = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			text, ok := formatField(t, c, width)
			if !ok {
				return "", fmt.Errorf("%.20s means nothing in a date pattern; put plain letters between single quotes", rest[:width])
			}
			out.WriteString(text)
		}
		rest = rest[width:]
	}
	if quoted {
		return "", errors.New("a quote in the date pattern is not closed; close it")
	}
	return out.String(), nil
}

func formatField(t time.Time, letter byte, width int) (string, bool) {
	name := func(full string) string {
		if width < 4 {
			return full[:3]
		}
		return full
	}
	switch {
	case letter == 'G':
		return "AD", true
	case letter == 'a':
		return t.Format("PM"), true
	case letter == 'E':
		return name(t.Weekday().String()), true
	case (letter == 'M' || letter == 'L') && width > 2:
		return name(t.Month().String()), true
	case letter == 'Z':
		return t.Format("-0700"), true
	case letter == 'X' && width <= 3:
		return t.Format([]string{"Z07", "Z0700", "Z07:00"}[width-1]), true
	case letter == 'z' && t.Location() != time.UTC:
		return t.Format("GMT-07:00"), true
	case letter == 'z' && width < 4:
		return "UTC", true
	case letter == 'z':
		return "Coordinated Universal Time", true
	}
	n, ok := numberField(t, letter)
	if (letter == 'y' || letter == 'Y') && width == 2 {
		n %= 100
	}
	return fmt.Sprintf("%0*d", width, n), ok
}

func numberField(t time.Time, letter byte) (int, bool) {
	// A week belongs to the year in which it ends.
	saturday := t.AddDate(0, 0, int(time.Saturday-t.Weekday()))
	n, ok := map[byte]int{
		'y': t.Year(), 'Y': saturday.Year(), 'M': int(t.Month()), 'L': int(t.Month()),
		'w': (saturday.YearDay() + 6) / 7, 'W': (t.Day() + int(time.Saturday-t.Weekday()) + 6) / 7,
		'D': t.YearDay(), 'd': t.Day(), 'F': (t.Day() + 6) / 7, 'u': (int(t.Weekday())+6)%7 + 1,
		'H': t.Hour(), 'k': (t.Hour()+23)%24 + 1, 'K': t.Hour() % 12, 'h': (t.Hour()+11)%12 + 1,
		'm': t.Minute(), 's': t.Second(), 'S': t.Nanosecond() / int(time.Millisecond),
	}[letter]
	return n, ok
}
