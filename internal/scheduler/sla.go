package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/monitor"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/coord"
)

// The rules of the alerts for missed SLAs.
const (
	ruleStart    = "sla-start"
	ruleEnd      = "sla-end"
	ruleDuration = "sla-duration"
)

// notePromises stores a workflow's SLAs when it is first seen. A second time does no harm: an alert fires once.
func (w *watcher) notePromises(job *store.Job) error {
	if run, seen := w.promised[job.ID]; !seen || run != job.Run {
		promises, err := w.promisesOf(job)
		if err == nil && len(promises) > 0 {
			err = w.store.KeepPromises(promises)
		}
		if err != nil {
			return err
		}
	}
	if w.promised[job.ID] = job.Run; job.Status.Ended() {
		delete(w.promised, job.ID)
	}
	return nil
}

func (w *watcher) promisesOf(job *store.Job) (promises []*store.Promise, _ error) {
	if mentions, err := w.store.MentionsSLA(w.ctx, job); !mentions {
		return nil, err
	}
	snapshot, err := w.store.Snapshot(w.ctx, job.ID)
	if err != nil {
		return nil, err
	}
	application, err := w.engine.Loader.Open(&actions.Cluster{Site: snapshot.Input.Site}, *snapshot.Input)
	if err != nil {
		return nil, nil //nolint:nilerr // The engine reports a job that this release cannot read.
	}
	for _, block := range application.Workflow.SLAs {
		if sla := application.SLA(block.Node); sla != nil {
			promises = append(promises, promiseOf(job.ID, block.Node, sla, application.Secrets))
		}
	}
	return promises, nil
}

// promise stores the SLA of a new run with it.
func (c *coordinator) promise(r *run) {
	run, err := c.program.Materialize(r.Nominal, r.Created)
	if err != nil || c.Backfills != "" { // The check of its inputs reports the one, and the other is late by design.
		return
	}
	if sla, err := c.program.SLA(run, coord.Facts{ID: store.RunID(c.id, r.Number)}); err != nil {
		c.emitFor(r, history.Event{Type: history.Configured, Outcome: history.Outcome{Message: "its SLA is not watched: " + c.program.hide(err.Error())}})
	} else if sla != nil {
		c.change.Promises = append(c.change.Promises, promiseOf(c.id, strconv.Itoa(r.Number), sla, c.program.Input.Secrets))
	}
}

func promiseOf(job, action string, sla *workflows.SLA, secrets secret.Set) *store.Promise {
	p := &store.Promise{
		Job: job, Action: action, Due: time.UnixMilli(0), Nominal: sla.Nominal,
		Note: secrets.Hide(sla.Message), Contact: secrets.Hide(strings.Join(sla.Contacts, ",")),
	}
	if sla.ShouldStart != nil {
		p.Start = sla.Nominal.Add(*sla.ShouldStart)
	}
	if sla.ShouldEnd != nil {
		p.End = sla.Nominal.Add(*sla.ShouldEnd)
	}
	if sla.MaxDuration != nil {
		p.Duration = *sla.MaxDuration
	}
	return p
}

// conduct is how the subject of a promise has fared.
type conduct struct {
	monitor.Subject
	started, ended time.Time
	status         string
	// over says that it will not go on, and excused that it was not meant to run.
	succeeded, over, excused bool
}

func (w *watcher) judge(now time.Time) error {
	promises, err := w.store.DuePromises(w.ctx, now)
	if len(promises) == 0 {
		return err
	}
	for _, p := range promises {
		conduct, err := w.conductOf(p)
		if errors.Is(err, store.ErrNotFound) || err == nil && conduct.excused {
			p.Due = time.Time{}
			continue
		} else if err != nil {
			return err
		}
		for _, alert := range conduct.misses(p, now) {
			if _, err := w.store.Raise(alert); err != nil {
				return err
			}
		}
	}
	return w.store.KeepPromises(promises)
}

func (w *watcher) conductOf(p *store.Promise) (conduct, error) {
	if store.KindOf(p.Job) == workflows.KindCoordinator {
		return w.conductOfRun(p)
	}
	snapshot, err := w.store.Snapshot(w.ctx, p.Job)
	if err != nil {
		return conduct{}, err
	}
	job := snapshot.Job
	c := conduct{Subject: monitor.Subject{Job: job.ID, Action: p.Action, Rerun: job.Run, Name: job.Name, User: job.User}, over: job.Status.Ended()}
	if p.Action == "" {
		c.started, c.ended, c.status, c.succeeded = job.Started, job.Ended, string(job.Status), job.Status == store.JobSucceeded
		return c, nil
	}
	for _, a := range snapshot.Actions {
		if a.Name == p.Action && a.In(job.Run) {
			c.started, c.ended, c.status, c.succeeded = a.Started, a.Ended, string(a.Status), a.Status == store.ActionOK
			return c, nil
		}
	}
	c.status, c.excused = "not reached", job.Status == store.JobSucceeded
	return c, nil
}

func (w *watcher) conductOfRun(p *store.Promise) (conduct, error) {
	number, err := strconv.Atoi(p.Action)
	if err != nil {
		return conduct{}, err
	}
	s, err := w.store.Schedule(w.ctx, p.Job)
	if err != nil {
		return conduct{}, err
	}
	r, err := w.store.Run(w.ctx, s, number)
	if err != nil {
		return conduct{}, err
	}
	return conduct{
		Subject: monitor.Subject{Job: s.ID, Action: p.Action, Name: s.Name, User: s.User},
		started: r.Started, ended: r.Ended, status: string(r.Status),
		succeeded: r.Status == store.RunSucceeded, over: r.Status.Ended(), excused: r.Status == store.RunSkipped || r.Status == store.RunIgnored,
	}, nil
}

// misses settles the terms of a promise whose time has come, and sets when it is next due.
func (c conduct) misses(p *store.Promise, now time.Time) (alerts []monitor.Alert) {
	var next alarm
	// settled reports whether the limit has passed. If what was to happen by then did not, that is a miss.
	settled := func(limit, happened time.Time, rule string, severity monitor.Severity, what string) bool {
		if limit.IsZero() || limit.After(now) {
			next.set(limit)
			return false
		}
		if happened.IsZero() || happened.After(limit) {
			evidence := monitor.Evidence{"nominal": view.Stamp(p.Nominal), "expected": view.Stamp(limit), "status": c.status, "note": p.Note, "contact": p.Contact}
			maps.DeleteFunc(evidence, func(_, value string) bool { return value == "" })
			alerts = append(alerts, monitor.Alert{Rule: rule, Time: now, Subject: c.Subject, Finding: monitor.Finding{
				Severity: severity, Evidence: evidence, Message: fmt.Sprintf("missed its SLA: it was to %s, and is %s", what, c.status),
			}})
		}
		return true
	}
	if settled(p.Start, c.started, ruleStart, monitor.Warning, "start by "+view.Stamp(p.Start)) {
		p.Start = time.Time{}
	}
	var succeeded time.Time
	if c.succeeded {
		succeeded = c.ended
	}
	if settled(p.End, succeeded, ruleEnd, monitor.Critical, "succeed by "+view.Stamp(p.End)) {
		p.End = time.Time{}
	}
	// One that has not started cannot run over any sooner than if it started now.
	if p.Duration > 0 && (c.started.IsZero() && c.over ||
		settled(cmp.Or(c.started, now).Add(p.Duration), c.ended, ruleDuration, monitor.Warning, "take at most "+p.Duration.String())) {
		p.Duration = 0
	}
	p.Due = next.Time
	return alerts
}
