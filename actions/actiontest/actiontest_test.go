package actiontest_test

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/actiontest"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

const shell = `<shell xmlns="uri:oozie:shell-action:0.3">
	<prepare><delete path="/out"/></prepare>
	<exec>job.sh</exec><argument>${wf:actionData('pick')['day']}</argument><file>job.sh</file>
</shell>`

func newKit() *actiontest.Kit {
	kit := actiontest.New()
	kit.HDFS.Seed(dfstest.Tree{"/out/old": "1", actiontest.AppDir + "/job.sh": "#!/bin/sh\necho day $1; echo oops >&2; exit 3"})
	kit.Earlier["pick"] = workflows.NodeFacts{Data: map[string]string{"day": "monday"}}
	return kit
}

func TestAProgramRunsWithItsFilesFromTheFake(t *testing.T) {
	result, err := newKit().Run(t.Context(), shell)
	require.NoError(t, err)
	assert.Equal(t, launcher.Failed, result.Outcome)
	assert.Equal(t, new(3), result.ExitCode)
	assert.Equal(t, "day monday\n", result.Stdout)
	assert.Contains(t, result.Stderr, "oops\n")
	require.Len(t, result.Events, 1)
	assert.Equal(t, actiontest.NameNode+"/user/ada/.Trash/Current/out", result.Events[0].Trash)
}

func TestAStubRunsOnlyAfterPrepareHasSucceeded(t *testing.T) {
	kit := newKit()
	var commands [][]string
	kit.Stub = func(program *actions.Program) launcher.Result {
		assert.Empty(t, kit.HDFS.Dump("/out"))
		commands = append(commands, program.Summary())
		return launcher.Result{Outcome: launcher.Succeeded}
	}
	kit.HDFS.Before(dfstest.FailOn(dfstest.OpRename, "/out", fs.ErrPermission))
	result, err := kit.Run(t.Context(), shell)
	require.NoError(t, err)
	assert.Equal(t, actions.CodeLauncher, result.Code)
	assert.Empty(t, commands)

	kit.HDFS.Before(nil)
	result, err = kit.Run(t.Context(), shell)
	require.NoError(t, err)
	assert.Equal(t, launcher.Succeeded, result.Outcome)
	assert.Equal(t, [][]string{{"job.sh", "monday"}}, commands)
}

func TestPreviewChangesNothing(t *testing.T) {
	kit := newKit()
	before := kit.HDFS.Dump("/")
	forecasts, err := kit.Preview(t.Context(), `<fs><delete path="/out"/><delete path="${wf:appPath()}"/></fs>`)
	require.NoError(t, err)
	assert.EqualValues(t, 1, forecasts[0].Effects[0].Files)
	require.ErrorContains(t, forecasts[1].Err, "the application's directory")
	assert.Equal(t, before, kit.HDFS.Dump("/"))
}

func TestFilePathsAreInMemoryToo(t *testing.T) {
	kit, dir := newKit(), t.TempDir()+"/copy"
	result, err := kit.Run(t.Context(), `<fs><copy source="/out" target="file://`+dir+`"/><chgrp path="/out" group="any"/></fs>`)
	require.NoError(t, err)
	assert.Equal(t, launcher.Succeeded, result.Outcome, result.Message)
	assert.Equal(t, dfstest.Tree{dir + "/old": "1"}, kit.Local.Dump("/"))
	assert.NoDirExists(t, dir)
}

func TestAnActionThatCannotBeEvaluatedIsAnError(t *testing.T) {
	for xml, message := range map[string]string{
		"<fs>\n<mkdir path='${nope}'/></fs>":                   "workflow.xml:2: EL_ERROR",
		"<fs>\n\n<erase/></fs>":                                "workflow.xml:3: E0701",
		"<sub-workflow><app-path>/a</app-path></sub-workflow>": "howdah test",
	} {
		_, err := actiontest.New().Run(t.Context(), xml)
		assert.ErrorContains(t, err, message)
	}
}
