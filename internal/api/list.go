package api

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"

	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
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

func (c *call) onlyWorkflows() error {
	switch kind := c.query.Get("jobtype"); {
	case c.query.Get("bulk") != "":
		return unserved("bundles", "it runs workflows")
	case kind != "" && kind != "wf":
		return unserved(fmt.Sprintf("jobtype=%q", kind), "it runs workflows, which are jobtype=wf")
	}
	return nil
}

func (c *call) list(filter store.Filter) (*view.Jobs, error) {
	if err := c.onlyWorkflows(); err != nil {
		return nil, err
	}
	page, err := c.page()
	if err != nil {
		return nil, err
	}
	page.Limit = min(cmp.Or(page.Limit, defaultPage), MaxPage)
	return c.Jobs(c.ctx, filter, page)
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
	list, err := c.list(filter)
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
	for _, other := range []string{"offset", "len", "timezone", "doAs", "user.name"} {
		delete(terms, other)
	}
	return c.showList(terms)
}
