package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
)

func (c *cli) statusCommand() *cobra.Command {
	return c.jobCommand("status ID", "Show a job, its actions and every attempt, or what a coordinator's runs wait for", 1, func(call jobCall) error {
		if call.scheduled() {
			return c.showSchedule(call)
		}
		job, err := call.Job(call.ctx, call.id)
		if err != nil {
			return err
		}
		return c.result(job, func(out *printer) { printStatus(out, job) })
	})
}

// printVerdict says how a job stands, in a line or two.
func printVerdict(out *printer, job *view.Job) {
	out.line(0, "%s %s %s", job.ID, job.Status, describeEnd(job))
}

func describeEnd(job *view.Job) string {
	ending := job.Ending
	switch {
	case job.Interrupted && job.Served:
		return fmt.Sprintf("but no server is running it; the next one goes on with it, or howdah resume %s does", job.ID)
	case job.Interrupted:
		return fmt.Sprintf("but its process has died; howdah resume %s goes on with it", job.ID)
	case ending == nil:
		return ""
	case !job.Status.Ended():
		return fmt.Sprintf("and will be %s once its actions have stopped", ending.Status)
	case job.Status == store.JobSucceeded:
		return "in " + duration(job.Millis)
	case ending.By != "":
		return "by " + ending.By
	case job.Status == store.JobKilled:
		return fmt.Sprintf("by the kill node %s: %s", ending.Node, strings.TrimSpace(ending.Message))
	case strings.Contains(ending.Message, ending.Code):
		return fmt.Sprintf("at %s: %s", ending.Node, ending.Message)
	}
	return join(": ", "at "+cmp.Or(ending.Node, "no node"), ending.Code, ending.Message)
}

func printStatus(out *printer, job *view.Job) {
	out.row("Job", job.ID)
	out.row("Name", job.AppName)
	out.row("Status", join(" ", string(job.Status), describeEnd(job)))
	out.row("Application", job.AppPath)
	out.row("User", job.User)
	for _, optional := range [][2]string{{"Parent", string(job.ParentID)}, {"Sandbox", job.Sandbox}} {
		if optional[1] != "" {
			out.row(optional[:]...)
		}
	}
	if job.Run > 0 {
		out.row("Reruns", strconv.Itoa(job.Run))
	}
	out.row("Started", clock(job.StartTime.Time))
	out.row("Ended", clock(job.EndTime.Time))
	out.line(0, "")
	out.row("NODE", "TYPE", "STATUS", "TIME", "NEXT", "CODE")
	for _, a := range job.Actions {
		if a.Name != ":start:" {
			out.row(a.Name, strings.ToLower(strings.Trim(a.Type, ":")), string(a.Status), duration(a.Millis), string(a.Transition), string(a.ErrorCode))
		}
	}
	for _, a := range job.Actions {
		printAttempts(out, a)
	}
}

func printAttempts(out *printer, a view.Action) {
	if len(a.Attempts) == 0 && a.Waiting == "" && a.Status != store.ActionError {
		return
	}
	out.line(0, "\n%s", a.Name)
	for _, attempt := range a.Attempts {
		var run string
		if attempt.Run > 0 {
			run = fmt.Sprintf("(rerun %d)", attempt.Run)
		}
		out.line(1, "%s", join("  ", fmt.Sprint("attempt ", attempt.Number), run, string(attempt.Status), duration(attempt.Millis), attempt.ExternalID))
		for _, detail := range append([]string{describePlacement(attempt.Placement), join(": ", attempt.Code, attempt.Message), attempt.StatusText}, describeCounters(attempt.Counters)...) {
			if detail != "" {
				out.line(2, "%s", detail)
			}
		}
		for _, cause := range attempt.Causes {
			out.line(2, "%s:", cause.Source)
			out.line(3, "%s", cause.Text)
		}
	}
	if len(a.Attempts) == 0 && a.ErrorMessage != "" {
		out.line(1, "%s", a.ErrorMessage)
	}
	if a.Waiting != "" {
		out.line(1, "waiting: %s", a.Waiting)
	}
	if a.Data != "" {
		out.line(1, "output")
		out.line(2, "%s", strings.TrimSpace(string(a.Data)))
	}
}

func describePlacement(p store.Placement) string {
	text := join(" on ", p.Application, p.Node)
	if len(p.Children) > 0 {
		text += ", with the children " + strings.Join(p.Children, ", ")
	}
	return join(": ", text, p.Diagnostics)
}

// describeLive says what a running action waits for, or else what it reports.
func describeLive(a view.Action) string {
	if a.Waiting != "" || len(a.Attempts) == 0 {
		return join(": ", "waiting", a.Waiting)
	}
	return join("  ", a.Attempts[len(a.Attempts)-1].StatusText, strings.Join(describeCounters(a.Counters), " "))
}
