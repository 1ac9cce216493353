package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/scheduler"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

// Local is the [Service] of an engine in this process.
type Local struct {
	*engine.Engine
	// Caller is whose rights apply, whom new jobs run as, and who history says has asked.
	Caller auth.Identity
	// Site is the cluster of new jobs, less its User.
	Site actions.Site
	// Defaults are the operator's, for the actions of new jobs.
	Defaults workflows.Site
	// Scheduler is set in a server.
	Scheduler *scheduler.Scheduler
	// Inherits, if set, says whether this process will take a job over once its owner is dead.
	Inherits func(*store.Job) bool
}

var _ Service = Local{}

// Record returns a job's own record, which takes one read. Everything that is asked
// of a job starts here or in snapshot, so the caller's rights are checked.
func (l Local) Record(ctx context.Context, id string) (*store.Job, error) {
	job, err := l.Store.Job(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := l.Caller.MayUse(job); err != nil {
		return nil, err
	}
	return job, nil
}

func (l Local) snapshot(ctx context.Context, id string) (*store.Snapshot, error) {
	snapshot, err := l.Store.Snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := l.Caller.MayUse(snapshot.Job); err != nil {
		return nil, err
	}
	return snapshot, nil
}

// Job implements [Service].
func (l Local) Job(ctx context.Context, id string) (*view.Job, error) {
	snapshot, err := l.snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	job := view.Detail(snapshot, l.properties(snapshot.Input))
	job.Interrupted = l.interrupted(snapshot.Job)
	return job, nil
}

// properties returns a job's, layered and substituted. A job stays readable even if
// this release would no longer accept its definition.
func (l Local) properties(input *app.Input) workflows.Properties {
	if application, err := l.Loader.Open(&actions.Cluster{Site: input.Site}, *input); err == nil {
		return application.Properties
	}
	return input.Submission.Properties
}

// Definition returns a job's XML as it was read for its latest run, secrets masked.
func (l Local) Definition(ctx context.Context, id string) ([]byte, error) {
	snapshot, err := l.snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	return view.Definition(snapshot.Input.XML, snapshot.Input.Secrets)
}

// interrupted reports whether the job has no process, and none is about to take it over.
func (l Local) interrupted(job *store.Job) bool {
	if job.Status.Ended() || l.Inherits != nil && l.Inherits(job) {
		return false
	}
	alive, err := l.Home.Alive(job.Owner)
	return err == nil && !alive
}

// Jobs implements [Service].
func (l Local) Jobs(ctx context.Context, filter store.Filter, page store.Page) (*view.Jobs, error) {
	var err error
	if filter.VisibleTo, err = l.Caller.VisibleTo(); err != nil {
		return nil, err
	}
	jobs, total, err := l.Store.Jobs(ctx, filter, page)
	list := &view.Jobs{Total: total, Offset: page.Offset + 1, Len: page.Limit, Workflows: make([]view.Job, len(jobs))}
	for i, job := range jobs {
		list.Workflows[i] = view.Summary(job)
		list.Workflows[i].Interrupted = l.interrupted(job)
	}
	return list, err
}

// ByExternalID returns the id of the newest job with this oozie.wf.external.id, or "" if the caller has none.
func (l Local) ByExternalID(ctx context.Context, externalID string) (string, error) {
	visibleTo, err := l.Caller.VisibleTo()
	if err != nil {
		return "", err
	}
	job, err := l.Store.ByExternalID(ctx, externalID, visibleTo)
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return job.ID, nil
}

// History implements [Service].
func (l Local) History(ctx context.Context, id string, after int64) iter.Seq2[history.Event, error] {
	if store.KindOf(id) != workflows.KindWorkflow {
		return l.scheduleHistory(ctx, id, after)
	}
	if _, onYARN := mapreduce.ApplicationID(id); onYARN {
		return l.hadoopHistory(ctx, id, after)
	}
	return func(yield func(history.Event, error) bool) {
		job, err := l.Record(ctx, id)
		if err != nil {
			yield(history.Event{}, err)
			return
		}
		for event, err := range l.Store.Events(ctx, job, after) {
			if event.Unmasked = nil; !yield(event, err) {
				return
			}
		}
	}
}

// Log implements [Service].
func (l Local) Log(ctx context.Context, log Log, offset int64) (io.ReadCloser, error) {
	if _, err := l.Record(ctx, log.Job); err != nil {
		return nil, err
	}
	if !filepath.IsLocal(log.Action) || strings.Contains(log.Action, "/") || log.Stream != launcher.Stdout && log.Stream != launcher.Stderr {
		return nil, fmt.Errorf("%w: %s has no %q of an action %q; the streams are stdout and stderr", ErrNoLog, log.Job, log.Stream, log.Action)
	}
	file, err := os.Open(launcher.Spool(l.Home.Spool(log.Job, log.Action, log.Attempt)).Log(log.Stream))
	if errors.Is(err, fs.ErrNotExist) {
		return io.NopCloser(strings.NewReader("")), nil
	} else if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = file.Seek(min(offset, size), io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// waitPoll is for a job of another process, which cannot tell this one anything.
const waitPoll = 25 * time.Millisecond

// Wait implements [Service].
func (l Local) Wait(ctx context.Context, id string) error {
	for {
		if job, err := l.Record(ctx, id); err != nil || l.interrupted(job) {
			return err
		}
		if _, err := l.Engine.Wait(ctx, id); !errors.Is(err, engine.ErrOwned) {
			return err
		}
		select {
		case <-time.After(waitPoll):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Control implements [Service]. Resuming a job whose process has died takes it over.
func (l Local) Control(ctx context.Context, id string, command engine.Command) error {
	job, err := l.Record(ctx, id)
	if err != nil {
		return err
	}
	if job.Status.Ended() {
		return fmt.Errorf("cannot %s %s, which is %s and can only be rerun: %w", command, id, job.Status, engine.ErrState)
	}
	if command == engine.Resume && job.Status == store.JobRunning && l.interrupted(job) {
		return l.Adopt(ctx, id)
	}
	return l.Engine.Control(ctx, id, command, l.Caller.User)
}
