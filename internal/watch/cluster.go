package watch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
)

// cluster watches YARN. At each interval it lists the applications and judges them all;
// in between it visits MapReduce jobs, the most pressing first, as fast as its budget allows.
// Only run's goroutine touches it.
type cluster struct {
	*watcher
	budget *rate.Limiter
	apps   map[string]*application
	// live and ended hold the jobs to visit. visiting counts those under way, and recalling those of them that have ended.
	live, ended         []*application
	visiting, recalling int
	visits              chan *visit

	// saved is the checkpoint: all that ended before it, by the ResourceManager's clock, is dealt with.
	saved time.Time
	// latest is the last end that has been listed.
	latest time.Time
	// done has the ends of the applications that are dealt with, and may be listed again.
	done    map[string]time.Time
	samples []store.SampledRun
	// caughtUp says that no application can have been forgotten by the ResourceManager unseen.
	caughtUp bool
	// finished brings the history server's list, while that is being asked for.
	finished       chan finishedJobs
	history, reads health
}

type finishedJobs struct {
	jobs []mapreduce.Details
	err  error
}

const (
	clusterName = "yarn"
	// overlap covers an application that is listed later than others that ended after it.
	overlap     = 10 * time.Second
	maxVisiting = 16
	// maxRecalling leaves the running jobs their turns while the history server hangs.
	maxRecalling = maxVisiting / 2
)

func newCluster(w *watcher) *cluster {
	return &cluster{
		watcher: w, budget: rate.NewLimiter(rate.Limit(w.MaxRequests), maxVisiting), apps: map[string]*application{},
		done: map[string]time.Time{}, visits: make(chan *visit, maxVisiting),
		history: health{logger: w.Logger, what: "list the history server's jobs"}, reads: health{logger: w.Logger, what: "judge a job"},
	}
}

func (c *cluster) run(ctx context.Context) {
	ticker, state := time.NewTicker(c.Interval), health{logger: c.Logger, what: "watch YARN"}
	defer ticker.Stop()
	state.note(ctx, c.poll(ctx))
	for ctx.Err() == nil {
		c.dispatch(ctx)
		select {
		case <-ticker.C:
			state.note(ctx, c.poll(ctx))
		case v := <-c.visits:
			c.reads.note(ctx, c.absorb(ctx, v))
		case <-ctx.Done():
		}
	}
	for range c.visiting {
		<-c.visits
	}
}

func (c *cluster) poll(ctx context.Context) error {
	if c.saved.IsZero() {
		if err := c.resume(ctx); err != nil {
			return err
		}
	}
	listed, err := c.list(ctx)
	if err != nil {
		c.fallBehind()
		c.live, c.ended = nil, nil
		return err
	}
	var errs []error
	for id, app := range c.apps {
		if _, ok := listed[id]; !ok && !app.Ended() { // Forgotten. If it has ended, the history server has it.
			delete(c.apps, id)
			c.fallBehind()
		}
	}
	for id, report := range listed {
		if _, done := c.done[id]; !done {
			errs = append(errs, c.track(ctx, report))
		}
	}
	if err := errors.Join(errs...); err != nil {
		c.fallBehind()
		return err
	}
	now := time.Now()
	c.live, c.ended = nil, nil
	for _, app := range c.apps {
		errs = append(errs, c.consider(ctx, app, now))
		switch app.priority = c.priorityOf(app, now); {
		case app.priority == never:
		case app.Ended():
			c.ended = append(c.ended, app)
		default:
			c.live = append(c.live, app)
		}
	}
	slices.SortFunc(c.live, byUrgency)
	slices.SortFunc(c.ended, byUrgency)
	return errors.Join(append(errs, c.checkpoint())...)
}

func byUrgency(a, b *application) int {
	return cmp.Or(cmp.Compare(b.priority, a.priority), a.visited.Compare(b.visited), b.Started.Compare(a.Started))
}

// fallBehind notes that an application may have been missed, even by a list that is on its way.
func (c *cluster) fallBehind() { c.caughtUp, c.finished = false, nil }

// resume begins at the checkpoint, or else now.
func (c *cluster) resume(ctx context.Context) error {
	saved := time.Now()
	found, err := c.Store.Checkpoint(ctx, clusterName, &saved)
	if err == nil && !found {
		err = c.Store.SaveCheckpoint(clusterName, saved)
	}
	if err == nil {
		c.saved, c.latest = saved, saved
	}
	return err
}

// list returns the applications that are live or have lately ended. It asks for the
// live ones first, so one that ends in between is in both answers rather than neither.
func (c *cluster) list(ctx context.Context) (map[string]yarn.Application, error) {
	live, err := c.YARN.Applications(ctx, yarn.Query{States: yarn.LiveStates()})
	if err != nil {
		return nil, err
	}
	ended, err := c.YARN.Applications(ctx, yarn.Query{FinishedSince: c.latest.Add(-overlap)})
	if err != nil {
		return nil, err
	}
	listed := make(map[string]yarn.Application, len(live)+len(ended))
	for _, app := range slices.Concat(c.catchUp(ctx), live, ended) {
		listed[app.ID] = app
	}
	return listed, nil
}

// catchUp returns the jobs that the ResourceManager may have forgotten while it was not watched.
// It does not wait for the history server: one call asks, and a later one takes the answer.
func (c *cluster) catchUp(ctx context.Context) (apps []yarn.Application) {
	if c.caughtUp = c.caughtUp || c.Jobs.HistoryURL().Host == ""; c.caughtUp {
		return nil
	}
	if c.finished == nil {
		finished, since := make(chan finishedJobs, 1), c.saved.Add(-overlap)
		c.finished = finished
		go func() {
			jobs, err := c.Jobs.FinishedSince(ctx, since)
			finished <- finishedJobs{jobs, err}
		}()
	}
	if len(c.finished) == 0 {
		return nil
	}
	answer := <-c.finished
	c.history.note(ctx, answer.err)
	c.caughtUp, c.finished = answer.err == nil, nil
	for _, job := range answer.jobs {
		id, _ := mapreduce.ApplicationID(job.ID)
		apps = append(apps, yarn.Application{
			ID: id, Name: job.Name, User: job.User, Queue: job.Queue, Type: typeMapReduce, State: yarn.StateFinished, FinalStatus: yarn.FinalStatus(job.State),
			Started: job.Started.Time(), Finished: job.Finished.Time(), Elapsed: job.Finished.Time().Sub(job.Started.Time()),
		})
	}
	return apps
}

func (c *cluster) track(ctx context.Context, report yarn.Application) error {
	app := c.apps[report.ID]
	if app == nil {
		app = newApplication(report)
		var err error
		if app.earlier, err = c.Store.Samples(ctx, app.series, report.ID); err != nil {
			return err
		}
		c.apps[report.ID] = app
	}
	if app.Application = report; app.Ended() && app.seenEnded.IsZero() {
		app.seenEnded, app.notBefore = time.Now(), time.Time{}
		app.complete = !app.hasTasks() || c.Jobs.HistoryURL().Host == ""
	}
	if slices.Contains(app.Tags, launcher.Tag) && !app.isLauncher() {
		c.waits.Store(app.ID, queueWait{app.queued(), time.Now()})
	}
	return nil
}

// consider judges an application, and lets go of one that has ended and been read.
func (c *cluster) consider(ctx context.Context, app *application, now time.Time) error {
	run := app.run(c.watcher, now)
	if err := c.judge(run, app.fired, c.secretsOf(ctx, app.User, app.Started, app.secrets)); err != nil {
		return err
	}
	if app.touches = nil; !app.complete {
		return nil
	}
	if app.FinalStatus == yarn.Succeeded && !app.isLauncher() {
		c.samples = append(c.samples, store.SampledRun{Series: app.series, Run: app.ID, Ended: app.Finished, Sample: run.Sample()})
	}
	c.done[app.ID] = app.Finished
	delete(c.apps, app.ID)
	return nil
}

// checkpoint moves up to the first end that is not dealt with.
func (c *cluster) checkpoint() error {
	for _, ended := range c.done {
		c.latest = later(c.latest, ended)
	}
	safe := c.latest
	for _, app := range c.apps {
		if app.Ended() && app.Finished.Before(safe) {
			safe = app.Finished
		}
	}
	if !c.caughtUp {
		safe = c.saved
	}
	// While the history server is away the checkpoint stands still. What is let go of
	// here meanwhile is judged again once that is back, and raises nothing twice.
	stale := later(safe.Add(-2*overlap), c.latest.Add(-outagePatience))
	maps.DeleteFunc(c.done, func(_ string, ended time.Time) bool { return ended.Before(stale) })
	if safe.Equal(c.saved) && len(c.samples) == 0 {
		return nil
	}
	if err := c.Store.SaveCheckpoint(clusterName, safe, c.samples...); err != nil {
		return err
	}
	c.saved, c.samples = safe, nil
	return nil
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
