package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/scheduler"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/workflows"
)

// steer is Howdah's own form of every order to a coordinator or a bundle.
func steer(c *call) error {
	var order scheduler.Order
	if err := c.readJSON(&order); err != nil {
		return err
	}
	steered, err := c.give(order)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, steered)
}

func (c *call) give(order scheduler.Order) (*view.Steered, error) {
	c.facts = append(c.facts, "action", headerText(string(order.Command)))
	ctx, cancel := c.limited()
	defer cancel()
	return c.Steer(ctx, c.id(), order)
}

// controlSchedule is controlJob for a coordinator or a bundle.
func (c *call) controlSchedule() error {
	order, err := c.readOrder()
	if err != nil {
		return err
	}
	steered, err := c.give(order)
	switch {
	case err != nil:
		return err
	case order.Command != scheduler.Update:
		return c.reply(http.StatusOK, steered)
	case c.query.Get("diff") == "false":
		steered.Diff = ""
	}
	return c.reply(http.StatusOK, map[string]any{"update": map[string]string{"diff": steered.Diff}})
}

func (c *call) readOrder() (order scheduler.Order, err error) {
	flag := func(name string) bool { return strings.EqualFold(c.query.Get(name), "true") }
	order = scheduler.Order{
		Command: engine.Command(c.query.Get("action")), DryRun: flag("dryrun"),
		Refresh: flag("refresh"), NoCleanUp: flag("nocleanup"), FailedOnly: flag("failed"),
	}
	switch order.Command {
	case "":
		err = invalid(codeMissingParameter, "the parameter action is missing")
	case engine.Start, engine.Suspend, engine.Resume:
	case engine.Kill:
		order.Runs, err = c.scope()
	case scheduler.Ignore:
		if c.query.Has("scope") { // Oozie's client sends type=action for a whole job too.
			order.Runs, err = c.scope()
		}
	case "coord-rerun":
		order.Command = scheduler.Rerun
		order.Runs, err = c.scope()
	case "bundle-rerun":
		order.Command = scheduler.Rerun
		order.Coordinators = strings.FieldsFunc(c.query.Get("coord-scope"), func(r rune) bool { return r == ',' })
		if dates := c.query.Get("date-scope"); dates != "" {
			order.Runs, err = scheduler.ParseDates(dates)
		}
	case scheduler.Change:
		for setting := range strings.SplitSeq(c.query.Get("value"), ";") {
			if key, value, _ := strings.Cut(setting, "="); strings.TrimSpace(setting) != "" {
				err = cmp.Or(err, order.Set(key, strings.Trim(value, `'"`)))
			}
		}
	case scheduler.Update:
		order.Properties, err = c.readConfiguration()
	default:
		err = unserved(fmt.Sprintf("action=%q", order.Command), "a coordinator or a bundle takes start, suspend, resume, kill, change, update, ignore, coord-rerun and bundle-rerun")
	}
	return order, err
}

// scope reads a choice of runs. A script's variable that came out empty must not choose the whole job.
func (c *call) scope() ([]store.Span, error) {
	switch kind, scope := c.query.Get("type"), c.query.Get("scope"); {
	case kind == "action":
		return scheduler.ParseNumbers(scope)
	case kind == "date":
		return scheduler.ParseDates(scope)
	case kind != "" || scope != "":
		return nil, invalid(codeParameterValue, "type is action or date, not %q", kind)
	}
	return nil, nil
}

// controlSchedules is controlJobs for coordinators or bundles.
func (c *call) controlSchedules(kind workflows.Kind, command engine.Command, filter store.Filter, page store.Page) error {
	list, err := c.Schedules(c.ctx, kind, filter, page)
	if err != nil {
		return err
	}
	var ids []string
	for _, coordinator := range list.Coordinators {
		ids = append(ids, coordinator.ID)
	}
	for _, bundle := range list.Bundles {
		ids = append(ids, bundle.ID)
	}
	c.facts = append(c.facts, "action", command, "jobs", ids)
	for i, id := range ids {
		if _, err := c.Steer(c.ctx, id, scheduler.Order{Command: command}); err != nil && !errors.Is(err, engine.ErrState) {
			return err
		}
		switch schedule, err := c.ScheduleRecord(c.ctx, id); {
		case err != nil:
			return err
		case kind == workflows.KindBundle:
			list.Bundles[i] = view.BundleOf(schedule)
		default:
			list.Coordinators[i] = view.CoordinatorOf(schedule)
		}
	}
	return c.replySchedules(list)
}
