package scheduler

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

func TestARerunDeletesASharedOutputOnce(t *testing.T) {
	w := newWorld(t, hour(2)).let("", launcher.Succeeded)
	inputs := []string{"data/in/00/_SUCCESS", "data/in/01/_SUCCESS", "data/in/02/_SUCCESS"}
	for _, input := range inputs {
		w.write(input, "")
	}
	id := w.submit(definition{hours: 3, controls: "<concurrency>3</concurrency>", input: "current(0)", output: "/data/out/${DAY}"})
	w.write("data/out/01/old", "")
	require.NoError(t, os.Remove(w.path(inputs[0])))
	assert.Len(t, w.order(id, Order{Command: Rerun, Runs: numbers(1, 3), DryRun: true}).Deletes, 1)
	w.order(id, Order{Command: Rerun, Runs: numbers(1, 3)})
	w.expect(id, "RUNNING: WAITING SUCCEEDED SUCCEEDED")
	assert.NoFileExists(t, w.path("data/out/01/old"))

	w.write("data/out/01/new", "")
	w.write(inputs[0], "")
	w.crash().start()
	w.after(time.Minute)
	w.expect(id, "SUCCEEDED: SUCCEEDED SUCCEEDED SUCCEEDED")
	assert.FileExists(t, w.path("data/out/01/new"), "the other runs of the rerun wrote it")

	w.order(id, Order{Command: Rerun, Runs: numbers(1, 1)})
	assert.NoFileExists(t, w.path("data/out/01/new"))
}

func TestACleanUpKnowsAnInputByAnySpelling(t *testing.T) {
	for _, output := range []string{":8020/data/in", "/data//in/", "/data/out/../in"} {
		t.Run(output, func(t *testing.T) {
			w := newWorld(t, epoch).let("", launcher.Succeeded)
			w.write("data/in/00/_SUCCESS", "")
			id := w.submit(definition{hours: 1, input: "current(0)", output: output})
			w.order(id, Order{Command: Rerun, Runs: numbers(1, 1)})
			assert.Contains(t, w.runsOf(id)[0].Message, "own input")
			assert.FileExists(t, w.path("data/in/00/_SUCCESS"))
		})
	}
}

func TestAKillStopsACleanUpThatIsYetToBegin(t *testing.T) {
	w := newWorld(t, epoch).let("", launcher.Succeeded)
	id := w.submit(definition{hours: 2})
	w.write("data/out/00/part", "")
	w.order(id, Order{Command: Change, Concurrency: new(0)})
	w.order(id, Order{Command: Rerun, Runs: numbers(1, 1)})
	var v *visit // It has its copy of the run from before the kill.
	require.NoError(t, w.with(id, func(c *coordinator) error {
		c.attended[1], c.Concurrency = true, 1
		c.startReady()
		v = &visit{c, c.program, c.find(1).Run}
		return nil
	}))
	require.NoError(t, w.refusal(id, Order{Command: engine.Kill, Runs: numbers(1, 1)}))
	v.run()
	w.settle()
	w.expect(id, "RUNNING: KILLED")
	assert.FileExists(t, w.path("data/out/00/part"))
}

func TestABackfillHasItsTimesToItself(t *testing.T) {
	w := newWorld(t, hour(9)).let("h0", launcher.Succeeded)
	id := w.submit(definition{hours: 1})
	between := func(from, to int) Order {
		return Order{Command: Backfill, Runs: []store.Span{{From: hour(from), To: hour(to)}}}
	}
	backfill := w.order(id, between(-1, 2)).ID
	for _, order := range []Order{between(2, 3), between(-3, -1), {Command: Rerun, Runs: numbers(1, 1)}, {Command: Change, End: new(hour(2))}} {
		require.ErrorContains(t, w.refusal(id, order), "the backfill "+backfill)
	}
	require.ErrorContains(t, w.refusal(backfill, between(5, 6)), "itself a backfill")
	require.ErrorContains(t, w.refusal(backfill, Order{Command: Change, End: new(hour(5))}), "cannot grow")
	w.order(id, between(3, 3))
	w.order(backfill, Order{Command: engine.Kill})
	w.order(id, Order{Command: Change, End: new(hour(3))})
	w.expect(id, "RUNNING: SUCCEEDED RUNNING READY")
}

func TestRunsThatCannotStartHoldBackTheRest(t *testing.T) {
	s := store.Schedule{Throttle: 12, Runs: map[store.RunStatus]int{store.RunSubmitted: 999}}
	assert.False(t, s.Throttled())
	s.Runs[store.RunReady]++
	assert.True(t, s.Throttled())
}

func TestAnUpdateTakesTheEndThatAChangeGave(t *testing.T) {
	w := newWorld(t, epoch)
	id := w.submit(definition{hours: 2})
	w.write("apps/c/coordinator.xml", definition{hours: 5}.xml())
	require.ErrorContains(t, w.refusal(id, Order{Command: Update}), "cannot change the end")
	w.order(id, Order{Command: Change, End: new(hour(5))})
	w.order(id, Order{Command: Update})
}

func TestAnUpdateReadsTheFolderThatWasUploaded(t *testing.T) {
	w := newWorld(t, epoch)
	id := w.submit(definition{hours: 2})
	local := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(local, "coordinator.xml"), []byte(definition{hours: 2, controls: "<throttle>7</throttle>"}.xml()), 0o666))
	require.NoError(t, w.with(id, func(c *coordinator) error {
		c.program.Input.Uploaded = dfs.Path{Scheme: "file", Authority: "localhost", Name: local}
		return nil
	}))
	w.order(id, Order{Command: Update})
	assert.Equal(t, 7, w.record(id).Throttle)
}

func TestABundleStaysWithinTheLimitOnCoordinators(t *testing.T) {
	w := newWorld(t, hour(-1))
	w.engine.MaxJobs = 2
	w.submit(definition{hours: 1})
	const member = `<coordinator name="NAME"><app-path>hdfs://nn/apps/c</app-path></coordinator>`
	w.write("apps/bundle.xml", `<bundle-app xmlns="uri:oozie:bundle:0.2" name="all">`+member+strings.Replace(member, "NAME", "other", 1)+`</bundle-app>`)
	_, _, err := w.Submit(t.Context(), w.submission(workflows.KindBundle, "apps"))
	require.ErrorIs(t, err, engine.ErrBusy)
	w.submit(definition{hours: 1})
}

func TestOutputsThatNestAcrossRuns(t *testing.T) {
	inner, outer := nested([][]string{{"hdfs://nn/d/01/", "hdfs://nn/d/02/00/"}, {"hdfs://nn/d/02/"}})
	assert.Equal(t, []string{"hdfs://nn/d/02/00/", "hdfs://nn/d/02/"}, []string{inner, outer})
	inner, _ = nested([][]string{{"hdfs://nn/d/1/", "hdfs://nn/d/1/00/"}, {"hdfs://nn/d/1/", "hdfs://nn/d/1/01/"}, {"hdfs://nn/d/11/"}})
	assert.Empty(t, inner, "a folder that they share is deleted once")
}
