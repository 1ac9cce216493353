package calendar

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ParseCron reads five fields in Quartz's dialect: minute, hour, day of the month,
// month, and day of the week, where 1 is Sunday. As in Oozie, if both days are
// restricted, either may match. The times are in start's zone, whose offset must be fixed.
func ParseCron(text string, start time.Time) (*Cron, error) {
	fields := strings.Split(strings.ToUpper(text), " ")
	if len(fields) != 5 {
		return nil, errors.New("it is neither a number of minutes nor five cron fields with one space between them")
	}
	c := &Cron{start: start}
	var errs [5]error
	c.minutes, errs[0] = field{"minute", 0, 59, ""}.parse(fields[0])
	c.hours, errs[1] = field{"hour", 0, 23, ""}.parse(fields[1])
	c.months, errs[3] = field{"month", 1, 12, "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"}.parse(fields[3])
	for i, parse := range map[int]func(string) (dayTest, error){2: parseMonthDay, 4: parseWeekday} {
		if fields[i] != "*" && fields[i] != "?" {
			var test dayTest
			test, errs[i] = parse(fields[i])
			c.days = append(c.days, test)
		}
	}
	if fields[2] == "?" && fields[4] == "?" {
		return nil, errors.New("only one of the two days may be ?; write * for the other")
	}
	if c.days == nil {
		c.days = []dayTest{func(time.Time) bool { return true }}
	}
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

type field struct {
	what        string
	least, most int
	// names stand for the values from least on.
	names string
}

func (f field) parse(text string) (set, error) {
	var all set
	for item := range strings.SplitSeq(strings.Trim(text, ","), ",") {
		some, err := f.item(item)
		if err != nil {
			return 0, err
		}
		all |= some
	}
	return all, nil
}

// item reads *, a or a-b, each with an optional /step. A range may wrap around.
func (f field) item(text string) (s set, err error) {
	span, written, stepped := strings.Cut(text, "/")
	step := 1
	if stepped {
		if step, err = (field{"step of the " + f.what, 0, f.most, ""}).value(written); err != nil {
			return 0, err
		}
	}
	from, to := f.least, f.most
	if span == "*" || span == "" && stepped {
		step = max(step, 1)
	} else {
		first, last, ranged := strings.Cut(span, "-")
		if from, err = f.value(first); err != nil {
			return 0, err
		}
		if first[0] >= 'A' {
			step, stepped = 1, false // Quartz does not read a step after a name.
		}
		if ranged {
			if to, err = f.value(last); err != nil {
				return 0, err
			}
		}
		if step == 0 || !ranged && !stepped {
			return 1 << from, nil
		}
	}
	size := f.most - f.least + 1
	for n := 0; n <= (to-from+size)%size; n += step {
		s |= 1 << (f.least + (from-f.least+n)%size)
	}
	return s, nil
}

func (f field) value(text string) (int, error) {
	if i := slices.IndexFunc(strings.Fields(f.names), func(name string) bool { return strings.HasPrefix(text, name) }); i >= 0 {
		return f.least + i, nil
	}
	n, err := strconv.ParseUint(text, 10, 8)
	if err != nil || int(n) < f.least || int(n) > f.most {
		return 0, fmt.Errorf("the %s is %.20q; write %d to %d", f.what, text, f.least, f.most)
	}
	return int(n), nil
}

// parseMonthDay also reads L for the last day, L-n, and W after either or a number.
func parseMonthDay(text string) (dayTest, error) {
	f := field{"day of the month", 1, 31, ""}
	rest, weekday := strings.CutSuffix(text, "W")
	rest, last := strings.CutPrefix(rest, "L")
	if !weekday && !last {
		days, err := f.parse(text)
		return func(date time.Time) bool { return days.has(date.Day()) }, err
	}
	var n int
	var err error
	if !last {
		n, err = f.value(rest)
	} else if rest != "" {
		n, err = field{"number after L-", 0, 30, ""}.value(strings.TrimPrefix(rest, "-"))
	}
	return func(date time.Time) bool {
		day := n
		if last {
			day = DaysInMonth(date) - n
		}
		if weekday && 1 <= day && day <= DaysInMonth(date) {
			day = nearestWeekday(date, day)
		}
		return date.Day() == day
	}, err
}

// nearestWeekday moves a day of month's off the weekend, but not out of that month.
func nearestWeekday(month time.Time, day int) int {
	switch weekday := month.AddDate(0, 0, day-month.Day()).Weekday(); {
	case weekday == time.Saturday && day == 1:
		return day + 2
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == DaysInMonth(month):
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}

// parseWeekday also reads dL for the last such day of a month, and d#n for the nth.
func parseWeekday(text string) (dayTest, error) {
	f := field{"day of the week (1 is Sunday)", 1, 7, "SUN MON TUE WED THU FRI SAT"}
	inWeek := func(time.Time) bool { return true }
	day, written, counted := strings.Cut(text, "#")
	switch {
	case text == "L":
		day = "SAT"
	case (counted || strings.Contains(text, "L")) && strings.ContainsAny(text, ",-/"):
		return nil, errors.New("only a single day of the week can take L or #; remove the others")
	case counted:
		n, err := field{"number after #", 1, 5, ""}.value(written)
		if err != nil {
			return nil, err
		}
		inWeek = func(date time.Time) bool { return (date.Day()+6)/7 == n }
	case strings.HasSuffix(text, "L"):
		day = strings.TrimSuffix(text, "L")
		inWeek = func(date time.Time) bool { return date.Day()+7 > DaysInMonth(date) }
	}
	days, err := f.parse(day)
	return func(date time.Time) bool { return days.has(int(date.Weekday())+1) && inWeek(date) }, err
}
