package scheduler

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

func TestSuspendResumeAndKillReachTheWorkflows(t *testing.T) {
	w := newWorld(t, hour(1))
	id := w.submit(definition{hours: 9})
	w.order(id, Order{Command: engine.Suspend})
	w.at(hour(2))
	w.expect(id, "SUSPENDED: SUSPENDED READY")
	assert.Equal(t, store.JobSuspended, w.workflowOfRun(id, 1).Job.Status)
	require.ErrorIs(t, w.refusal(id, Order{Command: engine.Suspend}), engine.ErrState)
	w.order(id, Order{Command: engine.Resume})
	w.expect(id, "RUNNING: RUNNING READY READY")
	w.order(id, Order{Command: engine.Kill, Runs: numbers(1, 1)})
	w.expect(id, "RUNNING: KILLED RUNNING READY")

	require.NoError(t, w.refusal(id, Order{Command: engine.Kill, By: "bob"}))
	w.crash().start()
	w.at(hour(3))
	w.expect(id, "KILLED: KILLED KILLED KILLED")
	assert.Equal(t, "bob", w.workflowOfRun(id, 2).Job.Ending.By)
	w.order(id, Order{Command: Change, Status: store.JobRunning})
	w.expect(id, "RUNNING: KILLED KILLED KILLED RUNNING")
}

func TestChange(t *testing.T) {
	w := newWorld(t, epoch).let("", launcher.Succeeded)
	id := w.submit(definition{hours: 2})
	w.order(id, Order{Command: Change, Pause: new(hour(1))})
	w.at(hour(9))
	w.expect(id, "PAUSED: SUCCEEDED")
	w.order(id, Order{Command: Change, Pause: new(time.Time)})
	w.expect(id, "SUCCEEDED: SUCCEEDED SUCCEEDED")
	require.ErrorContains(t, w.refusal(id, Order{Command: Change, End: new(hour(1))}), "give a later end")
	require.ErrorContains(t, w.refusal(id, Order{Command: Change}), codeChange)
	w.order(id, Order{Command: Change, End: new(hour(3)), Concurrency: new(0)})
	w.expect(id, "RUNNING: SUCCEEDED SUCCEEDED READY")
}

func TestARerunCleansUpOnlyOnceItsInputsExist(t *testing.T) {
	w := newWorld(t, epoch).let("", launcher.Succeeded)
	w.write("data/in/23/_SUCCESS", "")
	id := w.submit(definition{hours: 1, input: "latest(0)", output: "/data/out/[0-9]${HOUR}"})
	input := func() string { return w.workflowOfRun(id, 1).Input.Submission.Properties.Get("in") }
	rerun, output := Order{Command: Rerun, Runs: []store.Span{{From: epoch, To: hour(5)}}}, "data/out/[0-9]00/part"
	w.write(output, "")
	w.write("data/out/100/part", "")

	dry := rerun
	dry.DryRun = true
	deletes := w.order(id, dry).Deletes
	require.Len(t, deletes, 1)
	assert.EqualValues(t, 1, deletes[0].Files)
	w.expect(id, "SUCCEEDED: SUCCEEDED")

	require.NoError(t, os.RemoveAll(w.path("data/in/23")))
	w.write("data/in/00/_SUCCESS", "")
	w.order(id, rerun)
	w.expect(id, "RUNNING: WAITING")
	assert.FileExists(t, w.path(output))
	require.ErrorContains(t, w.refusal(id, rerun), "the run is WAITING")

	// The input comes, and goes again while the run waits for its turn.
	w.order(id, Order{Command: Change, Concurrency: new(0)})
	w.write("data/in/23/_SUCCESS", "")
	w.after(time.Minute)
	w.expect(id, "RUNNING: READY")
	require.NoError(t, os.RemoveAll(w.path("data/in/23")))
	w.order(id, Order{Command: Change, Concurrency: new(1)})
	w.expect(id, "RUNNING: WAITING")
	assert.FileExists(t, w.path(output))

	w.write("data/in/23/_SUCCESS", "")
	w.after(time.Minute)
	w.expect(id, "SUCCEEDED: SUCCEEDED")
	assert.NoFileExists(t, w.path(output))
	assert.FileExists(t, w.path("data/out/100/part"), "an output's name is no glob")
	assert.Equal(t, "[hdfs://nn/data/in/23]", input())

	w.write(output, "")
	rerun.Refresh, rerun.NoCleanUp = true, true
	w.order(id, rerun)
	assert.Equal(t, "[hdfs://nn/data/in/00]", input())
	assert.FileExists(t, w.path(output))
}

func TestGuardsStopACleanUp(t *testing.T) {
	for output, cause := range map[string]string{"/apps/c": "the coordinator's", "/wf": "the application's", "/data/in": "own input"} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t, epoch).let("", launcher.Succeeded)
			w.write("data/in/00/_SUCCESS", "")
			id := w.submit(definition{hours: 1, input: "current(0)", output: output})
			w.order(id, Order{Command: Rerun, Runs: numbers(1, 1)})
			w.expect(id, "FAILED: FAILED")
			assert.Contains(t, w.runsOf(id)[0].Message, cause)
			assert.DirExists(t, w.path(output))
		})
	}
}

func TestARunFollowsTheRerunsOfItsWorkflow(t *testing.T) {
	w := newWorld(t, epoch).let("", launcher.Failed)
	id := w.submit(definition{hours: 1})
	w.expect(id, "KILLED: KILLED")
	workflow := w.runsOf(id)[0].Workflow
	w.order(id, Order{Command: Rerun, Runs: numbers(1, 1), FailedOnly: true})
	w.expect(id, "KILLED: KILLED")
	_, err := w.let("", launcher.Succeeded).engine.Rerun(t.Context(), workflow, engine.Rerun{})
	require.NoError(t, err)
	w.settle()
	w.expect(id, "SUCCEEDED: SUCCEEDED")
	assert.Equal(t, 2, w.workflowOfRun(id, 1).Job.Run)
}

func TestUpdate(t *testing.T) {
	w := newWorld(t, epoch).let("", launcher.Succeeded)
	id := w.submit(definition{hours: 1, input: "current(0)"})
	w.write("apps/c/coordinator.xml", definition{hours: 1, frequency: "30"}.xml())
	require.ErrorContains(t, w.refusal(id, Order{Command: Update}), "cannot change the frequency")
	w.write("apps/c/coordinator.xml", definition{hours: 1}.xml())
	order := Order{Command: Update, DryRun: true, Properties: workflows.Properties{}}
	order.Properties.Set("db.password", "hunter2hunter2", "the test")
	diff := w.order(id, order).Diff
	assert.Contains(t, diff, "+db.password=")
	assert.NotContains(t, diff, "hunter2")
	w.expect(id, "RUNNING: WAITING")
	order.DryRun = false
	w.order(id, order)
	w.expect(id, "SUCCEEDED: SUCCEEDED")
}

func TestBackfill(t *testing.T) {
	for _, frequency := range []string{"60", "0 * * * *"} {
		t.Run(frequency, func(t *testing.T) {
			w := newWorld(t, epoch)
			id := w.submit(definition{hours: 9, frequency: frequency})
			between := func(from, to time.Time) Order {
				return Order{Command: Backfill, Runs: []store.Span{{From: from, To: to}}, Concurrency: new(2)}
			}
			require.ErrorContains(t, w.refusal(id, between(hour(-1), epoch)), "its own run")
			require.ErrorContains(t, w.refusal(id, between(hour(1), hour(2))), "yet to run")
			backfill := w.order(id, between(hour(-4).Add(time.Minute), hour(-1))).ID
			w.crash().start()
			w.let("h21", launcher.Succeeded).settle()
			w.expect(backfill, "RUNNING: SUCCEEDED RUNNING RUNNING")
			assert.Equal(t, hour(-1), w.runsOf(backfill)[2].Nominal)
		})
	}
}

func TestABundleIsItsCoordinators(t *testing.T) {
	w := newWorld(t, hour(1)).let("h0", launcher.Succeeded)
	w.write("apps/a/coordinator.xml", definition{hours: 1}.xml())
	w.write("apps/bundle.xml", `<bundle-app xmlns="uri:oozie:bundle:0.2" name="all"><controls><kick-off-time>2024-03-01T02:00Z</kick-off-time></controls>
		<coordinator name="a"><app-path>hdfs://nn/apps/a</app-path></coordinator><coordinator name="b"><app-path>hdfs://nn/apps/b</app-path></coordinator></bundle-app>`)
	_, _, err := w.Submit(t.Context(), w.submission(workflows.KindBundle, "apps"))
	require.ErrorContains(t, err, "the coordinator b")
	assert.Empty(t, w.coordinators)

	w.write("apps/b/coordinator.xml", definition{hours: 2}.xml())
	id, _, err := w.Submit(t.Context(), w.submission(workflows.KindBundle, "apps"))
	require.NoError(t, err)
	members, err := w.store.Members(t.Context(), id)
	require.NoError(t, err)
	w.settle()
	w.expect(id, "PREP:")
	w.at(hour(2))
	w.order(id, Order{Command: engine.Suspend})
	w.expect(id, "SUSPENDED:")
	w.order(id, Order{Command: engine.Kill})
	w.expect(id, "KILLED:")
	w.expect(members[0].ID, "SUCCEEDED: SUCCEEDED")
	w.expect(members[1].ID, "KILLED: SUCCEEDED KILLED")
	require.ErrorContains(t, w.refusal(id, Order{Command: Rerun, Coordinators: []string{"c"}}), `no coordinator "c"`)
	w.order(id, Order{Command: Rerun, Runs: []store.Span{{From: hour(1), To: hour(1)}}})
	w.expect(id, "RUNNING:")
	w.expect(members[1].ID, "RUNNING: SUCCEEDED RUNNING")

	require.NoError(t, w.store.ExpireSchedules(t.Context(), hour(3)))
	w.expect(members[0].ID, "SUCCEEDED:")
	w.expect(members[1].ID, "RUNNING: RUNNING")
	w.let("", launcher.Succeeded).settle()
	require.NoError(t, w.store.ExpireSchedules(t.Context(), hour(3)))
	for _, id := range []string{id, members[0].ID, members[1].ID} {
		_, err := w.store.Schedule(t.Context(), id)
		require.ErrorIs(t, err, store.ErrNotFound)
	}
	require.NoError(t, w.store.Expire(t.Context(), time.Now().Add(time.Hour)))
	_, left, err := w.store.Jobs(t.Context(), store.Filter{}, store.Page{})
	require.NoError(t, err)
	assert.Zero(t, left, "the workflows of runs expire too")
}
