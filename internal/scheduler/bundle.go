package scheduler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
)

// A bundle does nothing by itself. Its orders go to its coordinators, and its status is theirs summed up.

// bundleEvents has the commands that a bundle takes.
var bundleEvents = map[engine.Command]history.Type{
	engine.Start: history.Started, engine.Suspend: history.Suspended, engine.Resume: history.Resumed, engine.Kill: eventKilled,
	Change: eventChanged, Rerun: history.Rerun,
}

func (s *Scheduler) steerBundle(ctx context.Context, id string, order Order, outcome *Outcome) error {
	if bundleEvents[order.Command] == "" || order.Status != "" {
		return refuse(id, codeParameter, "a bundle takes start, suspend, resume, kill, rerun, and a change of times or concurrency; give this to its coordinators")
	}
	members, err := s.addressees(ctx, id, order)
	if err != nil {
		return err
	}
	for _, member := range members {
		if err := s.steerCoordinator(ctx, member, order, outcome); err != nil && !passesOver(err) {
			return err
		}
	}
	if order.DryRun {
		return nil
	}
	return s.refreshBundle(id, &order)
}

func passesOver(err error) bool { return errors.Is(err, engine.ErrState) || errors.Is(err, errNoRuns) }

// addressees returns the coordinators that an order applies to, unless one of them would refuse it.
func (s *Scheduler) addressees(ctx context.Context, id string, order Order) (ids []string, _ error) {
	members, err := s.store.Members(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, name := range order.Coordinators {
		if !slices.ContainsFunc(members, func(m *store.Schedule) bool { return m.Name == name || m.ID == name }) {
			return nil, refuse(id, codeRerun, "it has no coordinator %q; howdah status lists them", name)
		}
	}
	var passed error
	for _, m := range members {
		if len(order.Coordinators) > 0 && !slices.Contains(order.Coordinators, m.Name) && !slices.Contains(order.Coordinators, m.ID) {
			continue
		}
		switch err := s.with(m.ID, func(c *coordinator) error { _, _, err := c.consider(order); return err }); {
		case err == nil:
			ids = append(ids, m.ID)
		case passesOver(err):
			passed = cmp.Or(passed, err)
		default:
			return nil, err
		}
	}
	if len(ids) == 0 {
		return nil, passed
	}
	return ids, nil
}

func (s *Scheduler) refreshBundles() {
	for _, id := range s.takeStale() {
		if err := s.refreshBundle(id, nil); err != nil && !errors.Is(err, store.ErrNotFound) {
			s.complain("cannot store a bundle's status", id, err)
			time.AfterFunc(retryPause, func() { s.markStale(id) })
		}
	}
}

// refreshBundle stores a bundle's status, and the order that it has had, if any.
func (s *Scheduler) refreshBundle(id string, order *Order) error {
	s.bundling.Lock()
	defer s.bundling.Unlock()
	bundle, err := s.store.Schedule(s.ctx, id)
	if err != nil {
		return err
	}
	members, err := s.store.Members(s.ctx, id)
	if err != nil {
		return err
	}
	now, change := s.wall(), store.ScheduleChange{Schedule: bundle}
	if order != nil && order.Command == engine.Kill {
		bundle.Ending = &store.Ending{Status: store.JobKilled, By: order.By}
	}
	status, over := sumUpBundle(members)
	if !status.Ended() && status != store.JobDoneWithError {
		bundle.Ending = nil
	} else if bundle.Ending != nil { // Although some of it may have succeeded.
		status = bundle.Ending.Status
	}
	if order == nil && status == bundle.Status && over != bundle.Ended.IsZero() {
		return nil
	}
	emit := func(what history.Type, outcome history.Outcome) {
		change.Events = append(change.Events, history.Event{Time: now, Kind: history.KindJob, Type: what, Outcome: outcome})
	}
	if order != nil {
		bundle.End, bundle.Pause = *cmp.Or(order.End, &bundle.End), *cmp.Or(order.Pause, &bundle.Pause)
		emit(bundleEvents[order.Command], history.Outcome{By: order.By})
	}
	if bundle.Start.IsZero() && status != store.JobPrep {
		bundle.Start = now
	}
	if bundle.Status, bundle.Modified, bundle.Ended = status, now, (time.Time{}); over {
		bundle.Ended = now
		emit(history.Finished, history.Outcome{Status: string(status)})
	}
	return s.store.CommitSchedules(change)
}

func sumUpBundle(members []*store.Schedule) (status store.JobStatus, over bool) {
	counts := map[store.JobStatus]int{}
	for _, m := range members {
		counts[m.Status]++
	}
	over = !slices.ContainsFunc(members, func(m *store.Schedule) bool { return m.Ended.IsZero() })
	for _, status := range []store.JobStatus{store.JobRunning, store.JobPrep, store.JobPaused, store.JobSuspended} {
		if counts[status] > 0 {
			return status, over
		}
	}
	return verdict(counts[store.JobSucceeded], counts[store.JobKilled], counts[store.JobFailed], counts[store.JobDoneWithError]), over
}
