package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"
)

// search answers a [Filter] without visiting each job that matches. It first adds
// up the tallies (see 002_lists.sql) block by block. That gives the total, and says
// which blocks the page lies in; then it sorts the matching jobs of just those.
type search struct {
	// parts have no job in common.
	parts []part
	args  arguments
	// from and to are the placeholders of the bounds on creation.
	from, to string
	order    Order
}

// part is the rows of one source that meet all the terms.
type part struct {
	source source
	terms  []string
}

type source int

const (
	allNames source = iota // The tallies that disregard the name.
	eachName               // The tallies of one name each.
	eachJob                // The jobs themselves, for terms that pick a few by id.
)

func newSearch(f Filter) *search {
	s := &search{order: f.SortBy}
	from, to := int64(math.MinInt64), int64(math.MaxInt64)
	if !f.CreatedFrom.IsZero() {
		from = f.CreatedFrom.UnixMilli()
	}
	if !f.CreatedTo.IsZero() {
		to = f.CreatedTo.UnixMilli()
	}
	s.from, s.to = s.args.add(from), s.args.add(to)
	groups := make([]string, len(f.Groups))
	for i, group := range f.Groups {
		groups[i] = tidyGroup(group)
	}
	common := slices.Concat(
		oneOf(&s.args, "t.id", f.IDs), oneOf(&s.args, "t.name", f.Names), oneOf(&s.args, "t.user_name", f.Users),
		oneOf(&s.args, "t.group_name", groups), oneOf(&s.args, "t.status", f.Statuses), s.args.visibleTo(f.VisibleTo))
	add := func(from source, terms ...string) {
		if len(f.IDs) > 0 {
			from = eachJob
		} else if len(f.Names) > 0 {
			from = max(from, eachName)
		}
		s.parts = append(s.parts, part{from, slices.Concat(common, terms)})
	}
	if f.Text == "" {
		add(allNames)
		return s
	}
	text := s.args.add(f.Text)
	inUser, inName := contains("t.user_name", text), contains("t.name", text)
	add(allNames, inUser)
	add(eachName, "NOT "+inUser, "t.name IN (SELECT name FROM names WHERE "+contains("name", text)+")")
	add(eachJob, "NOT "+inUser, "NOT "+inName, "t.id = "+text)
	return s
}

// rows is the condition on the part's own rows, t.
func (s *search) rows(p part) string {
	if p.source == eachJob {
		return and(append([]string{s.created("t")}, p.terms...))
	}
	kind := "t.named = 1"
	if p.source == allNames {
		kind = "t.named = 0 AND t.name = ''"
	}
	return and(slices.Concat([]string{kind}, p.terms, []string{"t.last_ms >= " + s.from, "t.first_ms <= " + s.to}))
}

// members is the condition on the jobs j that the tally t counts and the search wants.
func (s *search) members(p part) string {
	term := "(j.block, j.user_name, j.group_name, j.status) = (t.block, t.user_name, t.group_name, t.status) AND " + s.created("j")
	if p.source == eachName {
		term += " AND j.name = t.name"
	}
	return term
}

func (s *search) created(job string) string {
	return job + ".created_ms BETWEEN " + s.from + " AND " + s.to
}

// block says how many of a block's jobs match. None was created before first.
type block struct {
	number, first int64
	jobs          int
}

func scanBlock(rows *sql.Rows) (block, error) {
	var b block
	err := rows.Scan(&b.number, &b.jobs, &b.first)
	return b, err
}

// count returns the blocks that may hold matches, newest first.
func (s *search) count(ctx context.Context, q querier) ([]block, error) {
	queries := make([]string, len(s.parts))
	for i, p := range s.parts {
		if p.source == eachJob {
			queries[i] = `SELECT t.block, 1, t.created_ms FROM jobs t WHERE ` + s.rows(p)
			continue
		}
		// Only a tally that straddles a bound on creation has its jobs counted.
		queries[i] = fmt.Sprintf(`SELECT t.block, sum(CASE WHEN t.first_ms >= %s AND t.last_ms <= %s THEN t.jobs
			ELSE (SELECT count(*) FROM jobs j WHERE %s) END), min(t.first_ms) FROM tallies t WHERE %s GROUP BY t.block`,
			s.from, s.to, s.members(p), s.rows(p))
	}
	counts, err := collect(ctx, q, scanBlock, strings.Join(queries, " UNION ALL "), s.args...)
	slices.SortFunc(counts, func(a, b block) int { return cmp.Compare(b.number, a.number) })
	var blocks []block
	for _, b := range counts {
		if last := len(blocks) - 1; last >= 0 && blocks[last].number == b.number {
			blocks[last].jobs, blocks[last].first = blocks[last].jobs+b.jobs, min(blocks[last].first, b.first)
		} else {
			blocks = append(blocks, b)
		}
	}
	return blocks, err
}

// window is where a page lies.
type window struct {
	newest, oldest int64
	// before counts the matches in newer blocks.
	before int
	// since is a time that at least Offset+Limit matches were not created before.
	since int64
}

func windowOf(blocks []block, page Page) window {
	w, seen := window{since: math.MaxInt64}, 0
	for _, b := range blocks {
		if seen <= page.Offset {
			w.newest, w.before = b.number, seen
		}
		w.oldest, w.since = b.number, min(w.since, b.first)
		if seen += b.jobs; seen >= page.Offset+page.Limit {
			break
		}
	}
	return w
}

// read returns a page that lies wholly within the counted blocks.
func (s *search) read(ctx context.Context, q querier, blocks []block, page Page) ([]*Job, error) {
	w := windowOf(blocks, page)
	var key, tallies, jobs string
	if s.order == ByModified {
		// A job is modified no earlier than it is created, so none that settled before w.since is on the page.
		key, tallies, jobs = "coalesce(j.ended_ms, j.modified_ms)", "t.settled_ms >= "+s.args.add(w.since), "true"
	} else {
		within := "t.block BETWEEN " + s.args.add(w.oldest) + " AND " + s.args.add(w.newest)
		key, tallies, jobs = "j.serial", within, within
		page.Offset -= w.before
	}
	queries := make([]string, len(s.parts))
	for i, p := range s.parts {
		// CROSS JOIN keeps SQLite to this order of the tables.
		from := "tallies t CROSS JOIN jobs j WHERE " + tallies + " AND " + s.members(p)
		if p.source == eachJob {
			from = "jobs t CROSS JOIN jobs j WHERE " + jobs + " AND j.serial = t.serial"
		}
		queries[i] = "SELECT j.serial, " + key + " AS place FROM " + from + " AND " + s.rows(p)
	}
	const order = " ORDER BY place DESC, serial DESC"
	query := selectJobs + "JOIN (SELECT * FROM (" + strings.Join(queries, " UNION ALL ") + ") matches" + order +
		" LIMIT " + s.args.add(page.Limit) + " OFFSET " + s.args.add(page.Offset) + ") page USING (serial)" + order
	return collect(ctx, q, scanJob, query, s.args...)
}
