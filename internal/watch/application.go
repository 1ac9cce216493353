package watch

import (
	"maps"
	"slices"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/monitor"
)

const typeMapReduce = "MAPREDUCE"

// application is what is known of one on YARN.
type application struct {
	yarn.Application
	report
	series  string
	parent  monitor.Subject
	earlier []monitor.Sample
	deleted monitor.Deletion
	fired   fired
	pulse   pulse[[2]float64]

	priority priority
	// busy is set during a visit. notBefore holds back the next.
	busy               bool
	visited, notBefore time.Time
	// seenEnded is when it was first listed as ended, and complete says that nothing more will be read.
	seenEnded time.Time
	complete  bool
}

func newApplication(listed yarn.Application) *application {
	app := &application{fired: fired{}}
	app.secrets = secret.Set{}.With(maps.All(map[string]string{"name": listed.Name}))
	app.series = applicationSeries(listed.User, app.secrets.Hide(listed.Name))
	return app
}

func (a *application) hasTasks() bool { return a.Type == typeMapReduce }

// isLauncher is true of Howdah's own, whose times say nothing: their attempts are watched instead.
func (a *application) isLauncher() bool { return slices.Contains(a.Tags, launcher.Tag+"-launcher") }

func (a *application) run(w *watcher, now time.Time) *monitor.Run {
	if parent, ok := w.parents.Load(a.ID); ok && parent.(monitor.Subject).User == a.User {
		a.parent = parent.(monitor.Subject)
	}
	if deleted, ok := w.deletions.Load(monitor.Subject{Application: a.ID, User: a.User}); ok {
		a.deleted = deleted.(monitor.Deletion)
	}
	run := &monitor.Run{
		Subject: a.parent, Type: a.Type, Queue: a.Queue, Ended: a.Ended(), Progress: a.Progress, Deleted: a.deleted, Earlier: a.earlier,
		Conf: a.conf, Counters: a.counters, Tasks: a.tasks, FailedAttempts: a.failedAttempts, Touches: a.touches,
	}
	run.Application, run.Name, run.User = a.ID, a.Name, a.User
	if a.isLauncher() {
		return run
	}
	run.Elapsed = a.Elapsed - a.queued()
	// Other frameworks report a constant progress.
	if a.hasTasks() && a.State == yarn.StateRunning {
		run.Idle = a.pulse.idle([2]float64{a.Progress, a.work}, now)
	} else {
		a.pulse.since = time.Time{}
	}
	return run
}

// queued is the wait for its first master. The history server's times leave that out already.
func (a *application) queued() time.Duration {
	switch {
	case !a.Launched.IsZero():
		return a.Launched.Sub(a.Started)
	case a.State == yarn.StateRunning || a.FinalStatus == yarn.Succeeded:
		return 0
	}
	return a.Elapsed
}

// priority says how pressing a visit is.
type priority int

const (
	never priority = iota
	routine
	// news is for a job that has not been read since it started or ended.
	news
	// suspect is for one with a task that a rule would want to inspect by now, if it still runs.
	suspect
)

func (c *cluster) priorityOf(app *application, now time.Time) priority {
	switch {
	case !app.hasTasks() || app.busy || app.complete || now.Before(app.notBefore):
		return never
	case app.Ended() || app.State == yarn.StateRunning && app.conf == nil:
		return news
	case app.State != yarn.StateRunning || app.isLauncher():
		return never
	}
	run := app.run(c.watcher, now)
	run.Tasks = slices.Clone(run.Tasks)
	for i, task := range run.Tasks {
		if task.Running && task.Elapsed > 0 {
			run.Tasks[i].Elapsed += now.Sub(app.visited)
		}
	}
	if slices.ContainsFunc(c.inspected(run), func(i int) bool { return run.Tasks[i].Input == nil }) {
		return suspect
	}
	return routine
}

// inspected returns the indexes of the tasks that the rules want to know more of.
func (w *watcher) inspected(run *monitor.Run) (indexes []int) {
	for _, rule := range w.Rules {
		inspector, ok := rule.(monitor.Inspector)
		if !ok {
			continue
		}
		for _, id := range guarded(w, rule, func() []string { return inspector.Inspect(run) }) {
			i := slices.IndexFunc(run.Tasks, func(task monitor.Task) bool { return task.ID == id })
			if i >= 0 && len(indexes) < monitor.MaxInspected && !slices.Contains(indexes, i) {
				indexes = append(indexes, i)
			}
		}
	}
	return indexes
}
