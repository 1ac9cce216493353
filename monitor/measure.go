package monitor

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// median needs at least one value.
func median[T ~int64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// spread estimates the standard deviation from the median distance to the median,
// so that one odd run does not widen it.
func spread(values []time.Duration) time.Duration {
	const toDeviation = 1.4826
	middle, distances := median(values), make([]time.Duration, len(values))
	for i, value := range values {
		distances[i] = (value - middle).Abs()
	}
	return scale(median(distances), toDeviation)
}

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }

// beyond is the time from which something is both ratio times the usual, and excess more.
func beyond(usual time.Duration, ratio float64, excess time.Duration) time.Duration {
	return max(scale(usual, ratio), usual+excess)
}

// severityOf is critical from twice the limit.
func severityOf(value, limit time.Duration) Severity {
	if value >= 2*limit {
		return Critical
	}
	return Warning
}

func short(d time.Duration) string {
	if d < 10*time.Second {
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// refusals reports that the guard with a rule's name has stopped the run.
func refusals(rule Rule, run *Run) []Finding {
	if !strings.Contains(run.Refusal, fmt.Sprintf("refused by the %s guard: ", rule.Name())) {
		return nil
	}
	return []Finding{{Key: "refused", Severity: Critical, Message: run.Refusal, Evidence: Evidence{"refused": "true"}}}
}
