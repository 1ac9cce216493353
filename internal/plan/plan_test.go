package plan_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/actiontest"
	"github.com/howdah-project/howdah/actions/hcat/hcattest"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/plan"
	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

const (
	nn       = actiontest.NameNode
	password = "hunter2hunter2"
)

// chain returns a workflow that runs the bodies in turn, as actions a0, a1 and so on.
func chain(bodies ...string) string {
	xml := `<workflow-app xmlns="uri:oozie:workflow:0.5" name="app"><start to="a0"/>`
	for i, body := range bodies {
		xml += fmt.Sprintf(`<action name="a%d">%s<ok to="a%d"/><error to="fail"/></action>`, i, body, i+1)
	}
	return xml + fmt.Sprintf(`<kill name="fail"><message>${wf:lastErrorNode()}</message></kill><end name="a%d"/></workflow-app>`, len(bodies))
}

// planOf fails the test if the plan changes a file or a partition.
func planOf(t *testing.T, options plan.Options, files dfstest.Tree) *plan.Plan {
	storage := actiontest.NewStorage(dfstest.User)
	storage.Metastore.Seed(hcattest.Table{Name: "db.t", Location: nn + "/t", Partitions: []string{"dt=1;r=eu", "dt=1;r=us", "dt=11;r=eu"}})
	storage.HDFS.Seed(dfstest.Tree{"/data/a/f": "123", "/data/b/f": "45", "/t/dt=1/r=eu/f": "6"}).Seed(files)
	storage.HDFS.Before(func(op dfstest.Op, name string) error {
		assert.False(t, op.Changes(), "%s %s", op, name)
		return nil
	})
	properties := workflows.Properties{}
	for name, value := range map[string]string{
		workflows.AppPathProperty: nn + "/app", workflows.UserProperty: dfstest.User, "base": "/data", "db.password": password,
	} {
		properties.Set(name, value, "-D")
	}
	loader := &app.Loader{Catalog: actions.Builtin()}
	survey, _, err := loader.Vet(t.Context(), storage.Cluster(), workflows.Submission{Properties: properties})
	require.NoError(t, err)
	p := plan.Make(t.Context(), survey, options)
	assert.Len(t, storage.Metastore.Partitions("db.t"), 3)
	return p
}

func planOfBlock(t *testing.T, block string) (*plan.Plan, []plan.Operation) {
	p := planOf(t, plan.Options{}, dfstest.Tree{"/app/workflow.xml": chain("<fs>" + block + "</fs>")})
	return p, p.Actions[0].Operations
}

func TestWhatDeletesWouldHit(t *testing.T) {
	p, ops := planOfBlock(t, `<delete path="${base}/*"/><delete path="hcat://m:9083/db/t/dt=1"/>`)
	const trash = nn + "/user/ada/.Trash/Current"
	assert.Equal(t, plan.Operation{Op: prepare.KindDelete, Path: "/data/*", Effects: []driver.Effect{
		{Op: prepare.KindDelete, Path: nn + "/data/a", Trash: trash + "/data/a", Files: 1, Bytes: 3},
		{Op: prepare.KindDelete, Path: nn + "/data/b", Trash: trash + "/data/b", Files: 1, Bytes: 2},
	}}, ops[0])
	var partitions, bytes int64
	for _, effect := range ops[1].Effects {
		partitions, bytes = partitions+effect.Partitions, bytes+effect.Bytes
	}
	assert.Equal(t, []int64{2, 1}, []int64{partitions, bytes})
	assert.Zero(t, p.Refusals())
}

func TestGuardsAndRunTimeValues(t *testing.T) {
	for xml, want := range map[string]struct {
		guard   prepare.Rule
		runTime bool
	}{
		`<delete path="/data/${wf:conf('day')}"/>`:                                     {prepare.RuleEmptyValue, false},
		`<delete path="/data/${wf:conf('day')}/${wf:id()}"/>`:                          {prepare.RuleEmptyValue, true},
		`<delete path="hcat://m:9083/db/t/dt=${wf:conf('day')};r=${wf:id()}"/>`:        {prepare.RuleEmptyValue, true},
		`<delete path="/data/${concat(concat(wf:conf('day'), '/'), wf:id())}"/>`:       {prepare.RuleEmptyValue, true},
		`<delete path="${trim(concat(concat(wf:id(), '/'), wf:conf('day')))}"/>`:       {prepare.RuleEmptyValue, true},
		`<delete path="/data/${wf:id() += '/' += wf:conf('day') += '*'}"/>`:            {prepare.RuleEmptyValue, true},
		`<delete path="/data/${concat(wf:conf('prefix'), wf:id())}"/>`:                 {"", true},
		`<delete path="/data/${concat(wf:actionData('a')['/'], wf:conf('suffix'))}"/>`: {"", true},
		`<delete path="/data/${wf:conf('prefix')}${wf:id()}"/>`:                        {"", true},
		`<delete path="hcat://m:9083/db/t/dt=${wf:actionData('a')['k=;']}"/>`:          {"", true},
		`<chmod path="/data" permissions="${wf:actionData('a')['mode']}"/>`:            {"", true},
		`<delete path="${wf:appPath()}"/>`:                                             {prepare.RuleProtected, false},
		`<copy source="/data" target="/data/c"/>`:                                      {prepare.RuleOwnSource, false},
	} {
		p, ops := planOfBlock(t, xml)
		assert.Equal(t, want.guard, ops[0].Guard, xml)
		assert.Equal(t, want.runTime, ops[0].RunTime, xml)
		assert.Equal(t, want.guard != "", ops[0].Error != "", xml)
		assert.Equal(t, want.guard != "", p.Refusals() == 1, xml)
	}
}

func TestWhatAnOperationSets(t *testing.T) {
	_, ops := planOfBlock(t, `<chmod path="/data" permissions="750"/><chgrp path="/data" group="g"/><setrep path="/data/a/f" replication-factor="2"/>`)
	assert.Equal(t, []string{"750", "g", "2"}, []string{ops[0].Value, ops[1].Value, ops[2].Value})
}

func TestASourceThatAnEarlierActionMayMakeIsNoRefusal(t *testing.T) {
	p, ops := planOfBlock(t, `<delete path="/data/a"/><move source="/later" target="/data/a"/>`)
	assert.Equal(t, prepare.RuleMovedData, ops[0].Guard)
	assert.Zero(t, p.Refusals())
}

func TestWhatIsInTheWayUnlessTheBlockDeletesIt(t *testing.T) {
	for _, xml := range []string{`<copy source="/data/a" target="/data/b"/>`, `<mkdir path="/data/b/f"/>`, `<touchz path="/data/b/f"/>`} {
		_, ops := planOfBlock(t, xml+`<delete path="/data/b"/>`+xml)
		assert.NotEmpty(t, ops[0].Error, xml)
		assert.Empty(t, ops[2].Error, xml)
		assert.Len(t, ops[2].Effects, 1, xml)
	}
}

func TestSubWorkflows(t *testing.T) {
	p := planOf(t, plan.Options{}, dfstest.Tree{
		"/app/workflow.xml": chain(
			`<sub-workflow><app-path>/child</app-path><configuration><property><name>dir</name><value>/data/${wf:conf('day')}</value></property></configuration></sub-workflow>`,
			`<sub-workflow><app-path>/apps/${wf:id()}</app-path></sub-workflow>`),
		"/child/workflow.xml": chain(`<fs><delete path="${dir}"/></fs>`),
	})
	assert.Contains(t, p.Actions[0].SubWorkflow.Actions[0].Operations[0].Error, "${wf:conf('day')} is empty")
	assert.Equal(t, 1, p.Refusals())
	assert.Nil(t, p.Actions[1].SubWorkflow)
	assert.Equal(t, "/apps/${wf:id()}", p.Actions[1].AppPath)
}

func TestCommandsOriginsAndSecrets(t *testing.T) {
	const secret = `${wf:conf('db.password')}`
	files := dfstest.Tree{"/data/" + password + "/f": "", "/app/workflow.xml": chain(`<shell xmlns="uri:oozie:shell-action:0.3">
		<prepare><delete path="/data/` + secret + `"/><copy source="/data/a" target="/to/` + secret + `"/></prepare>
		<configuration><property><name>k</name><value>${base}</value></property></configuration>
		<exec>run.sh</exec><argument>${wf:id()}</argument><argument>` + secret + `</argument>
		<env-var>A=` + secret + `</env-var><file>/keys/` + secret + `</file></shell>`)}
	p := planOf(t, plan.Options{Origins: true}, files)
	action := p.Actions[0]
	assert.Equal(t, []string{"run.sh", "${wf:id()}", "****"}, action.Command)
	assert.True(t, action.RunTime)
	assert.Contains(t, p.Properties, plan.Property{Name: "base", Value: "/data", Origin: "-D"})
	assert.Equal(t, []plan.Property{{Name: "k", Value: "/data", Origin: nn + "/app/workflow.xml:3"}}, action.Configuration)
	assert.Equal(t, workflows.OnError, p.Actions[1].Reached)
	data, err := json.Marshal(p)
	require.NoError(t, err)
	assert.NotContains(t, string(data), password)

	assert.Empty(t, planOf(t, plan.Options{}, files).Properties)
}
