package workflowtest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/workflowtest"
)

var tester = workflowtest.Tester{Catalog: actions.Builtin()}

func TestCasesThatPass(t *testing.T) {
	cases, err := workflowtest.Load("testdata")
	require.NoError(t, err)
	require.Len(t, cases, 9)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			report, err := tester.Run(t.Context(), c)
			require.NoError(t, err)
			assert.True(t, report.Passed, "%+v", report)
		})
	}
}

// run runs a test file of one case, in a copy of the sample application with extra files.
func run(t *testing.T, yaml string, extra map[string]string) (workflowtest.Report, error) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/etl")))
	file := filepath.Join(dir, "a.test.yaml")
	require.NoError(t, os.WriteFile(file, []byte(yaml), 0o600))
	for name, content := range extra {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700))
	}
	cases, err := workflowtest.Load(file)
	if err != nil {
		return workflowtest.Report{}, err
	}
	return tester.Run(t.Context(), cases[0])
}

func TestEveryExpectationCanFail(t *testing.T) {
	report, err := run(t, `properties: {hour: 1, Stage.Dir: s}
files: {/in/1/f: abc}
partitions: {logs.clicks: [hour=1]}
stubs: {count: {error: 7}}
expect:
  message: fine
  route: [..., end]
  actions:
    count: {status: OK, error: 8, message: other, attempts: 1, command: [x]}
  files: {/in/1/f: abd, /in/1: "", /in/1/g: ""}
  present: [/in/2]
  absent: [/in/*]
  partitions: {logs.clicks: [], logs.other: []}
  dropped: [logs.clicks, logs.other]
`, nil)
	require.NoError(t, err)
	assert.False(t, report.Passed)
	var differences [][]any
	for _, d := range report.Differences {
		differences = append(differences, []any{d.Line, d.What, d.Want, d.Got})
	}
	assert.Equal(t, [][]any{
		{5, "status", "SUCCEEDED", "KILLED"},
		{6, "message", `text with "fine"`, `"count gave 7"`},
		{7, "route", "[..., end]", "[has-input, count, alert, fail]"},
		{9, "status of count", "OK", "ERROR"},
		{9, "error of count", "8", "7"},
		{9, "message of count", `text with "other"`, `"the stub of count fails"`},
		{9, "attempts of count", "1", "3"},
		{9, "command of count", `["x"]`, `["count.sh" "1" "1"]`},
		{10, "/in/1", `""`, "a folder"},
		{10, "/in/1/f", `"abd"`, `"abc"`},
		{10, "/in/1/g", `""`, "nothing; /in/1 holds [f]"},
		{11, "/in/2", "present", "nothing; /in holds [1]"},
		{12, "/in/*", "absent", "[/in/1]"},
		{13, "partitions of logs.clicks", "[]", "[hour=1]"},
		{13, "partitions of logs.other", "[]", "no such table"},
		{14, "table logs.clicks", "dropped", "still there"},
		{14, "table logs.other", "dropped", "the case never had it"},
	}, differences)
	assert.Equal(t, []workflowtest.ActionError{{Action: "count", Code: "7", Message: "the stub of count fails"}}, report.Errors)
}

func TestRefusalsThatDiffer(t *testing.T) {
	for yaml, got := range map[string]string{
		"expect: {status: KILLED}":                       "refused: ",
		"expect: {refused: E0701}":                       "EL_ERROR",
		"expect: {refused: EL}\nproperties: {hour: 1}\n": "the job ran, and ended SUCCEEDED",
	} {
		report, err := run(t, yaml, nil)
		require.NoError(t, err)
		require.Len(t, report.Differences, 1, yaml)
		assert.Contains(t, report.Differences[0].Got, got)
	}
}

func TestBadTestFiles(t *testing.T) {
	const runs = "properties: {hour: 1}\nexpect: {}\n"
	for yaml, message := range map[string]string{
		"":                                  "a.test.yaml:1: the file is empty",
		"- a":                               "a.test.yaml:1: a test must be a mapping",
		"name: a\n\tb: c":                   "a.test.yaml:2: ",
		"name: a":                           "a.test.yaml:1: the case expects nothing",
		runs + "---\nname: b":               "a.test.yaml:3: a test file is one YAML document",
		runs + "stub: {}":                   `a.test.yaml:3: unknown key "stub"; the keys here are app, cases, config,`,
		runs + "name: a\nname: b":           "a.test.yaml:4: mapping key",
		runs + "cases: [{expect: {}}]":      "a.test.yaml:2: cases do not share an expect",
		"cases:\n- expect:\n    rout: [a]":  `a.test.yaml:3: unknown key "rout"`,
		"expect:\n  route: a":               "a.test.yaml:2: route must be a list",
		"expect:\n  status: OK":             "a.test.yaml:2: no job ends as OK",
		"expect:\n  absent:\n  - /a\n  - b": "a.test.yaml:4: b is relative",
		"expect:\n  absent: ['/${day}']":    "a.test.yaml:2: /${day} has an expression",
		"expect: {refused: a, route: [b]}":  "a.test.yaml:1: a job that is refused has no",
		runs + "partitions: {t: [dt]}":      "a.test.yaml:3: ",
		runs + "files: {/a: x, /a/b: y}":    "a.test.yaml:3: ",
		runs + "app: nowhere":               "a.test.yaml:3: there is no workflow.xml",
		runs + "config: nowhere":            "a.test.yaml:3: open ",
		runs + "upload: {/a: nowhere}":      "a.test.yaml:3: stat ",
		runs + "stubs:\n  cuont:":           `a.test.yaml:4: etl has no action "cuont"; its actions are count, load, publish, alert`,
		runs + "stubs:\n  split:":           `a.test.yaml:4: etl has no action "split"`,
		runs + "stubs:\n  load/sprak:":      `a.test.yaml:4: load has no action "sprak"`,
		runs + "stubs:\n  count/a:":         "a.test.yaml:4: count is a shell action",

		runs + "stubs:\n  count: [{}, {exit: 1}]":                        `a.test.yaml:4: unknown key "exit"`,
		runs + "stubs:\n  count: {message: a}":                           "a.test.yaml:4: only a failure has a message",
		runs + "stubs:\n  count: {counters: {a: {b: c}}}":                "a.test.yaml:4: b must be a whole number",
		runs + "stubs:\n  load:\n  load/spark:":                          "a.test.yaml:5: load is stubbed whole",
		"properties: {hour: 1}\nexpect: {actions: {cuont: {}}}":          `a.test.yaml:2: etl has no action "cuont"`,
		"expect: {}\nproperties: {hour: 1, oozie.suspend.on.nodes: end}": "a.test.yaml:2: the job suspends itself",
	} {
		_, err := run(t, yaml, nil)
		require.ErrorContains(t, err, message, yaml)
	}
	_, err := workflowtest.Load(t.TempDir())
	require.ErrorContains(t, err, "holds no test")
}

func TestAFileFromWindows(t *testing.T) {
	report, err := run(t, "\ufeffproperties:\r\n  hour: 1\r\nfiles:\r\n  /a: |\r\n    b\r\nexpect:\r\n  files: {/a: \"b\\n\"}\r\n", nil)
	require.NoError(t, err)
	assert.True(t, report.Passed, "%+v", report)
}

func oneAction(body string) string {
	return `<workflow-app xmlns="uri:oozie:workflow:0.5" name="one"><start to="a"/>
<action name="a">` + body + `<ok to="end"/><error to="end"/></action><end name="end"/></workflow-app>`
}

func TestNothingReachesTheRealDisk(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "keep"), nil, 0o600))
	extra := map[string]string{
		"job.sh": "#!/bin/sh\ntouch " + dir + "/ran",
		"one.xml": oneAction(strings.ReplaceAll(`<shell xmlns="uri:oozie:shell-action:0.3"><name-node>file:///</name-node>
			<prepare><delete path="@/keep"/><mkdir path="@/made"/></prepare><exec>job.sh</exec><file>job.sh</file></shell>`, "@", dir)),
	}
	report, err := run(t, "app: one.xml\nexpect: {actions: {a: {status: OK}}, present: ['file://"+dir+"/made']}", extra)
	require.NoError(t, err)
	assert.True(t, report.Passed, "%+v", report)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 1)
	assert.Equal(t, "keep", entries[0].Name())

	_, err = run(t, "app: one.xml\nexpect: {}\nstubs: {a: {output: {k: v}}}", extra)
	require.ErrorContains(t, err, "a.test.yaml:3: a has no <capture-output/>")
}

func TestASubWorkflowFoundAtRunTime(t *testing.T) {
	extra := map[string]string{"one.xml": oneAction(`<sub-workflow><app-path>/apps/${wf:run()}</app-path>
		<configuration><property><name>hour</name><value>1</value></property></configuration></sub-workflow>`)}
	const head = "app: one.xml\nupload: {/apps/0: load}\npartitions: {logs.clicks: [hour=1;region=eu]}\nexpect: {actions: {a/spark: {error: X}}}\n"
	report, err := run(t, head+"stubs: {a/spark: {error: X}}", extra)
	require.NoError(t, err)
	assert.True(t, report.Passed, "%+v", report)

	_, err = run(t, head+"stubs: {a/sprak: }", extra)
	require.ErrorContains(t, err, `a.test.yaml:5: load has no action "sprak"`)
}
