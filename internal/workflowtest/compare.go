package workflowtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/store"
)

// Difference is an expectation that was not met.
type Difference struct {
	// Line is the expectation's, in the test file.
	Line int    `json:"line"`
	What string `json:"what"`
	Want string `json:"want"`
	Got  string `json:"got"`
}

// comparison gathers the differences of one case.
type comparison struct {
	*Case
	world       *world
	differences []Difference
}

// add takes the keys below expect.
func (c *comparison) add(keys []string, what, want, got string) {
	line := cmp.Or(c.lines.find(c.key, at("expect"), keys), c.line("expect"))
	c.differences = append(c.differences, Difference{line, what, want, got})
}

func (c *Case) compare(ctx context.Context, w *world, got outcome) ([]Difference, error) {
	all := comparison{Case: c, world: w}
	if all.compareStart(got) {
		all.compareJob(got)
		for name, want := range sorted(c.Expect.Actions) {
			all.compareAction(name, want, got)
		}
	}
	if got.Refused != "" && c.Expect.Refused == "" {
		return all.differences, nil // Any other difference follows from that one.
	}
	all.compareTables()
	err := errors.Join(all.compareFiles(ctx), all.comparePatterns(ctx))
	slices.SortStableFunc(all.differences, func(a, b Difference) int { return a.Line - b.Line })
	return all.differences, err
}

// compareStart reports whether the job ran, and was meant to.
func (c *comparison) compareStart(got outcome) bool {
	switch want := c.Expect.Refused; {
	case want == "" && got.Refused == "":
		return true
	case want == "":
		c.add(at("status"), "status", string(cmp.Or(c.Expect.Status, store.JobSucceeded)), "refused: "+got.Refused)
	case got.Refused == "":
		c.add(at("refused"), "refusal", containing(want), "the job ran, and ended "+string(got.Status))
	case !strings.Contains(got.Refused, want):
		c.add(at("refused"), "refusal", containing(want), got.Refused)
	}
	return false
}

func containing(part string) string { return fmt.Sprintf("text with %q", part) }

func list(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

func (c *comparison) compareJob(got outcome) {
	want := c.Expect
	if status := cmp.Or(want.Status, store.JobSucceeded); status != got.Status {
		c.add(at("status"), "status", string(status), string(got.Status))
	}
	if !strings.Contains(got.Message, want.Message) {
		c.add(at("message"), "message", containing(want.Message), strconv.Quote(got.Message))
	}
	if want.Route != nil && !routeMatches(want.Route, got.Route) {
		c.add(at("route"), "route", list(want.Route), list(got.Route))
	}
}

func (c *comparison) compareAction(name string, want ExpectAction, got outcome) {
	action := cmp.Or(got.actions[name], &store.Action{Status: notRun})
	differs := func(key, want, got string) { c.add(at("actions", name, key), key+" of "+name, want, got) }
	if want.Status != "" && want.Status != action.Status {
		differs("status", string(want.Status), string(action.Status))
	}
	if want.Error != "" && want.Error != action.Code {
		differs("error", want.Error, cmp.Or(action.Code, "none"))
	}
	if !strings.Contains(action.Message, want.Message) {
		differs("message", containing(want.Message), strconv.Quote(action.Message))
	}
	if want.Attempts != nil && *want.Attempts != action.Attempts {
		differs("attempts", strconv.Itoa(*want.Attempts), strconv.Itoa(action.Attempts))
	}
	if command := got.commands[name]; want.Command != nil && !slices.Equal(want.Command, command) {
		differs("command", fmt.Sprintf("%q", want.Command), fmt.Sprintf("%q", command))
	}
}

const aFolder = "a folder"

func (c *comparison) compareFiles(ctx context.Context) error {
	for name, content := range sorted(c.Expect.Files) {
		want := strconv.Quote(content)
		if strings.HasSuffix(name, "/") {
			want = aFolder
		}
		got, err := c.world.describe(ctx, c.world.qualify(name))
		if err != nil {
			return c.errorAt(at("expect", "files", name), "%w", err)
		}
		if got != want {
			c.add(at("files", name), name, want, got)
		}
	}
	return nil
}

// describe returns a file's content in quotes, or says what is there instead.
func (w *world) describe(ctx context.Context, p dfs.Path) (string, error) {
	switch info, err := w.open(p).Stat(ctx, p.Name); {
	case errors.Is(err, fs.ErrNotExist):
		return w.describeAbsence(ctx, p), nil
	case err != nil || info.IsDir():
		return aFolder, err
	}
	data, err := dfs.ReadFile(ctx, w.open(p), p.Name, math.MaxInt64)
	return strconv.Quote(string(data)), err
}

// describeAbsence shows the nearest folder that is there, where a near miss would be.
func (w *world) describeAbsence(ctx context.Context, p dfs.Path) string {
	for dir := path.Dir(p.Name); dir != "/"; dir = path.Dir(dir) {
		if entries, err := w.open(p).List(ctx, dir); err == nil {
			names := make([]string, len(entries))
			for i, entry := range entries {
				names[i] = entry.Name
			}
			return fmt.Sprintf("nothing; %s holds %s", dir, shortList(names))
		}
	}
	return "nothing"
}

func shortList(names []string) string {
	const most = 10
	if len(names) > most {
		names = append(names[:most:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return list(names)
}

func (c *comparison) comparePatterns(ctx context.Context) error {
	for key, patterns := range sorted(map[string][]string{"present": c.Expect.Present, "absent": c.Expect.Absent}) {
		for i, pattern := range patterns {
			p, keys := c.world.qualify(pattern), at(key, strconv.Itoa(i))
			switch names, err := c.world.match(ctx, p); {
			case err != nil:
				return c.errorAt(slices.Concat(at("expect"), keys), "%w", err)
			case key == "present" && len(names) == 0:
				c.add(keys, pattern, key, c.world.describeAbsence(ctx, p))
			case key == "absent" && len(names) > 0:
				c.add(keys, pattern, key, shortList(names))
			}
		}
	}
	return nil
}

func (w *world) match(ctx context.Context, pattern dfs.Path) (names []string, err error) {
	glob, err := dfs.ParseGlob(pattern.Name)
	if err != nil {
		return nil, err
	}
	matches, err := glob.Expand(ctx, w.open(pattern), dfs.MaxMatches)
	for _, m := range matches {
		names = append(names, m.Name)
	}
	return names, err
}

func (c *comparison) compareTables() {
	metastore := c.world.Metastore
	for table, want := range sorted(c.Expect.Partitions) {
		if got := metastore.Partitions(table); !metastore.Has(table) {
			c.add(at("partitions", table), "partitions of "+table, list(want), "no such table")
		} else if !slices.Equal(canonical(want), canonical(got)) {
			c.add(at("partitions", table), "partitions of "+table, list(want), list(got))
		}
	}
	for i, table := range c.Expect.Dropped {
		keys := at("dropped", strconv.Itoa(i))
		if !c.declares(table) {
			c.add(keys, "table "+table, "dropped", "the case never had it")
		} else if metastore.Has(table) {
			c.add(keys, "table "+table, "dropped", "still there")
		}
	}
}

func (c *Case) declares(table string) bool {
	_, described := c.Tables[table]
	_, partitioned := c.Partitions[table]
	return described || partitioned
}

// canonical makes specs comparable, whatever their order and that of their keys.
func canonical(specs []string) []string {
	all := make([]string, len(specs))
	for i, written := range specs {
		spec, _ := hcat.ParseSpec(written) // It has been checked.
		pairs := strings.Split(spec.String(), ";")
		slices.Sort(pairs)
		all[i] = strings.Join(pairs, ";")
	}
	slices.Sort(all)
	return all
}
