package store

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Filter picks jobs. A job must match every field that is set, and any of a field's
// values. All comparisons are case-sensitive, and no character is a wildcard.
type Filter struct {
	Names, Users, Groups, IDs []string
	Statuses                  []JobStatus
	// Text is a part of the job's name or user, or its whole id.
	Text string
	// CreatedFrom and CreatedTo are inclusive, to the millisecond.
	CreatedFrom, CreatedTo time.Time
	SortBy                 Order
	// VisibleTo keeps the jobs that are open to this user; see [Job.OpenTo]. Empty is for an admin.
	VisibleTo string
}

// Order says which jobs of a list come first.
type Order int

// The orders of Oozie's sortby.
const (
	// ByCreated puts first the job that was accepted last.
	ByCreated Order = iota
	// ByModified puts first the job that changed last. A job's end counts as its last change.
	ByModified
)

// Page is a part of a list. Offset counts from 0.
type Page struct{ Offset, Limit int }

// Jobs returns a page of the matching jobs, and how many match.
func (s *Store) Jobs(ctx context.Context, filter Filter, page Page) (jobs []*Job, total int, err error) {
	err = s.db.atOnce(ctx, func(q querier) error {
		search := newSearch(filter)
		blocks, err := search.count(ctx, q)
		if err != nil {
			return err
		}
		for _, block := range blocks {
			total += block.jobs
		}
		page.Offset = max(page.Offset, 0)
		if page.Limit = min(page.Limit, total-page.Offset); page.Limit > 0 {
			jobs, err = search.read(ctx, q, blocks, page)
		}
		return err
	})
	return jobs, total, err
}

// OpenTo reports whether the job is the user's own, or names the user in its ACL,
// which is its Group read as a comma-separated list.
func (j *Job) OpenTo(user string) bool {
	return user != "" && (j.User == user || slices.Contains(acl(j.Group), user))
}

func acl(group string) []string {
	names := strings.Split(group, ",")
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return names
}

// tidyGroup is a job's Group as it is searched.
func tidyGroup(group string) string { return strings.Join(acl(group), ",") }
