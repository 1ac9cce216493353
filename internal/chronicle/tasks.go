package chronicle

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
)

const (
	// requests is how many are under way at once.
	requests = 8
	// taskWindow is how many tasks' events are in memory at once.
	taskWindow = 128
)

// tasks tells of each task in turn, until tell returns false.
func (j *Job) tasks(ctx context.Context, tell func(history.Event) bool) error {
	tasks, err := j.source.Tasks(ctx)
	if err != nil {
		return err
	}
	for window := range slices.Chunk(tasks, taskWindow) {
		events := make([][]history.Event, len(window))
		reading, ctx := errgroup.WithContext(ctx)
		reading.SetLimit(requests)
		for i, task := range window {
			reading.Go(func() (err error) {
				events[i], err = j.task(ctx, task)
				return err
			})
		}
		if err := reading.Wait(); err != nil {
			return err
		}
		for _, event := range slices.Concat(events...) {
			if !tell(event) {
				return nil
			}
		}
	}
	if total := j.details.MapsTotal + j.details.ReducesTotal; len(tasks) == 0 && total > 0 && !j.source.Live() {
		return fmt.Errorf("the history server lists none of the %d tasks; see its mapreduce.jobhistory.loadedjob.tasks.max", total)
	}
	return nil
}

// task makes one request, and one more for each attempt that has ended.
func (j *Job) task(ctx context.Context, task mapreduce.Task) (events []history.Event, _ error) {
	if task.Started <= 0 && !mapreduce.Ended(task.State) {
		return nil, nil
	}
	attempts, err := j.source.Attempts(ctx, task.ID)
	if err != nil {
		return nil, err
	}
	add := func(what history.Type, when mapreduce.Millis, where history.Hadoop, outcome history.Outcome) {
		where.Task, where.TaskType = task.ID, task.Type
		// What was killed before it began has no time of its own.
		at := cmp.Or(when.Time(), j.details.Finished.Time(), j.details.Started.Time())
		events = append(events, history.Event{Kind: history.KindTask, Type: what, Time: at, Hadoop: where, Outcome: outcome})
	}
	if task.Started > 0 {
		add(history.Started, task.Started, history.Hadoop{}, history.Outcome{})
	}
	end := history.Outcome{Status: task.State}
	for _, attempt := range attempts {
		where := history.Hadoop{TaskAttempt: attempt.ID, Node: attempt.Node, Container: attempt.Container}
		if attempt.Started > 0 {
			add(history.AttemptStarted, attempt.Started, where, history.Outcome{})
		}
		if !mapreduce.Ended(attempt.State) {
			continue
		}
		counters, err := j.source.AttemptCounters(ctx, task.ID, attempt.ID)
		if err != nil {
			return nil, err
		}
		if attempt.ID == task.SuccessfulAttempt {
			end.Counters = history.Counters(counters)
		}
		where.Millis = elapsed(attempt.Started, attempt.Finished)
		add(history.AttemptFinished, attempt.Finished, where, history.Outcome{Status: attempt.State, Message: attempt.Diagnostics, Counters: history.Counters(counters)})
	}
	if mapreduce.Ended(task.State) {
		add(history.Finished, task.Finished, history.Hadoop{TaskAttempt: task.SuccessfulAttempt, Millis: elapsed(task.Started, task.Finished)}, end)
	}
	return events, nil
}
