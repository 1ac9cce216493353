package monitor

import (
	"fmt"
	"time"
)

// Stuck finds a run that shows no progress. It is critical at twice After.
type Stuck struct {
	After time.Duration `mapstructure:"after"`
}

// Name implements [Rule].
func (Stuck) Name() string { return "stuck" }

// Check implements [Rule].
func (s Stuck) Check(run *Run) []Finding {
	if run.Ended || run.Idle <= s.After {
		return nil
	}
	evidence := Evidence{"idle": short(run.Idle), "elapsed": short(run.Elapsed)}
	if run.Application != "" {
		evidence["progress"] = fmt.Sprintf("%.0f%%", run.Progress)
	}
	return []Finding{{Severity: severityOf(run.Idle, s.After), Message: "has shown no progress for " + short(run.Idle), Evidence: evidence}}
}
