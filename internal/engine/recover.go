package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
)

// Adopt takes over a job whose process has died, and goes on with it: running
// launchers are found again, and nothing that has finished is repeated.
func (e *Engine) Adopt(ctx context.Context, id string) error { return e.reach(ctx, id, nil) }

// reach runs f, which may be nil, on the job's loop. If that means taking the job
// over, f runs before the job has started anything.
func (e *Engine) reach(ctx context.Context, id string, f func(*job) error) error {
	for {
		wait, err := e.queue(ctx, id, f)
		if err == nil {
			err = wait(ctx)
		}
		// The job ended, or another process took it, in between: look again.
		if !errors.Is(err, errGone) && !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

func (e *Engine) queue(ctx context.Context, id string, f func(*job) error) (wait func(context.Context) error, err error) {
	ask := func(j *job) func(context.Context) error {
		return j.ask(func() error {
			if f == nil {
				return nil
			}
			return f(j)
		})
	}
	if j := e.find(id); j != nil {
		return ask(j), nil
	}
	e.adoption.Lock()
	defer e.adoption.Unlock()
	if j := e.find(id); j != nil {
		return ask(j), nil
	}
	j, err := e.recover(ctx, id)
	if err != nil {
		return nil, err
	}
	return ask(j), e.launch(j)
}

func (e *Engine) recover(ctx context.Context, id string) (*job, error) {
	snapshot, err := e.Store.Snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	record := snapshot.Job
	if record.Status.Ended() {
		return nil, stateError(id, record.Status, "act on")
	}
	if alive, err := e.Home.Alive(record.Owner); err != nil {
		return nil, err
	} else if alive && record.Owner != e.owner.ID {
		return nil, fmt.Errorf("%s: %w", id, ErrOwned)
	}
	cluster, err := e.Cluster(snapshot.Input.Site)
	if err != nil {
		return nil, err
	}
	application, err := e.Loader.Open(cluster, *snapshot.Input)
	if err != nil {
		return nil, err
	}
	j := e.newJob(*record, application)
	j.emit(history.Event{Kind: history.KindJob, Type: history.Recovered})
	if j.Ending != nil {
		j.finishOff(errKilled)
	}
	return j, j.restore(snapshot)
}

// restore puts every open node back where it was.
func (j *job) restore(snapshot *store.Snapshot) error {
	for _, action := range snapshot.Actions {
		j.nodes[action.Name] = &node{Action: *action}
		j.captured = j.captured.With(maps.All(action.Data))
	}
	for _, attempt := range snapshot.Attempts {
		if attempt.Status == store.AttemptRunning {
			j.nodes[attempt.Action].attempt = attempt
		}
		j.chronicle(attempt)
	}
	for _, n := range slices.SortedFunc(maps.Values(j.nodes), byOrder) {
		if n.Status.Ended() {
			continue
		}
		if j.open++; n.Task != nil {
			if err := json.Unmarshal(n.Task, &n.task); err != nil {
				return fmt.Errorf("read the stored action %s of %s: %w", n.Name, j.ID, err)
			}
		}
		if n.attempt != nil {
			n.attempt.Waiting = ""
			j.touchAttempt(n.attempt)
			j.dispatch(n, true)
		} else {
			j.startAt(n, n.NextTry)
		}
	}
	return nil
}
