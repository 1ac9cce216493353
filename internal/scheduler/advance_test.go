package scheduler

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
)

func TestARunStartsAtItsTimeAsItsCoordinatorsUser(t *testing.T) {
	w := newWorld(t, epoch.Add(-time.Millisecond)).let("", launcher.Succeeded)
	id := w.submit(definition{hours: 2})
	w.expect(id, "PREP:")
	w.at(epoch)
	w.expect(id, "RUNNING: SUCCEEDED")
	workflow := w.workflowOfRun(id, 1)
	assert.Equal(t, id+"@1", workflow.Job.Parent)
	assert.Equal(t, "ada", workflow.Input.Submission.Properties.Get("user.name"))
	assert.Equal(t, w.submission("", "").Cluster, workflow.Input.Site)
	w.at(hour(9))
	w.expect(id, "SUCCEEDED: SUCCEEDED SUCCEEDED")
	assert.Empty(t, w.coordinators)
}

func TestExecutionOrders(t *testing.T) {
	for order, want := range map[string][2]string{
		"FIFO":      {"RUNNING RUNNING READY READY", "RUNNING RUNNING READY READY READY"},
		"LIFO":      {"READY READY RUNNING RUNNING", "READY READY RUNNING RUNNING READY"},
		"LAST_ONLY": {"SKIPPED SKIPPED SKIPPED RUNNING", "SKIPPED SKIPPED SKIPPED RUNNING RUNNING"},
		"NONE":      {"SKIPPED SKIPPED SKIPPED SKIPPED", "SKIPPED SKIPPED SKIPPED SKIPPED RUNNING"},
	} {
		t.Run(order, func(t *testing.T) {
			w := newWorld(t, hour(3).Add(2*time.Minute))
			id := w.submit(definition{hours: 9, controls: "<concurrency>2</concurrency><execution>" + order + "</execution>"})
			w.expect(id, "RUNNING: "+want[0])
			w.at(hour(4))
			w.expect(id, "RUNNING: "+want[1])
		})
	}
}

func TestThrottleAndTimeout(t *testing.T) {
	w := newWorld(t, hour(9)).let("", launcher.Succeeded)
	id := w.submit(definition{hours: 4, input: "current(0)", controls: "<timeout>10</timeout><throttle>2</throttle>"})
	w.expect(id, "RUNNING: WAITING WAITING")
	assert.Equal(t, []string{"hdfs://nn/data/in/01/_SUCCESS"}, w.runsOf(id)[1].Missing)

	w.write("data/in/01/_SUCCESS", "")
	w.after(time.Minute)
	w.expect(id, "RUNNING: WAITING SUCCEEDED WAITING")
	w.after(10*time.Minute - time.Second)
	w.expect(id, "RUNNING: WAITING SUCCEEDED WAITING")
	w.after(time.Second)
	w.expect(id, "RUNNING: TIMEDOUT SUCCEEDED WAITING WAITING")

	w.crash().write("data/in/02/_SUCCESS", "")
	w.start()
	w.after(24 * time.Hour) // An input that came during the downtime still counts.
	w.expect(id, "DONEWITHERROR: TIMEDOUT SUCCEEDED SUCCEEDED TIMEDOUT")
	w.order(id, Order{Command: Ignore, Runs: append(numbers(1, 1), numbers(4, 4)...)})
	w.expect(id, "SUCCEEDED: IGNORED SUCCEEDED SUCCEEDED IGNORED")
}

func TestLookupsAreSharedAndBackOffUntilAJobEnds(t *testing.T) {
	for name, others := range map[string]int{"few": 0, "many": 2 * fewLookups} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, hour(1)).let("h1", launcher.Succeeded)
			waiting := definition{hours: 1, input: "current(0)", controls: "<timeout>-1</timeout>"}
			first, second := w.submit(waiting), w.submit(waiting)
			producer := w.submit(definition{hours: 1, output: "/data/in/${HOUR}"})
			for range 8 {
				w.after(maxPause)
			}
			require.Len(t, w.lookups.all, 1)
			for i := range others {
				l, _ := w.lookups.enter(lookupKey{uri: fmt.Sprint("/other/", i)}, new(coordinator))
				l.next.Add(maxPause.Milliseconds())
			}
			w.write("data/in/00/_SUCCESS", "")
			w.after(maxPause / 2)
			w.expect(first, "RUNNING: WAITING")
			w.let("h0", launcher.Succeeded).settle()
			for _, id := range []string{producer, first, second} {
				w.expect(id, "SUCCEEDED: SUCCEEDED")
			}
		})
	}
}

func TestYearsOfMinutesAreSkippedAtOnce(t *testing.T) {
	const minutes = 5 * 365 * 24 * 60
	for _, frequency := range []string{"1", "* * * * *"} {
		t.Run(frequency, func(t *testing.T) {
			w := newWorld(t, epoch.Add(minutes*time.Minute+time.Second))
			id := w.submit(definition{frequency: frequency, hours: minutes/60 + 1, controls: "<execution>LAST_ONLY</execution>"})
			assert.Equal(t, map[store.RunStatus]int{store.RunSkipped: minutes, store.RunRunning: 1}, w.record(id).Runs)
			runs := w.runsOf(id)
			require.Len(t, runs, maxSkips-1)
			assert.Equal(t, epoch.Add(minutes*time.Minute), runs[len(runs)-1].Nominal)
		})
	}
}

func TestEachNominalTimeRunsExactlyOnce(t *testing.T) {
	const hours = 12
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			w := newWorld(t, epoch).let("", launcher.Succeeded)
			id := w.submit(definition{hours: hours, input: "current(0)", controls: fmt.Sprintf(
				"<timeout>-1</timeout><concurrency>%d</concurrency><execution>%s</execution><throttle>%d</throttle>",
				1+random.IntN(3), []string{"FIFO", "LIFO"}[seed%2], 1+random.IntN(6))})
			toggle := func(command engine.Command) {
				if err := w.refusal(id, Order{Command: command}); err != nil {
					require.ErrorIs(t, err, engine.ErrState)
				}
			}
			for _, input := range random.Perm(hours) {
				w.write(fmt.Sprintf("data/in/%02d/_SUCCESS", input), "")
				w.clock.Add(time.Duration(random.Int64N(int64(6*time.Hour)) - int64(2*time.Hour)).Milliseconds())
				toggle([]engine.Command{engine.Suspend, engine.Resume, engine.Resume}[random.IntN(3)])
				// Crash after some number of commits, or when no more come.
				for target, tries := w.record(id).Version+random.Int64N(6), 0; w.record(id).Version < target && tries < 50; tries++ {
					w.tick()
					runtime.Gosched()
				}
				w.crash().start()
			}
			toggle(engine.Resume)
			w.at(hour(100))

			assert.Equal(t, store.JobSucceeded, w.record(id).Status)
			assert.Equal(t, map[store.RunStatus]int{store.RunSucceeded: hours}, w.record(id).Runs)
			jobs, _, err := w.store.Jobs(t.Context(), store.Filter{}, store.Page{Limit: 100})
			require.NoError(t, err)
			var got, want []string
			for _, job := range jobs {
				got = append(got, fmt.Sprint(job.Parent, " ", job.Name, " ", job.Run))
			}
			for n := range hours {
				want = append(want, fmt.Sprintf("%s@%d h%d 0", id, n+1, n))
			}
			assert.ElementsMatch(t, want, got)
		})
	}
}

// The two moments at which a crash could lose or double a run.
func TestASubmittedRunIsFoundOrStarted(t *testing.T) {
	w := newWorld(t, hour(1))
	id := w.submit(definition{hours: 2})
	w.expect(id, "RUNNING: RUNNING READY")
	record, runs := w.record(id), w.runsOf(id)
	record.Runs = map[store.RunStatus]int{store.RunSubmitted: 2}
	runs[0].Status, runs[1].Status, runs[1].Workflow = store.RunSubmitted, store.RunSubmitted, "never-started-W"
	require.NoError(t, w.store.CommitSchedules(store.ScheduleChange{Schedule: record, Runs: runs}))
	w.crash().start()
	w.let("", launcher.Succeeded).settle()
	w.expect(id, "SUCCEEDED: SUCCEEDED SUCCEEDED")
	jobs, _, err := w.store.Jobs(t.Context(), store.Filter{}, store.Page{Limit: 9})
	require.NoError(t, err)
	require.Len(t, jobs, 2)
	assert.Equal(t, []string{"never-started-W", runs[0].Workflow}, []string{jobs[0].ID, jobs[1].ID})
}

func TestSLAMissesAreAlerts(t *testing.T) {
	sla := func(nominal string) string {
		return `<sla:info><sla:nominal-time>` + nominal + `</sla:nominal-time><sla:should-start>10</sla:should-start>
			<sla:should-end>30</sla:should-end><sla:max-duration>${1 * HOURS}</sla:max-duration></sla:info>`
	}
	w := newWorld(t, epoch).let("h0", launcher.Succeeded)
	missed := func(id string) (found []string) {
		alerts, err := w.store.Alerts(t.Context(), store.AlertFilter{ID: id, Limit: 99})
		require.NoError(t, err)
		for _, alert := range alerts {
			found = append(found, alert.Action+" "+alert.Rule)
		}
		return found
	}
	w.workflow(sla("2024-03-01T01:00Z"))
	w.write("data/in/00/_SUCCESS", "")
	id := w.submit(definition{hours: 2, input: "current(0)", sla: sla("${coord:nominalTime()}")})
	w.at(hour(1).Add(9 * time.Minute))
	assert.Empty(t, missed(id))
	w.after(time.Minute)
	assert.Equal(t, []string{"2 sla-start"}, missed(id))
	w.write("data/in/01/_SUCCESS", "")
	w.after(time.Minute)
	w.crash().start()
	w.after(time.Hour)
	assert.ElementsMatch(t, []string{"2 sla-start", "2 sla-end", "2 sla-duration"}, missed(id))
	// The engine has the real clock, by which the workflow is late.
	assert.ElementsMatch(t, []string{" sla-start", " sla-end", "a sla-start", "a sla-end"}, missed(w.runsOf(id)[1].Workflow))
}
