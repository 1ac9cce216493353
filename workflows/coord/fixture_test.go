package coord_test

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/coord"
)

// nominal is the first nominal time of a definition.
var nominal = time.Date(2024, 1, 10, 0, 0, 0, 0, time.UTC)

// definition is a daily coordinator. Its workflow gets each of values as v0, v1 and so on.
func definition(sections string, values ...string) string {
	var configuration string
	for i, value := range values {
		configuration += property(fmt.Sprint("v", i), "${coord:"+value+"}")
	}
	if configuration != "" {
		configuration = "<configuration>" + configuration + "</configuration>"
	}
	return `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="daily" frequency="${coord:days(1)}" start="2024-01-10T00:00Z" end="2025-01-01T00:00Z" timezone="UTC">` +
		sections + `<action><workflow><app-path>/app</app-path>` + configuration + `</workflow></action></coordinator-app>`
}

func property(name, value string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value></property>"
}

func dataset(name, template, more string) string {
	return `<dataset name="` + name + `" frequency="${coord:days(1)}" initial-instance="2024-01-01T00:00Z" timezone="UTC"><uri-template>` +
		template + `</uri-template>` + more + `</dataset>`
}

// inputs gives events the datasets a, b and c, whose URIs are such as /a/10.
func inputs(events ...string) string {
	return "<datasets>" + dataset("a", "/a/${DAY}", "<done-flag/>") + dataset("b", "/b/${DAY}", "<done-flag/>") + dataset("c", "/c/${DAY}", "<done-flag/>") +
		"</datasets><input-events>" + strings.Join(events, "") + "</input-events>"
}

// listed is an input of the dataset that has its name in lower case.
func listed(name string, calls ...string) string {
	return `<data-in name="` + name + `" dataset="` + strings.ToLower(name) + `"><instance>${coord:` + strings.Join(calls, "}</instance><instance>${coord:") + `}</instance></data-in>`
}

func ranged(name, from, to string) string {
	return `<data-in name="` + name + `" dataset="` + strings.ToLower(name) + `"><start-instance>${coord:` + from + `}</start-instance><end-instance>${coord:` + to + `}</end-instance></data-in>`
}

func output(dataset, call string) string {
	return `<output-events><data-out name="out" dataset="` + dataset + `"><instance>${coord:` + call + `}</instance></data-out></output-events>`
}

// files is an environment with files to include.
type files map[string]string

func (files) HadoopProperty(key string) string { return "site's " + key }

func (f files) Include(reference string) (string, []byte, error) {
	if _, ok := f[reference]; !ok {
		return "", nil, fs.ErrNotExist
	}
	return reference, []byte(f[reference]), nil
}

func submission(pairs ...string) workflows.Submission {
	properties := workflows.Properties{}
	for pair := range slices.Chunk(append([]string{workflows.UserProperty, "ada"}, pairs...), 2) {
		properties.Set(pair[0], pair[1], "-D")
	}
	return workflows.Submission{Properties: properties}
}

func firstRun(t testing.TB, xml string, s workflows.Submission, included files) (*coord.Coordinator, *coord.Run) {
	c, problems := coord.Bind("coordinator.xml", []byte(xml), s, included)
	require.Empty(t, problems)
	first, _ := c.First()
	run, err := c.Materialize(first.Time, first.Time)
	require.NoError(t, err)
	return c, run
}

func having(markers string) coord.Exists {
	return func(marker string) (bool, error) { return slices.Contains(strings.Fields(markers), marker), nil }
}

func values(t *testing.T, c *coord.Coordinator, run *coord.Run, inputs []coord.Event) (all []string) {
	own, err := c.Configuration(run, inputs, coord.Facts{ID: "job@1"})
	require.NoError(t, err)
	for i := range len(own) {
		all = append(all, own.Get(fmt.Sprint("v", i)))
	}
	return all
}
