package scheduler

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/coord"
)

// Submission asks for a new coordinator or bundle.
type Submission struct {
	workflows.Submission
	Kind    workflows.Kind
	Cluster actions.Site
	// Start has a bundle start at once, whatever its kick-off time. A coordinator starts by itself.
	Start bool
}

// draft is a submission that has been read, and not yet stored.
type draft struct {
	// changes has a bundle before its coordinators. programs has just those.
	changes  []store.ScheduleChange
	programs []*program
	warnings workflows.Problems
}

// Submit returns the id of a new job once that job is durable. A bundle is stored with all its
// coordinators or not at all. The error for a job that cannot run is an [*engine.Refusal].
func (s *Scheduler) Submit(ctx context.Context, submission Submission) (string, workflows.Problems, error) {
	d, err := s.read(ctx, submission)
	if err == nil {
		err = s.enrol(d.changes...)
	}
	if err != nil {
		return "", nil, err
	}
	return d.changes[0].Schedule.ID, d.warnings, nil
}

func (s *Scheduler) enrol(changes ...store.ScheduleChange) error {
	s.mu.Lock()
	unfinished, limit := len(s.coordinators), s.engine.MaxJobs
	s.mu.Unlock()
	if limit > 0 && unfinished+max(len(changes)-1, 1) > limit { // A bundle itself does not count.
		return fmt.Errorf("%w (the limit is %d coordinators); try again when some have ended", engine.ErrBusy, limit)
	}
	if err := s.store.CommitSchedules(changes...); err != nil {
		return err
	}
	for _, change := range changes {
		if id := change.Schedule.ID; store.KindOf(id) == workflows.KindCoordinator {
			s.coordinator(id).tell(func() {})
		}
	}
	s.refreshBundles()
	return nil
}

func (s *Scheduler) read(ctx context.Context, submission Submission) (*draft, error) {
	d := new(draft)
	cluster, err := s.engine.Cluster(submission.Cluster)
	if err == nil && submission.Kind == workflows.KindBundle {
		err = s.readBundle(ctx, d, cluster, submission)
	} else if err == nil {
		var definition *app.Coordinator
		if definition, d.warnings, err = s.engine.Loader.LoadCoordinator(ctx, cluster, submission.Submission); err == nil {
			err = s.add(d, definition, cluster, &store.Schedule{Start: definition.Start, End: definition.End})
		}
	}
	if err != nil {
		return nil, &engine.Refusal{Err: err}
	}
	return d, nil
}

func (s *Scheduler) readBundle(ctx context.Context, d *draft, cluster *actions.Cluster, submission Submission) error {
	bundle, warnings, err := s.engine.Loader.LoadBundle(ctx, cluster, submission.Submission)
	if err != nil {
		return err
	}
	record := &store.Schedule{ID: s.engine.NewID(workflows.KindBundle), Name: bundle.Name, Group: bundle.Group, Kickoff: bundle.KickOff}
	d.warnings, d.changes = warnings, []store.ScheduleChange{s.birth(record, &bundle.Input)}
	for _, member := range bundle.Coordinators {
		definition, warnings, err := s.engine.Loader.LoadCoordinator(ctx, cluster, member.Submission)
		if err != nil {
			return fmt.Errorf("the coordinator %s: %w", member.Name, err)
		}
		definition.Input.Secrets = definition.Input.Secrets.Plus(bundle.Input.Secrets...)
		own := &store.Schedule{Name: member.Name, Bundle: record.ID, Start: definition.Start, End: definition.End}
		if d.warnings = append(d.warnings, warnings...); !submission.Start {
			own.Kickoff = bundle.KickOff
		}
		if err := s.add(d, definition, cluster, own); err != nil {
			return err
		}
	}
	return nil
}

// add completes the record of a new coordinator, which has its times already.
func (s *Scheduler) add(d *draft, definition *app.Coordinator, cluster *actions.Cluster, record *store.Schedule) error {
	p, err := newProgram(definition, cluster, record)
	if err != nil {
		return err
	}
	record.ID = s.engine.NewID(workflows.KindCoordinator)
	if record.Name == "" {
		record.Name = definition.Name
	}
	record.Frequency, record.TimeUnit, record.Zone = definition.Frequency.Text, definition.Frequency.Unit, definition.ZoneID
	takeControls(record, definition)
	if first, ok := p.series.Tick(1); ok {
		record.Next = first.Time
	}
	d.changes, d.programs = append(d.changes, s.birth(record, &definition.Input)), append(d.programs, p)
	return nil
}

// takeControls sets what an update may change. A backfill is to run every time, in order.
func takeControls(record *store.Schedule, definition *app.Coordinator) {
	controls := definition.Controls
	if record.Backfills != "" {
		controls.Execution, controls.Concurrency = coord.FIFO, record.Concurrency
		controls.Throttle = min(max(controls.Throttle, record.Concurrency), coord.MaxThrottle)
	}
	record.Group, record.Execution, record.Concurrency = definition.Group, controls.Execution, controls.Concurrency
	record.Throttle, record.Timeout = controls.Throttle, time.Duration(controls.Timeout)*time.Minute
}

func (s *Scheduler) birth(record *store.Schedule, input *app.ScheduleInput) store.ScheduleChange {
	now := s.wall()
	record.Name, record.App = input.Secrets.Hide(record.Name), input.Secrets.Hide(input.File.String())
	record.User, record.Status, record.Created, record.Modified = input.Site.User, store.JobPrep, now, now
	return store.ScheduleChange{Schedule: record, Input: input, Events: []history.Event{{
		Time: now, Kind: history.KindJob, Type: history.Submitted,
		Application: history.Application{Name: record.Name, App: record.App, User: record.User, Parent: record.Bundle + record.Backfills},
	}}}
}

// rehearsedRuns is how many runs of each coordinator a dry run shows.
const rehearsedRuns = 5

// Rehearse does all that [Scheduler.Submit] does but make a job, and describes the first runs.
func (s *Scheduler) Rehearse(ctx context.Context, submission Submission) (string, error) {
	d, err := s.read(ctx, submission)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, p := range d.programs {
		var lines strings.Builder
		fmt.Fprintf(&lines, "coordinator %s runs %s\n", p.Name, p.AppPath)
		for tick, ok := p.series.Tick(1); ok && tick.Number <= rehearsedRuns && tick.Time.Before(p.End); tick, ok = p.series.Next(tick) {
			run, err := p.Materialize(tick.Time, s.wall())
			if err != nil {
				return "", &engine.Refusal{Err: err}
			}
			fmt.Fprintf(&lines, "  run %d at %s\n", tick.Number, view.Stamp(tick.Time))
			for _, e := range run.Inputs {
				fmt.Fprintf(&lines, "    input %s: %s\n", e.Name, strings.Join(append(e.URIs, e.Unresolved...), ","))
			}
			for _, e := range run.Outputs {
				fmt.Fprintf(&lines, "    output %s: %s\n", e.Name, strings.Join(e.URIs, ","))
			}
		}
		text.WriteString(p.hide(lines.String()))
	}
	return text.String(), nil
}
