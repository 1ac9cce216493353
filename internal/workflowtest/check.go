package workflowtest

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/store"
)

var (
	jobEnds    = []store.JobStatus{store.JobSucceeded, store.JobKilled, store.JobFailed}
	actionEnds = []store.ActionStatus{store.ActionOK, store.ActionError, store.ActionFailed, store.ActionKilled, notRun}
)

// check finds the mistakes that show without the workflow.
func (c *Case) check() error {
	if c.Expect == nil {
		return c.errorAt(nil, "the case expects nothing; add expect, with at least a status")
	}
	errs := []error{
		checkNames(c, c.Files, "files"), checkNames(c, c.Upload, "upload"), checkNames(c, c.Expect.Files, "expect", "files"),
		c.checkPatterns(c.Expect.Present, "present"), c.checkPatterns(c.Expect.Absent, "absent"),
		c.checkSpecs(c.Partitions, "partitions"), c.checkSpecs(c.Expect.Partitions, "expect", "partitions"),
		c.checkStatuses(),
	}
	for name, stubs := range sorted(c.Stubs) {
		for i, stub := range stubs {
			keys := at("stubs", name, strconv.Itoa(i))
			errs = append(errs, checkNames(c, stub.Files, append(keys, "files")...))
			switch {
			case stub.Error == "" && stub.Message != "":
				errs = append(errs, c.errorAt(keys, "only a failure has a message; add its code, as error: JA018"))
			case stub.Error != "" && stub.Output != nil:
				errs = append(errs, c.errorAt(keys, "the output of an attempt that fails is not captured; remove output or error"))
			}
		}
	}
	return errors.Join(errs...)
}

func (c *Case) checkStatuses() error {
	var errs []error
	switch e := c.Expect; {
	case e.Refused != "" && (e.Status != "" || e.Message != "" || e.Route != nil || e.Actions != nil):
		errs = append(errs, c.errorAt(at("expect", "refused"), "a job that is refused has no status, message, route or actions; remove them"))
	case e.Status != "" && !slices.Contains(jobEnds, e.Status):
		errs = append(errs, c.errorAt(at("expect", "status"), "no job ends as %s; write one of %v", e.Status, jobEnds))
	}
	for name, want := range sorted(c.Expect.Actions) {
		if want.Status != "" && !slices.Contains(actionEnds, want.Status) {
			errs = append(errs, c.errorAt(at("expect", "actions", name, "status"), "no action ends as %s; write one of %v", want.Status, actionEnds))
		}
	}
	return errors.Join(errs...)
}

func checkNames(c *Case, byPath map[string]string, keys ...string) error {
	var errs []error
	for name := range sorted(byPath) {
		if _, err := parsePath(name); err != nil {
			errs = append(errs, c.errorAt(slices.Concat(keys, at(name)), "%w", err))
		}
	}
	return errors.Join(errs...)
}

func (c *Case) checkPatterns(patterns []string, key string) error {
	var errs []error
	for i, pattern := range patterns {
		p, err := parsePath(pattern)
		if err == nil {
			_, err = dfs.ParseGlob(p.Name)
		}
		if err != nil {
			errs = append(errs, c.errorAt(at("expect", key, strconv.Itoa(i)), "%w", err))
		}
	}
	return errors.Join(errs...)
}

func (c *Case) checkSpecs(byTable map[string][]string, keys ...string) error {
	var errs []error
	for table, specs := range sorted(byTable) {
		for _, spec := range specs {
			if _, err := hcat.ParseSpec(spec); err != nil {
				errs = append(errs, c.errorAt(slices.Concat(keys, at(table)), "%w", err))
			}
		}
	}
	return errors.Join(errs...)
}

// parsePath reads a path of a test file. It refuses those of which absent would always be true.
func parsePath(written string) (dfs.Path, error) {
	p, err := dfs.ParsePath(written)
	switch {
	case err != nil:
	case hcat.HasScheme(written):
		err = fmt.Errorf("%s is no file; list a table under partitions or dropped", written)
	case strings.Contains(written, "${"):
		err = fmt.Errorf("%s has an expression, and a test's paths are not evaluated; write its value", written)
	case !p.IsAbs():
		err = fmt.Errorf("%s is relative; start it with /", written)
	}
	return p, err
}

// sorted yields a map in order of key.
func sorted[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}

func joinSorted(byText map[string]error) error {
	var errs []error
	for _, err := range sorted(byText) {
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
