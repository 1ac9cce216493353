package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/outage"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

// readLimit bounds the reading of a workflow's application.
const readLimit = time.Minute

// Why a submitted run was given no workflow.
var (
	errHeld      = errors.New("an operator has stopped the run")
	errInputGone = errors.New("an input has gone")
)

// attendAll has the workflow of each active run started, steered or looked at, if it needs that.
func (c *coordinator) attendAll(next *alarm) {
	for _, r := range c.runs {
		switch {
		case !r.Status.Active() || c.attended[r.Number] || !r.stale && r.Order == "" && r.Status != store.RunSubmitted:
		case r.retry.After(c.now) && r.retry.Sub(c.now) <= retryPause:
			next.set(r.retry)
		default:
			v := &visit{c, c.program, r.Run}
			c.afterCommit(func() {
				c.attended[r.Number], r.stale = true, false
				c.scheduler.spawn(v.run)
			})
		}
	}
}

// visit sees to one run's workflow. It has a copy of the run, so it needs no lock. Only a
// visit takes a run out of the active states.
type visit struct {
	coordinator *coordinator
	program     *program
	store.Run
}

func (v *visit) run() {
	c := v.coordinator
	job, err := v.reach()
	c.report(func() { delete(c.attended, v.Number) }, func() {
		if r := c.find(v.Number); r != nil && err != nil {
			c.stumble(r, err)
		} else if r != nil {
			c.follow(r, job, v.Order)
		}
	})
}

// reach returns the workflow, once it has been started and has had its order.
func (v *visit) reach() (*store.Job, error) {
	s := v.coordinator.scheduler
	job, err := s.store.Job(s.ctx, v.Workflow)
	switch missing := errors.Is(err, store.ErrNotFound); {
	case missing && (v.Status != store.RunSubmitted || v.FailedOnly):
		return nil, &engine.Refusal{Err: fmt.Errorf("the workflow %s is no longer stored; rerun the whole run", v.Workflow)}
	case missing || err == nil && job.Run < v.WorkflowRun:
		err = v.start()
	case err == nil && v.Order != "":
		if err = s.engine.Control(s.ctx, v.Workflow, engine.Command(v.Order), v.By); errors.Is(err, engine.ErrState) {
			err = nil
		}
	case err == nil:
		return job, nil
	}
	if err != nil {
		return nil, err
	}
	return s.store.Job(s.ctx, v.Workflow)
}

// overruled reports whether the run has been killed or suspended, even since the visit began.
func (v *visit) overruled() bool {
	c, order := v.coordinator, v.Order
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state != nil {
		if r := c.find(v.Number); r != nil {
			order = r.Order
		}
	}
	return order != "" && order != string(engine.Resume)
}

func (v *visit) start() error {
	if v.overruled() {
		return errHeld
	}
	s := v.coordinator.scheduler
	ctx, cancel := context.WithTimeout(s.ctx, readLimit)
	defer cancel()
	if v.FailedOnly {
		_, err := s.engine.Rerun(ctx, v.Workflow, engine.Rerun{FailedOnly: true, By: v.By})
		return err
	}
	// Read first, so that a workflow which cannot start has had nothing deleted.
	application, err := s.workflowOf(ctx, v.program, v.coordinator.id, &v.Run)
	if err == nil && v.CleanUp {
		err = v.cleanUp(ctx, application)
	}
	if err != nil {
		return err
	}
	return s.engine.SubmitRun(ctx, application, v.Workflow, store.RunID(v.coordinator.id, v.Number))
}

// workflowOf reads the application of a run that is ready. It protects and hides all that its coordinator does.
func (s *Scheduler) workflowOf(ctx context.Context, p *program, id string, r *store.Run) (*app.App, error) {
	submission, err := p.submission(id, r)
	if err != nil {
		return nil, &engine.Refusal{Err: err}
	}
	survey, _, err := s.engine.Survey(ctx, p.cluster.Site, submission)
	if err != nil {
		return nil, err
	}
	survey.App.Keep(&app.Input{Protected: p.protected(), Secrets: p.Input.Secrets})
	return survey.App, nil
}

// stumble takes the news that a run's workflow could not be reached.
func (c *coordinator) stumble(r *run, err error) {
	_, refused := errors.AsType[*engine.Refusal](err)
	final := refused && !outage.Is(err) && !errors.Is(err, context.DeadlineExceeded)
	if !final && !errors.Is(err, errHeld) && !errors.Is(err, errInputGone) {
		if message := c.program.hide(err.Error()); message != r.Message {
			r.Message = message
			c.touch(r)
		}
		r.stale, r.retry = true, c.now.Add(retryPause)
		return
	}
	if r.Status == store.RunSubmitted && !r.FailedOnly {
		r.Workflow = ""
	}
	switch {
	case r.Order == string(engine.Kill):
		c.finish(r, store.RunKilled, history.Outcome{By: r.By})
	case final:
		c.finish(r, store.RunFailed, history.Outcome{Code: app.CodeOf(err, workflows.CodeSubmission), Message: err.Error()})
	default:
		c.requeue(r)
	}
}

// requeue has a run's inputs looked for afresh.
func (c *coordinator) requeue(r *run) {
	c.move(r, store.RunWaiting)
	r.Order, r.Code, r.Message, r.Missing, r.Notes, r.fresh = "", "", "", nil, nil, c.scheduler.lookups.ticks.Add(1)
}

// statusOf is that of the run whose workflow this is. The names are the same.
func statusOf(job *store.Job) store.RunStatus { return store.RunStatus(job.Status) }

// follow gives a run its workflow's status. The workflow has had the given order.
func (c *coordinator) follow(r *run, job *store.Job, obeyed string) {
	if r.Status == store.RunSubmitted {
		r.Started, r.CleanUp = c.now, false
		c.spare(r)
		c.emitFor(r, history.Event{Type: history.Started})
	}
	if r.Order != "" && r.Order == obeyed || r.Message != "" {
		if r.Message = ""; r.Order == obeyed {
			r.Order = ""
		}
		c.touch(r)
	}
	switch r.WorkflowRun = job.Run; {
	case job.Status.Ended():
		c.finish(r, statusOf(job), history.Outcome{Code: job.Ending.Code, Message: job.Ending.Message, By: job.Ending.By})
	case statusOf(job) != r.Status:
		c.move(r, statusOf(job))
	}
}

// notice takes the news that the workflow of one of the runs has moved. One that
// somebody has rerun by itself brings its run back to life, as in Oozie.
func (c *coordinator) notice(number int, job *store.Job) error {
	if r := c.find(number); r != nil {
		r.stale = r.stale || c.attended[number] || statusOf(job) != r.Status // A visit may bring older news.
		return nil
	}
	record, err := c.scheduler.store.Run(c.scheduler.ctx, &c.Schedule, number)
	if err == nil && record.Workflow == job.ID && record.WorkflowRun < job.Run {
		r := c.admit(*record)
		r.WorkflowRun, r.Reruns, r.Code, r.Message, r.stale = job.Run, r.Reruns+1, "", "", true
		c.Revived = true
		c.move(r, store.RunRunning)
		c.emitFor(r, history.Event{Type: history.Rerun})
	}
	return err
}
