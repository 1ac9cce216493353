package workflows_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

func withParameters(pairs ...string) string {
	return app("<parameters>" + propertyList(pairs...) + "</parameters>|START|" + step("a", "end"))
}

func TestBindLayersProperties(t *testing.T) {
	s := submit("a=job", "b=", "uses=${c}/${e}", "user.name=ann", "oozie.job.acl=analysts")
	s.Defaults = []workflows.Properties{properties("site.xml:1", "c=site")}
	s = withDefaults(s, "a=default", "b=default", "c=default", "d=/data/${a}")
	job := bind(t, strings.Replace(withParameters("a", "d=parameter", "e=parameter", "f="), `"test"`, `"load-${a}"`, 1), s)

	assert.Equal(t, map[string]string{
		"a": "job", "b": "default", "c": "site", "d": "/data/job", "e": "parameter", "uses": "site/parameter",
		"user.name": "ann", "oozie.job.acl": "analysts",
	}, values(job.Properties))
	assert.Subset(t, origins(job.Properties), map[string]string{"a": "-D", "b": "config-default.xml:1", "e": "<parameters>"})
	assert.Equal(t, []string{"load-job", "ann", "analysts"}, []string{job.Name, job.User, job.Group})
}

func TestBindRefuses(t *testing.T) {
	plain := app(step("a", "end"))
	for _, c := range []struct {
		definition string
		submission workflows.Submission
		want       string
	}{
		{withParameters("input"), submit("inptu=x"), "workflow.xml:1: E0738: the parameter input has no value; did you mean inptu?"},
		{withParameters("input"), submit("input="), "E0738: the parameter input has no value; it is empty in -D"},
		{plain, submit("HOURS=24"), "-D: E0808: the property HOURS is reserved"},
		{plain, withDefaults(submit("user.name=ann"), "user.name=root"), "config-default.xml:1: E0808"},
		{plain, withDefaults(submit(), "KB=1"), "config-default.xml:1: E0808"},
		{withParameters("user.name=root"), submit(), "E0808: a parameter may not set user.name"},
		{plain, submit("a=${a}"), "E0803: the property a is not resolved"},
		{strings.Replace(plain, `"test"`, `"${table}"`, 1), submit(), "E0803: ${table}: the variable table is not defined"},
		{strings.Replace(plain, `name="a"`, `name="a" retry-max="${n}"`, 1), submit("n=two"), `E0703: retry-max is "two"`},
	} {
		job, problems := workflows.Bind(parse(t, c.definition), c.submission)
		assert.Nil(t, job)
		assert.Len(t, problems, 1)
		require.ErrorContains(t, problems.Err(), c.want)
	}
}

func TestSchema045IgnoresParameters(t *testing.T) {
	assert.Empty(t, bind(t, inVersion("0.4.5", withParameters("needed", "a=default")), submit()).Properties)
}

func TestForkJoinCheckCanBeSwitchedOff(t *testing.T) {
	w := parse(t, app(step("a", "j")+join("j", "end")))
	_, problems := workflows.Bind(w, submit())
	assert.Equal(t, workflows.CodeForkJoinCount, firstCode(problems))
	_, problems = workflows.Bind(w, withDefaults(submit(), workflows.ForkJoinProperty+"= FALSE "))
	assert.Empty(t, problems)
}

func TestRetry(t *testing.T) {
	for attributes, c := range map[string]struct {
		want     workflows.Retry
		warnings int
	}{
		``: {want: workflows.Retry{Interval: 10 * time.Minute}},
		`retry-max="${n}" retry-interval="0" retry-policy="Exponential"`: {want: workflows.Retry{Max: 50, Exponential: true}},
		`retry-max="-1" retry-interval=" 2 " retry-policy="linear"`:      {workflows.Retry{Interval: 2 * time.Minute}, 1},
	} {
		w := parse(t, strings.Replace(app(step("a", "end")), `name="a"`, `name="a" `+attributes, 1))
		job, problems := workflows.Bind(w, submit("n=50"))
		require.NoError(t, problems.Err())
		assert.Len(t, problems, c.warnings, attributes)
		assert.Equal(t, c.want, job.Retry(w.Node("a").(*workflows.Action)), attributes)
	}
}

func deleting(path string) string { return action("a", `<fs><delete path="`+path+`"/></fs>`, "end") }

func requireRefusedFor(t *testing.T, job *workflows.Job, expression string) {
	t.Helper()
	path := resolve(t, job, &cluster{}).Body.(*workflows.FS).Block[0].Subject()
	require.ErrorContains(t, prepare.CheckHoles(path), expression+" is empty")
}

func TestBlankPropertiesReachTheGuard(t *testing.T) {
	definition := app(deleting("${dir}"))
	requireRefusedFor(t, bind(t, definition, submit("dir=/data/${day}", "day= ")), "${day}")
	requireRefusedFor(t, bind(t, definition, withDefaults(submit("dir=/data/${day}"), "day=\n")), "${day}")
	requireRefusedFor(t, bind(t, app("<parameters>"+propertyList("day=")+"</parameters>|START|"+deleting("${dir}")), submit("dir=/data/${day}")), "${day}")
	requireRefusedFor(t, bind(t, app(deleting("/data/${wf:conf('day')}")), withDefaults(submit(), "day= ")), "${wf:conf('day')}")
}

func subWorkflow(children string) string {
	return action("a", "<sub-workflow><app-path>/child</app-path>"+children+"</sub-workflow>", "end")
}

// child returns the submission of the sub-workflow "a", as read back from the store.
func child(t *testing.T, parent *workflows.Job) workflows.Submission {
	t.Helper()
	made, err := parent.Child(resolve(t, parent, &cluster{}), "parent-"+parent.Name)
	require.NoError(t, err)
	stored, err := json.Marshal(made)
	require.NoError(t, err)
	var read workflows.Submission
	require.NoError(t, json.Unmarshal(stored, &read))
	require.Equal(t, made, read)
	return read
}

func TestChildProperties(t *testing.T) {
	s := withDefaults(submit("v=parent", "w=parent", "user.name=ann", "oozie.libpath=/lib", "oozie.wf.workflow.notification.url=u"), "d=default")
	global := "<global>" + conf("g=global", "w=global") + "</global>|START|"
	always := map[string]string{
		"g": "global", "w": "parent2", "user.name": "ann", "oozie.libpath": "/lib", "oozie.wf.application.path": "/child",
		"oozie.wf.parent.id": "parent-test", "oozie.wf.superparent.id": "parent-test", "oozie.action.subworkflow.depth": "1",
	}

	got := child(t, bind(t, app(global+subWorkflow(conf("w=${v}2"))), s))
	assert.Equal(t, always, values(got.Properties))
	assert.Nil(t, got.Inherited)

	always["v"], always["d"] = "parent", "default"
	got = child(t, bind(t, app(global+subWorkflow("<propagate-configuration/>"+conf("w=${v}2"))), s))
	assert.Equal(t, always, values(got.Properties))
}

func TestGlobalTravelsDownAndIsEvaluatedThere(t *testing.T) {
	top := bind(t, app("<global><name-node>hdfs://${v}</name-node>"+conf("a=top", "b=top")+"</global>|START|"+subWorkflow("<propagate-configuration/>")), submit("v=top"))
	middle := bind(t, app(subWorkflow(conf("v=leaf"))), child(t, top))
	leaf := bind(t, app("<global>"+conf("b=leaf")+"</global>|START|"+step("a", "end")), child(t, middle))

	got := resolve(t, leaf, &cluster{})
	assert.Equal(t, "hdfs://leaf", got.NameNode)
	assert.Equal(t, map[string]string{"a": "top", "b": "leaf"}, values(got.Configuration))
}

func TestHolesReachAChild(t *testing.T) {
	parent := bind(t, app(subWorkflow(conf("dir=/data/${wf:conf('day')}"))), submit())
	requireRefusedFor(t, bind(t, app(deleting("${out}")), withDefaults(child(t, parent), "out=${dir}/out")), "${wf:conf('day')}")
}

func TestChildRefuses(t *testing.T) {
	for want, parent := range map[string]*workflows.Job{
		"E0808: a sub-workflow's configuration may not set user.name": bind(t, app(subWorkflow(conf("${k}=root"))), submit("k=user.name")),
		"workflow.xml:1: E0808": bind(t, app("<global>"+conf("user.name=root")+"</global>|START|"+subWorkflow("")), submit()),
		"SUBWF001":              bind(t, app(subWorkflow("")), workflows.Submission{Depth: workflows.MaxDepth}),
	} {
		_, err := parent.Child(resolve(t, parent, &cluster{}), "id")
		require.ErrorContains(t, err, want)
	}
}

func TestJobNotes(t *testing.T) {
	s := withDefaults(submit("a=", "day=", "dir=/data/${day}", "queue.name=mine", "plain=mine"), "a=default", "queue.name=default", "plain=default")
	assert.Equal(t, []string{
		"-D: a is empty and so unset; it takes its value from config-default.xml:1",
		"-D: queue.name is set here for expressions only; actions are configured with the value in config-default.xml:1",
		"-D: dir keeps the text ${day}, because that property is empty in -D and so unset",
	}, bind(t, app(step("a", "end")), s).Notes())
}

func BenchmarkBind(b *testing.B) {
	w := parse(b, chain(5000))
	s := withDefaults(submit("nameNode=hdfs://nn", "user.name=ann", "root=${nameNode}/user/${user.name}", "a=1", "b=2"), "out=${root}/out")
	for b.Loop() {
		workflows.Bind(w, s)
	}
}
