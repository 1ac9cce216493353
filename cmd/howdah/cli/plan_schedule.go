package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/internal/plan"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/calendar"
	"github.com/howdah-project/howdah/workflows/coord"
)

// runFlags choose the runs that the plan of a coordinator lists.
type runFlags struct {
	runs int
	from string
}

func (f *runFlags) register(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.runs, "runs", 10, "list this many runs of a coordinator")
	cmd.Flags().StringVar(&f.from, "from", "", "list a coordinator's runs from this `time` (2024-01-31T23:59Z, or now) instead of its start")
}

func (f *runFlags) planner() (p plan.Planner, err error) {
	p.Runs, p.Now = f.runs, time.Now()
	switch {
	case f.runs < 1 || f.runs > plan.MaxRuns:
		return p, fmt.Errorf("--runs is %d; give 1 to %d", f.runs, plan.MaxRuns)
	case f.from == "now":
		p.From = p.Now
	case f.from != "":
		if p.From, err = calendar.ParseTime(f.from, time.UTC); err != nil {
			return p, fmt.Errorf("--from: %w", err)
		}
	}
	return p, nil
}

const inputsAsTheyStand = "\nNothing was changed. Inputs are as things stand now."

func (c *cli) planCoordinator(ctx context.Context, planner plan.Planner, submission workflows.Submission) error {
	s, warnings, err := planner.Coordinator(ctx, submission)
	if err != nil {
		return err
	}
	c.warn(warnings)
	return failedIf(s.Failures() > 0, c.result(s, func(out *printer) {
		printSchedule(out, 0, s)
		out.line(0, inputsAsTheyStand)
	}))
}

func (c *cli) planBundle(ctx context.Context, planner plan.Planner, submission workflows.Submission) error {
	b, warnings, err := planner.Bundle(ctx, submission)
	if err != nil {
		return err
	}
	c.warn(warnings)
	failing := slices.ContainsFunc(b.Coordinators, func(s *plan.Schedule) bool { return s.Failures() > 0 })
	return failedIf(failing, c.result(b, func(out *printer) {
		out.line(0, "%s  (%s, as %s)", b.AppName, b.AppPath, b.User)
		if b.KickOff != "" {
			out.line(1, "kicks off at %s", b.KickOff)
		}
		for _, note := range b.Notes {
			out.line(1, "note: %s", note)
		}
		for _, s := range b.Coordinators {
			out.line(0, "")
			printSchedule(out, 1, s)
		}
		out.line(0, inputsAsTheyStand)
	}))
}

func printSchedule(out *printer, depth int, s *plan.Schedule) {
	every := fmt.Sprintf("at cron %q", s.Frequency)
	if n, err := strconv.ParseInt(s.Frequency, 10, 64); err == nil && s.TimeUnit != coord.UnitCron {
		every = "every " + count(n, strings.ToLower(s.TimeUnit))
	}
	out.line(depth, "%s  (%s, as %s)", s.AppName, s.AppPath, s.User)
	out.line(depth+1, "runs %s", s.Workflow)
	out.line(depth+1, "%s, from %s until %s, zone %s", every, s.Start, s.End, s.TimeZone)
	printProperties(out, depth+1, s.Properties)
	for _, note := range s.Notes {
		out.line(depth+1, "note: %s", note)
	}
	out.line(0, "")
	for _, run := range s.Runs {
		printPlannedRun(out, depth, run)
	}
	if len(s.Runs) == 0 {
		out.line(depth, "No run is left before its end.")
	} else if s.More {
		out.line(depth, "More follow; --runs and --from list them.")
	}
}

func printPlannedRun(out *printer, depth int, run plan.Run) {
	state := "would wait"
	switch {
	case run.Error != "":
		state = "would fail: " + run.Error
	case run.Unchecked != "":
		state = "inputs not checked: " + run.Unchecked
	case run.Ready:
		state = "ready"
	}
	out.line(depth, "@%d  %s  %s  %s", run.Number, run.LocalTime, run.NominalTime, state)
	for _, name := range slices.Sorted(maps.Keys(run.Inputs)) {
		uris := run.Inputs[name]
		for _, uri := range uris[:min(len(uris), maxEffectsShown)] {
			presence := "unknown"
			if there, looked := run.Present[uri]; there {
				presence = "present"
			} else if looked {
				presence = "missing"
			}
			out.line(depth+1, "%s  %s: %s", presence, name, uri)
		}
		if len(uris) > maxEffectsShown {
			out.line(depth+1, "and %d more, which --json lists", len(uris)-maxEffectsShown)
		}
	}
	for _, reason := range run.Waiting {
		out.line(depth+1, "waiting  %s", reason)
	}
	for _, name := range slices.Sorted(maps.Keys(run.Outputs)) {
		for _, uri := range run.Outputs[name] {
			out.line(depth+1, "output   %s: %s", name, uri)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(run.Configuration)) {
		out.line(depth+1, "with     %s = %s", name, run.Configuration[name])
	}
}
