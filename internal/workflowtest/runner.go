package workflowtest

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strconv"
	"sync"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/runner"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

// stubRunner is the [runner.Runner] of one case: launchers in this process, with
// the case's stubs for programs. Jobs and actions go by their path, which is ""
// for the top job and "outer/inner" for an action in a sub-workflow.
type stubRunner struct {
	*Case
	world   *world
	catalog actions.Catalog
	// abort gives the case up as one that cannot be run.
	abort context.CancelCauseFunc

	mu       sync.Mutex
	paths    map[string]string // by job id
	jobs     map[string]string // the id of the latest at each path
	apps     map[string]*app.App
	commands map[string][]string
}

// observe learns of each sub-workflow before it starts.
func (r *stubRunner) observe(update engine.Update) {
	r.mu.Lock()
	defer r.mu.Unlock()
	job := r.paths[update.Job.ID]
	r.jobs[job], r.apps[job] = update.Job.ID, update.App
	for _, attempt := range update.Attempts {
		if attempt.ExternalID != "" {
			r.paths[attempt.ExternalID] = path.Join(job, attempt.Action)
		}
	}
	if update.Job.Status == store.JobSuspended {
		const property = "oozie.suspend.on.nodes"
		r.abort(r.errorAt(at("properties", property), `the job suspends itself, and nobody would resume it; set %s to ""`, property))
	}
}

// Run implements [runner.Runner].
func (r *stubRunner) Run(ctx context.Context, attempt runner.Attempt, observer runner.Observer) (launcher.Result, error) {
	l := &launcher.Launcher{Catalog: r.catalog, Cluster: r.world.cluster, Stub: r.stub}
	result, err := l.Run(ctx, launcher.Assignment{Dir: attempt.Dir.Path, Attempt: attempt.Name, Spool: attempt.Spool}, func() {})
	if ctx.Err() != nil && err != nil {
		return launcher.Result{Outcome: launcher.Killed}, nil
	} else if err != nil {
		return result, err
	}
	follower := launcher.EventFollower{Spool: attempt.Spool}
	defer follower.Close()
	events, err := follower.Next()
	observer.Events(events)
	return result, err
}

func (*stubRunner) Release(string) {}
func (*stubRunner) Close() error   { return nil }

// stub stands for a program. One with no stub succeeds and does nothing.
func (r *stubRunner) stub(ctx context.Context, spec *launcher.Spec, attempt launcher.Attempt) launcher.Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := path.Join(r.paths[spec.Job], spec.Action)
	r.commands[name] = spec.Main.Summary()

	stubs, ok := r.Stubs[name]
	if !ok && r.isStandin(spec) {
		r.abort(r.errorAt(at("stubs"), "%s shares its definition with an action that is stubbed; stub it too", name))
	}
	if len(stubs) == 0 {
		return launcher.Result{Outcome: launcher.Succeeded}
	}
	i := min(attempt.Number, len(stubs)) - 1
	stub := stubs[i]
	for file, content := range sorted(stub.Files) {
		if err := r.world.write(context.WithoutCancel(ctx), file, content); err != nil {
			r.abort(r.errorAt(at("stubs", name, strconv.Itoa(i), "files", file), "%w", err))
		}
	}
	result := launcher.Result{Outcome: launcher.Succeeded, Data: stub.Output, Progress: launcher.Progress{Counters: stub.Counters.Clone()}}
	if stub.Error != "" {
		result.Outcome = launcher.Failed
		result.Failure = actions.Failure{Code: stub.Error, Message: cmp.Or(stub.Message, fmt.Sprintf("the stub of %s fails", name))}
	}
	return result
}

func (r *stubRunner) isStandin(spec *launcher.Spec) bool {
	action, ok := r.apps[r.paths[spec.Job]].Workflow.Node(spec.Action).(*workflows.Action)
	return ok && action.Type == standinType
}
