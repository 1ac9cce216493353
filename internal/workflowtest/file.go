// Package workflowtest runs a user's workflow tests: YAML files that give a job's
// properties, its starting files and partitions, the results of its actions, and
// what must come of it.
//
// A case runs in the real engine and launcher, prepare and guards included, on
// storage in memory. No program of the user's is started.
package workflowtest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
)

// Suffix ends the name of a test file.
const Suffix = ".test.yaml"

// document is a test file. Its own scenario is the only case or else what all cases share.
type document struct {
	Scenario `yaml:",inline"`
	Cases    []Scenario `yaml:"cases"`
}

// Scenario is a case as it is written.
type Scenario struct {
	Name string `yaml:"name"`
	// App, Config and the values of Upload are on the disk, relative to the test file.
	App        string              `yaml:"app"`
	Config     string              `yaml:"config"`
	Upload     map[string]string   `yaml:"upload"`
	Properties map[string]string   `yaml:"properties"`
	Files      map[string]string   `yaml:"files"`
	Tables     map[string]Table    `yaml:"tables"`
	Partitions map[string][]string `yaml:"partitions"`
	// Stubs are by action, "outer/inner" for one in a sub-workflow.
	Stubs  map[string][]Stub `yaml:"stubs"`
	Expect *Expect           `yaml:"expect"`
}

// Table says what a table's partitions do not.
type Table struct {
	Keys     []string `yaml:"keys"`
	External bool     `yaml:"external"`
	Location string   `yaml:"location"`
}

// Stub is what one attempt's program does. An action's last stub stands for its later attempts too.
type Stub struct {
	// Error is the code that the attempt fails with. Without one it succeeds.
	Error    string            `yaml:"error"`
	Message  string            `yaml:"message"`
	Output   map[string]string `yaml:"output"`
	Counters history.Counters  `yaml:"counters"`
	Files    map[string]string `yaml:"files"`
}

// Expect is what must be true at the end. Only the status is checked unasked.
type Expect struct {
	Status store.JobStatus `yaml:"status"`
	// Refused and Message are parts of the reason why the job is not started, or of its kill message.
	Refused    string                  `yaml:"refused"`
	Message    string                  `yaml:"message"`
	Route      []string                `yaml:"route"`
	Actions    map[string]ExpectAction `yaml:"actions"`
	Files      map[string]string       `yaml:"files"`
	Present    []string                `yaml:"present"`
	Absent     []string                `yaml:"absent"`
	Partitions map[string][]string     `yaml:"partitions"`
	Dropped    []string                `yaml:"dropped"`
}

// ExpectAction is what must be true of one action.
type ExpectAction struct {
	Status   store.ActionStatus `yaml:"status"`
	Error    string             `yaml:"error"`
	Message  string             `yaml:"message"`
	Attempts *int               `yaml:"attempts"`
	Command  []string           `yaml:"command"`
}

// notRun is the status of an action that the job did not reach.
const notRun store.ActionStatus = "NOT_RUN"

// Case is a scenario with what it shares filled in.
type Case struct {
	Scenario
	File string

	lines lines
	// key leads to the case in lines.
	key []string
}

// line returns where the case, or else the shared part, has the given keys.
func (c *Case) line(keys ...string) int {
	return cmp.Or(c.lines.find(c.key, keys), c.lines.find(keys), c.lines.find(c.key), 1)
}

// errorAt blames the test file, at the given keys.
func (c *Case) errorAt(keys []string, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", c.File, c.line(keys...), fmt.Errorf(format, args...))
}

func at(keys ...string) []string { return keys }

// Load reads the named test files, and those in the named folders. The error has
// a line for each mistake.
func Load(paths ...string) ([]*Case, error) {
	var cases []*Case
	var errs []error
	for _, path := range paths {
		files, err := find(path)
		errs = append(errs, err)
		for _, file := range files {
			read, err := loadFile(file)
			cases, errs = append(cases, read...), append(errs, err)
		}
	}
	return cases, errors.Join(errs...)
}

func find(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(name, Suffix) {
			files = append(files, filepath.Join(path, name))
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no test; write one in a file named *%s", path, Suffix)
	}
	return files, err
}

func loadFile(file string) ([]*Case, error) {
	var doc document
	lines, err := decode(file, &doc)
	if err != nil {
		return nil, err
	}
	shared := &Case{Scenario: doc.Scenario, File: file, lines: lines}
	switch {
	case len(doc.Cases) == 0:
		shared.Name = cmp.Or(shared.Name, strings.TrimSuffix(filepath.Base(file), Suffix))
		return []*Case{shared}, shared.check()
	case doc.Expect != nil:
		return nil, shared.errorAt(at("expect"), "cases do not share an expect; move it into each case")
	}
	cases, errs := make([]*Case, len(doc.Cases)), map[string]error{}
	for i, own := range doc.Cases {
		own.Name = cmp.Or(own.Name, fmt.Sprint("case ", i+1))
		cases[i] = &Case{own.over(doc.Scenario), file, lines, at("cases", strconv.Itoa(i))}
		if err := cases[i].check(); err != nil {
			errs[err.Error()] = err // A shared mistake is reported once.
		}
	}
	return cases, joinSorted(errs)
}

// over lays s over shared, name by name.
func (s Scenario) over(shared Scenario) Scenario {
	s.App, s.Config = cmp.Or(s.App, shared.App), cmp.Or(s.Config, shared.Config)
	s.Upload = merged(shared.Upload, s.Upload)
	s.Properties = merged(shared.Properties, s.Properties)
	s.Files = merged(shared.Files, s.Files)
	s.Tables = merged(shared.Tables, s.Tables)
	s.Partitions = merged(shared.Partitions, s.Partitions)
	s.Stubs = merged(shared.Stubs, s.Stubs)
	return s
}

func merged[V any](under, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}
