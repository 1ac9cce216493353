package scheduler

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/workflows"
)

// update reads a coordinator's definition again. Every run that has not started takes the new one.
func (s *Scheduler) update(ctx context.Context, id string, order Order, outcome *Outcome) error {
	var old *program
	var end time.Time
	if err := s.with(id, func(c *coordinator) error { old, end = c.program, c.End; return nil }); err != nil {
		return err
	}
	submission := old.Input.Submission
	submission.Properties = maps.Clone(submission.Properties)
	if local := old.Input.Uploaded; local.IsLocal() {
		if _, err := os.Stat(local.Name); err == nil { // Otherwise the copy on the cluster will do.
			submission.Properties.Set(workflows.KindCoordinator.PathProperty(), local.String(), "the submission")
		}
	}
	maps.Copy(submission.Properties, order.Properties)
	definition, warnings, err := s.engine.Loader.LoadCoordinator(ctx, old.cluster, submission)
	if err != nil {
		return &engine.Refusal{Err: err}
	}
	definition.Input.Secrets = definition.Input.Secrets.Plus(old.Input.Secrets...)
	if fixed := fixedPart(old.Coordinator, definition, end); fixed != "" {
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
// The end may be the old definition's, or the one that a change has given the job.
func fixedPart(old, updated *app.Coordinator, end time.Time) string {
	const anew = "; end this coordinator, and submit another that starts there"
	switch {
	case old.Name != updated.Name:
		return "name" + anew
	case old.Frequency != updated.Frequency || !sameFirst(old, updated):
		return "frequency or the start" + anew
	case old.ZoneID != updated.ZoneID:
		return "time zone" + anew
	case !old.End.Equal(updated.End) && !end.Equal(updated.End):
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
