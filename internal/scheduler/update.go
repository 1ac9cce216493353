package scheduler

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
)

// update reads a coordinator's definition again. Every run that has not started takes the new one.
func (s *Scheduler) update(ctx context.Context, id string, order Order, outcome *Outcome) error {
	var old *program
	if err := s.with(id, func(c *coordinator) error { old = c.program; return nil }); err != nil {
		return err
	}
	submission := old.Input.Submission
	submission.Properties = maps.Clone(submission.Properties)
	maps.Copy(submission.Properties, order.Properties)
	definition, warnings, err := s.engine.Loader.LoadCoordinator(ctx, old.cluster, submission)
	if err != nil {
		return &engine.Refusal{Err: err}
	}
	definition.Input.Secrets = definition.Input.Secrets.Plus(old.Input.Secrets...)
	if fixed := fixedPart(old.Coordinator, definition); fixed != "" {
		return refuse(id, codeUpdate, "an update cannot change the %s", fixed)
	}
	if outcome.Diff, err = difference(old.Coordinator, definition); err != nil || order.DryRun {
		return err
	}
	outcome.Warnings = warnings
	return s.with(id, func(c *coordinator) error {
		p, err := newProgram(definition, old.cluster, &c.Schedule)
		if err != nil {
			return err
		}
		concurrency := c.Concurrency // A change of it stands, unless the definition has a new one.
		if takeControls(&c.Schedule, definition); definition.Controls.Concurrency == old.Controls.Concurrency {
			c.Concurrency = concurrency
		}
		c.program, c.change.Input, c.App = p, &definition.Input, p.hide(p.Input.File.String())
		c.Revision++
		c.emit(history.Event{Type: eventUpdated, Outcome: history.Outcome{By: order.By}})
		for _, r := range c.runs {
			if r.Status.Pending() {
				c.requeue(r)
			}
		}
		return nil
	})
}

// fixedPart names a difference that would give the runs other times, and says what to do instead.
func fixedPart(old, updated *app.Coordinator) string {
	const anew = "; end this coordinator, and submit another that starts there"
	switch {
	case old.Name != updated.Name:
		return "name" + anew
	case old.Frequency != updated.Frequency || !sameFirst(old, updated):
		return "frequency or the start" + anew
	case old.ZoneID != updated.ZoneID:
		return "time zone" + anew
	case !old.End.Equal(updated.End):
		return "end; a change of endtime does that"
	}
	return ""
}

func sameFirst(a, b *app.Coordinator) bool {
	first, _ := a.First()
	other, _ := b.First()
	return first.Time.Equal(other.Time)
}

func difference(old, updated *app.Coordinator) (string, error) {
	before, err := shown(old, updated.Input.Secrets)
	if err != nil {
		return "", err
	}
	after, err := shown(updated, updated.Input.Secrets)
	return string(diff.Diff("before", before, "after", after)), err
}

// shown is a definition and then its properties, with secrets masked.
func shown(definition *app.Coordinator, secrets secret.Set) ([]byte, error) {
	xml, err := view.Definition(definition.Input.XML, secrets)
	text := append(bytes.TrimSpace(xml), '\n')
	for name, value := range definition.Properties.All() {
		text = fmt.Appendf(text, "%s=%s\n", name, secrets.HideValue(name, value))
	}
	return text, err
}

// backfill makes a coordinator of its own for a range of another's times.
func (s *Scheduler) backfill(id string, order Order, outcome *Outcome) error {
	if len(order.Runs) != 1 || order.Runs[0].From.IsZero() {
		return refuse(id, codeParameter, "a backfill takes one range of times")
	}
	from, to, d := order.Runs[0].From, order.Runs[0].To, new(draft)
	if err := s.with(id, func(c *coordinator) error {
		within := func(r *run) bool { return !r.Nominal.Before(from) && !r.Nominal.After(to) }
		if i := slices.IndexFunc(c.runs, within); i >= 0 {
			return refuse(id, codeRerun, "its own run for %s is %s; kill it, wait for its end, or leave it out", view.Stamp(c.runs[i].Nominal), c.runs[i].Status)
		} else if c.HasMore() && !to.Before(c.Next) && from.Before(c.End) {
			return refuse(id, codeRerun, "it is yet to run %s itself; end the range before that", view.Stamp(c.Next))
		}
		record := &store.Schedule{Name: c.Name, Backfills: id, Start: from, End: to.Truncate(time.Minute).Add(time.Minute), Concurrency: 1}
		if order.Concurrency != nil {
			record.Concurrency = *order.Concurrency
		}
		if err := s.add(d, c.program.Coordinator, c.program.cluster, record); err != nil || record.HasMore() {
			return err
		}
		return refuse(id, codeRerun, "it has no nominal time from %s to %s; widen the range", view.Stamp(from), view.Stamp(to))
	}); err != nil {
		return err
	}
	outcome.ID, d.changes[0].Events[0].By = d.changes[0].Schedule.ID, order.By
	return s.enrol(d.changes...)
}
