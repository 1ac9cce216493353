package mapreduce

import (
	"context"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// Counters holds values by group, then by name.
type Counters map[string]map[string]int64

// counterGroups is Hadoop's form of them. A job's counter has a total, and any other a value.
type counterGroups = hadoop.List[struct {
	CounterGroupName string
	Counter          hadoop.List[struct {
		Name                     string
		Value, TotalCounterValue int64
	}]
}]

func countersOf(groups counterGroups) Counters {
	counters := make(Counters, len(groups))
	for _, group := range groups {
		values := make(map[string]int64, len(group.Counter))
		for _, counter := range group.Counter {
			values[counter.Name] = counter.Value + counter.TotalCounterValue
		}
		counters[group.CounterGroupName] = values
	}
	return counters
}

// Counters returns the job's totals. Failed attempts add nothing to them.
func (j Job) Counters(ctx context.Context) (Counters, error) {
	var reply struct {
		JobCounters struct{ CounterGroup counterGroups }
	}
	if err := j.read(ctx, "/counters", &reply); err != nil {
		return nil, err
	}
	return countersOf(reply.JobCounters.CounterGroup), nil
}

// TaskCounters returns those of a task's successful attempt, or else of the one that has got furthest.
func (j Job) TaskCounters(ctx context.Context, taskID string) (Counters, error) {
	var reply struct {
		JobTaskCounters struct{ TaskCounterGroup counterGroups }
	}
	if err := j.read(ctx, "/tasks/"+taskID+"/counters", &reply); err != nil {
		return nil, err
	}
	return countersOf(reply.JobTaskCounters.TaskCounterGroup), nil
}

// AttemptCounters returns those of one attempt of a task.
func (j Job) AttemptCounters(ctx context.Context, taskID, attemptID string) (Counters, error) {
	var reply struct {
		JobTaskAttemptCounters struct{ TaskAttemptCounterGroup counterGroups }
	}
	if err := j.read(ctx, "/tasks/"+taskID+"/attempts/"+attemptID+"/counters", &reply); err != nil {
		return nil, err
	}
	return countersOf(reply.JobTaskAttemptCounters.TaskAttemptCounterGroup), nil
}
