package view

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
)

// Troubled reports whether an event belongs in a job's error log.
func Troubled(e history.Event) bool {
	switch e.Status {
	case string(store.ActionError), string(store.ActionFailed), string(store.ActionKilled), string(store.AttemptLost):
		return true
	}
	return e.Type == history.Retrying
}

// Audited reports whether an event belongs in a job's audit log: somebody asked for it.
func Audited(e history.Event) bool { return e.Type == history.Submitted || e.By != "" }

// LogLine is an event as one line of a job's log, without the line's end.
func LogLine(e history.Event) string {
	level := "INFO"
	if Troubled(e) {
		level = "WARN"
	}
	var line strings.Builder
	fmt.Fprintf(&line, "%s %s JOB[%s]", e.Time.UTC().Format("2006-01-02 15:04:05,000"), level, e.Job)
	if e.Action != "" {
		fmt.Fprintf(&line, " ACTION[%s@%s]", e.Job, e.Action)
	}
	line.WriteString(strings.ToLower(fmt.Sprintf(" %s %s", e.Kind, e.Type)))
	for _, field := range [][2]string{
		{"run", strconv.Itoa(e.Run)}, {"attempt", strconv.Itoa(e.Attempt)}, {"type", e.ActionType},
		{"name", e.Name}, {"app", e.App}, {"user", e.User}, {"parent", e.Parent}, {"externalId", e.ExternalID},
		{"hadoopJob", e.HadoopJob}, {"task", e.Task}, {"taskAttempt", e.TaskAttempt},
		{"status", e.Status}, {"transition", e.Transition}, {"by", e.By}, {"code", e.Code}, {"message", e.Message},
		{"path", e.Path}, {"target", e.Target}, {"trash", e.Trash}, {"files", strconv.FormatInt(e.Files, 10)},
		{"bytes", strconv.FormatInt(e.Bytes, 10)}, {"partitions", strconv.FormatInt(e.Partitions, 10)},
	} {
		name, value := field[0], field[1]
		if quoted := strconv.Quote(value); len(quoted) != len(value)+2 || strings.Contains(value, " ") {
			value = quoted
		}
		if value != "" && value != "0" {
			fmt.Fprintf(&line, " %s=%s", name, value)
		}
	}
	return line.String()
}
