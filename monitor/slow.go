package monitor

import (
	"fmt"
	"strconv"
	"time"
)

// Slow finds a run that takes far longer than earlier successful ones did. It must
// pass all three limits, and is critical at twice the highest.
type Slow struct {
	// MinRuns is how many earlier runs it takes to judge.
	MinRuns int `mapstructure:"min-runs"`
	// Ratio multiplies their median, and Excess adds to it.
	Ratio  float64       `mapstructure:"ratio"`
	Excess time.Duration `mapstructure:"excess"`
	// Spreads is how many times their spread is added to the median.
	Spreads float64 `mapstructure:"spreads"`
}

// Name implements [Rule].
func (Slow) Name() string { return "slow" }

// Check implements [Rule].
func (s Slow) Check(run *Run) []Finding {
	if run.Elapsed <= s.Excess || len(run.Earlier) < max(s.MinRuns, 1) {
		return nil
	}
	times := make([]time.Duration, len(run.Earlier))
	for i, sample := range run.Earlier {
		times[i] = sample.Elapsed
	}
	usual, width := median(times), spread(times)
	limit := max(beyond(usual, s.Ratio, s.Excess), usual+scale(width, s.Spreads))
	if run.Elapsed <= limit {
		return nil
	}
	return []Finding{{
		Severity: severityOf(run.Elapsed, limit),
		Message:  fmt.Sprintf("has run for %s, against a median of %s in %d earlier runs", short(run.Elapsed), short(usual), len(times)),
		Evidence: Evidence{"elapsed": short(run.Elapsed), "median": short(usual), "spread": short(width), "limit": short(limit), "runs": strconv.Itoa(len(times))},
	}}
}
