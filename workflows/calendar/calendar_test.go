package calendar_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/workflows/calendar"
)

func at(t testing.TB, text, zoneID string) time.Time {
	zone, err := calendar.LoadZone(zoneID)
	require.NoError(t, err)
	parsed, err := calendar.ParseTime(text, zone)
	require.NoError(t, err)
	return parsed
}

func TestDates(t *testing.T) {
	for _, text := range []string{"2024-01-05T01:00Z", "2024-1-5T1:0Z", " 2024-01-05T06:30+0530 ", "2024-01-04T17:00-08:00"} {
		assert.Equal(t, "2024-01-05T01:00Z", calendar.FormatTime(at(t, text, "UTC"), time.UTC), text)
	}
	for _, text := range []string{"", "2024-01-05", "2024-01-05T01:00", "2024-01-05T01:00:00Z", "2023-02-29T00:00Z", "2024-01-01T24:00Z", "2024-01-05T01:00Z x", "10000-01-01T00:00Z"} {
		_, err := calendar.ParseTime(text, time.UTC)
		assert.Error(t, err, text)
	}
}

func TestZones(t *testing.T) {
	for id, want := range map[string]string{"PST": "-0700", "EST": "-0500", "IST": "+0530", "BST": "+0600", "GMT+0800": "+0800", "GMT-03:30": "-0330", "Etc/GMT+8": "-0800"} {
		assert.Equal(t, want, at(t, "2024-07-01T00:00Z", id).Format("-0700"), id)
	}
	for _, id := range []string{"", "PDT", "utc", "GMT+8", "UTC+8", "Local", "posix/UTC", "America/../UTC"} {
		_, err := calendar.LoadZone(id)
		assert.Error(t, err, id)
	}
}

func TestAddAtTheEdgesOfDaylightSaving(t *testing.T) {
	for _, c := range []struct {
		from string
		n    int
		unit calendar.Unit
		want string
	}{
		{"2024-03-09T02:30-0800", 1, calendar.Day, "03-10 01:30 PST"},
		{"2023-07-01T02:30-0700", 253, calendar.Day, "03-10 03:30 PDT"},
		{"2024-11-02T01:30-0700", 1, calendar.Day, "11-03 01:30 PDT"},
		{"2024-02-10T02:30-0800", 1, calendar.Month, "03-10 03:30 PDT"},
		{"2024-10-03T01:30-0700", 1, calendar.Month, "11-03 01:30 PST"},
		{"2024-03-31T12:00-0700", -1, calendar.Month, "02-29 12:00 PST"},
	} {
		assert.Equal(t, c.want, calendar.Add(at(t, c.from, "PST"), c.n, c.unit).Format("01-02 15:04 MST"), c.from)
	}
}

// The expected text is Oozie's.
func TestFormat(t *testing.T) {
	when := at(t, "2024-12-30T00:05Z", "UTC").UTC()
	text, err := calendar.Format(when, "YYYY-ww W F u k K h D G z zzzz Z XXX LLL")
	require.NoError(t, err)
	assert.Equal(t, "2025-01 5 5 1 24 0 12 365 AD UTC Coordinated Universal Time +0000 Z Dec", text)
	for _, pattern := range []string{"yyyy-MM-ddTHH", "'open", "XXXX"} {
		_, err := calendar.Format(when, pattern)
		assert.Error(t, err, pattern)
	}
}

// checkSeries compares every way of reaching a tick with the times that are wanted.
func checkSeries(t *testing.T, random *rand.Rand, series calendar.Series, want []time.Time, name string) {
	tick, ok := series.Seek(time.Time{})
	for i, when := range want {
		require.True(t, ok, name)
		require.Equal(t, calendar.Tick{Number: i + 1, Time: when.UTC()}, tick, name)
		if i > 0 && random.IntN(len(want)) < 20 {
			numbered, _ := series.Tick(i + 1)
			exact, _ := series.Seek(when)
			between, _ := series.Seek(when.Add(-time.Duration(random.Int64N(int64(when.Sub(want[i-1]))))))
			require.Equal(t, []calendar.Tick{tick, tick, tick}, []calendar.Tick{numbered, exact, between}, name)
		}
		tick, ok = series.Next(tick)
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomTime(t *testing.T, random *rand.Rand, zone string) time.Time {
	return at(t, "2015-01-01T00:00Z", zone).Add(time.Duration(random.IntN(30*365*24*60)) * time.Minute)
}

func TestIntervalsKeepTheirStepAndCanBeSought(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 9))
	for range 300 {
		start := randomTime(t, random, pick(random, "UTC", "PST", "Europe/Berlin", "Australia/Lord_Howe", "America/Sao_Paulo", "Asia/Kathmandu"))
		v := calendar.Interval{Start: start, Count: 1 + random.IntN(5), Unit: pick(random, calendar.Minute, calendar.Day, calendar.Week, calendar.Month)}
		var want []time.Time
		for i := range 100 {
			got, n := v.At(i), i*v.Count
			naive := map[calendar.Unit]time.Time{
				calendar.Minute: start.Add(time.Duration(n) * time.Minute), calendar.Day: start.AddDate(0, 0, n),
				calendar.Week: start.AddDate(0, 0, 7*n), calendar.Month: start.AddDate(0, n, 0),
			}[v.Unit]
			_, before := naive.Add(-3 * time.Hour).Zone()
			if _, after := naive.Add(3 * time.Hour).Zone(); before == after && (v.Unit != calendar.Month || naive.Day() == start.Day()) {
				require.True(t, naive.Equal(got), "%v: %v is not %v", v, got, naive)
			}
			want = append(want, got)
		}
		checkSeries(t, random, v, want, fmt.Sprint(v))
	}
}

// randomField returns a cron field and, worked out by itself, the values that it stands for.
func randomField(random *rand.Rand, least, most int) (string, []int) {
	size := most - least + 1
	var items []string
	var values []int
	for range 1 + random.IntN(2) {
		a, b, step := least+random.IntN(size), least+random.IntN(size), 1+random.IntN(5)
		switch random.IntN(4) {
		case 0:
			items, b = append(items, fmt.Sprint(a)), a
		case 1:
			items, a, b = append(items, fmt.Sprint("*/", step)), least, most
		case 2:
			items, b = append(items, fmt.Sprint(a, "/", step)), most
		default:
			items = append(items, fmt.Sprint(a, "-", b, "/", step))
		}
		for i := 0; ; i, a = i+1, a+1 {
			if a > most {
				a = least
			}
			if i%step == 0 {
				values = append(values, a)
			}
			if a == b {
				break
			}
		}
	}
	return strings.Join(items, ","), values
}

func TestCronAgreesWithAWalkOverEveryMinute(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 9))
	fired := 0
	for range 60 {
		var fields [5]string
		var values [5][]int
		for i, bounds := range [][2]int{{0, 59}, {0, 23}, {1, 31}, {1, 12}, {1, 7}} {
			fields[i], values[i] = randomField(random, bounds[0], bounds[1])
		}
		if free := pick(random, 2, 4, 0); free > 0 {
			fields[free], values[free] = pick(random, "*", "?"), nil
		}
		text, start := strings.Join(fields[:], " "), randomTime(t, random, pick(random, "UTC", "GMT+0530", "GMT-0800"))
		var want []time.Time
		for m := start; m.Sub(start) < 70*24*time.Hour; m = m.Add(time.Minute) {
			if slices.Contains(values[0], m.Minute()) && slices.Contains(values[1], m.Hour()) && slices.Contains(values[3], int(m.Month())) &&
				(slices.Contains(values[2], m.Day()) || slices.Contains(values[4], int(m.Weekday())+1)) {
				want = append(want, m)
			}
		}
		cron, err := calendar.ParseCron(text, start)
		require.NoError(t, err, text)
		checkSeries(t, random, cron, want, text)
		fired += len(want)
	}
	assert.Greater(t, fired, 10_000)
}

func TestCronDays(t *testing.T) {
	for text, want := range map[string]string{
		"0 0 LW * ?": "2024-03-29", "0 0 31W 3 ?": "2024-03-29", "0 0 1W 6 ?": "2024-06-03", "0 0 L-1 * ?": "2024-03-30",
		"0 0 ? * L": "2024-03-02", "0 0 ? * MONL": "2024-03-25", "0 0 ? 2 5#5": "2052-02-29", "0 0 L * WEDNESDAY": "2024-03-06",
	} {
		cron, err := calendar.ParseCron(text, at(t, "2024-03-01T00:00Z", "UTC"))
		require.NoError(t, err, text)
		tick, _ := cron.Tick(1)
		assert.Equal(t, want, tick.Time.Format(time.DateOnly), text)
	}
	for _, text := range []string{"", "0 0 * * 0", "*/60 * * * *", "0 0 10,L * ?", "0 0 ? * ?", "0  0 * * *", "0 0 0 * * ?", "? * * * *", "0 0 ? * 2#6", "0 0 ? * 1,2L", "0-  * * *", "1- * * * *"} {
		_, err := calendar.ParseCron(text, time.Time{})
		assert.Error(t, err, text)
	}
}

func BenchmarkSeekFiveYearsOfMinutes(b *testing.B) {
	start := at(b, "2020-01-01T00:00Z", "UTC")
	cron, err := calendar.ParseCron("* * * * *", start)
	require.NoError(b, err)
	for name, series := range map[string]calendar.Series{"cron": cron, "interval": calendar.Interval{Start: start, Count: 1, Unit: calendar.Minute}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				series.Seek(start.AddDate(5, 0, 0))
			}
		})
	}
}
