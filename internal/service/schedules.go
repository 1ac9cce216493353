package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/scheduler"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/workflows"
)

// Scheduling is the part of [Service] that is about coordinators and bundles.
type Scheduling interface {
	// Coordinator returns one with a page of its runs.
	Coordinator(ctx context.Context, id string, runs store.RunFilter, page store.Page) (*view.Coordinator, error)
	Bundle(ctx context.Context, id string) (*view.Bundle, error)
	// Schedules lists the coordinators or the bundles.
	Schedules(ctx context.Context, kind workflows.Kind, filter store.Filter, page store.Page) (*view.Schedules, error)
	// Steer returns once the order is durable.
	Steer(ctx context.Context, id string, order scheduler.Order) (*view.Steered, error)
}

var errNoScheduler = &engine.Refusal{Err: errors.New("only a server runs coordinators and bundles; start one with howdah server, or set HOWDAH_URL")}

// ScheduleRecord is [Local.Record] for a coordinator or a bundle.
func (l Local) ScheduleRecord(ctx context.Context, id string) (*store.Schedule, error) {
	schedule, err := l.Store.Schedule(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := l.Caller.MayUseSchedule(schedule); err != nil {
		return nil, err
	}
	return schedule, nil
}

func (l Local) scheduleInput(ctx context.Context, id string) (*store.Schedule, *app.ScheduleInput, error) {
	schedule, err := l.ScheduleRecord(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	input, err := l.Store.ScheduleInput(ctx, schedule)
	return schedule, input, err
}

// Coordinator implements [Scheduling].
func (l Local) Coordinator(ctx context.Context, id string, filter store.RunFilter, page store.Page) (*view.Coordinator, error) {
	schedule, input, err := l.scheduleInput(ctx, id)
	if err != nil {
		return nil, err
	}
	runs, total, err := l.Store.Runs(ctx, schedule, filter, page)
	if err != nil {
		return nil, err
	}
	coordinator := view.CoordinatorOf(schedule, runs...)
	coordinator.Total, coordinator.Conf = total, view.Conf(input.Submission.Properties, input.Secrets)
	return &coordinator, nil
}

// Bundle implements [Scheduling].
func (l Local) Bundle(ctx context.Context, id string) (*view.Bundle, error) {
	schedule, input, err := l.scheduleInput(ctx, id)
	if err != nil {
		return nil, err
	}
	members, err := l.Store.Members(ctx, id)
	if err != nil {
		return nil, err
	}
	bundle := view.BundleOf(schedule, members...)
	bundle.Conf = view.Conf(input.Submission.Properties, input.Secrets)
	return &bundle, nil
}

// Schedules implements [Scheduling].
func (l Local) Schedules(ctx context.Context, kind workflows.Kind, filter store.Filter, page store.Page) (*view.Schedules, error) {
	var err error
	if filter.VisibleTo, err = l.Caller.VisibleTo(); err != nil {
		return nil, err
	}
	schedules, total, err := l.Store.Schedules(ctx, kind, filter, page)
	list := &view.Schedules{Total: total, Offset: page.Offset + 1, Len: page.Limit}
	if kind == workflows.KindBundle {
		list.Bundles = make([]view.Bundle, len(schedules))
		for i, schedule := range schedules {
			list.Bundles[i] = view.BundleOf(schedule)
		}
	} else {
		list.Coordinators = make([]view.Coordinator, len(schedules))
		for i, schedule := range schedules {
			list.Coordinators[i] = view.CoordinatorOf(schedule)
		}
	}
	return list, err
}

// ScheduleDefinition is [Local.Definition] for a coordinator or a bundle.
func (l Local) ScheduleDefinition(ctx context.Context, id string) ([]byte, error) {
	_, input, err := l.scheduleInput(ctx, id)
	if err != nil {
		return nil, err
	}
	return view.Definition(input.XML, input.Secrets)
}

func (l Local) scheduleHistory(ctx context.Context, id string, after int64) iter.Seq2[history.Event, error] {
	schedule, err := l.ScheduleRecord(ctx, id)
	if err != nil {
		return func(yield func(history.Event, error) bool) { yield(history.Event{}, err) }
	}
	return l.Store.ScheduleEvents(ctx, schedule, after)
}

// scheduling does what a submission and its dry run share.
func scheduling[T any](l Local, kind workflows.Kind, properties workflows.Properties, do func(scheduler.Submission) (T, error)) (result T, err error) {
	if err := l.MaySubmit(); err != nil {
		return result, err
	} else if l.Scheduler == nil {
		return result, errNoScheduler
	}
	site := l.Site
	site.User, site.ClusterOnly = l.Caller.User, !l.Caller.Admin
	submission := workflows.Submission{Properties: asUser(properties, site.User), Site: l.Defaults}
	if result, err = do(scheduler.Submission{Submission: submission, Kind: kind, Cluster: site}); err != nil {
		err = mask(err, secret.Set{}.With(properties.All()))
	}
	return result, err
}

func (l Local) submitSchedule(ctx context.Context, kind workflows.Kind, submission Submission) (Accepted, error) {
	return scheduling(l, kind, submission.Properties, func(s scheduler.Submission) (accepted Accepted, err error) {
		s.Start = submission.Start
		accepted.ID, accepted.Warnings, err = l.Scheduler.Submit(ctx, s)
		return accepted, err
	})
}

// Rehearse does all that Submit does but make a job. It returns OK for a workflow, and otherwise the first runs.
func (l Local) Rehearse(ctx context.Context, properties workflows.Properties) (string, error) {
	switch kind, err := app.KindOfSubmission(properties); {
	case err != nil:
		return "", &engine.Refusal{Err: err}
	case kind != workflows.KindWorkflow:
		return scheduling(l, kind, properties, func(s scheduler.Submission) (string, error) { return l.Scheduler.Rehearse(ctx, s) })
	}
	_, _, err := l.Vet(ctx, properties)
	return "OK", err
}

// Steer implements [Scheduling]. What runs a job's code again, or brings in new code, takes the rights of a rerun.
func (l Local) Steer(ctx context.Context, id string, order scheduler.Order) (*view.Steered, error) {
	if store.KindOf(id) == workflows.KindWorkflow {
		_, err := l.Record(ctx, id)
		return nil, cmp.Or[error](err, &engine.Refusal{Err: fmt.Errorf("%s is a workflow, and this is for a coordinator or a bundle", id)})
	}
	schedule, input, err := l.scheduleInput(ctx, id)
	if err != nil {
		return nil, err
	} else if l.Scheduler == nil {
		return nil, errNoScheduler
	}
	if order.Command == scheduler.Rerun || order.Command == scheduler.Update || order.Command == scheduler.Backfill {
		if err := l.mayRerun(input.Site); err != nil {
			return nil, err
		}
	}
	order.By, order.Properties = l.Caller.User, asUser(order.Properties, schedule.User)
	dropMasks(order.Properties, input.Submission.Properties, input.Secrets)
	outcome, err := l.Scheduler.Steer(ctx, id, order)
	if err != nil {
		return nil, mask(err, input.Secrets.With(order.Properties.All()))
	}
	steered := &view.Steered{ID: outcome.ID, Runs: []view.Run{}, Deletes: outcome.Deletes, Diff: outcome.Diff, Warnings: outcome.Warnings}
	for _, id := range slices.Sorted(maps.Keys(outcome.Runs)) {
		coordinator, err := l.Store.Schedule(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, run := range outcome.Runs[id] {
			steered.Runs = append(steered.Runs, view.RunOf(coordinator, &run))
		}
	}
	return steered, nil
}
