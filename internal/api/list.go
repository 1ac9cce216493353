package api

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"

	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/workflows"
)

// The lengths of a page of jobs.
const (
	defaultPage = 50
	MaxPage     = 10_000
)

// page reads offset, which counts from 1, and len. As in Oozie, anything less is as if left out.
func (c *call) page() (store.Page, error) {
	offset, err := c.number("offset")
	if err != nil {
		return store.Page{}, err
	}
	length, err := c.number("len")
	return store.Page{Offset: max(offset, 1) - 1, Limit: max(length, 0)}, err
}

// jobTypes has the spellings of Oozie's clients.
var jobTypes = map[string]workflows.Kind{
	"": workflows.KindWorkflow, "wf": workflows.KindWorkflow, "workflow": workflows.KindWorkflow,
	"coord": workflows.KindCoordinator, "coordinator": workflows.KindCoordinator, "bundle": workflows.KindBundle,
}

func (c *call) jobType() (workflows.Kind, error) {
	switch written := c.query.Get("jobtype"); {
	case c.query.Get("bulk") != "":
		return "", unserved("bulk=", "a bundle's info lists its coordinators, and theirs the runs")
	case jobTypes[written] == "":
		return "", unserved(fmt.Sprintf("jobtype=%q", written), "the types are wf, coord and bundle")
	default:
		return jobTypes[written], nil
	}
}

// listing reads which kind of job is listed, and which page.
func (c *call) listing() (workflows.Kind, store.Page, error) {
	kind, unknown := c.jobType()
	page, err := c.page()
	page.Limit = min(cmp.Or(page.Limit, defaultPage), MaxPage)
	return kind, page, cmp.Or(unknown, err)
}

func (c *call) replyList(list *view.Jobs) error {
	zone := c.zone()
	for i := range list.Workflows {
		list.Workflows[i].ShowIn(zone)
	}
	return c.reply(http.StatusOK, list)
}

func (c *call) showList(terms url.Values) error {
	filter, err := ReadFilter(terms)
	if err != nil {
		return err
	}
	kind, page, err := c.listing()
	if err != nil {
		return err
	} else if kind != workflows.KindWorkflow {
		list, err := c.Schedules(c.ctx, kind, filter, page)
		if err != nil {
			return err
		}
		return c.replySchedules(list)
	}
	list, err := c.Jobs(c.ctx, filter, page)
	if err != nil {
		return err
	}
	return c.replyList(list)
}

// findJobs is Oozie's list, and its look-up by external id.
func findJobs(c *call) error {
	if c.query.Has("external-id") {
		id, err := c.ByExternalID(c.ctx, c.query.Get("external-id"))
		if err != nil {
			return err
		}
		return c.reply(http.StatusOK, map[string]string{"id": id})
	}
	terms, err := splitFilter(c.query.Get("filter"))
	if err != nil {
		return err
	}
	return c.showList(terms)
}

// listJobs takes each term of the filter as a parameter, so a value may hold any character.
func listJobs(c *call) error {
	terms := maps.Clone(c.query)
	for _, other := range []string{"offset", "len", "timezone", "jobtype", "doAs", "user.name"} {
		delete(terms, other)
	}
	return c.showList(terms)
}
