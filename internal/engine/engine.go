// Package engine takes workflow jobs from submission to their end.
//
// Each job has one owning process and, in it, one goroutine at a time that touches the
// job's state. Everything else reaches it as a message: a finished attempt, a timer,
// an operator's command. The goroutine takes all waiting messages, follows the graph
// as far as it can, commits what has changed as one transaction, and only then acts
// on it, by starting attempts or cleaning up. So whenever the process dies, the store
// holds everything that has been acted on, and another process can go on from there.
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/runner"
	"github.com/howdah-project/howdah/internal/store"
)

// Options are an engine's parts. Their owner closes them, after the engine.
type Options struct {
	Home   home.Home
	Store  *store.Store
	Runner runner.Runner
	Loader *app.Loader
	Logger *slog.Logger
	// Connect opens a site's cluster. The engine calls it once for each, and closes the result.
	Connect func(actions.Site) (*actions.Cluster, error)
	// Served marks every job that this engine takes on as a server's, which the next
	// server takes over by itself.
	Served bool
	// MaxJobs, if not 0, is how many unfinished jobs the engine may own before it
	// refuses a new one. Sub-workflows count, and are never refused.
	MaxJobs int
	// MaxLaunchers is the runner's cap on attempts.
	MaxLaunchers int
	// Observe, if set, sees each change once it is durable. It runs on the job's
	// goroutine, so it must be quick and keep no pointer into the change.
	Observe func(Update)
	// Amend, if set, may change an action's work before its first attempt.
	Amend func(ctx context.Context, job *store.Job, action string, work *actions.Work) error
	// RetryWait, if set, replaces the wait before a retry.
	RetryWait func(time.Duration) time.Duration
}

// Update is a change that has been committed, with the application of its job.
type Update struct {
	store.Change
	App *app.App
}

// Engine runs jobs. It is safe for concurrent use.
type Engine struct {
	Options
	owner    *home.Owner
	idSuffix string
	lastID   atomic.Int64

	// ctx ends when the engine is closed.
	ctx    context.Context
	detach context.CancelCauseFunc
	loops  sync.WaitGroup

	// clusterLogs holds a tasklogs.Cluster for each actions.Site.
	clusterLogs sync.Map

	// adoption is held from reading a job in the store until it is in jobs.
	adoption sync.Mutex

	mu       sync.Mutex
	jobs     map[string]*job
	taken    int
	clusters map[actions.Site]*actions.Cluster
	lobbies  map[actions.Site]*lobby
}

// New returns an engine that owns no job yet.
func New(options Options) (*Engine, error) {
	owner, err := options.Home.NewOwner()
	if err != nil {
		return nil, err
	}
	e := &Engine{Options: options, owner: owner, jobs: map[string]*job{}, clusters: map[actions.Site]*actions.Cluster{}, lobbies: map[actions.Site]*lobby{}}
	e.idSuffix = strings.Replace(time.Now().UTC().Format("060102150405.000"), ".", "", 1) + "-" + owner.ID + "-W"
	e.ctx, e.detach = context.WithCancelCause(context.Background())
	go e.serveRequests()
	return e, nil
}

// newID has the shape of Oozie's ids, from which its clients tell a job's kind.
func (e *Engine) newID() string { return fmt.Sprintf("%07d-%s", e.lastID.Add(1)-1, e.idSuffix) }

// Close stops the engine and leaves its jobs as they are, launchers running, for
// another process to take over.
func (e *Engine) Close() error {
	e.mu.Lock()
	e.detach(runner.ErrDetached)
	for _, j := range e.jobs {
		j.mail.post(func() {})
	}
	e.mu.Unlock()
	e.loops.Wait()

	e.mu.Lock()
	defer e.mu.Unlock()
	errs := []error{e.owner.Close()}
	for _, cluster := range e.clusters {
		errs = append(errs, cluster.Close())
	}
	return errors.Join(errs...)
}

// Cluster returns the site's cluster, which stays open as long as the engine.
func (e *Engine) Cluster(site actions.Site) (*actions.Cluster, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if cluster, ok := e.clusters[site]; ok {
		return cluster, nil
	}
	cluster, err := e.Connect(site)
	if err == nil {
		e.clusters[site] = cluster
	}
	return cluster, err
}

// Counts says how many jobs an engine has taken on, and how many of those have not ended.
type Counts struct{ Taken, Unfinished int }

// Counts returns the engine's present counts.
func (e *Engine) Counts() Counts {
	e.mu.Lock()
	defer e.mu.Unlock()
	return Counts{e.taken, len(e.jobs)}
}

func (e *Engine) find(id string) *job {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.jobs[id]
}

// launch starts the job's loop.
func (e *Engine) launch(j *job) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() != nil {
		return runner.ErrDetached
	}
	e.jobs[j.ID] = j
	e.taken++
	e.loops.Add(1)
	j.mail.serve = func() {
		if over, err := j.loop(); over {
			e.drop(j, err)
		}
	}
	go j.mail.serve()
	return nil
}

// drop lets go of a job whose loop is over.
func (e *Engine) drop(j *job, err error) {
	defer e.loops.Done()
	if j.err = err; err != nil && !errors.Is(err, runner.ErrDetached) && !errors.Is(err, store.ErrConflict) {
		e.Logger.Error("gave up a job", "job", j.ID, "error", err)
	}
	j.interrupt(runner.ErrDetached)
	e.mu.Lock()
	delete(e.jobs, j.ID)
	e.mu.Unlock()
	close(j.done)
}

// Wait returns a job's record once it has ended. The job must be this engine's, or have ended.
func (e *Engine) Wait(ctx context.Context, id string) (*store.Job, error) {
	j := e.find(id)
	if j == nil {
		record, err := e.Store.Job(ctx, id)
		if err == nil && !record.Status.Ended() {
			return nil, ErrOwned
		}
		return record, err
	}
	select {
	case <-j.done:
		return &j.Job, j.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
