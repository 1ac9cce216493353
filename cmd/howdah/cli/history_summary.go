package cli

import (
	"cmp"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/howdah-project/howdah/history"
)

func printSummary(out *printer, summary *history.Summary) {
	out.line(0, "%s of %s", count(summary.Events, "event"), count(int64(len(summary.Jobs)), "job"))
	for _, job := range summary.Jobs {
		out.line(0, "\n%s", join("  ", job.ID, job.Name, job.User, job.Status, spanTime(job.Span)))
		if job.Message != "" {
			out.line(1, "%s", job.Message)
		}
		for _, action := range job.Actions {
			out.row("  "+action.Name, cmp.Or(action.Status, "-"), count(action.Attempts, "attempt"), spanTime(action.Span))
		}
		if tasks := job.Tasks; tasks != (history.TaskSummary{}) {
			text := fmt.Sprintf("%s and %s in %s, %d failed", count(tasks.Maps, "map"), count(tasks.Reduces, "reduce"), count(tasks.Attempts, "attempt"), tasks.FailedAttempts)
			if tasks.Slowest != "" {
				text += fmt.Sprintf("; the slowest, %s, took %s", tasks.Slowest, duration(tasks.SlowestMillis))
			}
			out.line(1, "%s", text)
		}
		if job.DeletedFiles > 0 {
			out.line(1, "deleted %s, %s", count(job.DeletedFiles, "file"), humanize.IBytes(uint64(job.DeletedBytes)))
		}
		if job.Alerts > 0 {
			out.line(1, "%s", count(job.Alerts, "alert"))
		}
	}
}

// spanTime is empty unless both ends are known.
func spanTime(span history.Span) string {
	if span.Started.IsZero() || span.Ended.IsZero() {
		return ""
	}
	return duration(span.Ended.Sub(span.Started).Milliseconds())
}
