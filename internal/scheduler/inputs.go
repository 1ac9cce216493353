package scheduler

import (
	"cmp"
	"slices"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/outage"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/coord"
)

// maxMissing is how many of a run's missing inputs are stored and shown.
const maxMissing = 200

// check is one look at the inputs of a waiting run. It has a copy of the run, so it needs no lock.
type check struct {
	run
	of *run
	// last says that the run times out unless it is ready now.
	last bool

	readiness coord.Readiness
	// fault is a look-up's, and may pass. err is the definition's, and fails the run.
	fault, err error
}

// checkInputs has the waiting runs that are due looked at, all together so that they become ready in order.
func (c *coordinator) checkInputs(next *alarm) {
	if c.checking {
		return
	}
	var checks []*check
	for _, r := range c.runs {
		if r.Status != store.RunWaiting {
			continue
		}
		var due alarm
		for _, l := range r.absent {
			if due.set(l.due(c.now)); l.exists.Load() { // Another run has found it.
				due.set(c.now)
			}
		}
		deadline := c.Deadline(&r.Run)
		// In an outage a run outlasts its deadline, and goes by the pauses of its look-ups.
		if c.Timeout >= 0 && (len(r.absent) > 0 || !r.retry.IsZero()) && (deadline.After(c.now) || r.Message == "") {
			due.set(deadline)
		}
		if due.set(r.retry); due.After(c.now) {
			next.set(due.Time)
			continue
		}
		k := &check{run: *r, of: r, last: c.Timeout >= 0 && !deadline.After(c.now)}
		if k.last && r.Message == "" {
			k.fresh = c.scheduler.lookups.ticks.Load()
		}
		checks = append(checks, k)
	}
	if p, revision := c.program, c.Revision; len(checks) > 0 {
		c.afterCommit(func() {
			c.checking = true
			c.scheduler.spawn(func() { c.runChecks(p, revision, checks) })
		})
	}
}

func (c *coordinator) runChecks(p *program, revision int, checks []*check) {
	for _, k := range checks {
		k.look(c, p, revision)
	}
	c.report(func() { c.checking = false }, func() {
		for _, k := range checks {
			if r := c.find(k.Number); r == k.of && r.Status == store.RunWaiting && c.program == p {
				c.settle(r, k)
			}
		}
	})
}

func (k *check) look(c *coordinator, p *program, revision int) {
	var absent []*lookup
	var found []string
	exists := func(uri string) (bool, error) {
		l, ok, err := c.scheduler.lookups.ask(c.scheduler.ctx, c, p, uri, k.fresh)
		if k.fault = cmp.Or(k.fault, err); ok {
			found = append(found, uri)
		} else if len(absent) < maxMissing {
			absent = append(absent, l)
		}
		return ok, err
	}
	// The expressions would give what they did, unless something has come.
	if len(k.absent) > 0 && k.Message == "" && k.retry.IsZero() && !slices.ContainsFunc(k.absent, func(l *lookup) bool {
		ok, err := exists(l.uri)
		return ok || err != nil
	}) && len(absent) < maxMissing {
		k.absent, k.readiness = absent, coord.Readiness{Missing: k.Missing, Waiting: k.Notes}
		return
	}
	absent, found, k.fault = nil, nil, nil
	if len(k.Found) > 0 && k.Revision == revision { // A rerun has the inputs that it had.
		missing := slices.DeleteFunc(slices.Clone(k.Found), func(uri string) bool { ok, _ := exists(uri); return ok })
		k.readiness = coord.Readiness{Ready: len(missing) == 0, Missing: missing}
	} else if k.readiness, k.err = p.inputs(&k.Run, exists, c.scheduler.wall()); k.readiness.Ready {
		k.Found, k.Inputs, k.Revision = found, k.readiness.Inputs, revision
	}
	k.absent = absent
}

// settle takes the result of a check.
func (c *coordinator) settle(r *run, k *check) {
	shown := func(all []string) (some []string) {
		for _, text := range all[:min(len(all), maxMissing)] {
			some = append(some, c.program.hide(text))
		}
		return some
	}
	missing, notes, message := shown(k.readiness.Missing), shown(k.readiness.Waiting), ""
	if k.fault != nil {
		message = c.program.hide(k.fault.Error())
	}
	if !slices.Equal(missing, r.Missing) || !slices.Equal(notes, r.Notes) || message != r.Message {
		r.Missing, r.Notes, r.Message = missing, notes, message
		c.touch(r)
	}
	switch r.absent, r.retry = k.absent, k.readiness.Recheck; {
	case k.readiness.Ready:
		r.Found, r.Inputs, r.Revision = k.Found, k.Inputs, k.Revision
		c.move(r, store.RunReady)
	case k.err != nil && k.fault == nil:
		c.finish(r, store.RunFailed, history.Outcome{Code: app.CodeOf(k.err, workflows.CodeExpression), Message: k.err.Error()})
	case k.last && !outage.Is(k.fault):
		c.finish(r, store.RunTimedOut, history.Outcome{Message: cmp.Or(message, "its inputs did not come in time")})
	case len(r.absent) == 0 && r.retry.IsZero(): // It waits for no URI, as when coord:latest runs out of instances.
		r.retry = c.now.Add(maxPause)
	}
}
