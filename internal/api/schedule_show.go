package api

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/scheduler"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/workflows"
)

// showSchedule is showJob for a coordinator, one of its runs, or a bundle.
func (c *call) showSchedule(id, run string) error {
	switch show := cmp.Or(c.query.Get("show"), "info"); {
	case (show == "info" || show == "status") && run != "":
		return c.showRun(show)
	case show == "info" && store.KindOf(id) == workflows.KindBundle:
		bundle, err := c.Bundle(c.ctx, id)
		if err != nil {
			return err
		}
		bundle.ShowIn(c.zone())
		return c.reply(http.StatusOK, bundle)
	case show == "info":
		return c.showCoordinator(id)
	case show == "status":
		schedule, err := c.ScheduleRecord(c.ctx, id)
		if err != nil {
			return err
		}
		return c.reply(http.StatusOK, map[string]store.JobStatus{"status": schedule.Status})
	case show == "definition":
		xml, err := c.ScheduleDefinition(c.ctx, id)
		if err == nil {
			_, err = c.stream(typeXML).Write(xml)
		}
		return err
	case logs[show] != nil:
		return c.showScheduleLog(id, run, logs[show])
	default:
		return unserved(fmt.Sprintf("show=%q", show), "a coordinator and a bundle have info, which lists missing inputs, and status, definition, log, errorlog and auditlog")
	}
}

// defaultRuns is how many runs Oozie shows for a len below 0.
const defaultRuns = 1000

func (c *call) showCoordinator(id string) error {
	filter, err := readRunFilter(c.query)
	if err != nil {
		return err
	}
	page, err := c.page()
	if err != nil {
		return err
	}
	if strings.HasPrefix(c.query.Get("len"), "-") || page.Limit == 0 && c.request.PathValue("version") != "v2" {
		page.Limit = defaultRuns
	}
	page.Limit = min(page.Limit, MaxPage)
	coordinator, err := c.Coordinator(c.ctx, id, filter, page)
	if err != nil {
		return err
	}
	coordinator.ShowIn(c.zone())
	return c.reply(http.StatusOK, coordinator)
}

func (c *call) showRun(show string) error {
	id, number, ok := store.SplitRunID(c.id())
	if !ok {
		return invalid(codeNoAction, "%s is not a run; write a coordinator's id, @ and a number from 1", c.id())
	}
	coordinator, err := c.Coordinator(c.ctx, id, store.RunFilter{Spans: []store.Span{{First: number, Last: number}}}, store.Page{Limit: 1})
	if err != nil {
		return err
	}
	switch coordinator.ShowIn(c.zone()); {
	case len(coordinator.Actions) == 0:
		return invalid(codeNoAction, "%s has no run %d", id, number)
	case show == "status":
		return c.reply(http.StatusOK, map[string]store.RunStatus{"status": coordinator.Actions[0].Status})
	}
	return c.reply(http.StatusOK, coordinator.Actions[0])
}

func (c *call) showScheduleLog(id, run string, wanted func(history.Event) bool) error {
	spans, err := c.scope()
	if err != nil {
		return err
	} else if len(spans) == 0 {
		return c.showLog(id, run, wanted)
	}
	coordinator, err := c.Coordinator(c.ctx, id, store.RunFilter{Spans: spans}, store.Page{Limit: MaxPage})
	if err != nil {
		return err
	}
	chosen := map[string]bool{}
	for _, run := range coordinator.Actions {
		chosen[strconv.Itoa(run.Number)] = true
	}
	return c.showLog(id, run, func(e history.Event) bool { return chosen[e.Action] && wanted(e) })
}

// readRunFilter reads Oozie's filter of a coordinator's actions, their order, and a choice by number.
func readRunFilter(query url.Values) (f store.RunFilter, err error) {
	f.NewestFirst = query.Get("order") == "desc"
	terms, err := splitFilter(query.Get("filter"))
	if err != nil {
		return f, err
	}
	var unwanted []store.RunStatus
	for key, values := range terms {
		if key != "status" && key != "status!" {
			return f, invalid(codeFilter, "runs are filtered by status= and status!=, not by %s", key)
		}
		for _, value := range values {
			switch status := store.RunStatus(strings.ToUpper(value)); {
			case !slices.Contains(store.RunStatuses, status):
				return f, invalid(codeFilter, "there is no status %q; the statuses are %v", value, store.RunStatuses)
			case key == "status":
				f.Statuses = append(f.Statuses, status)
			default:
				unwanted = append(unwanted, status)
			}
		}
	}
	if len(unwanted) > 0 {
		if f.Statuses == nil {
			f.Statuses = slices.Clone(store.RunStatuses)
		}
		if f.Statuses = slices.DeleteFunc(f.Statuses, func(s store.RunStatus) bool { return slices.Contains(unwanted, s) }); len(f.Statuses) == 0 {
			return f, invalid(codeFilter, "the filter leaves no status to match")
		}
	}
	if numbers := query.Get("runs"); numbers != "" {
		f.Spans, err = scheduler.ParseNumbers(numbers)
	}
	return f, err
}

// WriteRunFilter gives a filter the form of a query. Its spans must be of numbers.
func WriteRunFilter(f store.RunFilter) url.Values {
	var statuses, spans []string
	for _, status := range f.Statuses {
		statuses = append(statuses, "status="+string(status))
	}
	for _, span := range f.Spans {
		spans = append(spans, fmt.Sprintf("%d-%d", span.First, span.Last))
	}
	query := url.Values{"filter": {strings.Join(statuses, ";")}, "runs": {strings.Join(spans, ",")}}
	if f.NewestFirst {
		query.Set("order", "desc")
	}
	return query
}

func (c *call) replySchedules(list *view.Schedules) error {
	zone := c.zone()
	for i := range list.Coordinators {
		list.Coordinators[i].ShowIn(zone)
	}
	for i := range list.Bundles {
		list.Bundles[i].ShowIn(zone)
	}
	return c.reply(http.StatusOK, list)
}
