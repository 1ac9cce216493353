package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/workflows"
)

// scheduled reports whether the call is about a coordinator, one of its runs, or a bundle.
func (call jobCall) scheduled() bool { return store.KindOf(call.id) != workflows.KindWorkflow }

const (
	// runsShown is how many of a coordinator's runs status lists: its latest, and as many that are unfinished.
	runsShown = 50
	// inputsShown is for each run in such a list. The status of the run itself has the rest.
	inputsShown = 5
)

func (c *cli) showSchedule(call jobCall) error {
	if store.KindOf(call.id) == workflows.KindBundle {
		bundle, err := call.Bundle(call.ctx, call.id)
		if err != nil {
			return err
		}
		return c.result(bundle, func(out *printer) { printBundle(out, bundle) })
	}
	if strings.Contains(call.id, "@") {
		return c.showRun(call)
	}
	coordinator, err := call.Coordinator(call.ctx, call.id, store.RunFilter{NewestFirst: true}, store.Page{Limit: runsShown})
	if err != nil {
		return err
	}
	open, err := call.Coordinator(call.ctx, call.id, store.RunFilter{Statuses: store.UnfinishedRunStatuses}, store.Page{Limit: runsShown})
	if err != nil {
		return err
	}
	runs := slices.Concat(open.Actions, coordinator.Actions)
	slices.SortStableFunc(runs, func(a, b view.Run) int { return a.Number - b.Number })
	coordinator.Actions = append(coordinator.Actions[:0], slices.CompactFunc(runs, func(a, b view.Run) bool { return a.Number == b.Number })...)
	return c.result(coordinator, func(out *printer) { printCoordinator(out, coordinator) })
}

func (c *cli) showRun(call jobCall) error {
	id, number, ok := store.SplitRunID(call.id)
	if !ok {
		return fmt.Errorf("%s is not a run; write a coordinator's id, @ and a number from 1", call.id)
	}
	coordinator, err := call.Coordinator(call.ctx, id, store.RunFilter{Spans: []store.Span{{First: number, Last: number}}}, store.Page{Limit: 1})
	if err != nil {
		return err
	} else if len(coordinator.Actions) == 0 {
		return fmt.Errorf("%s has no run %d; howdah status %[1]s lists them", id, number)
	}
	run := coordinator.Actions[0]
	return c.result(run, func(out *printer) {
		printRuns(out, coordinator.Actions)
		printHolds(out, run, len(run.Missing))
	})
}

// nominal writes a time as a definition has it, which is also how the commands take it.
func nominal(t view.Time) string {
	if t.IsZero() {
		return ""
	}
	return view.Stamp(t.Time)
}

func printFacts(out *printer, facts ...[2]string) {
	for _, fact := range facts {
		if fact[1] != "" {
			out.row(fact[:]...)
		}
	}
	out.line(0, "")
}

func describeSchedule(s view.Schedule) string {
	switch {
	case s.Ending == nil || s.Ending.Status != s.Status:
		return string(s.Status)
	case s.Done:
		return fmt.Sprintf("%s by %s", s.Status, s.Ending.By)
	}
	return fmt.Sprintf("%s by %s, and its workflows are stopping", s.Status, s.Ending.By)
}

func describeFrequency(c *view.Coordinator) string {
	if n, err := strconv.ParseInt(c.Frequency, 10, 64); err == nil {
		return "every " + count(n, strings.ToLower(c.TimeUnit))
	}
	return c.Frequency
}

func describeRuns(c *view.Coordinator) string {
	var parts []string
	for _, status := range store.RunStatuses {
		if n := c.Runs[status]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", status))
		}
	}
	return strings.Join(parts, ", ")
}

func printCoordinator(out *printer, c *view.Coordinator) {
	timeout := "no timeout"
	if c.TimeOut >= 0 {
		timeout = "timeout " + count(int64(c.TimeOut), "minute")
	}
	printFacts(out, [][2]string{
		{"Coordinator", c.ID}, {"Name", c.Name}, {"Status", describeSchedule(c.Schedule)}, {"Application", c.Path}, {"User", c.User},
		{"Bundle", string(c.BundleID)}, {"Backfills", c.Backfills},
		{"Schedule", fmt.Sprintf("%s (%s), from %s until %s", describeFrequency(c), c.TimeZone, nominal(c.StartTime), nominal(c.EndTime))},
		{"Pause", nominal(c.PauseTime)},
		{"Controls", fmt.Sprintf("%s, concurrency %d, throttle %d, %s", c.Execution, c.Concurrency, c.Throttle, timeout)},
		{"Runs", describeRuns(c)}, {"Next run waits for", c.Waiting},
	}...)
	printRuns(out, c.Actions)
	if len(c.Actions) < c.Total {
		out.line(0, "%d of %d runs; howdah status %s@NUMBER shows any", len(c.Actions), c.Total, c.ID)
	}
	for _, run := range c.Actions {
		printHolds(out, run, inputsShown)
	}
}

func printRuns(out *printer, runs []view.Run) {
	if len(runs) > 0 {
		out.row("RUN", "NOMINAL TIME", "STATUS", "WORKFLOW")
	}
	for _, run := range runs {
		out.row(run.ID, nominal(run.NominalTime), string(run.Status), string(run.ExternalID))
	}
}

// printHolds says what a run waits for, or why it did not succeed.
func printHolds(out *printer, run view.Run, inputs int) {
	switch {
	case run.Waiting != "":
		out.line(0, "\nrun %d waits for %s", run.Number, run.Waiting)
	case run.ErrorMessage != "" && run.Status != store.RunSkipped:
		out.line(0, "\nrun %d is %s: %s", run.Number, run.Status, run.ErrorMessage)
	default:
		return
	}
	for _, uri := range run.Missing[:min(inputs, len(run.Missing))] {
		out.line(1, "missing %s", uri)
	}
	if len(run.Missing) > inputs {
		out.line(1, "and more, which howdah status %s lists", run.ID)
	}
}

func printBundle(out *printer, b *view.Bundle) {
	printFacts(out, [][2]string{
		{"Bundle", b.ID}, {"Name", b.Name}, {"Status", describeSchedule(b.Schedule)}, {"Application", b.Path}, {"User", b.User},
		{"Kick-off", nominal(b.KickoffTime)},
	}...)
	printCoordinators(out, b.Coordinators)
}

func printCoordinators(out *printer, coordinators []view.Coordinator) {
	out.row("ID", "NAME", "STATUS", "USER", "FREQUENCY", "NEXT", "RUNS")
	for _, c := range coordinators {
		next := "-"
		if c.Waiting != "" {
			next = nominal(c.Next)
		}
		out.row(c.ID, c.Name, string(c.Status), c.User, describeFrequency(&c), next, describeRuns(&c))
	}
}

func (c *cli) listSchedules(ctx context.Context, s service.Service, kind workflows.Kind, filter store.Filter, page store.Page) error {
	list, err := s.Schedules(ctx, kind, filter, page)
	if err != nil {
		return err
	}
	defer c.sayShown(len(list.Coordinators)+len(list.Bundles), list.Total)
	return c.result(list, func(out *printer) {
		if kind == workflows.KindCoordinator {
			printCoordinators(out, list.Coordinators)
			return
		}
		out.row("ID", "NAME", "STATUS", "USER", "STARTED")
		for _, b := range list.Bundles {
			out.row(b.ID, b.Name, string(b.Status), b.User, clock(b.StartTime.Time))
		}
	})
}

// summaryOf returns a coordinator, less its runs, or a bundle.
func summaryOf(call jobCall) (job any, _ view.Schedule, _ error) {
	if store.KindOf(call.id) == workflows.KindBundle {
		bundle, err := call.Bundle(call.ctx, call.id)
		if err != nil {
			return nil, view.Schedule{}, err
		}
		return bundle, bundle.Schedule, nil
	}
	coordinator, err := call.Coordinator(call.ctx, call.id, store.RunFilter{}, store.Page{})
	if err != nil {
		return nil, view.Schedule{}, err
	}
	return coordinator, coordinator.Schedule, nil
}

const schedulePoll = 200 * time.Millisecond

// showScheduleVerdict says how a coordinator or a bundle stands: at once, or with wait once nothing more is to happen.
func (c *cli) showScheduleVerdict(call jobCall, wait bool) (store.JobStatus, error) {
	for {
		job, summary, err := summaryOf(call)
		if err != nil {
			return "", err
		} else if summary.Done || !wait {
			return summary.Status, c.result(job, func(out *printer) { out.line(0, "%s %s", call.id, describeSchedule(summary)) })
		}
		select {
		case <-time.After(schedulePoll):
		case <-call.ctx.Done():
			return "", context.Cause(call.ctx)
		}
	}
}

// attendSchedule waits for the end, and fails unless that is a success.
func (c *cli) attendSchedule(call jobCall) error {
	status, err := c.showScheduleVerdict(call, true)
	return failedIf(status != store.JobSucceeded, err)
}
