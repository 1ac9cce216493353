package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/chronicle"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/store"
)

const (
	// chronicleLimit bounds the reading of one attempt's child applications, and so how
	// long that can keep a job from ending. After a kill, chronicleGrace is left of it.
	chronicleLimit = 2 * time.Minute
	chronicleGrace = 2 * time.Second
	// chronicleBatch is how many of their events one commit takes.
	chronicleBatch = 200
)

var errChronicleLimit = errors.New("the time for reading them was up; howdah history with the Hadoop job's id has no limit")

// chronicle adds the events of an ended attempt's child applications to the job's history.
// The graph goes on meanwhile, and only the job's end waits. Progress is committed with
// the events, so a process that takes the job over repeats none and leaves none out.
func (j *job) chronicle(record *store.Attempt) {
	if len(record.Untold) == 0 {
		return
	}
	j.busy++
	children, told, secrets := slices.Clone(record.Untold), record.Told, j.secrets().Plus(record.Secrets...)
	j.afterCommit(func() {
		go func() {
			ctx, cancel := context.WithCancelCause(j.engine.ctx)
			defer cancel(nil)
			limit := time.AfterFunc(chronicleLimit, func() { cancel(errChronicleLimit) })
			defer limit.Stop()
			defer context.AfterFunc(j.blocks, func() { limit.Reset(chronicleGrace) })()
			for _, child := range children {
				if j.chronicleChild(ctx, record, child, told, secrets) != nil {
					return
				}
				told = 0
			}
			j.mail.post(func() { j.busy-- })
		}()
	})
}

// chronicleChild passes over the events that have been told. It fails only if this engine has let go of the job.
func (j *job) chronicleChild(ctx context.Context, record *store.Attempt, id string, told int, secrets secret.Set) error {
	child, err := chronicle.OpenOwn(ctx, j.app.Cluster, id)
	if err != nil {
		return j.tell(record, true, history.Event{
			Kind: history.KindChild, Type: history.Incomplete, Hadoop: history.Hadoop{HadoopJob: id},
			Outcome: history.Outcome{Message: secrets.Hide(fmt.Sprintf("the application cannot be read: %v", err))},
		})
	}
	var batch []history.Event
	for event := range child.Events(ctx, history.KindChild, secrets) {
		if event.Type == history.Incomplete {
			told = 0 // It stands in for the events that were to be passed over.
		}
		if told--; told >= 0 {
			continue
		}
		if len(batch) == chronicleBatch && batch[len(batch)-1].Type != history.Incomplete {
			if err := j.tell(record, false, batch...); err != nil {
				return err
			}
			batch = nil
		}
		batch = append(batch, event)
	}
	return j.tell(record, true, batch...)
}

// tell commits events of the attempt's first untold child, which may be its last.
func (j *job) tell(record *store.Attempt, last bool, events ...history.Event) error {
	if err := j.engine.ctx.Err(); err != nil {
		return err // What is missing for this reason is the next process's to read.
	}
	return j.ask(func() error {
		for _, event := range events {
			event.Action, event.Attempt = record.Action, record.Number
			j.emit(event)
		}
		if record.Told += len(events); last {
			record.Untold, record.Told = record.Untold[1:], 0
		}
		j.touchAttempt(record)
		return nil
	})(j.engine.ctx)
}
