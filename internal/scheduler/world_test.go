package scheduler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/runner"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

var epoch = time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)

func hour(n int) time.Time { return epoch.Add(time.Duration(n) * time.Hour) }

// world is a scheduler on a fake clock, with a real store and engine, and a sandbox.
type world struct {
	*Scheduler
	t     *testing.T
	dir   string
	clock atomic.Int64
	gate  *gate
}

// gate stands in for the launchers. It holds each attempt until it is told how that ends.
type gate struct {
	runner.Runner
	mu sync.Mutex
	// outcomes are by the workflow's name, or "" for any. held has the attempts that have none.
	outcomes map[string]launcher.Outcome
	held     map[context.Context]string
}

func (g *gate) Release(string) {}

func (g *gate) outcome(name string) (launcher.Outcome, bool) {
	if outcome, ok := g.outcomes[name]; ok {
		return outcome, true
	}
	outcome, ok := g.outcomes[""]
	return outcome, ok
}

func (g *gate) Run(ctx context.Context, attempt runner.Attempt, _ runner.Observer) (launcher.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for ctx.Err() == nil {
		g.mu.Lock()
		outcome, ok := g.outcome(attempt.AppName)
		g.held[ctx] = attempt.AppName
		g.mu.Unlock()
		if ok {
			return launcher.Result{Outcome: outcome, Failure: actions.Failure{Final: true}}, nil
		}
		time.Sleep(time.Millisecond)
	}
	if err := context.Cause(ctx); errors.Is(err, runner.ErrDetached) {
		return launcher.Result{}, err
	}
	return launcher.Result{Outcome: launcher.Killed}, nil
}

func (g *gate) holding() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.held, func(ctx context.Context, name string) bool { _, ok := g.outcome(name); return ok || ctx.Err() != nil })
	return len(g.held)
}

func (w *world) let(name string, outcome launcher.Outcome) *world {
	w.gate.mu.Lock()
	defer w.gate.mu.Unlock()
	w.gate.outcomes[name] = outcome
	return w
}

func newWorld(t *testing.T, now time.Time) *world {
	t.Parallel()
	w := &world{t: t, dir: t.TempDir(), gate: &gate{outcomes: map[string]launcher.Outcome{}, held: map[context.Context]string{}}}
	w.clock.Store(now.UnixMilli())
	w.start()
	t.Cleanup(func() { w.crash() })
	w.workflow("")
	return w
}

// workflow writes the one that every coordinator runs. It is named after its run's hour.
func (w *world) workflow(sla string) {
	w.write("wf/workflow.xml", `<workflow-app xmlns="uri:oozie:workflow:1.0" xmlns:sla="uri:oozie:sla:0.2" name="${name}"><start to="a"/>
		<action name="a"><shell xmlns="uri:oozie:shell-action:1.0"><exec>true</exec></shell><ok to="end"/><error to="fail"/>`+sla+`</action>
		<kill name="fail"><message>no</message></kill><end name="end"/>`+sla+`</workflow-app>`)
}

func (w *world) start() {
	ctx := w.t.Context()
	h, err := home.Open(filepath.Join(w.dir, "state"))
	require.NoError(w.t, err)
	jobs, err := store.Open(ctx, h.Store())
	require.NoError(w.t, err)
	e, err := engine.New(engine.Options{
		Home: h, Store: jobs, Runner: w.gate, Loader: &app.Loader{Catalog: actions.Builtin()}, Connect: actions.Connect,
		Logger: slog.New(slog.NewTextHandler(w.t.Output(), nil)),
	})
	require.NoError(w.t, err)
	unfinished, err := jobs.Unfinished(ctx)
	require.NoError(w.t, err)
	for _, job := range unfinished {
		require.NoError(w.t, e.Adopt(ctx, job.ID))
	}
	w.Scheduler, err = New(ctx, e, func() time.Time { return time.UnixMilli(w.clock.Load()) })
	require.NoError(w.t, err)
}

// crash closes the store under whatever is going on, so that nothing more is committed.
func (w *world) crash() *world {
	w.halt()
	err := w.store.Close()
	w.work.Wait()
	require.NoError(w.t, errors.Join(err, w.engine.Close()))
	return w
}

// settle ticks until nothing changes.
func (w *world) settle() {
	for quiet, last := 0, ""; quiet < 3; quiet++ {
		w.tick()
		w.work.Wait()
		require.Eventually(w.t, func() bool { return w.engine.Counts().Unfinished == w.gate.holding() }, time.Minute, time.Millisecond)
		schedules, _, err := w.store.Schedules(w.t.Context(), workflows.KindCoordinator, store.Filter{}, store.Page{Limit: 100})
		require.NoError(w.t, err)
		state := fmt.Sprint(w.watcher.position)
		for _, s := range schedules {
			state += fmt.Sprint(" ", s.Version)
		}
		if state != last {
			quiet, last = 0, state
		}
	}
}

func (w *world) at(t time.Time) {
	w.clock.Store(t.UnixMilli())
	w.settle()
}

func (w *world) after(d time.Duration) { w.at(w.wall().Add(d)) }

func (w *world) path(name string) string { return filepath.Join(w.dir, "sandbox", name) }

func (w *world) write(name, content string) {
	require.NoError(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
	require.NoError(w.t, os.WriteFile(w.path(name), []byte(content), 0o666))
}

// definition is an hourly coordinator from the epoch on, unless its frequency says otherwise.
type definition struct {
	frequency, controls, input, output, sla string
	hours                                   int
}

func (d definition) xml() string {
	dataset := func(name, template string) string {
		return fmt.Sprintf(`<dataset name="%s" frequency="60" initial-instance="2024-02-01T00:00Z" timezone="UTC"><uri-template>%s</uri-template></dataset>`, name, template)
	}
	var inputs, value string
	if d.input != "" {
		inputs, value = `<input-events><data-in name="in" dataset="in"><instance>${coord:`+d.input+`}</instance></data-in></input-events>`, "${coord:dataIn('in')}"
	}
	if d.frequency == "" {
		d.frequency = "60"
	}
	if d.output == "" {
		d.output = "/data/out/${HOUR}"
	}
	return fmt.Sprintf(`<coordinator-app xmlns="uri:oozie:coordinator:0.4" xmlns:sla="uri:oozie:sla:0.2" name="c" frequency="%s" start="2024-03-01T00:00Z" end="%s" timezone="UTC">
		<controls>%s</controls><datasets>%s</datasets>%s
		<output-events><data-out name="out" dataset="out"><instance>${coord:current(0)}</instance></data-out></output-events>
		<action><workflow><app-path>hdfs://nn/wf</app-path><configuration>
		<property><name>name</name><value>h${coord:formatTime(coord:nominalTime(), 'H')}</value></property>
		<property><name>in</name><value>[%s]</value></property>
		</configuration></workflow>%s</action></coordinator-app>`, d.frequency, hour(d.hours).Format("2006-01-02T15:04Z"),
		d.controls, dataset("in", "hdfs://nn/data/in/${HOUR}")+dataset("out", "hdfs://nn"+d.output), inputs, value, d.sla)
}

func (w *world) submission(kind workflows.Kind, folder string) Submission {
	properties := workflows.Properties{}
	properties.Set(kind.PathProperty(), "hdfs://nn/"+folder, "the test")
	properties.Set(workflows.UserProperty, "ada", "the test")
	return Submission{Submission: workflows.Submission{Properties: properties}, Kind: kind, Cluster: actions.Site{User: "ada", Sandbox: w.path("/")}}
}

func (w *world) submit(d definition) string {
	w.t.Helper()
	w.write("apps/c/coordinator.xml", d.xml())
	id, _, err := w.Submit(w.t.Context(), w.submission(workflows.KindCoordinator, "apps/c"))
	require.NoError(w.t, err)
	w.settle()
	return id
}

func (w *world) order(id string, order Order) Outcome {
	w.t.Helper()
	outcome, err := w.Steer(w.t.Context(), id, order)
	require.NoError(w.t, err)
	w.settle()
	return outcome
}

func (w *world) refusal(id string, order Order) error {
	_, err := w.Steer(w.t.Context(), id, order)
	return err
}

func (w *world) record(id string) *store.Schedule {
	record, err := w.store.Schedule(w.t.Context(), id)
	require.NoError(w.t, err)
	return record
}

func (w *world) runsOf(id string) []*store.Run {
	runs, _, err := w.store.Runs(w.t.Context(), w.record(id), store.RunFilter{}, store.Page{Limit: 1000})
	require.NoError(w.t, err)
	return runs
}

// expect compares the coordinator's status and those of its runs, as "RUNNING: SUCCEEDED WAITING".
func (w *world) expect(id, want string) {
	w.t.Helper()
	words := []string{string(w.record(id).Status) + ":"}
	for _, r := range w.runsOf(id) {
		words = append(words, string(r.Status))
	}
	require.Equal(w.t, want, strings.Join(words, " "))
}

func (w *world) workflowOfRun(id string, number int) *store.Snapshot {
	snapshot, err := w.store.Snapshot(w.t.Context(), w.runsOf(id)[number-1].Workflow)
	require.NoError(w.t, err)
	return snapshot
}

func numbers(first, last int) []store.Span { return []store.Span{{First: first, Last: last}} }
