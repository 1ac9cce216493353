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
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

// Local is the [Service] of an engine in this process.
type Local struct {
	*engine.Engine
	// Caller is who history says has asked.
	Caller string
}

var _ Service = Local{}

// Job implements [Service].
func (l Local) Job(ctx context.Context, id string) (*view.Job, error) {
	snapshot, err := l.Store.Snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	// A job stays readable even if this release would no longer accept its definition.
	properties := snapshot.Input.Submission.Properties
	if application, err := l.Loader.Open(&actions.Cluster{Site: snapshot.Input.Site}, *snapshot.Input); err == nil {
		properties = application.Properties
	}
	job := view.Detail(snapshot, properties)
	job.Interrupted = l.interrupted(snapshot.Job)
	return job, nil
}

func (l Local) interrupted(job *store.Job) bool {
	if job.Status.Ended() {
		return false
	}
	alive, err := l.Home.Alive(job.Owner)
	return err == nil && !alive
}

// Jobs implements [Service].
func (l Local) Jobs(ctx context.Context, filter store.Filter, page store.Page) (*view.Jobs, error) {
	jobs, total, err := l.Store.Jobs(ctx, filter, page)
	list := &view.Jobs{Total: total, Offset: page.Offset + 1, Len: page.Limit, Workflows: make([]view.Job, len(jobs))}
	for i, job := range jobs {
		list.Workflows[i] = view.Summary(job)
		list.Workflows[i].Interrupted = l.interrupted(job)
	}
	return list, err
}

// History implements [Service].
func (l Local) History(ctx context.Context, id string, after int64) iter.Seq2[history.Event, error] {
	job, err := l.Store.Job(ctx, id)
	if err != nil {
		return func(yield func(history.Event, error) bool) { yield(history.Event{}, err) }
	}
	return l.Store.Events(ctx, job, after)
}

// Log implements [Service].
func (l Local) Log(ctx context.Context, log Log, offset int64) (io.ReadCloser, error) {
	if _, err := l.Store.Job(ctx, log.Job); err != nil {
		return nil, err
	}
	if !filepath.IsLocal(log.Action) || log.Stream != launcher.Stdout && log.Stream != launcher.Stderr {
		return nil, fmt.Errorf("%s has no log %q of an action %q: %w", log.Job, log.Stream, log.Action, fs.ErrNotExist)
	}
	file, err := os.Open(launcher.Spool(l.Home.Spool(log.Job, log.Action, log.Attempt)).Log(log.Stream))
	if errors.Is(err, fs.ErrNotExist) {
		return io.NopCloser(strings.NewReader("")), nil
	} else if err != nil {
		return nil, err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// waitPoll is for a job of another process, which cannot tell this one anything.
const waitPoll = 25 * time.Millisecond

// Wait implements [Service].
func (l Local) Wait(ctx context.Context, id string) error {
	for {
		if _, err := l.Engine.Wait(ctx, id); !errors.Is(err, engine.ErrOwned) {
			return err
		}
		if job, err := l.Store.Job(ctx, id); err != nil || l.interrupted(job) {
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
	if command == engine.Resume {
		if job, err := l.Store.Job(ctx, id); err == nil && job.Status == store.JobRunning && l.interrupted(job) {
			return l.Adopt(ctx, id)
		}
	}
	return l.Engine.Control(ctx, id, command, l.Caller)
}

// Rerun implements [Service].
func (l Local) Rerun(ctx context.Context, id string, rerun engine.Rerun) (workflows.Problems, error) {
	rerun.By = l.Caller
	return l.Engine.Rerun(ctx, id, rerun)
}
