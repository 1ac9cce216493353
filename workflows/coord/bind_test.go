package coord_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/coord"
)

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func TestOneMistakeGivesOneProblem(t *testing.T) {
	including := func(name string) string { return definition("<datasets><include>" + name + "</include></datasets>") }
	included := files{
		"loop":   "<datasets><include>loop</include></datasets>",
		"broken": "<datasets>\n<dataset>",
		"twice":  "<datasets>" + dataset("a", "/a", "") + "\n" + dataset("a", "/a", "") + "</datasets>",
	}
	today := inputs(listed("A", "current(0)"))
	for _, c := range []struct{ in, want string }{
		{replace(definition("<controls><throttle>1</throttle></controls>"), ":0.5", ":0.1"), "E0701: <controls> takes no <throttle>; it needs another version"},
		{definition("<controls>\n<execution>fifo</execution></controls>"), `coordinator.xml:2: E1003: <execution> is "fifo"`},
		{replace(definition(""), "${coord:days(1)}", "0"), "E1003: the frequency is"},
		{replace(definition(""), "/app<", "${a.b}<"), "E1004: ${a.b}: the variable a is not defined; read a property with a . or - in its name as coord:conf('a.b')"},
		{definition("", "nominalTim()"), "did you mean coord:nominalTime?"},
		{definition("", "days(1)"), "it belongs in a frequency or <timeout>"},
		{definition("", "formatTime('2024-01-01T00:00Z', 'T')"), "means nothing in a date pattern"},
		{replace(definition("", "name()"), "v0", "user.name", "${coord:name()}", "root"), "E0808"},
		{definition(inputs(listed("A", "current(0)"), listed("A", "current(0)"))), "the name A is already used"},
		{definition(inputs(listed("A", "latest(1)"))), "latest counts back"},
		{definition(inputs(listed("A", "absolute('2024-01-01T00:00Z')"))), "can only start a range"},
		{definition(inputs(ranged("A", "absolute('2024-01-02T01:00Z')", "current(0)"))), "E1010: the range from coord:absolute(2024-01-02T01:00Z) to coord:current(0): it starts at"},
		{definition(inputs(ranged("A", "current(0)", "current(2000000000)"))), "the limit of 100000"},
		{definition(inputs(ranged("A", "offset(0, 'DAY')", "offset(2000000000, 'YEAR')"))), "the limit of 100000"},
		{replace(definition(inputs(ranged("A", "current(0)", "x"))), "<end-instance>${coord:x}</end-instance>", ""), "E0701: <start-instance> and <end-instance> go together"},
		{replace(definition(today), "/a/", "${half}"), "still holds ${other}"},
		{definition(today + output("a", "latest(0)")), "E1006"},
		{definition(today + `<input-logic><data-in dataset="Z"/></input-logic>`), "E1028: there is no <data-in> named Z"},
		{definition(inputs(listed("A", "current(0)"), listed("B", "latest(0)")) + `<input-logic><combine><data-in dataset="A"/><data-in dataset="B"/></combine></input-logic>`), "<combine> cannot take B"},
		{including("absent"), `E1001: "absent" cannot be included`},
		{including("loop"), "loop:1: E0803: loop is included twice"},
		{including("broken"), "broken:2: E0700"},
		{including("twice"), "twice:2: E0803: the dataset a is already defined at twice:1"},
	} {
		bound, problems := coord.Bind("coordinator.xml", []byte(c.in), submission("half", "/${other}/"), included)
		assert.Nil(t, bound, c.want)
		if assert.Len(t, problems, 1, c.want) {
			assert.Contains(t, problems[0].String(), c.want)
		}
	}
}

func TestValidateNeedsNoPropertiesOrIncludes(t *testing.T) {
	open := replace(definition("<datasets><include>shared.xml</include></datasets><input-events>"+listed("A", "current(-days)")+"</input-events>", "dataIn('A')"),
		"2024-01-10T00:00Z", "${start}", "UTC", "${zone}")
	assert.Empty(t, coord.Validate("c.xml", []byte(open)))
	require.ErrorContains(t, coord.Validate("c.xml", []byte(replace(open, "${zone}", "PDT"))).Err(), "E1003")
	require.ErrorContains(t, coord.Validate("c.xml", []byte(replace(open, "'A'", "'B'"))).Err(), "E1004")

	template := []byte(replace(open, "${start}", ""))
	problems := coord.Validate("c.xml", template)
	require.NoError(t, problems.Err())
	assert.Len(t, problems.Warnings(), 1)
}

func TestControls(t *testing.T) {
	for xml, want := range map[string]coord.Controls{
		"": {Timeout: 120, Concurrency: 1, Throttle: 12, Execution: coord.FIFO},
		"<timeout>-5</timeout><concurrency>-1</concurrency><execution>LAST_ONLY</execution><throttle>0</throttle>": {Timeout: -1, Concurrency: -1, Throttle: 500, Execution: coord.LastOnly},
		"<timeout>${coord:months(3)}</timeout><throttle>7</throttle>":                                              {Timeout: 90 * 1440, Concurrency: 1, Throttle: 7, Execution: coord.FIFO},
	} {
		c, _ := firstRun(t, definition("<controls>"+xml+"</controls>"), submission(), nil)
		assert.Equal(t, want, c.Controls)
	}
}

func TestOwnDatasetsOverrideIncludedOnes(t *testing.T) {
	_, run := firstRun(t, definition("<datasets><include>${dir}/one</include>"+dataset("a", "/own/${DAY}", "")+"</datasets><input-events>"+
		listed("A", "current(0)")+replace(listed("B", "x"), "${coord:x}", "${call}")+"</input-events>"),
		submission("dir", "/shared", "pattern", "${YEAR}${MONTH}", "call", "${coord:current(-1)}"), files{
			"/shared/one": "<datasets><include>two</include>" + dataset("a", "/one", "") + "</datasets>",
			"two":         "<datasets>" + dataset("b", "/two/${pattern}/${DAY}", "") + "</datasets>",
		})
	assert.Equal(t, []string{"/own/10"}, run.Inputs[0].URIs)
	assert.Equal(t, []string{"/two/202401/09"}, run.Inputs[1].URIs)
}

func TestProcessingZone(t *testing.T) {
	s := submission()
	s.Site.ZoneOffset = new(-8 * 3600)
	c, run := firstRun(t, replace(definition(inputs(listed("A", "current(0)")),
		"nominalTime()", "formatTime(coord:nominalTime(), 'dd HH z')", "dateTzOffset(coord:nominalTime(), 'Asia/Tokyo')", "dataIn('A')"),
		`name="daily" frequency="${coord:days(1)}"`, `name="daily" frequency="0 20 * * *"`), s, nil)
	assert.Equal(t, nominal.Add(4*time.Hour), run.Nominal)
	assert.Equal(t, []string{"2024-01-09T20:00-0800", "09 20 GMT-08:00", "2024-01-10T13:00-0800", "/a/09"}, values(t, c, run, run.Inputs))
}

func TestPartitionFunctions(t *testing.T) {
	c, run := firstRun(t, definition("<datasets>"+dataset("a", "hcat://m:1,hcat://n:2/Db/Tab/Dt=${DAY};r=eu", "")+dataset("b", "hcat://m/x/y/d=${DAY}", "")+"</datasets><input-events>"+
		ranged("A", "current(-1)", "current(0)")+listed("B", "current(0)")+"</input-events>"+output("a", "current(1)"),
		"databaseIn('A')", "tableOut('out')", "dataInPartitionFilter('A', 'pig')", "dataInPartitionFilter('B', 'hive')", "dataInPartitionMin('A', 'Dt')",
		"dataInPartitionMax('A', 'Dt')", "dataInPartitions('B', 'hive-export')", "dataOutPartitions('out')", "dataOutPartitionValue('out', 'r')"), submission(), nil)
	assert.Equal(t, []string{
		"Db", "Tab", "(Dt=='10' AND r=='eu') OR (Dt=='09' AND r=='eu')", "(d='10')", "09", "10", "d='10'", "'Dt=11,r=eu'", "eu",
	}, values(t, c, run, run.Inputs))
}

func TestWorkflowOfARun(t *testing.T) {
	xml := definition("<datasets>"+dataset("a", "/a/${coord:conf('unset')}/${DAY}", "")+"</datasets>"+output("a", "current(0)"),
		"actionId()", "dataOut('out')", "conf('text')", "conf('unset')", "HADOOP")
	c, run := firstRun(t, replace(xml, "coord:HADOOP", "hadoop:conf('nn', 'k')"),
		submission("text", "<x/> &amp;", "v0", "weaker", "v3", "kept", workflows.CoordinatorPathProperty, "/coordinator"), nil)
	s, err := c.Workflow(run, nil, coord.Facts{ID: "job@1"})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{
		"user.name": "ada", "text": "<x/> &amp;", "v0": "job@1", "v1": "/a//10", "v2": "<x/> &amp;", "v3": "kept", "v4": "site's k",
		workflows.CoordinatorPathProperty: "/coordinator", workflows.AppPathProperty: "/app", coord.NominalTimeProperty: "1704844800000",
	}, maps.Collect(s.Properties.All()))
	assert.Len(t, run.Outputs[0].Paths()[0].Holes, 1, "a guard must see the gap in the output")
	assert.Len(t, s.Properties["v1"].Holes, 1, "and in the workflow's own deletes")
}

func TestSLAOfARun(t *testing.T) {
	xml := replace(definition(""), "</action>", `<info xmlns="uri:oozie:sla:0.2"><nominal-time>${coord:nominalTime()}</nominal-time><should-end>${2 * HOURS}</should-end>
		<max-duration>0.5</max-duration><alert-events>start_miss, late</alert-events><notification-msg>${coord:actionId()} is late</notification-msg></info></action>`)
	c, run := firstRun(t, xml, submission(), nil)
	sla, err := c.SLA(run, coord.Facts{ID: "job@1"})
	require.NoError(t, err)
	assert.Equal(t, &workflows.SLA{
		Nominal: nominal, ShouldEnd: new(2 * time.Hour), MaxDuration: new(30 * time.Second), AlertEvents: []string{"START_MISS", "END_MISS"}, Message: "job@1 is late",
	}, sla)

	_, problems := coord.Bind("c.xml", []byte(replace(xml, "0.5<", "-1<")), submission(), files{})
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].String(), `c.xml:2: warning: E1004: <max-duration> is "-1"`)
}

func TestBundle(t *testing.T) {
	xml := `<bundle-app xmlns="uri:oozie:bundle:0.2" name="all-${bundle:conf('a.b')}"><parameters>` + property("on", "false") + `</parameters>
		<controls><kick-off-time>2024-01-10T00:00Z</kick-off-time></controls>
		<coordinator name="one" critical="true"><app-path>${root}/one</app-path><configuration>` + property("root", "${root}/own") + `</configuration></coordinator>
		<coordinator name="two" enabled="${on}"><app-path>/two</app-path></coordinator></bundle-app>`
	s := submission("root", "/r", "a.b", "x", workflows.BundlePathProperty, "/bundle")
	b, problems := coord.BindBundle("bundle.xml", []byte(xml), s)
	require.Empty(t, problems)
	assert.Equal(t, "all-x", b.Name)
	assert.Equal(t, nominal, b.KickOff)
	require.Len(t, b.Coordinators, 1)
	assert.True(t, b.Coordinators[0].Critical)
	assert.Equal(t, map[string]string{"user.name": "ada", "a.b": "x", "on": "false", "root": "/r/own",
		workflows.BundlePathProperty: "/bundle", workflows.CoordinatorPathProperty: "/r/one"},
		maps.Collect(b.Coordinators[0].Submission.Properties.All()))
	assert.Empty(t, coord.ValidateBundle("bundle.xml", []byte(xml)))

	for want, wrong := range map[string]string{
		"bundle.xml:4: E1304": replace(xml, `"two"`, `"one"`),
		"E1318":               replace(xml, `critical="true"`, `enabled="false"`),
		"E1301":               replace(xml, "00:00Z", ""),
		"E1004":               replace(xml, "bundle:conf", "coord:conf"),
		"E0808":               replace(xml, "<name>root", "<name>user.name"),
	} {
		_, problems := coord.BindBundle("bundle.xml", []byte(wrong), s)
		assert.ErrorContains(t, problems.Err(), want)
	}
}
