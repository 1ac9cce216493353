package watch

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/monitor"
)

// report is what has been read of a MapReduce job.
type report struct {
	conf    func(string) string
	secrets secret.Set
	// touches are dropped once they have been judged.
	touches        []monitor.Touch
	counters       history.Counters
	tasks          []monitor.Task
	failedAttempts int
	// work changes whenever the job gets on.
	work float64
}

// visit is one look at a job, made on a goroutine of its own.
type visit struct {
	report
	app    *application
	job    mapreduce.Job
	budget *rate.Limiter
	began  time.Time
	// err is the first failure, after which nothing more is asked.
	err error
}

const (
	// requestLimit keeps masters that hang from holding up the others.
	requestLimit = 10 * time.Second
	// A job that has ended is tried for this long, if the history server lacks it (as it
	// does one that was killed through YARN) or cannot be read.
	absencePatience = time.Minute
	outagePatience  = time.Hour
	// tasksPerInterval spaces out the visits to a large job, whose lists are costly.
	tasksPerInterval = 2000
)

func (c *cluster) dispatch(ctx context.Context) {
	for ; len(c.ended) > 0 && c.visiting < maxVisiting && c.recalling < maxRecalling; c.ended = c.ended[1:] {
		c.begin(ctx, c.ended[0])
	}
	for ; len(c.live) > 0 && c.visiting < maxVisiting; c.live = c.live[1:] {
		c.begin(ctx, c.live[0])
	}
}

func (c *cluster) begin(ctx context.Context, app *application) {
	v := &visit{report: app.report, app: app, job: c.Jobs.JobOf(app.Application), budget: c.budget, began: time.Now()}
	run := app.run(c.watcher, v.began)
	app.busy = true
	if c.visiting++; !v.job.Live() {
		c.recalling++
	}
	go func() {
		v.read(ctx, c.watcher, run)
		c.visits <- v
	}()
}

// absorb takes in a visit, and judges the job at once.
func (c *cluster) absorb(ctx context.Context, v *visit) error {
	app, now := v.app, time.Now()
	if c.visiting--; !v.job.Live() {
		c.recalling--
	}
	if app.busy = false; ctx.Err() != nil || c.apps[app.ID] != app {
		return ctx.Err()
	}
	app.report, app.visited = v.report, v.began
	app.notBefore = now.Add(c.Interval * time.Duration(len(app.tasks)/tasksPerInterval))
	absent := errors.Is(v.err, mapreduce.ErrNoReport)
	switch waited := now.Sub(app.seenEnded); {
	case v.job.Live() && app.Ended():
		app.notBefore = time.Time{}
	case v.job.Live() && v.err != nil && now.Sub(v.began) > requestLimit/2:
		app.notBefore = now.Add(3 * requestLimit)
	case v.job.Live():
	case v.err == nil || absent && (waited > absencePatience || app.State == yarn.StateKilled):
		app.complete = true
	case waited > outagePatience:
		app.complete = true
		c.Logger.Warn("the monitor has judged a job without its history", "application", app.ID, "error", v.err)
	default:
		app.notBefore = now.Add(waited / 4)
	}
	return c.consider(ctx, app, now)
}

// ask makes one request, within the budget.
func ask[T any](ctx context.Context, v *visit, request func(context.Context) (T, error)) (reply T, ok bool) {
	if v.err == nil {
		v.err = v.budget.Wait(ctx)
	}
	if v.err == nil {
		if v.job.Live() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, requestLimit)
			defer cancel()
		}
		reply, v.err = request(ctx)
	}
	return reply, v.err == nil
}

func (v *visit) read(ctx context.Context, w *watcher, run *monitor.Run) {
	if v.conf == nil {
		if conf, ok := ask(ctx, v, v.job.Conf); ok {
			v.secrets = v.secrets.With(maps.All(conf))
			v.touches, v.conf = touchesOf(conf, v.job.Application), w.compact(conf, v.secrets)
		}
	}
	details, _ := ask(ctx, v, v.job.Details)
	counters, _ := ask(ctx, v, v.job.Counters)
	tasks, ok := ask(ctx, v, v.job.Tasks)
	if !ok {
		return
	}
	before := v.tasks
	v.counters, v.tasks = history.Counters(counters), tasksOf(tasks)
	v.failedAttempts, v.work = details.FailedMapAttempts+details.FailedReduceAttempts, workOf(counters, tasks)
	run.Conf, run.Counters, run.Tasks = v.conf, v.counters, v.tasks
	for _, i := range w.inspected(run) {
		if task := &v.tasks[i]; i < len(before) && before[i].ID == task.ID && before[i].Succeeded && task.Succeeded && before[i].Input != nil {
			*task = before[i]
		} else {
			v.inspect(ctx, task)
		}
	}
	if v.err != nil { // A verdict on some of the peers could be the wrong one.
		v.tasks = before
	}
}

// inspect reads a task's successful attempt, or else the one that has run longest. Its
// time replaces the task's, so that attempts which failed do not make a straggler.
func (v *visit) inspect(ctx context.Context, task *monitor.Task) {
	attempts, _ := ask(ctx, v, func(ctx context.Context) ([]mapreduce.Attempt, error) { return v.job.Attempts(ctx, task.ID) })
	var best mapreduce.Attempt
	for _, attempt := range attempts {
		if attempt.State == stateSucceeded || attempt.State == stateRunning && best.State == "" {
			best = attempt
		}
	}
	if best.ID == "" {
		return
	}
	counters, ok := ask(ctx, v, func(ctx context.Context) (mapreduce.Counters, error) {
		return v.job.AttemptCounters(ctx, task.ID, best.ID)
	})
	if !ok {
		return
	}
	own := counters[taskCounters]
	task.Elapsed, task.Progress = min(task.Elapsed, time.Duration(best.ElapsedMS)*time.Millisecond), best.Progress
	task.Input = &monitor.Input{
		Records: own["MAP_INPUT_RECORDS"] + own["REDUCE_INPUT_RECORDS"], Bytes: counters[inputCounters]["BYTES_READ"] + own["REDUCE_SHUFFLE_BYTES"],
		Node: (&url.URL{Host: best.Node}).Hostname(), Status: best.Status,
	}
}

// Hadoop's names.
const (
	stateRunning   = "RUNNING"
	stateSucceeded = "SUCCEEDED"
	jobCounters    = "org.apache.hadoop.mapreduce.JobCounter"
	taskCounters   = "org.apache.hadoop.mapreduce.TaskCounter"
	inputCounters  = "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter"
)

// tasksOf takes the maps first. A reduce's time counts from the end of the last.
func tasksOf(listed []mapreduce.Task) []monitor.Task {
	tasks, mapsEnded, mapsLeft := make([]monitor.Task, len(listed)), mapreduce.Millis(0), false
	for i, task := range listed {
		elapsed := task.ElapsedMS
		switch {
		case task.Type == "MAP":
			mapsEnded, mapsLeft = max(mapsEnded, task.Finished), mapsLeft || !mapreduce.Ended(task.State)
		case mapsLeft:
			elapsed = 0
		default:
			elapsed -= int64(max(mapsEnded-task.Started, 0))
		}
		tasks[i] = monitor.Task{
			ID: task.ID, Type: task.Type, Running: task.State == stateRunning, Succeeded: task.State == stateSucceeded,
			Elapsed: time.Duration(max(elapsed, 0)) * time.Millisecond, Progress: task.Progress,
		}
	}
	return tasks
}

// workOf leaves out the counters of time and memory, which move in a task that hangs too.
func workOf(counters mapreduce.Counters, tasks []mapreduce.Task) float64 {
	var counted int64
	for group, values := range counters {
		for name, value := range values {
			if group != jobCounters && (group != taskCounters || !strings.Contains(name, "MILLI") && !strings.Contains(name, "MEMORY") && !strings.Contains(name, "HEAP")) {
				counted += value
			}
		}
	}
	work := float64(counted)
	for _, task := range tasks {
		work += task.Progress
	}
	return work
}
